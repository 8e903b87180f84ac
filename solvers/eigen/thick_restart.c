/* Wu and Simon, SIAM J. Matrix Anal. Appl. 22 (2000), with full reorthogonalisation. The basis V
   follows the vectors that were found, so that one pass removes both. */
#include "solvers/eigen/thick_restart.h"

#include <string.h>

#include "solvers/eigen/blocks.h"

/* The chance that a random vector hides a missing eigenvector from a round. */
static const double risk = 1e-5;

typedef struct search_round {
  kr_search *search;
  kr_eigenproblem *e;
  kr_process process;
  kr_budget uncounted;
  kr_arena arena;
  int64_t capacity, size, steps;
  kr_small projection; /* V^H (scale op) V: an arrowhead, and then tridiagonal */

  /* Of the last test, best first. */
  kr_small ritz_vectors;
  double *thetas, *values, *residuals; /* `thetas` and `residuals` are scaled */
  int64_t *order;
  int64_t wanted, converged; /* that would be among the pairs; of those, from the first on */

  /* An eigenvector with such a theta has these components along V, relative to the first. */
  int probe_count;
  double probe_thetas[2];
  double *components[2];
} search_round;

static void end_round(search_round *r) {
  kr_process_close(&r->process);
  kr_arena_end(&r->arena);
}

int64_t kr_search_vectors(int64_t count, int64_t basis_size, int64_t rows) {
  const int64_t size = basis_size > 0 ? kr_max(basis_size, count + 2) : 2 * count + 20;
  return count + kr_min(size, rows) + 1;
}

static kr_basis basis_of(const search_round *r, int64_t count) {
  return kr_basis_part(&r->e->vectors, r->e->found, count);
}

static double *entry_of(const kr_small *a, int64_t row, int64_t col) {
  return (double *)kr_small_at(a, row, col);
}

/* Eigenvalues closer than this count as the same. */
static double resolution_at(const search_round *r, double value) {
  const kr_eigenproblem *e = r->e;
  const kr_transformation *t = &r->search->t;
  const double farthest = e->pairs[e->found - 1].value;
  const double width = t->kind == KR_UNTRANSFORMED ? r->process.norm / r->process.scale
                                                   : fabs(t->shift) + fabs(farthest - t->shift);
  return e->settings.rtol * fabs(value) + e->rounding + kr_singular_ratio(&r->process.run) * width;
}

/* The first round leaves out only copies of the eigenvalues that it finds. Copies of the last do
   not matter, so this one must rule out copies of the one before, and of any that are better still.
 */
static void choose_probe_values(search_round *r) {
  const kr_eigenproblem *e = r->e;
  const double inward = 0.05;
  const double last = e->pairs[e->found - 1].value;
  const double bound = kr_distance(e, last);
  int64_t before = e->found - 1;
  while (before >= 0 && kr_distance(e, e->pairs[before].value) >= bound - resolution_at(r, last)) {
    before--;
  }
  if (before < 0) {
    return;
  }
  const double distance = inward * bound + (1 - inward) * kr_distance(e, e->pairs[before].value);
  const bool has_two_sides = e->settings.which == KR_NEAREST;
  r->probe_count = has_two_sides ? 2 : 1;
  for (int side = 0; side < r->probe_count; side++) {
    const double value = has_two_sides ? e->settings.target.re + (side ? distance : -distance)
                                       : kr_direction(e) * distance;
    r->probe_thetas[side] = r->process.scale * kr_theta_for(&r->search->t, value);
    r->components[side][0] = 1;
  }
}

/* The components of a unit vector have squares that sum to at most 1, which bounds the first. */
static bool rules_out_copies(const search_round *r) {
  for (int side = 0; side < r->probe_count; side++) {
    double squares = 0;
    for (int64_t k = 0; k <= r->size; k++) {
      squares += r->components[side][k] * r->components[side][k];
    }
    if (squares < (double)r->e->a->total_rows / (risk * risk)) {
      return false;
    }
  }
  return true;
}

static kr_status store_next_vector(search_round *r) {
  const kr_eigenproblem *e = r->e;
  const kr_basis known = kr_basis_part(&e->vectors, 0, e->found + r->size);
  KR_TRY(kr_process_reorthogonalize(&r->process, &known));
  const kr_combination unit = {
      e->space, {kr_process_vector(&r->process)}, .out = kr_basis_at(&e->vectors, known.count)};
  return kr_vector_combine(e->context, &unit);
}

