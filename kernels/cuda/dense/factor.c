/* Factorisations through cuSOLVER, and through the batched routines of it and of cuBLAS where the
   matrices are small. Each function is called twice: without scratch, it only counts what it needs.
 */
#include "kernels/cuda/dense/cublas.h"
#include "kernels/cuda/dense/cusolver.h"

enum {
  JACOBI_ORDER = 32,       /* the most that the batched eigenvalue and SVD routines are made for */
  BATCHED_ORDER = 256,     /* for the others; beyond it, one matrix at a time fills the GPU */
  MEMBERS_AT_ONCE = 32768, /* so that no grid, and no count of elements in an int, overflows */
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

/* The table of the members of `data`, which have so many elements each. */
static kr_status cut_table(job *j, char *data, int64_t elements, void **table) {
  *table = cut(j, j->f.count, sizeof(void *));
  const int64_t stride = elements * kr_dtype_size(j->f.dtype);
  return *table ? kr_cuda_fill_table(j->device, data, stride, j->f.count, *table) : KR_OK;
}

typedef kr_status (*routine)(job *j);

/* By kind: for one member, and for a batch. */
typedef routine routines[KR_FACTOR_SVD + 1][2];

#define JOIN_(a, b, c) a##b##c
#define JOIN(a, b, c) JOIN_(a, b, c)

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
    return f->count > 1 && order <= JACOBI_ORDER;
  }
  /* A batched routine gives a member one block, so it needs more of them the larger they are. */
  return f->count > 1 && order <= BATCHED_ORDER && f->count >= order / 16 &&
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
  const routine run = (*by_dtype[f->dtype])[f->kind][is_batch];
  const int64_t at_once = is_batch ? MEMBERS_AT_ONCE : 1;

  if (!f->scratch) {
    /* The batched SVD has no economy form. */
    f->width = f->kind == KR_FACTOR_SVD && is_batch && f->width > 0 ? f->rows : f->width;
    f->right_is_adjoint = !is_batch;
    j.f = kr_some_members(f, 0, kr_min(at_once, f->count));
    KR_TRY(run(&j));
    f->scratch_bytes = j.used;
    return KR_OK;
  }
  KR_TRY(kr_cuda_clear(device, f->info, (size_t)f->count * sizeof *f->info));
  for (int64_t first = 0; first < f->count; first += at_once) {
    j.f = kr_some_members(f, first, kr_min(at_once, f->count - first));
    j.used = 0;
    KR_TRY(run(&j));
  }
  return KR_OK;
}

kr_status kr_cuda_factor(kr_device *device, kr_factoring *f) {
  return KR_WITH_DEVICE(device, factor(device, f));
}
