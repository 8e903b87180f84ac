/* | wanted             | "auto" takes                                                       |
   |--------------------|--------------------------------------------------------------------|
   | nearest            | shift-and-invert: with factors if they fit, and else with solves   |
   | an end             | Lanczos, until shift-and-invert or LOBPCG with multigrid is cheaper |
   | an end, with a mass | the cheaper of those two, or else LOBPCG with Jacobi               |
 */
#include "solvers/eigen/strategy.h"

#include "solvers/eigen/costs.h"
#include "solvers/eigen/filtered_lanczos.h"
#include "solvers/eigen/lobpcg.h"
#include "solvers/eigen/residuals.h"
#include "solvers/precond/diagonal.h"
#include "solvers/spectral/extreme_eigenvalues.h"

/* For a set-up that "auto" can do without. */
static kr_status tolerate(kr_eigenproblem *e, kr_status status, bool *has_worked) {
  *has_worked = kr_budget_note(&e->budget, status);
  const bool is_tolerable = status == KR_OUT_OF_MEMORY || status == KR_NOT_FACTORED;
  return is_tolerable && !kr_callback_failed() ? KR_OK : status;
}

static kr_status run_lobpcg(kr_eigenproblem *e, kr_operator *m, const char *name, int64_t most) {
  e->method = "lobpcg";
  e->precond = name;
  return kr_lobpcg(e, m, most);
}

/* The diagonal of A suits its end that is nearest zero, and that of the mass the other. */
static kr_status run_lobpcg_with_jacobi(kr_eigenproblem *e) {
  kr_operator *source = e->settings.which == KR_LOWEST ? e->a : e->mass;
  bool has_jacobi = source && kr_has_jacobi(source) && e->settings.precond == KR_PRECOND_AUTO;
  KR_TRY(kr_allreduce_and(e->context, &has_jacobi));
  kr_operator *m = NULL;
  kr_status status =
      has_jacobi ? kr_jacobi_refresh(source, 0, e->space.dtype, &m, &(double){0}) : KR_OK;
  status = status ? status : run_lobpcg(e, m, m ? "jacobi" : "none", INT64_MAX);
  kr_operator_destroy(m);
  return status;
}

/* The target; or else 0, unless a few Lanczos steps show eigenvalues beyond that. */
static kr_status find_preconditioners_shift(const kr_eigenproblem *e, double *shift) {
  const int64_t steps = 40;
  const double margin = 0.02;
  kr_spectrum s = {0};
  KR_TRY(e->settings.is_target_given || e->mass ? KR_OK : kr_spectrum_of(e->a, 0, NULL, steps, &s));
  const double end = kr_direction(e) > 0 ? s.lowest : s.highest;
  *shift =
      kr_direction(e) * end < -e->rounding / margin ? (1 + margin) * end : e->settings.target.re;
  return KR_OK;
}

static kr_status run_lobpcg_with(kr_pencil *p, int kind, double shift, int64_t most_iterations) {
  KR_TRY(kr_pencil_precondition(p, shift, kind));
  return run_lobpcg(p->e, p->inverse, kr_precond_kind_of(kind)->name, most_iterations);
}

/* From the best pair so far, or else from the Rayleigh quotient of a random vector. */
static kr_status guess_edge(kr_eigenproblem *e, kr_spectral_edge *out) {
  if (e->found == 0) {
    e->found = 1;
    KR_TRY(kr_vector_randomize(e->context, e->space, 0, e->vectors.first));
    KR_TRY(kr_check_pairs(e));
    e->found = 0;
    e->pairs->residual += fabs(e->pairs->value);
  }
  *out = (kr_spectral_edge){e->pairs->value, e->pairs->residual};
  return KR_OK;
}

static kr_status invert_at_edge(kr_pencil *p, const kr_spectral_edge *known) {
  kr_spectral_edge edge = known ? *known : (kr_spectral_edge){0};
  KR_TRY(known ? KR_OK : guess_edge(p->e, &edge));
  return kr_may_go_on(p->e) ? kr_shift_invert(p, true, edge) : KR_OK;
}

