/* Lanczos on (A - shift B)^-1 B: Ericsson and Ruhe, Math. Comp. 35 (1980). By Sylvester's law, the
   inertia of A - shift B counts the eigenvalues on each side of the shift. That places a shift
   outside the spectrum, and afterwards proves that no eigenvalue was missed. */
#include "solvers/eigen/shift_invert.h"

#include "solvers/eigen/lobpcg.h"
#include "solvers/eigen/residuals.h"

enum { MOST_SHIFTS = 60 }; /* in one search for a shift, whose steps grow geometrically */

typedef struct inversion {
  kr_pencil *pencil;
  bool has_factors;
  kr_search search;
  kr_spectral_edge edge; /* for the next shift; nearest the target, that is value + margin */
  int shift_moves;
} inversion;

/* Half the gap between the two best Ritz values is taken as a bound on the first one's error. */
kr_spectral_edge kr_edge_from(const double values[2]) {
  return (kr_spectral_edge){values[0], fabs(values[1] - values[0]) / 2};
}

/* The eigenvalues on the wanted side of the shift, at an end of the spectrum. */
static int64_t count_beyond(const kr_pencil *p) {
  return kr_direction(p->e) > 0 ? p->precond.info.negative : p->precond.info.positive;
}

/* A change of the shift that keeps a third of its digits through the factorisation. */
static double least_step(const kr_eigenproblem *e, double shift) {
  return pow(kr_epsilon(e->space.dtype), 2.0 / 3) * fmax(e->unit, fabs(shift));
}

static kr_status refuse_shifts(const kr_pencil *p) {
  return KR_FAIL(KR_NOT_FACTORED, "found no shift for which A - shift B can be inverted, up to %g",
                 p->shift);
}

/* A target that is an eigenvalue is moved a little. Solves could take long to show that. */
static kr_status invert_near(inversion *s, double target) {
  kr_pencil *p = s->pencil;
  double step = s->has_factors ? 0 : least_step(p->e, target);
  for (int tries = 0; tries < MOST_SHIFTS; tries++) {
    KR_TRY((s->has_factors ? kr_pencil_factor : kr_pencil_make_solver)(p, target + step));
    if (p->inverse) {
      return KR_OK;
    }
    step = fmax((s->has_factors ? 30 : 1000) * step, least_step(p->e, target));
  }
  return refuse_shifts(p);
}

static int64_t found_beyond(const kr_pencil *p) {
  int64_t count = 0;
  for (int64_t k = 0; k < p->e->found; k++) {
    count += kr_distance(p->e, p->e->pairs[k].value) < kr_distance(p->e, p->shift);
  }
  return count;
}

/* Steps outward from the edge, until all eigenvalues beyond the shift have been found. Many
   matrices are definite or semidefinite, with eigenvalues that crowd toward zero, so the search
   stops there on its way. */
static kr_status invert_outside(inversion *s) {
  kr_pencil *p = s->pencil;
  const double outward = -kr_direction(p->e);
  double from = s->edge.value;
  double step = s->edge.margin;
  for (int tries = 0; tries < MOST_SHIFTS; tries++) {
    step = fmax(step, least_step(p->e, from));
    const bool passes_zero = outward * from < 0 && fabs(from) <= step;
    from = passes_zero ? 0 : from + outward * step;
    KR_TRY(kr_pencil_factor(p, from));
    if (count_beyond(p) > found_beyond(p)) {
      step *= 4;
    } else if (p->inverse) {
      return KR_OK;
    } else {
      step = passes_zero ? 0 : 30 * step;
    }
  }
  return refuse_shifts(p);
}

/* Moves a shift that is far from the pairs that are left, compared with the distances among them:
   Grimes, Lewis and Simon, SIAM J. Matrix Anal. Appl. 15 (1994). One that is too near an eigenvalue
   shift_moves from it. */
static kr_status review(void *reviewer, const kr_ritz_summary *now, kr_round_verdict *verdict) {
  const double far = 10;
  const int most_retreats = 2;
  inversion *s = reviewer;
  const kr_eigenproblem *e = s->pencil->e;
  const double least = least_step(e, now->values[0]);
  const bool is_too_near = now->is_dominated || fabs(now->values[0] - s->pencil->shift) < least / 2;
  if (is_too_near && now->converged > 0 && s->shift_moves < most_retreats) {
    const double spread = fabs(now->values[now->converged - 1] - now->values[0]);
    s->edge = (kr_spectral_edge){
        now->values[0], (3 + s->shift_moves++) * fmax(least, spread / kr_dominant_ratio(e))};
    *verdict = KR_DISCARD_ROUND;
  } else if (e->settings.which != KR_NEAREST && now->is_at_restart && !now->is_dominated &&
             now->converged < now->wanted && now->wanted < now->count) {
    const double *left = now->values + now->converged;
    const double spread = fabs(now->values[now->wanted] - left[0]);
    const bool is_far = fabs(left[0] - s->pencil->shift) > far * (spread + least);
    *verdict = is_far ? KR_END_ROUND : KR_CONTINUE_ROUND;
    s->edge = kr_edge_from(left);
  }
  return KR_OK;
}

static kr_status take_round(inversion *s) {
  const kr_pencil *p = s->pencil;
  s->search.t = (kr_transformation){KR_INVERTED, p->inverse, .shift = p->shift};
  return kr_search_round(&s->search);
}

