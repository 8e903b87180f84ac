#include "solvers/precond/multigrid/coarsening.h"

/* Appends a row of I - omega D^-1 A, where omega is 4/3 over the largest eigenvalue. Weak links go
   to the diagonal, so as to leave the image of the near-null vector as it was. */
static void add_smoothing_row(const kr_stratum *s, const bool *is_strong, int32_t row,
                              kr_rows *out) {
  const kr_rows *a = &s->a;
  const double complex *v = s->near_null.values;
  const double factor = -4 / (3 * s->largest * s->diagonal[row]);
  const bool filters = is_strong && s->near_null.count == 1 && v[row] != 0;
  int32_t next = out->starts[row];
  double complex diagonal = 0;
  double complex lumped = 0;
  KR_FOR_ROW(k, a, row) {
    if (a->columns[k] == row) {
      diagonal = kr_value_at(a, k);
    } else if (filters && !is_strong[k]) {
      lumped += kr_value_at(a, k) * v[a->columns[k]];
    } else {
      kr_put_entry(out, next++, a->columns[k], factor * kr_value_at(a, k));
    }
  }
  kr_put_entry(out, next++, row, 1 + factor * (diagonal + (lumped != 0 ? lumped / v[row] : 0)));
  out->starts[row + 1] = next;
}

/* The hubs of a graph are left as they are, or they would couple all the aggregates around them. */
static kr_status make_smoother(kr_arena *arena, const kr_stratum *s, const bool *is_strong,
                               kr_rows *out) {
  const kr_rows *a = &s->a;
  const double hub = 8; /* times the mean length of a row */
  const double longest = hub * kr_rows_count(a) / a->rows;
  KR_TRY(
      kr_rows_create(arena, a->rows, a->rows, a->parts, (int64_t)kr_rows_count(a) + a->rows, out));
  for (int32_t row = 0; row < a->rows; row++) {
    if (kr_row_length(a, row) <= longest) {
      add_smoothing_row(s, is_strong, row, out);
    } else {
      kr_put_entry(out, out->starts[row], row, 1);
      out->starts[row + 1] = out->starts[row] + 1;
    }
  }
  return KR_OK;
}

/* Forms P^H A P, unless that takes more than `most_work`. */
static kr_status project(kr_arena *arena, const kr_rows *a, double most_work, kr_rows transfers[2],
                         kr_arena *coarse_arena, kr_rows *out) {
  KR_SCRATCH(scratch, arena->budget);
  kr_rows image;
  if (kr_product_work(a, &transfers[0]) > most_work) {
    return KR_OK;
  }
  KR_TRY(kr_rows_adjoint(arena, &transfers[0], &transfers[1]));
  KR_TRY(kr_rows_multiply(&scratch, a, &transfers[0], &image));
  return kr_product_work(&transfers[1], &image) > most_work
             ? KR_OK
             : kr_rows_multiply(coarse_arena, &transfers[1], &image, out);
}

/* Where every node is close to every other, as in a social network, smoothing would make the coarse
   level denser than the fine one, and the aggregates serve as they are. */
kr_status kr_coarsen(kr_arena *arena, kr_stratum *fine, kr_rows transfers[2],
                     kr_arena *coarse_arena, kr_stratum *coarse) {
  const double most_rows = 0.8;     /* of the coarse level, over the fine one's */
  const double most_entries = 1.25; /* likewise */
  const double most_products = 50;  /* for each entry and near-null vector, in P^H A P */
  const double entries = kr_rows_count(&fine->a);
  KR_SCRATCH(scratch, arena->budget);
  kr_aggregates aggregates;
  kr_rows smoother;
  kr_rows tentative;
  KR_TRY(kr_aggregate(&scratch, fine, &aggregates));
  KR_TRY(make_smoother(&scratch, fine, aggregates.is_strong, &smoother));
  KR_TRY(kr_tentative_prolongator(arena, fine, &aggregates, coarse_arena, coarse, &tentative));
  if (tentative.cols == 0 || tentative.cols > most_rows * fine->a.rows) {
    return KR_OK;
  }

  KR_TRY(kr_rows_multiply(arena, &smoother, &tentative, &transfers[0]));
  kr_arena_end(&scratch);
  const double most_work = most_products * entries * fine->near_null.count;
  KR_TRY(project(arena, &fine->a, most_work, transfers, coarse_arena, &coarse->a));
  if (coarse->a.rows > 0 && kr_rows_count(&coarse->a) <= most_entries * entries) {
    return KR_OK;
  }
  kr_rows_drop(coarse_arena, &coarse->a);
  transfers[0] = tentative;
  return project(arena, &fine->a, INFINITY, transfers, coarse_arena, &coarse->a);
}
