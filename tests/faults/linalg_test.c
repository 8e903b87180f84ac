#include "tests/faults/failing.h"
#include "tests/support/arrays.h"
#include "tests/support/files.h"
#include "tests/support/program.h"

/* A call whose last arguments are RESULT, and the elements that it must give. */
#define GIVES(call, ...)                                                                  \
  do {                                                                                    \
    kr_array made_;                                                                       \
    kr_buffer *owner_ = NULL;                                                             \
    STEP(call);                                                                           \
    assert_elements(#call, made_, COUNT_OF(wide, __VA_ARGS__), WIDE(__VA_ARGS__), 1e-12); \
    kr_buffer_destroy(owner_);                                                            \
  } while (0)

/* [[2, 1], [1, 3]] and (1, 0), on the device. */
typedef struct operands {
  kr_array a, indices;
  kr_buffer *owners[2];
} operands;

static operands make_operands(kr_context *context) {
  operands o;
  kr_array a;
  const kr_array indices = kr_array_vector(NULL, (int32_t[]){1, 0}, KR_I32, 2);
  double elements[] = {2, 1, 1, 3};
  OK(kr_array_wrap(NULL, elements, KR_F64, SHAPE(2, 2), NULL, &a));
  STEP(kr_array_convert(&a, context, KR_F64, KR_FORTRAN_ORDER, &o.a, &o.owners[0]));
  STEP(kr_array_convert(&indices, context, KR_I64, KR_C_ORDER, &o.indices, &o.owners[1]));
  return o;
}

static void destroy_operands(operands o) {
  kr_buffer_destroy(o.owners[0]);
  kr_buffer_destroy(o.owners[1]);
}

static void use_arrays(kr_context *context, const void *input) {
  const operands o = make_operands(context);
  const kr_array a = o.a;
  GIVES(EVAL_NEW("a - max(a, axis=0) + a[::-1]", a), 1, 1, 1, 1);
  GIVES(kr_reduce_new(KR_SUM, &a, NULL, RESULT), 7);
  GIVES(kr_accumulate_new(KR_PROD, &a, 1, RESULT), 2, 2, 1, 3);
  GIVES(kr_take_new(&a, &o.indices, 0, KR_BOUNDS_CHECK, RESULT), 1, 3, 2, 1);
  GIVES(kr_nonzero_new(&o.indices, RESULT), 0);
  GIVES(kr_isin_new(&a, &o.indices, RESULT), 0, 1, 1, 0);
  kr_ufunc *f = NULL;
  STEP(kr_ufunc_from_expression("p * q + 1", NAMES("p", "q"), &f));
  GIVES(kr_ufunc_outer_new(f, &o.indices, &o.indices, RESULT), 2, 1, 1, 1);
  kr_ufunc_destroy(f);
  STEP(kr_scatter_add(&a, &o.indices, 0, KR_BOUNDS_WRAP, &a));
  HOLDS(a, 3, 4, 3, 4);
  destroy_operands(o);
}

DEVICE_TEST(allocations, of_arrays) {
  fail_each_allocation(context, use_arrays, NULL);
}

static void use_dense_algebra(kr_context *context, const void *input) {
  const operands o = make_operands(context);
  const kr_array a = o.a;
  GIVES(kr_einsum_new("ij,jk,ki", ARRAYS(a, a, a), RESULT), 50);
  GIVES(kr_matmul_chain_new(3, NULL, (kr_array[]){a, a, a}, RESULT), 15, 20, 20, 35);
  GIVES(kr_matmul_new(&a, &o.indices, RESULT), 2, 1);
  GIVES(kr_pinv_new(&a, 0, RESULT), 0.6, -0.2, -0.2, 0.4);
  const kr_array first = view(a, ":, 0");
  GIVES(kr_lu_solve_new(&a, &first, RESULT), 1, 0);
  GIVES(kr_cholesky_new(&a, RESULT), sqrt(2), 0, sqrt(0.5), sqrt(2.5));
  GIVES(kr_eigh_new(&a, &made_, NULL, &owner_), (5 - sqrt(5)) / 2, (5 + sqrt(5)) / 2);
  GIVES(kr_convolve_new(&a, &a, KR_CONVOLVE_VALID, KR_ROUTE_AUTO, RESULT), 14);
  destroy_operands(o);
}

DEVICE_TEST(allocations, of_dense_algebra) {
  fail_each_allocation(context, use_dense_algebra, NULL);
}

static void use_operators(kr_context *context, const void *input) {
  const operands o = make_operands(context);
  const kr_stencil shift = {.ndim = 1,
                            .shape = {2},
                            .boundary = {{KR_PERIODIC, KR_PERIODIC}},
                            .count = 1,
                            .offsets = (int32_t[]){1},
                            .coefficients = kr_array_vector(NULL, (double[]){1}, KR_F64, 1)};
  kr_operator *ops[9] = {NULL};
  kr_solver *solver = NULL;
  STEP(kr_operator_dense(context, &o.a, KR_GENERAL, &ops[0]));
  STEP(kr_operator_stencil(context, &shift, &ops[1]));
  STEP(kr_operator_expression(context, KR_F64, SHAPE(2), KR_SYMMETRIC, "2 * x", 0, NULL, NULL,
                              &ops[2]));
  STEP(kr_operator_product(3, ops, &ops[3]));
  STEP(kr_operator_adjoint(ops[3], &ops[4]));
  STEP(kr_solver_create(ops[2], "rtol=1e-14", &solver));
  STEP(kr_operator_inner_solve(solver, &ops[5]));
  STEP(kr_operator_block_diagonal(2, &ops[4], NULL, &ops[6]));
  STEP(kr_operator_kron(context, ARRAYS(o.a, o.a), KR_GENERAL, &ops[7]));
  STEP(kr_operator_sum(2, NULL, &ops[6], &ops[8]));
  STEP(kr_operator_check(ops[3], NULL));

  kr_array x;
  kr_array y;
  kr_buffer *owners[2] = {NULL};
  STEP(kr_array_empty(context, KR_F64, SHAPE(4), KR_C_ORDER, &x, &owners[0]));
  STEP(kr_array_empty(context, KR_F64, SHAPE(4), KR_C_ORDER, &y, &owners[1]));
  fill(&x, NUMBERS(1, 1, 1, 1));
  STEP(kr_operator_apply(ops[8], &x, &y));
  CLOSE(&y, 4, NUMBERS(8 + 9, 6 + 12, 0.5 + 12, 0.5 + 16), 1e-12);
  kr_buffer_destroy(owners[0]);
  kr_buffer_destroy(owners[1]);
  kr_solver_destroy(solver);
  for (int k = 0; k < 9; k++) {
    kr_operator_destroy(ops[k]);
  }
  destroy_operands(o);
}

static kr_status apply_other(void *other, const kr_array *x, const kr_array *y) {
  return kr_operator_apply(other, x, y);
}

/* The expression is the circulant with the rows (4, -1, -1) and so on, which doubles a constant. */
static void use_matrix_free(kr_context *context, const void *input) {
  const kr_array one = kr_array_vector(NULL, (double[]){1}, KR_F64, 1);
  const kr_array fours = kr_array_vector(NULL, (double[]){4, 4, 4}, KR_F64, 3);
  kr_operator *ops[2] = {NULL};
  kr_array x;
  kr_array b;
  kr_buffer *owners[2] = {NULL};
  STEP(kr_operator_expression(context, KR_F64, SHAPE(3), KR_GENERAL,
                              "2 * x - diff(sqrt(a) * diff(pad(x, 1, 'wrap')))", 1, letters, &one,
                              &ops[0]));
  STEP(kr_operator_set_operand(ops[0], "a", &one));
  STEP(kr_operator_callback(context, KR_F64, 3, 3, KR_SYMMETRIC, apply_other, ops[0], &ops[1]));
  STEP(kr_operator_set_diagonal(ops[1], &fours));
  STEP(kr_operator_set_grid(ops[1], SHAPE(3), (int64_t[]){1}));
  STEP(kr_array_convert(&fours, context, KR_F64, KR_C_ORDER, &b, &owners[0]));
  STEP(kr_array_empty(context, KR_F64, SHAPE(3), KR_C_ORDER, &x, &owners[1]));
  for (const char **options =
           (const char *[]){"precond=jacobi", "precond=ic0", "precond=nystrom", NULL};
       *options; options++) {
    STEP(kr_solve(ops[0], &b, &x, *options, NULL));
    CLOSE(&x, 3, NUMBERS(2, 2, 2), 1e-8);
  }
  for (int k = 0; k < 2; k++) {
    kr_buffer_destroy(owners[k]);
    kr_operator_destroy(ops[k]);
  }
}

DEVICE_TEST(allocations, of_matrix_free_operators) {
  fail_each_allocation(context, use_matrix_free, NULL);
}

DEVICE_TEST(allocations, of_operators) {
  fail_each_allocation(context, use_operators, NULL);
}

static void use_file(kr_context *context, const void *path) {
  static const char *copy;
  copy = copy ? copy : path_to("copy.mtx.gz");
  kr_file *file = NULL;
  kr_sparse sparse;
  kr_array array;
  STEP(kr_file_read(path, NULL, &file));
  STEP(kr_file_sparse(file, &sparse));
  STEP(kr_file_array(file, &array));
  HOLDS(array, 0, 5, 5, 0);
  STEP(sparse.values.shape[0] < 10 ? kr_sparse_write(&sparse, copy, NULL) : KR_OK);
  STEP(kr_array_write(&array, copy, NULL));
  kr_file_destroy(file);
}

CPU_TEST(allocations, of_files) {
  const char *const texts[] = {
      BANNER "coordinate real symmetric\n% note\n2 2 2\n1 2 5\n2 1 5\n",
      "0 5\n5 0\n",
      "T\n 4 1 1 1 1\nisa 2 2 1 0\n(3I2) (3I2) (3I2) (3I2)\nF   1\n 1 2 2\n 2\n 5\n 1 1\n",
  };
  for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
    fail_each_allocation(context, use_file, write_text("a.mtx", texts[k]));
  }
  const outcome o = SHELL(
      "cd '%s' && cp a.mtx a_b.mtx && tar czf a.tgz a_b.mtx a.mtx && "
      "(printf '%%s\\n' '%scoordinate real symmetric' '2 2 5120'; yes 2 1 0.0009765625%0200d | "
      "head "
      "-n 5120) >long",
      path_to(""), BANNER, 0);
  EXITS(o, 0);
  fail_each_allocation(context, use_file, path_to("a.tgz"));
  fail_each_allocation(context, use_file, path_to("long"));
}