static kr_status find_nearest(kr_pencil *p) {
  kr_eigenproblem *e = p->e;
  const kr_spectral_edge target = {e->settings.target.re, 0};
  bool has_worked = false;
  if (kr_can_factor(e)) {
    const kr_status status = kr_shift_invert(p, true, target);
    KR_TRY(e->settings.method == KR_EIGEN_AUTO ? tolerate(e, status, &(bool){false}) : status);
    has_worked = status == KR_OK;
  }
  return has_worked ? KR_OK : kr_shift_invert(p, false, target);
}

/* Rounding in a long run leaves errors that A magnifies, as does deflating pairs that have a looser
   tolerance. LOBPCG removes both. */
static kr_status run_lanczos(kr_pencil *p, bool may_yield, kr_lanczos_result *out) {
  const int64_t polishing_steps = may_yield ? 100 : INT64_MAX;
  KR_TRY(kr_filtered_lanczos(p, may_yield, out));
  return out->successor == KR_EIGEN_AUTO && kr_falls_short(p->e)
             ? kr_lobpcg(p->e, NULL, polishing_steps)
             : KR_OK;
}

/* If the first method falls short, shift-and-invert follows. If its factors do not fit, Lanczos or
   LOBPCG does. */
static kr_status choose_for_end(kr_pencil *p) {
  const int64_t multigrid_steps = 200;
  kr_eigenproblem *e = p->e;
  const bool has_entries = kr_can_factor(e) && e->settings.precond == KR_PRECOND_AUTO;
  kr_lanczos_result first = {KR_EIGEN_AUTO};
  bool has_worked = true;
  KR_TRY(!e->mass      ? run_lanczos(p, has_entries, &first)
         : has_entries ? kr_find_cheaper_method(p, DBL_MAX, &first.successor)
                       : KR_OK);
  if (first.successor == KR_EIGEN_LOBPCG) {
    KR_TRY(tolerate(e, run_lobpcg_with(p, KR_PRECOND_AMG, 0, multigrid_steps), &has_worked));
  }
  if (has_entries && kr_falls_short(e) && (!e->mass || first.successor != KR_EIGEN_AUTO)) {
    const bool has_edge = !e->mass && first.successor == KR_EIGEN_SHIFT_INVERT;
    KR_TRY(tolerate(e, invert_at_edge(p, has_edge ? &first.edge : NULL), &has_worked));
    if (has_worked) {
      return KR_OK;
    }
    KR_TRY(kr_check_pairs(e));
  }
  if (!kr_falls_short(e) || (!e->mass && first.successor == KR_EIGEN_AUTO)) {
    return KR_OK;
  }
  e->found = e->mass ? e->found : 0;
  return e->mass ? run_lobpcg_with_jacobi(e) : run_lanczos(p, false, &first);
}

kr_status kr_find_eigenpairs(kr_pencil *p, kr_operator *m) {
  kr_eigenproblem *e = p->e;
  const kr_eigen_settings *s = &e->settings;
  KR_REQUIRE(!m || (s->which != KR_NEAREST &&
                    (s->method == KR_EIGEN_AUTO || s->method == KR_EIGEN_LOBPCG)),
             "only lobpcg takes a preconditioner, and only at an end of the spectrum");
  if (s->which == KR_NEAREST) {
    return find_nearest(p);
  }
  if (m) {
    return run_lobpcg(e, m, "user", INT64_MAX);
  }
  if (s->precond > KR_PRECOND_NONE) {
    double shift = 0;
    KR_TRY(find_preconditioners_shift(e, &shift));
    return run_lobpcg_with(p, s->precond, shift, INT64_MAX);
  }
  switch (s->method) {
    case KR_EIGEN_LANCZOS:
      return run_lanczos(p, false, &(kr_lanczos_result){0});
    case KR_EIGEN_LOBPCG:
      return run_lobpcg_with_jacobi(e);
    case KR_EIGEN_SHIFT_INVERT:
      KR_REQUIRE(kr_can_factor(e),
                 "at an end of the spectrum shift_invert needs the matrices' entries, on one rank; "
                 "use which=nearest with a target beyond that end");
      return invert_at_edge(p, NULL);
    default:
      return choose_for_end(p);
  }
}