static kr_status allocate(search_round *r) {
  const int64_t most = r->capacity + 1;
  KR_TRY(kr_small_create(&r->arena, most, most, true, &r->projection));
  KR_TRY(kr_small_create(&r->arena, most, most, true, &r->ritz_vectors));
  KR_TRY(KR_ARENA_ALLOC(&r->arena, r->order, most + r->e->count));
  KR_TRY(KR_ARENA_ALLOC(&r->arena, r->thetas, 5 * most));
  r->values = r->thetas + most;
  r->residuals = r->thetas + 2 * most;
  r->components[0] = r->thetas + 3 * most;
  r->components[1] = r->thetas + 4 * most;
  return KR_OK;
}

static kr_status start(search_round *r) {
  kr_eigenproblem *e = r->e;
  kr_process *p = &r->process;
  KR_TRY(kr_sync_status(e->context, allocate(r)));
  KR_TRY(kr_process_open(p, r->search->t.op, 0, e->mass));
  KR_TRY(kr_vector_randomize(e->context, e->space, (uint64_t)e->iterations, kr_process_seed(p)));
  KR_TRY(kr_process_find_scale(p));
  e->products += r->search->t.degree;
  if (r->search->has_seed) {
    KR_TRY(kr_vector_scale(e->context, e->space, 1, basis_of(r, 1).first, kr_process_seed(p)));
  }
  KR_TRY(kr_process_start(p, &(double){0}));
  return store_next_vector(r);
}

static kr_status step(search_round *r) {
  kr_eigenproblem *e = r->e;
  const kr_lanczos_scalars *s = &r->process.lanczos.scalars;
  const int64_t j = r->size++;
  KR_TRY(kr_process_step(&r->process));
  KR_TRY(store_next_vector(r));
  KR_REQUIRE(r->process.run.stop != KR_STOP_INDEFINITE_PRECONDITIONER,
             "the mass is not positive definite");
  e->stop = r->process.run.stop == KR_STOP_NONE ? e->stop : KR_NOT_FINITE;
  *entry_of(&r->projection, j, j) = s->alpha;
  *entry_of(&r->projection, j + 1, j) = s->beta;

  for (int side = 0; side < r->probe_count; side++) {
    double *g = r->components[side];
    g[j + 1] = r->probe_thetas[side] * g[j];
    for (int64_t k = 0; k <= j; k++) {
      g[j + 1] -= *entry_of(&r->projection, j, k) * g[k];
    }
    g[j + 1] *= s->inverse_beta;
  }
  r->steps++;
  e->products += r->search->t.degree;
  return kr_end_eigen_iteration(e);
}

static double allowed_residual(const search_round *r, int64_t k) {
  const kr_process *p = &r->process;
  return fmax(p->scale * kr_allowed_residual(r->e, &r->search->t, r->thetas[k] / p->scale),
              kr_epsilon(r->e->space.dtype) * p->norm);
}

static bool is_exhausted(const search_round *r) {
  return kr_is_exhausted(&r->process) || r->e->found + r->size == r->e->a->total_rows;
}

/* Whether Ritz value k would be among the pairs. Those that were found win ties. */
static bool is_wanted(const search_round *r, int64_t k) {
  const kr_eigenproblem *e = r->e;
  const int64_t rival = e->count - 1 - k;
  return rival >= e->found ||
         (rival >= 0 && kr_distance(e, r->values[k]) + resolution_at(r, r->values[k]) <
                            kr_distance(e, e->pairs[rival].value));
}

static kr_status find_ritz_pairs(search_round *r) {
  kr_eigenproblem *e = r->e;
  const int64_t n = r->size;
  KR_SCOPED_ARENA(scratch, &r->uncounted);
  kr_small y;
  KR_TRY(kr_small_create(&scratch, n, n, true, &y));
  for (int64_t col = 0; col < n; col++) {
    memcpy(kr_small_at(&y, 0, col), kr_small_at(&r->projection, 0, col),
           (size_t)n * sizeof *y.entries);
  }
  KR_TRY(kr_small_eigh(e->context, &y, r->residuals));
  for (int64_t k = 0; k < n; k++) {
    r->values[k] = kr_eigenvalue_for(e, &r->search->t, r->residuals[k] / r->process.scale);
  }

  /* Those with no eigenvalue come last, and of them the outermost first. */
  const bool is_descending = r->search->t.kind == KR_FILTERED;
  kr_order_by_distance(e, n, r->values, r->order);
  r->ritz_vectors.rows = r->ritz_vectors.cols = n;
  for (int64_t k = 0; k < n; k++) {
    const int64_t from = is_descending ? n - 1 - k : r->order[k];
    r->thetas[k] = r->residuals[from];
    memcpy(kr_small_at(&r->ritz_vectors, 0, k), kr_small_at(&y, 0, from),
           (size_t)n * sizeof *y.entries);
  }
  const double beta = is_exhausted(r) ? 0 : r->process.lanczos.scalars.beta;
  for (int64_t k = 0; k < n; k++) {
    r->values[k] = kr_eigenvalue_for(e, &r->search->t, r->thetas[k] / r->process.scale);
    r->residuals[k] = beta * *entry_of(&r->ritz_vectors, n - 1, k);
  }
  return KR_OK;
}

