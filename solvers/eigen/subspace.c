#include "solvers/eigen/subspace.h"

#include <string.h>

kr_status kr_subspace_for(kr_scope *scope, const kr_eigenproblem *e, kr_basis vectors,
                          kr_subspace *out) {
  *out = (kr_subspace){vectors, .masses = vectors};
  KR_TRY(kr_scope_basis(scope, e->context, e->space, vectors.count, &out->images));
  return e->mass ? kr_scope_basis(scope, e->context, e->space, vectors.count, &out->masses) : KR_OK;
}

static kr_status apply_mass(const kr_eigenproblem *e, const kr_subspace *s) {
  return e->mass ? kr_block_apply(e->mass, &s->vectors, &s->masses) : KR_OK;
}

kr_status kr_subspace_multiply(kr_eigenproblem *e, const kr_subspace *s) {
  e->products += s->vectors.count;
  KR_TRY(kr_block_apply(e->a, &s->vectors, &s->images));
  return apply_mass(e, s);
}

/* Sets `stop`, and empties the matrix, if it holds a NaN. */
static kr_status finite_gram(kr_arena *arena, kr_eigenproblem *e, const kr_basis *u,
                             const kr_basis *v, kr_small *out) {
  KR_TRY(kr_block_gram(arena, u, v, out));
  for (int64_t k = 0; k < out->rows * out->cols; k++) {
    if (!isfinite(cabs(out->entries[k]))) {
      e->stop = KR_NOT_FINITE;
      out->rows = out->cols = 0;
    }
  }
  return KR_OK;
}

/* Replaces a Gram matrix G with a Z for which Z^H G Z = I: Stathopoulos and Wu, SIAM J. Sci.
   Comput. 23 (2002). It leaves out the directions in which G, with a unit diagonal, is under
   `least`, and the vectors whose squared length is at most `shortest`. */
static kr_status svqb(kr_arena *arena, double least, double shortest, kr_small *g) {
  const int64_t n = g->rows;
  double *units = NULL;
  KR_TRY(kr_sync_status(arena->budget->context, KR_ARENA_ALLOC(arena, units, 2 * n)));
  double *values = units + n;
  for (int64_t k = 0; k < n; k++) {
    const double squared = creal(*kr_small_at(g, k, k));
    units[k] = squared > shortest ? 1 / sqrt(squared) : 0;
  }
  for (int64_t k = 0; k < n * n; k++) {
    g->entries[k] = units[k % n] * g->entries[k] * units[k / n];
  }
  KR_TRY(kr_small_eigh(arena->budget->context, g, values));

  int64_t dropped = 0;
  while (dropped < n && values[dropped] < least) {
    dropped++;
  }
  for (int64_t k = dropped * n; k < n * n; k++) {
    g->entries[k] *= units[k % n] / sqrt(values[k / n]);
  }
  *g = kr_small_columns(g, dropped, n - dropped);
  return KR_OK;
}

/* The second pass starts from unit vectors, so one that it shortens much was only rounding. */
kr_status kr_subspace_extend(kr_eigenproblem *e, const kr_subspace *kept, const kr_subspace *fresh,
                             int64_t *count) {
  const double much_shorter = 0.01;
  kr_budget uncounted = {.context = e->context};
  KR_SCOPED_ARENA(arena, &uncounted);
  *count = fresh->vectors.count;
  for (int pass = 0; pass < 2 && *count > 0; pass++) {
    const kr_subspace w = kr_subspace_part(fresh, 0, *count);
    kr_small c;
    if (kept->vectors.count > 0) {
      KR_TRY(kr_block_gram(&arena, &kept->masses, &w.vectors, &c));
      KR_TRY(kr_block_subtract(e->context, &kept->vectors, &c, &w.vectors));
    }
    KR_TRY(apply_mass(e, &w));
    KR_TRY(finite_gram(&arena, e, &w.vectors, &w.masses, &c));
    KR_TRY(pass == 0 ? svqb(&arena, 100 * kr_epsilon(e->space.dtype), 0, &c)
                     : svqb(&arena, much_shorter, much_shorter, &c));
    KR_TRY(kr_block_rotate(e->context, &w.vectors, &c));
    *count = c.cols;
  }
  return KR_OK;
}

kr_status kr_rayleigh_ritz(kr_arena *arena, kr_eigenproblem *e, const kr_subspace *s,
                           kr_small *out) {
  kr_small z;
  kr_small h;
  KR_TRY(finite_gram(arena, e, &s->vectors, &s->masses, &z));
  KR_TRY(finite_gram(arena, e, &s->vectors, &s->images, &h));
  if (z.rows == 0 || h.rows == 0) {
    *out = (kr_small){0};
    return KR_OK;
  }
  KR_TRY(svqb(arena, sqrt(kr_epsilon(e->space.dtype)), 0, &z));
  KR_TRY(kr_small_multiply(arena, KR_NO_TRANSPOSE, &h, &z, &h));
  KR_TRY(kr_small_multiply(arena, KR_ADJOINT, &z, &h, &h));

  double *values = NULL;
  int64_t *order = NULL;
  KR_TRY(kr_sync_status(e->context, KR_ARENA_ALLOC(arena, values, h.rows)));
  KR_TRY(kr_sync_status(e->context, KR_ARENA_ALLOC(arena, order, h.rows)));
  KR_TRY(kr_small_eigh(e->context, &h, values));
  KR_TRY(kr_small_multiply(arena, KR_NO_TRANSPOSE, &z, &h, &h));
  KR_TRY(kr_small_create(arena, h.rows, h.cols, h.is_real, out));
  kr_order_by_distance(e, h.cols, values, order);
  for (int64_t k = 0; k < h.cols; k++) {
    memcpy(kr_small_at(out, 0, k), kr_small_at(&h, 0, order[k]),
           (size_t)h.rows * sizeof *h.entries);
  }
  return KR_OK;
}
