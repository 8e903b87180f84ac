/* LOBPCG: Knyazev, SIAM J. Sci. Comput. 23 (2001), on an orthonormal basis as in Duersch, Shao,
   Yang and Gu, SIAM J. Sci. Comput. 40 (2018).

   The subspace is [X, P, W]: the Ritz vectors, their last steps, and their preconditioned
   residuals. A pair that has converged has no column in P or W. Products are recomputed rather than
   updated, so the residuals are true ones. */
#include "solvers/eigen/lobpcg.h"

#include <string.h>

#include "solvers/eigen/residuals.h"

typedef struct lobpcg {
  kr_eigenproblem *e;
  kr_operator *m;
  kr_subspace all;
  kr_basis residuals;
  int64_t x_count, p_count, w_count;
  kr_eigenpair *pairs;
  bool *is_active;

  double excess, least_excess, least_trace;
  int64_t iterations, last_progress;
} lobpcg;

static kr_status start(lobpcg *s) {
  kr_eigenproblem *e = s->e;
  const kr_basis found = kr_found_vectors(e);
  const kr_subspace x = kr_subspace_part(&s->all, 0, s->x_count);
  KR_TRY(kr_block_copy(e->context, &found, &x.vectors));
  for (int64_t k = e->found; k < s->x_count; k++) {
    KR_TRY(
        kr_vector_randomize(e->context, e->space, (uint64_t)k + 100, kr_basis_at(&x.vectors, k)));
  }

  /* The pairs that were found come first, so that no random vector is mixed into them. */
  const kr_subspace kept = kr_subspace_part(&x, 0, e->found);
  const kr_subspace fresh = kr_subspace_part(&x, e->found, s->x_count - e->found);
  KR_TRY(kr_subspace_multiply(e, &kept));
  KR_TRY(kr_subspace_extend(e, &kept, &fresh, &s->w_count));
  s->x_count = e->found;
  return KR_OK;
}

/* The coefficients of P: the parts of the active Ritz vectors that are not from the old X, made
   orthonormal within the span of the Ritz vectors that are left over. They follow those of X. */
static kr_status append_steps(kr_arena *arena, lobpcg *s, int64_t old_count, const kr_small *y) {
  const kr_small rest = kr_small_columns(y, s->x_count, y->cols - s->x_count);
  kr_small steps;
  KR_TRY(kr_small_create(arena, y->rows, s->x_count, y->is_real, &steps));
  steps.cols = 0;
  for (int64_t k = 0; k < s->x_count && steps.cols < rest.cols; k++) {
    if (s->is_active[k]) {
      memcpy(kr_small_at(&steps, old_count, steps.cols++), kr_small_at(y, old_count, k),
             (size_t)(y->rows - old_count) * sizeof *y->entries);
    }
  }
  s->p_count = steps.cols;
  KR_TRY(kr_small_multiply(arena, KR_ADJOINT, &rest, &steps, &steps));
  KR_TRY(kr_small_orthonormalize(arena, &steps));
  KR_TRY(kr_small_multiply(arena, KR_NO_TRANSPOSE, &rest, &steps, &steps));
  memcpy(rest.entries, steps.entries, (size_t)(steps.rows * steps.cols) * sizeof *y->entries);
  return KR_OK;
}

/* Replaces [X, P, W] with the next [X, P]. */
static kr_status project(lobpcg *s) {
  kr_eigenproblem *e = s->e;
  kr_budget uncounted = {.context = e->context};
  KR_SCOPED_ARENA(arena, &uncounted);
  const int64_t old_count = s->x_count;
  const kr_subspace w = kr_subspace_part(&s->all, old_count + s->p_count, s->w_count);
  const kr_subspace whole = kr_subspace_part(&s->all, 0, old_count + s->p_count + s->w_count);
  kr_small y;
  KR_TRY(kr_subspace_multiply(e, &w));
  KR_TRY(kr_rayleigh_ritz(&arena, e, &whole, &y));
  s->x_count = kr_min(y.cols, s->residuals.count);
  s->p_count = 0;
  KR_TRY(y.cols > s->x_count ? append_steps(&arena, s, old_count, &y) : KR_OK);

  y.cols = s->x_count + s->p_count;
  const kr_subspace next = kr_subspace_part(&s->all, 0, y.cols);
  KR_TRY(kr_block_rotate(e->context, &whole.vectors, &y));
  return kr_subspace_multiply(e, &next);
}

/* The vectors beyond those that are wanted only widen the gap, so nothing waits for them. A loose
   tolerance is tightened, since a random vector has too little of a lone eigenvector to fail it. */
