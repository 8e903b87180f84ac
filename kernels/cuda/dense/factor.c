/* Factorisations through cuSOLVER, and through the batched routines of it and of cuBLAS where the
   matrices are small. Each function is called twice: without scratch, it only counts what it
   needs. */
#include <stdlib.h>

#include "kernels/base/join.h"
#include "kernels/cuda/dense/cublas.h"
#include "kernels/cuda/dense/cusolver.h"

enum {
  JACOBI_ORDER = 32,           /* the largest order for the batched Jacobi routines */
  BATCHED_ORDER = 256,         /* for the others, unless there are very many members */
  MEMBERS_AT_ONCE = 32000,     /* so that no grid, and no count of elements in an int, overflows */
  EIGENPROBLEMS_AT_ONCE = 1024 /* beyond JACOBI_ORDER, where each needs about a megabyte */
};

typedef struct job {
  kr_device *device;
  kr_cublas blas;
  const kr_cusolver *solver;
  kr_factoring f; /* for one member, or for one call of a batched routine */
  size_t used;    /* of its scratch */
} job;

static void *cut(job *j, int64_t count, size_t size) {
  return kr_cut_scratch(j->f.scratch, &j->used, count, size);
}

static void *cut_numbers(job *j, int64_t count) {
  return cut(j, count, (size_t)kr_dtype_size(j->f.dtype));
}

/* Builds the table of pointers to the members of `data`, which have `elements` each. */
static kr_status cut_table(job *j, char *data, int64_t elements, void **table) {
  *table = cut(j, j->f.count, sizeof(void *));
  const int64_t stride = elements * kr_dtype_size(j->f.dtype);
  return *table ? kr_cuda_fill_table(j->device, data, stride, j->f.count, *table) : KR_OK;
}

static kr_status eigh_larger_batch(job *j) {
  static const cudaDataType types[] = {
      [KR_F32] = CUDA_R_32F, [KR_F64] = CUDA_R_64F, [KR_C64] = CUDA_C_32F, [KR_C128] = CUDA_C_64F};
  const kr_factoring *f = &j->f;
  const kr_cusolver *s = j->solver;
  const cusolverEigMode_t vectors =
      f->width > 0 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
#define PROBLEM                                                                            \
  s->handle, s->settings, vectors, CUBLAS_FILL_MODE_LOWER, f->rows, types[f->dtype], f->a, \
      f->rows, types[kr_real_type(f->dtype)], f->values, types[f->dtype]
  size_t bytes = 0;
  size_t host_bytes = 0;
  KR_TRY(kr_check_cusolver(
      s->api->cusolverDnXsyevBatched_bufferSize(PROBLEM, &bytes, &host_bytes, f->count)));
  void *work = cut(j, (int64_t)bytes, 1);
  if (!f->scratch) {
    return KR_OK;
  }
  KR_TRY(kr_cuda_clear(j->device, work, bytes)); /* cuSOLVER 11.7.1 reads it before writing it */
  void *host = calloc(host_bytes + 1, 1);
  kr_status status = host ? kr_check_cusolver(s->api->cusolverDnXsyevBatched(
                                PROBLEM, work, bytes, host, host_bytes, f->info, f->count))
                          : KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host");
  status = status == KR_OK ? kr_cuda_synchronize(j->device) : status;
  free(host);
  return status;
}

typedef kr_status (*routine)(job *j);

/* By kind: for one member, and for a batch. */
typedef routine routines[KR_FACTOR_SVD + 1][2];

#define HERMITIAN sy
#define UNITARY or
#define TYPE S
#include "kernels/cuda/dense/factor.inc"
#define TYPE D
#include "kernels/cuda/dense/factor.inc"

#undef HERMITIAN
#undef UNITARY
#define HERMITIAN he
#define UNITARY un
#define TYPE C
#include "kernels/cuda/dense/factor.inc"
#define TYPE Z
#include "kernels/cuda/dense/factor.inc"

static bool goes_as_a_batch(const kr_factoring *f) {
  const int order = (int)kr_max(f->rows, f->cols);
  if (f->kind >= KR_FACTOR_EIGH) {
    return f->count > 1 && order <= (f->kind == KR_FACTOR_EIGH ? BATCHED_ORDER : JACOBI_ORDER);
  }
  /* A batched routine gives a member one block, so it needs more of them the larger they are. */
  const int64_t enough = order <= BATCHED_ORDER ? order / 16 : order / 4;
  return f->count > 1 && order <= 4 * BATCHED_ORDER && f->count >= enough &&
         f->width <= BATCHED_ORDER;
}

static kr_status factor(kr_device *device, kr_factoring *f) {
  static const routines *const by_dtype[] = {[KR_F32] = &routines_S,
                                             [KR_F64] = &routines_D,
                                             [KR_C64] = &routines_C,
                                             [KR_C128] = &routines_Z};
  job j = {.device = device};
  KR_TRY(kr_cublas_of(device, &j.blas));
  KR_TRY(kr_cusolver_of(device, &j.solver));
  const bool is_batch = goes_as_a_batch(f);
  routine run = (*by_dtype[f->dtype])[f->kind][is_batch];
  int64_t at_once = is_batch ? MEMBERS_AT_ONCE : 1;
  if (is_batch && f->kind == KR_FACTOR_EIGH && f->rows > JACOBI_ORDER) {
    run = eigh_larger_batch;
    at_once = EIGENPROBLEMS_AT_ONCE;
  }

  if (!f->scratch) {
    /* The batched SVD has no economy form. */
    f->width = f->kind == KR_FACTOR_SVD && is_batch && f->width > 0 ? f->rows : f->width;
    f->right_is_adjoint = !is_batch;
    f->needs_unit_scale = true;
    j.f = kr_sub_batch(f, 0, kr_min(at_once, f->count));
    KR_TRY(run(&j));
    f->scratch_bytes = j.used;
    return KR_OK;
  }
  KR_TRY(kr_cuda_clear(device, f->info, (size_t)f->count * sizeof *f->info));
  for (int64_t first = 0; first < f->count; first += at_once) {
    j.f = kr_sub_batch(f, first, kr_min(at_once, f->count - first));
    j.used = 0;
    KR_TRY(run(&j));
  }
  return KR_OK;
}

kr_status kr_cuda_factor(kr_device *device, kr_factoring *f) {
  return KR_WITH_DEVICE(device, factor(device, f));
}
