#include "solvers/precond/analysis.h"
#include "tests/support/models.h"

static int node_size_of(kr_context *context, const matrix *a) {
  kr_budget budget = {context};
  KR_SCOPED_ANALYSIS(analysis) = kr_analysis_of(stored(context, KR_F64, a), &budget);
  OK(kr_analysis_stats(&analysis));
  return analysis.stats.node_size;
}

/* Each entry becomes a full block or, unless `is_coupled`, a diagonal one. */
static matrix *in_blocks(const matrix *a, int size, bool is_coupled) {
  matrix *out = matrix_new(size * a->rows, size * a->cols);
  for (int64_t k = 0; k < a->count; k++) {
    for (int place = 0; place < size * size; place += is_coupled ? 1 : size + 1) {
      add(out, size * a->row[k] + place / size, size * a->col[k] + place % size, 1);
    }
  }
  return out;
}

DEVICE_TEST(matrix_stats, the_node_size_is_that_of_the_blocks_if_they_couple_their_unknowns) {
  for (int ndim = 1; ndim <= 3; ndim++) {
    const matrix *grid =
        ndim == 1 ? second_difference(60, false) : grid_laplacian(ndim, 6, false, 0);
    for (int size = 1; size <= 6; size++) {
      cr_assert_eq(node_size_of(context, in_blocks(grid, size, true)), size);
      cr_assert_eq(node_size_of(context, in_blocks(grid, size, false)), 1);
    }
  }
  cr_assert_eq(node_size_of(context, diagonal(60, spectrum_of(60, 1, 0, false))), 1);
}
