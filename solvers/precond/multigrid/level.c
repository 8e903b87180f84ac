/* The passes are in kernels/setup/level.inc. */
#include "solvers/precond/multigrid/level.h"

#include "linalg/operator/vector.h"
#include "linalg/sparse/csr_transfer.h"
#include "solvers/precond/conservative_form.h"
#include "solvers/spectral/extreme_eigenvalues.h"

enum { LANCZOS_STEPS = 10 };

kr_status kr_find_finest(kr_arena *arena, kr_analysis *analysis, kr_finest *out) {
  KR_SCOPED_ARENA(on_host, arena->budget);
  KR_SCOPED_ARENA_LIKE(widened, arena);
  kr_operator *sparse = kr_analysis_sparse(analysis);
  kr_conservative_form form = {0};
  kr_device_csr *a = &out->a.local;
  KR_TRY(!sparse || analysis->row_sizes ? kr_find_conservative_form(&on_host, analysis, &form)
                                        : KR_OK);
  *out = (kr_finest){.a.map = analysis->coupling.map, .sizes = form.sizes};
  if (!sparse || form.sizes) {
    KR_TRY(kr_device_csr_copy(arena, NULL, &form.a.local, a));
  } else if (out->a.map.starts) {
    KR_TRY(kr_device_csr_of(&widened, sparse, a));
    KR_TRY(kr_par_csr_join(arena, a, &analysis->coupling, &out->a));
  } else if (sparse->matrix->terms) {
    KR_TRY(kr_device_csr_of(arena, sparse, a));
  } else if (analysis->stats.sign < 0 || sparse->info.dtype != analysis->dtype) {
    KR_TRY(kr_device_csr_of(&widened, sparse, a));
    KR_TRY(kr_device_csr_copy(arena, arena->device, a, a));
  } else {
    out->shared = sparse;
    return kr_device_csr_of(arena, sparse, a);
  }
  const kr_space reals = {KR_F64, (int64_t)a->nonzeros * a->reals_per_entry};
  return analysis->stats.sign < 0 ? kr_vector_scale(arena->device, reals, -1, a->values, a->values)
                                  : KR_OK;
}

/* The largest entry stands in for one that counts as none. */
kr_status kr_start_diagonal(kr_arena *arena, const kr_analysis *analysis, double unit,
                            kr_setup_level *level, kr_row_bounding *out) {
  kr_totals totals;
  KR_TRY(KR_ARENA_ALLOC(arena, level->diagonal, level->a.rows));
  KR_TRY(KR_PASS_WITH_TOTALS(arena, find_diagonal, kr_rows_of(&level->a), level, &totals));
  KR_TRY(kr_allreduce_max(arena->budget->context, totals.maxima, 1));
  const double largest = fmax(totals.maxima[0], unit);
  *out = (kr_row_bounding){.zero = unit * kr_null_quotient(analysis),
                           .stand_in = largest > 0 ? largest : 1,
                           .dtype = analysis->dtype};
  return KR_OK;
}

kr_status kr_finish_diagonal(kr_arena *arena, kr_row_bounding job, kr_setup_level *level,
                             const kr_polynomial *smoother) {
  kr_totals totals;
  KR_TRY(KR_ARENA_ALLOC(arena, level->units, level->a.cols));
  job.level = *level;
  job.raises = smoother && !level->is_hermitian;
  job.weights = smoother ? (void *)smoother->weights->weights : NULL;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, bound_rows, kr_rows_of(&level->a), &job, &totals));
  KR_TRY(kr_allreduce_max(arena->budget->context, totals.maxima, 1));
  level->largest = level->is_hermitian ? totals.maxima[0] : 2;
  return KR_OK;
}

/* Gershgorin's bound is about 2 for a matrix with a dominant diagonal, which is near enough. */
kr_status kr_find_smoother_interval(kr_setup_level *level, kr_polynomial *smoother) {
  const double near_enough = 2.05;
  const double smoothed_part = 0.2; /* the least eigenvalue that it aims at, over the largest */
  const double part_without_symmetry = 0.3; /* so that it also damps complex eigenvalues */
  smoother->high = level->largest = fmax(level->largest, 1);
  if (level->largest > near_enough) {
    kr_spectrum spectrum;
    KR_TRY(kr_spectrum_of(smoother->a, 0, smoother->weights, LANCZOS_STEPS, &spectrum));
    level->largest = fmax(spectrum.highest, 1);
    smoother->high = fmin(smoother->high, kr_spectral_margin * level->largest);
  }
  smoother->low = (level->is_hermitian ? smoothed_part : part_without_symmetry) * smoother->high;
  return KR_OK;
}

kr_status kr_near_null_weight(const kr_arena *arena, const kr_setup_level *level, double *out) {
  kr_totals totals;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, weigh_near_null, kr_rows_of(&level->a), level, &totals));
  *out = totals.sums[0];
  return kr_allreduce_sum(arena->budget->context, out, sizeof *out);
}

kr_status kr_sketch_level(const kr_arena *arena, const kr_setup_level *level, kr_totals *out) {
  KR_TRY(KR_PASS_WITH_TOTALS(arena, sketch_rows, kr_rows_of(&level->a), level, out));
  return kr_allreduce_sum(arena->budget->context, out->sums, sizeof out->sums);
}
