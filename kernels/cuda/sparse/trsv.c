/* Sparse triangular solves, by cuSPARSE. */
#include <cusparse.h>
#include <stdlib.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/toolkit.h"

// clang-format off
#define KR_CUSPARSE(X)                                                                      \
  X(cusparseCreate) X(cusparseDestroy) X(cusparseSetStream) X(cusparseGetErrorString)       \
  X(cusparseCreateCsr) X(cusparseSpMatSetAttribute) X(cusparseDestroySpMat)                 \
  X(cusparseCreateDnVec) X(cusparseDnVecSetValues) X(cusparseDestroyDnVec)                  \
  X(cusparseSpSV_createDescr) X(cusparseSpSV_destroyDescr) X(cusparseSpSV_bufferSize)       \
  X(cusparseSpSV_analysis) X(cusparseSpSV_solve)
// clang-format on

static struct { KR_CUSPARSE(KR_POINTER_TO) } api;

typedef struct plan {
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t x, y;
  cusparseSpSVDescr_t analysis;
  cudaDataType type;
  double one[2]; /* in the matrix's dtype */
} plan;

/* The arguments with which each step of a solve begins. */
#define SYSTEM(handle, p)                                                                     \
  handle, CUSPARSE_OPERATION_NON_TRANSPOSE, (p)->one, (p)->matrix, (p)->x, (p)->y, (p)->type, \
      CUSPARSE_SPSV_ALG_DEFAULT, (p)->analysis

static bool find_functions(void *library) {
  return library KR_CUSPARSE(KR_AND_FOUND);
}

static kr_toolkit_library cusparse = {
    .name = "cusparse", .major = CUSPARSE_VER_MAJOR, .find_functions = find_functions};

static kr_status check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) {
    return KR_OK;
  }
  return KR_FAIL(status == CUSPARSE_STATUS_ALLOC_FAILED ? KR_OUT_OF_MEMORY : KR_DEVICE_ERROR,
                 "cuSPARSE failed: %s", api.cusparseGetErrorString(status));
}

static kr_status handle_of(kr_device *device, cusparseHandle_t *out) {
  KR_TRY(kr_require_library(&cusparse, "sparse factorisations"));
  kr_gpu *gpu = device->state;
  *out = gpu->cusparse;
  KR_TRY(*out ? KR_OK : check(api.cusparseCreate(out)));
  gpu->cusparse = *out;
  return check(api.cusparseSetStream(*out, device->stream));
}

static kr_status describe(const kr_triangular *t, const void *x, void *y, plan *p) {
  static const cudaDataType types[] = {
      [KR_F32] = CUDA_R_32F, [KR_F64] = CUDA_R_64F, [KR_C64] = CUDA_C_32F, [KR_C128] = CUDA_C_64F};
  p->type = types[t->dtype];
  kr_store(p->one, t->dtype, 0, (kr_complex){1, 0});

  cusparseFillMode_t fill =
      t->form == KR_UNIT_LOWER ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
  cusparseDiagType_t unit = CUSPARSE_DIAG_TYPE_UNIT;
  KR_TRY(check(api.cusparseCreateCsr(&p->matrix, t->rows, t->rows, t->nonzeros, t->csr.row_ptr,
                                     t->csr.col_idx, t->csr.values, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, p->type)));
  KR_TRY(check(
      api.cusparseSpMatSetAttribute(p->matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill)));
  KR_TRY(check(
      api.cusparseSpMatSetAttribute(p->matrix, CUSPARSE_SPMAT_DIAG_TYPE, &unit, sizeof unit)));
  KR_TRY(check(api.cusparseCreateDnVec(&p->x, t->rows, (void *)x, p->type)));
  KR_TRY(check(api.cusparseCreateDnVec(&p->y, t->rows, y, p->type)));
  return check(api.cusparseSpSV_createDescr(&p->analysis));
}

static kr_status make_plan(kr_device *device, kr_triangular *t, const void *x, void *y) {
  cusparseHandle_t handle = NULL;
  KR_TRY(handle_of(device, &handle));
  plan *p = t->plan;
  if (p) {
    return check(api.cusparseSpSV_analysis(SYSTEM(handle, p), t->buffer));
  }
  p = t->plan = calloc(1, sizeof *p);
  if (!p) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, for a triangular solve");
  }
  size_t bytes = 0;
  KR_TRY(describe(t, x, y, p));
  KR_TRY(check(api.cusparseSpSV_bufferSize(SYSTEM(handle, p), &bytes)));
  t->buffer_bytes = (int64_t)bytes;
  return KR_OK;
}

kr_status kr_cuda_plan_sptrsv(kr_device *device, kr_triangular *t, const void *x, void *y) {
  return KR_WITH_DEVICE(device, make_plan(device, t, x, y));
}

static kr_status solve(kr_device *device, const plan *p, const void *x, void *y) {
  cusparseHandle_t handle = NULL;
  KR_TRY(handle_of(device, &handle));
  KR_TRY(check(api.cusparseDnVecSetValues(p->x, (void *)x)));
  KR_TRY(check(api.cusparseDnVecSetValues(p->y, y)));
  return check(api.cusparseSpSV_solve(SYSTEM(handle, p)));
}

kr_status kr_cuda_sptrsv(kr_device *device, const kr_triangular *t, const void *x, void *y) {
  return KR_WITH_DEVICE(device, solve(device, t->plan, x, y));
}

void kr_cuda_release_sptrsv(kr_device *device, kr_triangular *t) {
  plan *p = t->plan;
  const int previous = kr_cuda_enter(device);
  (void)cudaStreamSynchronize(device->stream);
  (void)(p->analysis && api.cusparseSpSV_destroyDescr(p->analysis));
  (void)(p->y && api.cusparseDestroyDnVec(p->y));
  (void)(p->x && api.cusparseDestroyDnVec(p->x));
  (void)(p->matrix && api.cusparseDestroySpMat(p->matrix));
  kr_cuda_leave(device, previous);
  free(p);
}

void kr_cuda_close_cusparse(kr_gpu *gpu) {
  if (gpu->cusparse) {
    (void)api.cusparseDestroy(gpu->cusparse);
  }
}
