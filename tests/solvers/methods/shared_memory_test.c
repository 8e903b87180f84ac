/* A GPU keeps a small system's vectors, and as much of its matrix as fits, in shared memory. */
#include "tests/support/solving.h"

/* Definite, with about three entries in each row but the first few, which have these lengths. */
static matrix *with_rows_of(kr_dtype dtype, int64_t n, const int64_t *lengths, int64_t count) {
  matrix *a = matrix_new(n, n);
  for (int64_t row = 0; row < count; row++) {
    for (int64_t k = 1; k < lengths[row]; k++) {
      add_hermitian(a, row, n - k, random_number(dtype) / 256);
    }
  }
  for (int64_t row = 0; row < n; row++) {
    add_hermitian(a, row, row, (double)(4 + row % 5));
    if (row > count) {
      add_hermitian(a, row, row - 1, random_number(dtype));
    }
  }
  return a;
}

static void compare_with_host_driven(kr_context *context, kr_context *host_driven, task t) {
  kr_operator *ours = stored(context, t.dtype, t.a);
  kr_operator *theirs = stored(host_driven, t.dtype, t.a);
  for (int k = 0; k < 4; k++) {
    t.options = text_of("method=%s precond=%s max_iterations=3", k / 2 ? "cg" : "minres",
                        k % 2 ? "jacobi" : "none");
    t.op = theirs;
    const result expected = attempt(host_driven, t);
    t.op = ours;
    const result r = attempt(context, t);
    cr_assert(r.report.iterations == 3 && expected.report.iterations == 3, "%s", t.options);
    CLOSE(&r.x, t.a->rows, values_of(&expected.x), by_precision(t.dtype, 1e-13, 1e-5));
  }
}

/* Rows of over 16 entries are cut into pieces of 256. */
CUDA_TEST(resident, rows_on_either_side_of_each_cut_are_summed_whole) {
  const int64_t lengths[] = {1, 15, 16, 17, 17, 33, 255, 256, 257, 513, 1025};
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = with_rows_of(dtype, 3000, lengths, sizeof lengths / sizeof *lengths);
    compare_with_host_driven(context, host_driven, (task){a, random_numbers(dtype, 3000), dtype});
  }
}

/* As the row grows, its block keeps all of its entries, then the columns, then neither, and at last
   has no room even for the terms. The blocks that its share of the load spans have no rows. */
CUDA_TEST(resident, a_row_of_any_length_gives_the_same_iterates) {
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  for (int64_t length = 5000; length < 32000; length += 4200) {
    const int64_t n = length + 100;
    const matrix *a = with_rows_of(KR_F64, n, &length, 1);
    compare_with_host_driven(context, host_driven, (task){a, random_numbers(KR_F64, n), KR_F64});
  }
}

CUDA_TEST(resident, a_system_whose_vectors_alone_fit_gives_the_same_iterates) {
  enum { N = 250000 };
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  FOR_EACH_DTYPE(dtype) {
    const task t = {with_rows_of(dtype, N, NULL, 0), random_numbers(dtype, N), dtype};
    compare_with_host_driven(context, host_driven, t);
  }
}

CUDA_TEST(resident, a_system_that_is_too_large_gives_the_same_iterates) {
  enum { N = 1000000 };
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  const task t = {with_rows_of(KR_F64, N, NULL, 0), random_numbers(KR_F64, N), KR_F64};
  compare_with_host_driven(context, host_driven, t);
}
