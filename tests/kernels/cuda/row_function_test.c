/* Operators whose rows are compiled into the kernels: callers' functions, and expressions. */
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

/* A ring with the diagonal d, and `hop` to the next site. */
static const char ring[] =
    "#include <cuda/std/complex>\n"
    "#define WARP 7\n"
    "template <class T> __device__ T mirror(T t) { return t; }\n"
    "template <class T> __device__ cuda::std::complex<T> mirror(cuda::std::complex<T> t) {\n"
    "  return conj(t);\n"
    "}\n"
    "template <class T>\n"
    "__device__ T dot(int i, const T *__restrict__ x, int64_t n, const T *d, T hop) {\n"
    "  return d[i] * x[i] + hop * x[i + 1 < n ? i + 1 : 0] + mirror(hop) * x[(i > 0 ? i : n) - "
    "1];\n"
    "}\n";

static const char *name_for(kr_dtype dtype) {
  const char *real = by_precision(dtype, 1, 0) > 0 ? "double" : "float";
  return text_of(is_complex(dtype) ? "dot<cuda::std::complex<%s>>" : "dot<%s>", real);
}

typedef struct system_of_ring {
  matrix *a;
  kr_array d;
  kr_operator *function, *expression;
} system_of_ring;

static system_of_ring ring_of(kr_context *context, kr_dtype dtype, int64_t n) {
  const number hop = is_complex(dtype) ? 0.5 - 0.75 * I : -1;
  number *d = random_numbers(KR_F32, n);
  system_of_ring s = {matrix_new(n, n)};
  for (int64_t k = 0; k < n; k++) {
    d[k] = (float)(5 + 2 * creal(d[k]));
    add(s.a, k, k, d[k]);
    add_hermitian(s.a, k, (k + 1) % n, hop);
  }
  s.d = array_of(context, dtype, n, d);
  OK(kr_operator_row_function(context, dtype, n, n, KR_HERMITIAN, ring, name_for(dtype),
                              ARRAYS(scalar(KR_I64, n), s.d, scalar(dtype, hop)), &s.function));
  keep_operator(s.function);
  OK(kr_operator_expression(context, dtype, 1, &n, KR_GENERAL,
                            "a * x + b * roll(x, -1) + conj(b) * roll(x, 1)", 2, letters,
                            (kr_array[]){s.d, scalar(dtype, hop)}, &s.expression));
  keep_operator(s.expression);
  return s;
}

static void solve_both(kr_context *context, kr_dtype dtype, int64_t n, const char *const *options) {
  const system_of_ring s = ring_of(context, dtype, n);
  const number *x = random_numbers(dtype, n);
  task t = {s.a, product(s.a, 0, x), dtype};
  OK(kr_operator_set_diagonal(s.function, &s.d));
  for (; *options; options++) {
    t.options = *options;
    t.op = NULL;
    const int64_t iterations = solve(context, t).report.iterations;
    for (int k = 0; k < 2; k++) {
      t.op = k == 0 ? s.function : s.expression;
      const result r = solve(context, t);
      CLOSE(&r.x, n, x, by_precision(dtype, 1e-6, 1e-3));
      cr_assert_leq(r.report.iterations, iterations + 3, "%s", *options);
    }
  }
}

CUDA_TEST(row_function, it_is_solved_with_its_vectors_in_shared_memory) {
  FOR_EACH_DTYPE(dtype) {
    solve_both(context, dtype, 3001,
               (const char *[]){"precond=none", "method=cg precond=jacobi", NULL});
  }
}

CUDA_TEST(row_function, it_is_solved_with_vectors_that_outgrow_shared_memory) {
  solve_both(context, KR_C128, 600011,
             (const char *[]){"precond=jacobi", "method=cg precond=none", NULL});
}

CUDA_TEST(row_function, it_serves_the_other_methods_and_preconditioners) {
  solve_both(context, KR_F64, 700,
             (const char *[]){"method=gmres precond=none", "method=bicgstab precond=jacobi",
                              "precond=chebyshev", NULL});
}

CUDA_TEST(row_function, it_borrows_its_arrays_and_can_be_probed) {
  enum { N = 50 };
  const system_of_ring s = ring_of(context, KR_F64, N);
  OK(EVAL_INTO(&s.d, "a + 1", s.d));
  for (int k = 0; k < N; k++) {
    add(s.a, k, k, 1);
  }
  assert_applies(context, s.function, s.a);
  REFUSED(kr_operator_set_traits(s.function, KR_TAKES_BLOCKS), "one vector at a time");
  REFUSED(kr_operator_preconditioner(s.function, "precond=ldl", NULL, &(kr_operator *){NULL}),
          "kr_operator_set_grid");
  OK(kr_operator_set_grid(s.function, SHAPE(N), (int64_t[]){1}));
  const number *x = random_numbers(KR_F64, N);
  const result r =
      solve(context, (task){s.a, product(s.a, 0, x), KR_F64, s.function, .options = "precond=ldl"});
  CLOSE(&r.x, N, x, 1e-12);
}

static kr_status declare(kr_context *context, const char *text, int count, const kr_array *given) {
  kr_operator *op = NULL;
  const kr_status status =
      kr_operator_row_function(context, KR_F64, 3, 3, KR_GENERAL, text, "f", count, given, &op);
  keep_operator(op);
  return status;
}

CUDA_TEST(row_function, a_wrong_declaration_or_argument_is_named) {
  REFUSED(declare(context, "double f(int i, const float *x) { return x[i]; }", 0, NULL),
          "x, as a pointer to float64");
  REFUSED(declare(context, "double f(const double *x) { return *x; }", 0, NULL),
          "must first take the row");
  REFUSED(declare(context, "void f(int i, const double *x) {}", 0, NULL), "must return a float64");
  REFUSED(declare(context, "\ndouble f(int i, const double *x) { return y; }", 0, NULL),
          "(2): error");
  const char *text = "double f(long i, const double *x, const double *d) { return d[i] * x[i]; }";
  REFUSED(declare(context, text, 0, NULL), "f takes 1 arguments, not 0");
  REFUSED(declare(context, text, ARRAYS(VECTOR(NULL, KR_F64, 1, 2, 3))), "argument 0 (d) of f");
}

CPU_TEST(row_function, it_needs_a_gpu) {
  REFUSED(declare(context, "", 0, NULL), "needs a CUDA context");
}
