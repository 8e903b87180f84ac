#include "solvers/precond/matrix_stats.h"

#include <inttypes.h>

#include "linalg/distributed/ghosted.h"
#include "linalg/distributed/node_size.h"

/* A sum of finite entries can overflow too. */
static kr_status require_finite(const kr_arena *arena, const kr_par_csr *given) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_device_csr a;
  KR_TRY(kr_device_csr_copy(&scratch, arena->device, &given->local, &a));
  for (int32_t row = 0; row < a.rows; row++) {
    KR_FOR_ROW(k, &a, row) {
      const double *parts = a.values + (int64_t)k * a.reals_per_entry;
      KR_REQUIRE(isfinite(parts[0]) && isfinite(parts[a.reals_per_entry - 1]),
                 "A(%" PRId64 ",%" PRId64 ") is a NaN or an infinity (counting from 1)",
                 kr_global_column(&given->map, row) + 1,
                 kr_global_column(&given->map, a.col_idx[k]) + 1);
    }
  }
  return KR_OK;
}

static kr_status find_smoothness(const kr_arena *arena, const kr_survey *survey,
                                 const kr_totals *diagonal, kr_matrix_stats *out) {
  kr_totals totals;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, survey_couplings, kr_rows_of(&survey->a), survey, &totals));
  KR_TRY(kr_allreduce_sum(arena->budget->context, totals.sums, sizeof totals.sums));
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

kr_status kr_compute_matrix_stats(const kr_arena *arena, const kr_par_csr *whole,
                                  kr_matrix_stats *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_context *context = arena->budget->context;
  const kr_device_csr *a = &whole->local;
  kr_survey survey = {.a = *a};
  kr_totals totals;
  const double *sums = totals.sums;
  double sizes[] = {a->rows, a->nonzeros};
  KR_TRY(KR_ARENA_ALLOC(&scratch, survey.units, a->cols));
  KR_TRY(KR_PASS_WITH_TOTALS(arena, survey_diagonal, kr_rows_of(a), &survey, &totals));
  KR_TRY(isfinite(sums[KR_ALL_MAGNITUDES]) ? KR_OK : require_finite(arena, whole));
  KR_TRY(kr_allreduce_sum(context, sizes, sizeof sizes));
  const double later_rows = sizes[0] - (double)kr_first_column(&whole->map) - a->rows;
  totals.maxima[0] += totals.maxima[0] > 0 ? later_rows : 0;
  KR_TRY(kr_allreduce_totals(context, &totals));

  kr_matrix_stats stats = {sizes[0],
                           sizes[1],
                           (int64_t)sums[KR_POSITIVE_ROWS],
                           (int64_t)sums[KR_NEGATIVE_ROWS],
                           (int64_t)sums[KR_ZERO_ROWS],
                           (int64_t)(sizes[0] - totals.maxima[0]),
                           (int64_t)sums[KR_NONREAL_ROWS],
                           sums[KR_NEGATIVE_ROWS] > sums[KR_POSITIVE_ROWS] ? -1 : 1,
                           .pattern_hash = sums[KR_PATTERN_HASH]};
  if (kr_has_one_sign(&stats)) {
    KR_TRY(kr_fill_ghosts(&scratch, &whole->map, KR_F64, survey.units));
    KR_TRY(find_smoothness(arena, &survey, &totals, &stats));
    KR_TRY(kr_find_node_size(arena, a, &stats.node_size));
  }
  *out = stats;
  return KR_OK;
}
