#include "solvers/precond/multigrid/coarsening.h"

#include "solvers/precond/multigrid/strength.h"

/* Appends a row of I - omega D^-1 A, where omega is 4/3 over the largest eigenvalue. Its columns
   stay in order, so that the rows of a node still have the same. */
static int32_t add_system_row(const kr_host_level *fine, const kr_host_csr *a, int32_t row,
                              int32_t next, kr_host_csr *out) {
  const double factor = -4 / (3 * fine->largest * fine->diagonal[row]);
  bool has_diagonal = false;
  KR_FOR_ROW(k, a, row) {
    const bool is_diagonal = a->col_idx[k] == row;
    kr_put_entry(out, next++, a->col_idx[k], is_diagonal + factor * kr_value_at(a, k));
    has_diagonal |= is_diagonal;
  }
  if (!has_diagonal) {
    kr_put_entry(out, next++, row, 1);
  }
  return next;
}

/* Entries that are weak for the row are lumped into its diagonal, which preserves A v. D is then
   half the row's sum of magnitudes, or its diagonal if that is more, so no eigenvalue exceeds 2. */
static int32_t add_scalar_row(const kr_host_level *fine, const kr_host_csr *a, int32_t row,
                              int32_t first, kr_host_csr *out) {
  const double omega = 0.75;
  const double size = kr_magnitude(fine->near_null.values[row]);
  double strongest = 0;
  KR_FOR_ROW(k, a, row) {
    strongest = kr_larger(strongest, -creal(kr_weighted_entry(fine, a, row, k)));
  }

  int32_t next = first;
  double complex diagonal = 0;
  double kept = 0;
  KR_FOR_ROW(k, a, row) {
    const double complex entry = kr_weighted_entry(fine, a, row, k);
    if (a->col_idx[k] != row && -creal(entry) > kr_strong_share * strongest) {
      kept += kr_magnitude(entry);
      kr_put_entry(out, next++, a->col_idx[k], kr_value_at(a, k));
    } else {
      diagonal += entry;
    }
  }
  const double d = kr_larger(kr_magnitude(diagonal), (kr_magnitude(diagonal) + kept) / 2);
  const double factor = kept > 0 ? -omega / d : 0;
  for (int64_t k = (int64_t)first * a->reals_per_entry; k < (int64_t)next * a->reals_per_entry;
       k++) {
    out->values[k] *= size * factor * size;
  }
  kr_put_entry(out, next, row, 1 + factor * diagonal);
  return next + 1;
}

/* A step of Jacobi's iteration with `a`, for the tentative prolongator. The rows of a
   graph's hubs are not smoothed, or they would couple all the aggregates nearby. */
static kr_status make_smoother(kr_arena *arena, const kr_host_level *fine, const kr_host_csr *a,
                               kr_host_csr *out) {
  const double hub = 8; /* times the mean length of a row */
  const double longest = hub * kr_csr_nnz(a) / a->rows;
  KR_TRY(kr_csr_create(arena, a->rows, a->rows, a->reals_per_entry,
                       (int64_t)kr_csr_nnz(a) + a->rows, out));
  for (int32_t row = 0, next = 0; row < a->rows; row++) {
    if (kr_row_length(a, row) > longest) {
      kr_put_entry(out, next++, row, 1);
    } else {
      next = kr_is_scalar_level(fine) ? add_scalar_row(fine, a, row, next, out)
                                      : add_system_row(fine, a, row, next, out);
    }
    out->row_ptr[row + 1] = next;
  }
  return KR_OK;
}

/* Forms R A P, or leaves `out` empty if that exceeds `max_work`. */
static kr_status galerkin_product(kr_budget *budget, const kr_host_level *fine, double max_work,
                                  kr_arena *coarse_arena, kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, budget);
  kr_host_csr ap;
  if (kr_spgemm_work(&fine->a, &fine->prolongator) > max_work) {
    return KR_OK;
  }
  KR_TRY(kr_spgemm(&scratch, &fine->a, &fine->prolongator, &ap));
  return kr_spgemm_work(&fine->restrictor, &ap) > max_work
             ? KR_OK
             : kr_spgemm(coarse_arena, &fine->restrictor, &ap, out);
}

/* Where every node is close to every other, as in a social network, smoothing would make the coarse
   level denser than the fine one. The tentative prolongator is then used unsmoothed. */
kr_status kr_coarsen(kr_arena *arena, kr_host_level *fine, kr_arena *coarse_arena,
                     kr_host_level *coarse) {
  const double max_rows = 0.8;     /* of the coarse level, over the fine one's */
  const double max_entries = 1.25; /* likewise */
  const double max_products = 50;  /* for each entry and near-null vector, in R A P */
  const double entries = kr_csr_nnz(&fine->a);
  const bool is_hermitian = kr_is_hermitian_level(fine);
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_aggregates aggregates;
  kr_host_csr smoothers[2];
  kr_host_csr tentative;
  KR_TRY(kr_aggregate(&scratch, fine, &aggregates));
  KR_TRY(make_smoother(&scratch, fine, &fine->a, &smoothers[0]));
  KR_TRY(is_hermitian ? KR_OK : make_smoother(&scratch, fine, &fine->adjoint, &smoothers[1]));
  KR_TRY(kr_tentative_prolongator(arena, fine, &aggregates, coarse_arena, coarse, &tentative));
  if (tentative.cols == 0 || tentative.cols > max_rows * fine->a.rows) {
    return KR_OK;
  }

  KR_TRY(kr_spgemm(arena, &smoothers[0], &tentative, &fine->prolongator));
  kr_host_csr test_space = fine->prolongator;
  KR_TRY(is_hermitian ? KR_OK : kr_spgemm(&scratch, &smoothers[1], &tentative, &test_space));
  KR_TRY(kr_csr_adjoint(arena, &test_space, &fine->restrictor));
  kr_arena_end(&scratch);
  const double max_work = max_products * entries * fine->near_null.count;
  KR_TRY(galerkin_product(arena->budget, fine, max_work, coarse_arena, &coarse->a));
  if (coarse->a.rows > 0 && kr_csr_nnz(&coarse->a) <= max_entries * entries) {
    return KR_OK;
  }
  kr_csr_drop(coarse_arena, &coarse->a);
  fine->prolongator = tentative;
  KR_TRY(kr_csr_adjoint(arena, &tentative, &fine->restrictor));
  return galerkin_product(arena->budget, fine, INFINITY, coarse_arena, &coarse->a);
}
