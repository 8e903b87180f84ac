/* Products through CBLAS. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/blas_threads.h"
#include "kernels/cpu/dense/libraries.h"
#include "kernels/ops/gemm.h"

typedef struct job {
  const kr_contraction *contraction;
  kr_addresses first;
  kr_gemm_call call;
  kr_blas_scalar alpha, beta;
} job;

/* Calls the routine for the job's dtype. A real one takes its scalars by value. */
#define BY_DTYPE(j, CALL, routine)                                                  \
  switch ((j)->contraction->dtype) {                                                \
    case KR_F32:                                                                    \
      CALL(kr_blas->cblas_s##routine, (j)->alpha.singles[0], (j)->beta.singles[0]); \
      break;                                                                        \
    case KR_F64:                                                                    \
      CALL(kr_blas->cblas_d##routine, (j)->alpha.doubles[0], (j)->beta.doubles[0]); \
      break;                                                                        \
    case KR_C64:                                                                    \
      CALL(kr_blas->cblas_c##routine, &(j)->alpha, &(j)->beta);                     \
      break;                                                                        \
    default:                                                                        \
      CALL(kr_blas->cblas_z##routine, &(j)->alpha, &(j)->beta);                     \
  }

static enum CBLAS_TRANSPOSE flag_for(kr_transpose op) {
  return op == KR_NO_TRANSPOSE ? CblasNoTrans : op == KR_TRANSPOSE ? CblasTrans : CblasConjTrans;
}

static void multiply_matrices(const job *j, const void *a, const void *b, void *c) {
  const kr_gemm_call *g = &j->call;
#define GEMM(routine, alpha, beta)                                                         \
  routine(CblasColMajor, flag_for(g->a.op), flag_for(g->b.op), g->m, g->n, g->k, alpha, a, \
          g->a.leading, b, g->b.leading, beta, c, g->c.leading)
  BY_DTYPE(j, GEMM, gemm)
}

/* A vector, with its step in elements. */
typedef struct strided {
  void *data;
  int step;
} strided;

/* y = alpha op(A) x + beta y, where op(A) has `rows` rows. Some libraries scale y even if beta is
   0, which would keep a NaN. */
static void multiply_vector(const job *j, kr_gemm_operand operand, int rows, const void *a,
                            strided x, strided y) {
  const kr_contraction *c = j->contraction;
  for (int64_t i = 0; kr_equals(c->beta, 0) && i < rows; i++) {
    kr_store(y.data, c->dtype, i * y.step, c->beta);
  }
  const bool plain = operand.op == KR_NO_TRANSPOSE;
  const int k = j->call.k;
#define GEMV(routine, alpha, beta)                                                           \
  routine(CblasColMajor, flag_for(operand.op), plain ? rows : k, plain ? k : rows, alpha, a, \
          operand.leading, x.data, x.step, beta, y.data, y.step)
  BY_DTYPE(j, GEMV, gemv)
}

/* x^T y, or x^H y. */
static double complex dot(kr_dtype dtype, int n, bool conjugate, strided x, strided y) {
  float complex single = 0;
  double complex sum = 0;
  switch (dtype) {
    case KR_F32:
      return kr_blas->cblas_sdot(n, x.data, x.step, y.data, y.step);
    case KR_F64:
      return kr_blas->cblas_ddot(n, x.data, x.step, y.data, y.step);
    case KR_C64:
      (conjugate ? kr_blas->cblas_cdotc_sub : kr_blas->cblas_cdotu_sub)(n, x.data, x.step, y.data,
                                                                        y.step, &single);
      return single;
    default:
      (conjugate ? kr_blas->cblas_zdotc_sub : kr_blas->cblas_zdotu_sub)(n, x.data, x.step, y.data,
                                                                        y.step, &sum);
      return sum;
  }
}

static double complex scaled(kr_complex factor, double complex z) {
  return factor.im == 0 ? factor.re * z : __builtin_complex(factor.re, factor.im) * z;
}

static void multiply_vectors(const job *j, strided row, strided column, void *out) {
  const kr_contraction *c = j->contraction;
  const bool conjugates_column = j->call.b.op == KR_ADJOINT;
  double complex sum =
      dot(c->dtype, j->call.k, (j->call.a.op == KR_ADJOINT) != conjugates_column, row, column);
  sum = scaled(c->alpha, conjugates_column ? conj(sum) : sum);
  if (!kr_equals(c->beta, 0)) {
    const kr_complex old = kr_load(out, c->dtype, 0);
    sum += scaled(c->beta, __builtin_complex(old.re, old.im));
  }
  kr_store(out, c->dtype, 0, (kr_complex){creal(sum), cimag(sum)});
}

/* GEMM packs its operands, which for one row or column takes longer than the product. */
static void multiply(const job *j, kr_addresses at) {
  const kr_gemm_call *g = &j->call;
  void *a = at.of[g->a.side];
  void *b = at.of[g->b.side];
  void *c = at.of[KR_C];
  const strided row = {a, g->a.op == KR_NO_TRANSPOSE ? g->a.leading : 1};
  const strided column = {b, g->b.op == KR_NO_TRANSPOSE ? 1 : g->b.leading};
  if (g->m == 1 && g->n == 1) {
    multiply_vectors(j, row, column, c);
  } else if (g->n == 1 && g->b.op != KR_ADJOINT) {
    multiply_vector(j, g->a, g->m, a, column, (strided){c, 1});
  } else if (g->m == 1 && g->a.op != KR_ADJOINT && g->b.op != KR_ADJOINT) {
    kr_gemm_operand flipped = g->b;
    flipped.op = g->b.op == KR_NO_TRANSPOSE ? KR_TRANSPOSE : KR_NO_TRANSPOSE;
    multiply_vector(j, flipped, g->n, b, row, (strided){c, g->c.leading});
  } else {
    multiply_matrices(j, a, b, c);
  }
}

static void multiply_members(void *arguments, int64_t begin, int64_t end) {
  const job *j = arguments;
  for (int64_t member = begin; member < end; member++) {
    const kr_addresses at = kr_locate(j->first, &j->contraction->axes[KR_BATCH], member);
    multiply(j, j->contraction->is_indirect ? kr_dereference_tables(at) : at);
  }
}

kr_status kr_cpu_gemm(kr_device *device, const kr_contraction *c, const kr_addresses *addresses) {
  KR_TRY(kr_open_blas());
  if (!addresses) {
    return KR_OK;
  }
  job j = {.contraction = c,
           .first = *addresses,
           .alpha = kr_blas_scalar_of(c->alpha, c->dtype),
           .beta = kr_blas_scalar_of(c->beta, c->dtype)};
  kr_as_gemm(c, &j.call);
  const int64_t count = kr_count_of(&c->axes[KR_BATCH]);
  /* GEMV is memory-bound, so each of its multiply-adds takes longer. */
  const double slowness = j.call.m == 1 || j.call.n == 1 ? 32 : 1;
  const kr_blas_team team =
      kr_choose_blas_team(device, count, slowness * kr_multiply_adds(c) / (double)count);
  kr_parallel_blas(device, &team, count, multiply_members, &j);
  return KR_OK;
}

void kr_blas_subtract_product(kr_dtype dtype, const int sizes[3], const void *a, int a_stride,
                              const void *w, int w_stride, void *c, int c_stride) {
  const int usual_threads = kr_blas->set_local_threads ? kr_blas->set_local_threads(1) : 0;
  const job j = {&(kr_contraction){.dtype = dtype},
                 .call = {.m = sizes[0],
                          .n = sizes[1],
                          .k = sizes[2],
                          .a = {.op = KR_NO_TRANSPOSE, .leading = a_stride},
                          .b = {.op = KR_TRANSPOSE, .leading = w_stride},
                          .c.leading = c_stride},
                 .alpha = kr_blas_scalar_of((kr_complex){-1, 0}, dtype),
                 .beta = kr_blas_scalar_of((kr_complex){1, 0}, dtype)};
  multiply_matrices(&j, a, w, c);
  if (kr_blas->set_local_threads) {
    kr_blas->set_local_threads(usual_threads);
  }
}
