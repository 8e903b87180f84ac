#include "solvers/precond/matrix_stats.h"

#include "linalg/sparse/csr_transfer.h"

/* A sum of finite entries can overflow too. */
static kr_status require_finite(const kr_arena *arena, const kr_device_csr *given) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_device_csr a;
  KR_TRY(kr_device_csr_copy(&scratch, arena->device, given, &a));
  for (int32_t row = 0; row < a.rows; row++) {
    KR_FOR_ROW(k, &a, row) {
      const double *parts = a.values + (int64_t)k * a.reals_per_entry;
      KR_REQUIRE(isfinite(parts[0]) && isfinite(parts[a.reals_per_entry - 1]),
                 "A(%d,%d) is a NaN or an infinity (counting from 1)", row + 1, a.col_idx[k] + 1);
    }
  }
  return KR_OK;
}

/* Rows that fix an unknown break the pattern at some nodes. */
static kr_status find_node_size(const kr_arena *arena, const kr_device_csr *a, int *out) {
  const double least_share = 0.7;
  kr_totals coupled;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, sample_nodes, kr_items(KR_NODE_SAMPLES), a, &coupled));
  *out = KR_LARGEST_NODE;
  while (*out > 1 && coupled.sums[*out] <= least_share * kr_count_node_samples(a->rows, *out)) {
    --*out;
  }
  return KR_OK;
}

static kr_status find_smoothness(const kr_arena *arena, const kr_survey *survey,
                                 const kr_totals *diagonal, kr_matrix_stats *out) {
  kr_totals totals;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, survey_couplings, kr_rows_of(&survey->a), survey, &totals));
  const double free_rows = diagonal->sums[KR_FREE_ROWS];
  const double scaled = out->sign * totals.sums[KR_SCALED_COUPLINGS];
  const double magnitudes = totals.sums[KR_SCALED_MAGNITUDES];
  const double quotients[] = {
      free_rows > 0 ? 1 + totals.sums[KR_PLAIN_COUPLINGS] / diagonal->sums[KR_FREE_TRACE] : 1,
      1 + scaled / fmax(free_rows, 1)};
  out->is_rescaled = fabs(quotients[1]) < fabs(quotients[0]) / 2;
  out->smoothness = quotients[out->is_rescaled];
  out->balanced = totals.sums[KR_BALANCED_ROWS] / fmax(free_rows, 1);
  out->opposed = magnitudes > 0 ? (1 - scaled / magnitudes) / 2 : 1;
  return KR_OK;
}

kr_status kr_compute_matrix_stats(const kr_arena *arena, const kr_device_csr *a,
                                  kr_matrix_stats *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_survey survey = {.a = *a};
  kr_totals totals;
  const double *sums = totals.sums;
  KR_TRY(KR_ARENA_ALLOC(&scratch, survey.units, a->rows));
  KR_TRY(KR_PASS_WITH_TOTALS(arena, survey_diagonal, kr_rows_of(a), &survey, &totals));
  KR_TRY(isfinite(sums[KR_ALL_MAGNITUDES]) ? KR_OK : require_finite(arena, a));

  kr_matrix_stats stats = {(int64_t)sums[KR_POSITIVE_ROWS],
                           (int64_t)sums[KR_NEGATIVE_ROWS],
                           (int64_t)sums[KR_ZERO_ROWS],
                           a->rows - (int32_t)totals.maxima[0],
                           (int64_t)sums[KR_NONREAL_ROWS],
                           sums[KR_NEGATIVE_ROWS] > sums[KR_POSITIVE_ROWS] ? -1 : 1,
                           .pattern_hash = sums[KR_PATTERN_HASH]};
  if (kr_has_one_sign(&stats)) {
    KR_TRY(find_smoothness(arena, &survey, &totals, &stats));
    KR_TRY(find_node_size(arena, a, &stats.node_size));
  }
  *out = stats;
  return KR_OK;
}