static kr_status measure(lobpcg *s) {
  const int64_t between_roundings = 8;
  kr_eigenproblem *e = s->e;
  const double loosest =
      fmax(1e-4 * fmin(1, 100 / sqrt((double)e->a->total_rows)), 100 * kr_epsilon(e->space.dtype));
  const double margin = 0.7 * fmin(1, loosest / e->settings.rtol);
  const kr_subspace x = kr_subspace_part(&s->all, 0, s->x_count);
  const kr_basis work = kr_basis_part(&s->all.images, s->all.images.count - 2, 2);
  const int64_t wanted = kr_min(e->count, s->x_count);
  KR_TRY(kr_measure_pairs(e, &x, &s->residuals, s->pairs));
  if (s->iterations % between_roundings == 0 || s->excess < 100) {
    KR_TRY(kr_measure_rounding(e, &x, &work, s->pairs));
  }

  s->excess = e->progress.residual = 0;
  for (int64_t k = 0; k < s->x_count; k++) {
    const double excess = kr_excess_of(e, s->pairs, wanted, k) / margin;
    s->is_active[k] = excess > 1;
    s->excess = k < wanted ? fmax(s->excess, excess) : s->excess;
  }
  e->progress.residual = s->excess * margin * e->settings.rtol;
  return KR_OK;
}

/* Residuals may rise for a long time while the values fall. */
static bool has_stalled(lobpcg *s) {
  const int64_t patience = 30;
  const double gain = 0.9;
  double trace = 0;
  double rounding = 0;
  for (int64_t k = 0; k < kr_min(s->e->count, s->x_count); k++) {
    trace += kr_distance(s->e, s->pairs[k].value);
    rounding += s->pairs[k].rounding;
  }
  if (s->excess < gain * s->least_excess || trace < s->least_trace - rounding) {
    s->least_excess = fmin(s->least_excess, s->excess);
    s->least_trace = fmin(s->least_trace, trace);
    s->last_progress = s->iterations;
  }
  return s->iterations > patience + 2 * s->last_progress;
}

/* W = M^-1 R for the active pairs, at unit length, so that Gram matrices cannot overflow. */
static kr_status precondition(lobpcg *s) {
  kr_eigenproblem *e = s->e;
  const kr_subspace kept = kr_subspace_part(&s->all, 0, s->x_count + s->p_count);
  int64_t count = 0;
  for (int64_t k = 0; k < s->x_count; k++) {
    KR_TRY(s->is_active[k] ? kr_vector_scale(e->context, e->space, 1, kr_basis_at(&s->residuals, k),
                                             kr_basis_at(&s->residuals, count++))
                           : KR_OK);
  }
  const kr_basis r = kr_basis_part(&s->residuals, 0, count);
  const kr_subspace w = kr_subspace_part(&s->all, kept.vectors.count, count);
  KR_TRY(s->m ? kr_block_apply(s->m, &r, &w.vectors) : kr_block_copy(e->context, &r, &w.vectors));
  for (int64_t k = 0; k < count; k++) {
    void *vector = kr_basis_at(&w.vectors, k);
    double norm = 0;
    KR_TRY(kr_vector_norm(e->context, e->space, vector, &norm));
    KR_TRY(kr_vector_scale(e->context, e->space, isfinite(norm) ? kr_unit_scale(norm) : 1, vector,
                           vector));
  }
  return kr_subspace_extend(e, &kept, &w, &s->w_count);
}

static kr_status iterate(lobpcg *s, int64_t most_iterations) {
  kr_eigenproblem *e = s->e;
  KR_TRY(start(s));
  for (;; s->iterations++) {
    KR_TRY(project(s));
    KR_TRY(measure(s));
    if (s->excess <= 1 || !kr_may_go_on(e) || s->iterations == most_iterations || has_stalled(s)) {
      return KR_OK;
    }
    KR_TRY(precondition(s));
    KR_TRY(kr_end_eigen_iteration(e));
  }
}

kr_status kr_lobpcg(kr_eigenproblem *e, kr_operator *m, int64_t most_iterations) {
  const int64_t width = kr_min(e->count + 2 + e->count / 8, e->a->total_rows);
  kr_budget uncounted = {.context = e->context};
  KR_SCOPED_ARENA(arena, &uncounted);
  KR_SCOPED_TEMPORARIES(scope);
  lobpcg s = {e, m, .x_count = width, .least_excess = INFINITY, .least_trace = INFINITY};
  kr_basis vectors;
  KR_TRY(kr_scope_basis(&scope, e->context, e->space, 3 * width + 1, &vectors));
  KR_TRY(kr_subspace_for(&scope, e, vectors, &s.all));
  KR_TRY(kr_scope_basis(&scope, e->context, e->space, width, &s.residuals));
  KR_TRY(kr_sync_status(e->context, KR_ARENA_ALLOC(&arena, s.pairs, width)));
  KR_TRY(kr_sync_status(e->context, KR_ARENA_ALLOC(&arena, s.is_active, width)));
  KR_TRY(iterate(&s, most_iterations));

  e->found = kr_min(e->count, s.x_count);
  const kr_basis x = kr_basis_part(&vectors, 0, e->found);
  KR_TRY(kr_block_copy(e->context, &x, &e->vectors));
  kr_scope_end(&scope);
  return kr_check_pairs(e);
}