static kr_status test(search_round *r) {
  KR_TRY(find_ritz_pairs(r));
  double worst = 0;
  r->wanted = r->converged = 0;
  for (; r->wanted < r->size && is_wanted(r, r->wanted); r->wanted++) {
    const double excess = fabs(r->residuals[r->wanted]) / allowed_residual(r, r->wanted);
    r->converged += r->converged == r->wanted && !(excess > 1);
    worst = fmax(worst, excess);
  }
  r->e->progress.residual = fmin(1, fmax(worst, 1) * r->e->settings.rtol);
  return KR_OK;
}

/* Beside a far larger theta, a pair is left with that one's rounding error. It is found again. */
static int64_t count_accurate(const search_round *r) {
  const double most_ratio = kr_dominant_ratio(r->e);
  int64_t count = 1;
  while (count < r->wanted && (r->search->t.kind == KR_UNTRANSFORMED ||
                               most_ratio * fabs(r->thetas[count]) >= fabs(r->thetas[0]))) {
    count++;
  }
  return count;
}

/* Merges the first Ritz pairs with those that were found, and keeps the best.

   With an inverse, the next Lanczos vector gives a step of inverse iteration for nothing: Ericsson
   and Ruhe, Math. Comp. 35 (1980). That removes the error which A would magnify most. */
static kr_status lock(search_round *r, int64_t count) {
  kr_eigenproblem *e = r->e;
  const int64_t total = e->found + count;
  double *values = NULL;
  kr_small c;
  KR_TRY(kr_sync_status(e->context, KR_ARENA_ALLOC(&r->arena, values, total)));
  KR_TRY(kr_small_create(&r->arena, e->found + r->size + 1, kr_min(total, e->count),
                         !kr_is_complex(e->space.dtype), &c));
  for (int64_t k = 0; k < total; k++) {
    values[k] = k < e->found ? e->pairs[k].value : r->values[k - e->found];
  }
  kr_order_by_distance(e, total, values, r->order);

  const bool improves = r->search->t.kind == KR_INVERTED && count <= r->converged;
  for (int64_t k = 0; k < c.cols; k++) {
    const int64_t own = r->order[k] - e->found;
    e->pairs[k] = (kr_eigenpair){values[r->order[k]], NAN, NAN};
    if (own < 0) {
      *kr_small_at(&c, r->order[k], k) = 1;
      continue;
    }
    memcpy(kr_small_at(&c, e->found, k), kr_small_at(&r->ritz_vectors, 0, own),
           (size_t)r->size * sizeof *c.entries);
    *kr_small_at(&c, c.rows - 1, k) = improves ? kr_quotient(r->residuals[own], r->thetas[own]) : 0;
  }
  e->found = c.cols;
  KR_TRY(improves ? kr_small_orthonormalize(&r->arena, &c) : KR_OK);
  return kr_block_rotate(e->context, &e->vectors, &c);
}

/* Keeps the best Ritz vectors, and then the next Lanczos vector. */
static kr_status restart(search_round *r) {
  kr_eigenproblem *e = r->e;
  const int64_t kept = kr_max(1, r->wanted + 2 * (r->size - r->wanted) / 5);
  const kr_small y = kr_small_columns(&r->ritz_vectors, 0, kr_min(kept, r->size - 1));
  const kr_basis v = basis_of(r, r->size);
  KR_TRY(kr_block_rotate(e->context, &v, &y));
  KR_TRY(
      kr_vector_scale(e->context, e->space, 1, kr_basis_at(&v, r->size), kr_basis_at(&v, y.cols)));
  kr_process_forget_previous(&r->process);

  memset(r->projection.entries, 0,
         (size_t)(r->projection.rows * r->projection.cols) * sizeof *y.entries);
  for (int64_t k = 0; k < y.cols; k++) {
    *entry_of(&r->projection, k, k) = r->thetas[k];
    *entry_of(&r->projection, y.cols, k) = r->residuals[k];
  }
  for (int side = 0; side < r->probe_count; side++) {
    double *g = r->components[side];
    for (int64_t k = 0; k < y.cols; k++) {
      r->values[k] = 0;
      for (int64_t j = 0; j < r->size; j++) {
        r->values[k] += *entry_of(&y, j, k) * g[j];
      }
    }
    memcpy(g, r->values, (size_t)y.cols * sizeof *g);
    g[y.cols] = g[r->size];
  }
  r->size = y.cols;
  e->restarts++;
  return KR_OK;
}

