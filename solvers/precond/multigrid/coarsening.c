#include "solvers/precond/multigrid/coarsening.h"

/* Appends a row of I - omega D^-1 A, where omega is 4/3 over the largest eigenvalue. Weak
   connections are lumped into the diagonal, which preserves A times the near-null vector. */
static void add_smoothing_row(const kr_host_level *fine, const bool *is_strong, int32_t row,
                              kr_host_csr *out) {
  const kr_host_csr *a = &fine->a;
  const double complex *v = fine->near_null.values;
  const double factor = -4 / (3 * fine->largest * fine->diagonal[row]);
  const bool filters = is_strong && fine->near_null.count == 1 && v[row] != 0;
  int32_t next = out->row_ptr[row];
  double complex diagonal = 0;
  double complex lumped = 0;
  KR_FOR_ROW(k, a, row) {
    if (a->col_idx[k] == row) {
      diagonal = kr_value_at(a, k);
    } else if (filters && !is_strong[k]) {
      lumped += kr_value_at(a, k) * v[a->col_idx[k]];
    } else {
      kr_put_entry(out, next++, a->col_idx[k], factor * kr_value_at(a, k));
    }
  }
  kr_put_entry(out, next++, row, 1 + factor * (diagonal + (lumped != 0 ? lumped / v[row] : 0)));
  out->row_ptr[row + 1] = next;
}

/* The rows of a graph's hubs are not smoothed, or they would couple all the aggregates nearby. */
static kr_status make_smoother(kr_arena *arena, const kr_host_level *fine, const bool *is_strong,
                               kr_host_csr *out) {
  const kr_host_csr *a = &fine->a;
  const double hub = 8; /* times the mean length of a row */
  const double longest = hub * kr_csr_nnz(a) / a->rows;
  KR_TRY(kr_csr_create(arena, a->rows, a->rows, a->reals_per_entry,
                       (int64_t)kr_csr_nnz(a) + a->rows, out));
  for (int32_t row = 0; row < a->rows; row++) {
    if (kr_row_length(a, row) <= longest) {
      add_smoothing_row(fine, is_strong, row, out);
    } else {
      kr_put_entry(out, out->row_ptr[row], row, 1);
      out->row_ptr[row + 1] = out->row_ptr[row] + 1;
    }
  }
  return KR_OK;
}

/* Forms P^H and the Galerkin product P^H A P, or leaves `out` empty if that exceeds `max_work`. */
static kr_status galerkin_product(kr_arena *arena, kr_host_level *fine, double max_work,
                                  kr_arena *coarse_arena, kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr ap;
  if (kr_spgemm_work(&fine->a, &fine->prolongator) > max_work) {
    return KR_OK;
  }
  KR_TRY(kr_csr_adjoint(arena, &fine->prolongator, &fine->restrictor));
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
  const double max_products = 50;  /* for each entry and near-null vector, in P^H A P */
  const double entries = kr_csr_nnz(&fine->a);
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_aggregates aggregates;
  kr_host_csr smoother;
  kr_host_csr tentative;
  KR_TRY(kr_aggregate(&scratch, fine, &aggregates));
  KR_TRY(make_smoother(&scratch, fine, aggregates.is_strong, &smoother));
  KR_TRY(kr_tentative_prolongator(arena, fine, &aggregates, coarse_arena, coarse, &tentative));
  if (tentative.cols == 0 || tentative.cols > max_rows * fine->a.rows) {
    return KR_OK;
  }

  KR_TRY(kr_spgemm(arena, &smoother, &tentative, &fine->prolongator));
  kr_arena_end(&scratch);
  const double max_work = max_products * entries * fine->near_null.count;
  KR_TRY(galerkin_product(arena, fine, max_work, coarse_arena, &coarse->a));
  if (coarse->a.rows > 0 && kr_csr_nnz(&coarse->a) <= max_entries * entries) {
    return KR_OK;
  }
  kr_csr_drop(coarse_arena, &coarse->a);
  fine->prolongator = tentative;
  return galerkin_product(arena, fine, INFINITY, coarse_arena, &coarse->a);
}
