/* Factorisations through LAPACKE. Its plain functions allocate, and print if they cannot, so these
   are the ones that take a workspace. */
#include <string.h>

#include "kernels/base/join.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/blas_threads.h"
#include "kernels/cpu/dense/libraries.h"

/* A length of -1 makes a routine put the length that it wants into the first element. */
typedef struct workspace {
  void *numbers, *reals;
  lapack_int *integers;
  lapack_int number_count, real_count, integer_count;
} workspace;

#define PREFIX LAPACKE_s
#include "kernels/cpu/dense/lapack.inc"
#define PREFIX LAPACKE_d
#include "kernels/cpu/dense/lapack.inc"
#define IS_COMPLEX
#define PREFIX LAPACKE_c
#include "kernels/cpu/dense/lapack.inc"
#define PREFIX LAPACKE_z
#include "kernels/cpu/dense/lapack.inc"

static lapack_int factor_one(const kr_factoring *f, const workspace *w) {
  if (kr_is_complex(f->dtype)) {
    return kr_is_single(f->dtype) ? factor_by_LAPACKE_c(f, w) : factor_by_LAPACKE_z(f, w);
  }
  return kr_is_single(f->dtype) ? factor_by_LAPACKE_s(f, w) : factor_by_LAPACKE_d(f, w);
}

/* A workspace query returns a real number, which single precision may have rounded down. */
static lapack_int length_from(const void *answer, kr_dtype dtype) {
  return (lapack_int)(kr_load(answer, kr_real_type(dtype), 0).re * (1 + FLT_EPSILON) + 1);
}

static workspace query_workspace(const kr_factoring *f) {
  const lapack_int m = f->rows;
  const lapack_int n = f->cols;
  kr_complex numbers = {0, 0};
  kr_complex reals = {0, 0};
  lapack_int integers = 0;
  if (f->kind == KR_FACTOR_AND_SOLVE || f->kind == KR_FACTOR_CHOLESKY) {
    return (workspace){.integer_count = n};
  }
  factor_one(f, &(workspace){&numbers, &reals, &integers, -1, -1, -1});
  workspace w = {.number_count = length_from(&numbers, f->dtype),
                 .real_count = length_from(&reals, f->dtype),
                 .integer_count = integers};
  if (f->kind == KR_FACTOR_QR) {
    /* The query covered only geqrf; forming Q takes a block of columns too. */
    enum { BLOCK_COLUMNS = 64 };
    w.number_count = (lapack_int)kr_max(w.number_count, BLOCK_COLUMNS * (int64_t)f->width);
    w.real_count = 2 * (lapack_int)kr_min(m, n); /* for the reflectors' scalars */
  } else if (f->kind == KR_FACTOR_SVD) {
    /* gesdd has no query for rwork and iwork; these are its documented sizes. */
    const lapack_int for_vectors = (lapack_int)kr_max(5 * n * n + 5 * n, 2 * m * n + 2 * n * n + n);
    w.real_count = !kr_is_complex(f->dtype) ? 0 : f->width > 0 ? for_vectors + 7 * n : 7 * n;
    w.integer_count = 8 * n;
  }
  return w;
}

static size_t partition_scratch(workspace *w, kr_dtype dtype, char *scratch) {
  size_t used = 0;
  w->numbers = kr_cut_scratch(scratch, &used, w->number_count, (size_t)kr_dtype_size(dtype));
  w->reals =
      kr_cut_scratch(scratch, &used, w->real_count, (size_t)kr_dtype_size(kr_real_type(dtype)));
  w->integers = kr_cut_scratch(scratch, &used, w->integer_count, sizeof *w->integers);
  return used;
}

/* The batch is cut into `shares`, each with a workspace of `bytes`. */
typedef struct job {
  const kr_factoring *all;
  workspace lengths;
  size_t bytes;
  int shares;
} job;

static void factor_shares(void *arguments, int64_t begin, int64_t end) {
  const job *j = arguments;
  workspace w = j->lengths;
  partition_scratch(&w, j->all->dtype, j->all->scratch + (size_t)begin * j->bytes);
  for (int64_t k = j->all->count * begin / j->shares; k < j->all->count * end / j->shares; k++) {
    const kr_factoring one = kr_sub_batch(j->all, k, 1);
    j->all->info[k] = (int32_t)factor_one(&one, &w);
  }
}

/* LAPACK's bits depend on its threads, and up to these sizes they gain it little. */
enum { SERIAL_MATRIX = 256 * 256 * 256, SERIAL_MEMBER = 512 * 512 * 512 };

kr_status kr_cpu_factor(kr_device *device, kr_factoring *f) {
  KR_TRY(kr_open_lapack());
  /* Roughly how often a routine goes over the matrix, for each column. */
  const double passes = f->kind >= KR_FACTOR_EIGH ? 10 : 1;
  job j = {.all = f, .lengths = query_workspace(f)};
  j.bytes = partition_scratch(&j.lengths, f->dtype, NULL);
  const double size = (double)f->rows * f->cols * (double)kr_min(f->rows, f->cols);
  const kr_blas_team team = size <= (f->count > 1 ? SERIAL_MEMBER : SERIAL_MATRIX)
                                ? kr_serial_blas_team(device, f->count, passes * size)
                                : kr_choose_blas_team(device, f->count, passes * size);
  j.shares = team.size;
  if (!f->scratch) {
    f->scratch_bytes = (size_t)j.shares * j.bytes;
    f->right_is_adjoint = true;
    return KR_OK;
  }
  kr_parallel_blas(device, &team, j.shares, factor_shares, &j);
  return KR_OK;
}