static kr_status review(search_round *r) {
  kr_search *search = r->search;
  const kr_process *p = &r->process;
  const int64_t last = r->size - 1;
  const kr_ritz_summary now = {
      r->steps,
      r->size,
      r->wanted,
      r->converged,
      r->values,
      (r->thetas[last] + kr_direction(r->e) * fabs(r->residuals[last])) / p->scale,
      .gained = log10(p->norm / fabs(r->residuals[0])) - 1,
      .needed = log10(p->norm / allowed_residual(r, 0)) - 1,
      .is_at_restart = r->size == r->capacity,
      .is_dominated = r->converged > count_accurate(r)};
  KR_TRY(search->review(search->reviewer, &now, &search->verdict));
  if (search->verdict != KR_END_ROUND) {
    return KR_OK;
  }
  if (search->t.kind == KR_INVERTED && r->converged > 0) {
    return lock(r, r->converged);
  }
  search->has_seed = true;
  const kr_small sum = kr_small_columns(&r->ritz_vectors, 0, 1);
  for (int64_t k = r->size; k < r->wanted * r->size; k++) {
    sum.entries[k % r->size] += r->ritz_vectors.entries[k];
  }
  const kr_basis v = basis_of(r, r->size);
  return kr_block_rotate(r->e->context, &v, &sum);
}

/* A test takes the eigenvectors of the projection on the host, so cheap steps go in runs. */
static int64_t steps_between_tests(const search_round *r) {
  const kr_unit_costs *prices = &r->e->context->backend->unit_costs;
  const double size = (double)r->capacity;
  const double rows = (double)r->e->a->total_rows / kr_rank_count(r->e->context);
  const double degree = r->search->t.kind == KR_INVERTED ? 10 : (double)r->search->t.degree;
  const double step =
      4 * prices->wait + degree * prices->call + prices->streamed * rows * (size + 10 * degree);
  return (int64_t)fmin(size, 1 + 4 * sqrt(size * size * (size + 60) / step));
}

/* Tests the Ritz pairs. The round is over once it has found its pairs, has shown that there are
   none to find, or is ended by a review. */
static kr_status test_and_restart(search_round *r, bool *is_over) {
  kr_search *search = r->search;
  const kr_eigenproblem *e = r->e;
  KR_TRY(test(r));
  KR_TRY(search->review && e->found < e->count && kr_may_go_on(e) ? review(r) : KR_OK);
  *is_over = true;
  if (search->verdict != KR_CONTINUE_ROUND) {
    return KR_OK;
  }
  if (r->wanted == 0) {
    search->is_complete = rules_out_copies(r) || fabs(r->residuals[0]) <= allowed_residual(r, 0);
  } else if (!kr_may_go_on(e)) {
    return lock(r, r->wanted);
  } else if (r->converged == r->wanted && (is_exhausted(r) || e->found + r->wanted >= e->count)) {
    return lock(r, count_accurate(r));
  }
  *is_over = search->is_complete || !kr_may_go_on(e);
  return !*is_over && r->size == r->capacity ? restart(r) : KR_OK;
}

kr_status kr_search_round(kr_search *search) {
  kr_eigenproblem *e = search->e;
  KR_SCOPED(end_round) search_round r = {search, e, .uncounted.context = e->context};
  r.arena.budget = &r.uncounted;
  r.capacity = kr_min(e->vectors.count - e->count - 1, e->a->total_rows - e->found);
  search->is_complete = r.capacity == 0;
  KR_TRY(search->is_complete ? KR_OK : start(&r));
  search->verdict = KR_CONTINUE_ROUND;
  search->has_seed = false;
  if (e->found == e->count && !search->is_complete) {
    choose_probe_values(&r);
    search->is_complete = r.probe_count == 0;
  }

  const int64_t between = steps_between_tests(&r);
  int64_t next_test = kr_max(between, e->count - e->found + 2);
  for (bool is_over = search->is_complete; !is_over;) {
    KR_TRY(step(&r));
    if (e->stop == KR_NOT_FINITE) {
      return KR_OK;
    }
    if (r.steps >= next_test || r.size == r.capacity || is_exhausted(&r) || !kr_may_go_on(e)) {
      KR_TRY(test_and_restart(&r, &is_over));
      next_test = r.steps + between;
    }
  }
  return KR_OK;
}