/* Inverse iteration on the residuals, which also makes up for errors in the factors. */
static kr_status refine(kr_pencil *p) {
  kr_eigenproblem *e = p->e;
  kr_budget uncounted = {.context = e->context};
  KR_SCOPED_ARENA(arena, &uncounted);
  KR_SCOPED_TEMPORARIES(scope);
  kr_subspace x;
  KR_TRY(kr_subspace_for(&scope, e, kr_found_vectors(e), &x));
  KR_TRY(kr_subspace_multiply(e, &x));
  KR_TRY(kr_measure_pairs(e, &x, &x.images, e->pairs));

  const kr_basis steps = kr_basis_part(&e->vectors, e->found, e->found);
  KR_TRY(kr_block_apply(p->inverse, &x.images, &steps));
  for (int64_t k = 0; k < e->found; k++) {
    KR_TRY(kr_vector_add(e->context, e->space, -1, kr_basis_at(&steps, k),
                         kr_basis_at(&x.vectors, k)));
  }

  kr_small y;
  KR_TRY(kr_subspace_extend(e, &(kr_subspace){0}, &x, &e->found));
  x = kr_subspace_part(&x, 0, e->found);
  KR_TRY(kr_subspace_multiply(e, &x));
  KR_TRY(kr_rayleigh_ritz(&arena, e, &x, &y));
  e->found = y.cols;
  return kr_block_rotate(e->context, &x.vectors, &y);
}

static kr_status check_and_refine(kr_pencil *p, int most_steps) {
  KR_TRY(kr_check_pairs(p->e));
  for (int steps = 0; steps < most_steps && kr_falls_short(p->e); steps++) {
    KR_TRY(refine(p));
    KR_TRY(kr_check_pairs(p->e));
  }
  return KR_OK;
}

/* The eigenvalues whose distance is under `bound`, by one inertia or two. */
static kr_status count_within(kr_pencil *p, double bound, int64_t *count) {
  const kr_eigenproblem *e = p->e;
  const kr_preconditioner_info *info = &p->precond.info;
  *count = 0;
  if (e->settings.which != KR_NEAREST) {
    KR_TRY(kr_pencil_factor(p, kr_direction(e) * bound));
    *count = count_beyond(p);
  } else if (bound > 0) {
    KR_TRY(kr_pencil_factor(p, e->settings.target.re + bound));
    *count = info->negative;
    KR_TRY(kr_pencil_factor(p, e->settings.target.re - bound));
    *count -= info->negative + info->zero;
  }
  return KR_OK;
}

/* Counts up to just before the last pair, and before any others that it cannot be told from. So
   further copies of the last eigenvalue, which are not wanted, do not count. */
static kr_status prove(kr_pencil *p, double widening) {
  kr_eigenproblem *e = p->e;
  double error = 0;
  for (int64_t k = 0; k < e->found; k++) {
    const kr_eigenpair *pair = &e->pairs[k];
    error = fmax(error, e->settings.rtol * fabs(pair->value) + pair->residual + pair->rounding +
                            e->rounding);
  }
  const double gap = 2 * widening * error;
  int64_t expected = e->found - 1;
  while (expected > 0 && kr_distance(e, e->pairs[expected - 1].value) >
                             kr_distance(e, e->pairs[expected].value) - 2 * gap) {
    expected--;
  }
  int64_t count = 0;
  KR_TRY(count_within(p, kr_distance(e, e->pairs[expected].value) - gap, &count));
  e->is_proved = count == expected;
  e->is_refuted = !e->is_proved;
  return KR_OK;
}

/* Refinement would magnify an eigenvector that is missing, so it comes last. LOBPCG also mends a
   cluster that the pairs only partly span, but only at an end of the spectrum. */
static kr_status complete(inversion *s) {
  const int most_steps = 8;
  kr_pencil *p = s->pencil;
  kr_eigenproblem *e = p->e;
  while (kr_may_go_on(e) && !s->search.is_complete) {
    KR_TRY(take_round(s));
  }
  KR_TRY(check_and_refine(p, most_steps));
  return e->settings.which != KR_NEAREST && kr_falls_short(e) ? kr_lobpcg(e, p->inverse, most_steps)
                                                              : KR_OK;
}

/* The count comes first, since it usually shows that no further round is needed. If the rounds then
   find nothing, rounding in the factors may have upset it, and it is made further from the pairs.
 */
static kr_status complete_and_prove(inversion *s) {
  const int most_proofs = 3;
  kr_pencil *p = s->pencil;
  kr_eigenproblem *e = p->e;
  const double shift = p->shift;
  KR_TRY(check_and_refine(p, 1));
  KR_TRY(kr_may_go_on(e) && !kr_falls_short(e) ? prove(p, 1) : KR_OK);
  for (int proofs = 0; proofs < most_proofs && kr_may_go_on(e) && !e->is_proved; proofs++) {
    s->search.is_complete = false;
    KR_TRY(p->shift != shift ? invert_near(s, shift) : KR_OK);
    KR_TRY(complete(s));
    KR_TRY(kr_may_go_on(e) && e->found == e->count ? prove(p, pow(30, proofs)) : KR_OK);
  }
  return KR_OK;
}

static kr_status invert(inversion *s) {
  return s->pencil->e->settings.which == KR_NEAREST ? invert_near(s, s->edge.value + s->edge.margin)
                                                    : invert_outside(s);
}

kr_status kr_shift_invert(kr_pencil *p, bool has_factors, kr_spectral_edge edge) {
  kr_eigenproblem *e = p->e;
  inversion s = {p, has_factors, {e, .review = review, .reviewer = &s}, .edge = edge};
  e->found = 0;
  KR_TRY(invert(&s));
  e->method = "shift_invert";
  e->precond = has_factors ? "ldl" : "auto";
  while (kr_may_go_on(e) && e->found < e->count) {
    KR_TRY(s.search.verdict != KR_CONTINUE_ROUND ? invert(&s) : KR_OK);
    KR_TRY(take_round(&s));
  }
  return has_factors ? complete_and_prove(&s) : complete(&s);
}
