#include "solvers/eigen/pencil.h"

#include "krait/algebra.h"
#include "solvers/auto/method_choice.h"
#include "solvers/solver.h"

void kr_pencil_open(kr_pencil *p, kr_eigenproblem *e, const kr_host_hints *hints) {
  *p = (kr_pencil){e, .shift = NAN, .analysis = kr_analysis_of(e->a, &e->budget)};
  p->analysis.hints = *hints;
}

static void release_inverse(kr_pencil *p) {
  kr_operator_destroy(p->inverse);
  p->inverse = NULL;
  kr_precond_release(&p->precond);
}

void kr_pencil_close(kr_pencil *p) {
  if (p->e) {
    release_inverse(p);
    kr_analysis_end(&p->analysis);
    kr_operator_destroy(p->sum);
  }
}

kr_status kr_pencil_shift(kr_pencil *p, double shift) {
  const kr_eigenproblem *e = p->e;
  release_inverse(p);
  if (shift == p->shift) {
    return KR_OK;
  }
  p->shift = NAN;
  if (e->mass) {
    kr_operator_destroy(p->sum);
    KR_TRY(kr_operator_sum(2, (kr_complex[]){{1, 0}, {-shift, 0}}, (kr_operator *[]){e->a, e->mass},
                           &p->sum));
    p->analysis.a = p->sum;
  }
  KR_TRY(kr_analysis_start(&p->analysis, e->mass ? 0 : shift));
  p->shift = shift;
  return KR_OK;
}

static kr_status make(kr_pencil *p, double shift, int kind, int definite) {
  kr_precond_options options = kr_default_settings(p->e->space.dtype, 0).precond;
  options.kind = kind;
  options.definite = definite;
  KR_TRY(kr_pencil_shift(p, shift));
  const kr_status status = kr_precond_make(&p->analysis, &options, &p->precond);
  kr_analysis_forget_values(&p->analysis);
  p->inverse = kr_operator_retain(p->precond.op);
  return kr_sync_status(p->e->context, status);
}

kr_status kr_pencil_precondition(kr_pencil *p, double shift, int kind) {
  const bool has_choice = kr_precond_kind_of(kind)->form == KR_DEFINITE_ON_REQUEST;
  return make(p, shift, kind, has_choice ? KR_DEFINITE_TRUE : KR_DEFINITE_AUTO);
}

kr_status kr_pencil_factor(kr_pencil *p, double shift) {
  KR_TRY(make(p, shift, KR_PRECOND_LDL, KR_DEFINITE_FALSE));
  if (p->precond.info.perturbed > 0) {
    kr_operator_destroy(p->inverse);
    p->inverse = NULL;
  }
  return KR_OK;
}

typedef struct solves {
  kr_solver *solver;
  kr_report last;
} solves;

/* Near an eigenvalue rounding keeps the residual up, but the error then lies along its vector. */
static kr_status apply_solve(kr_operator *op, const kr_array *x, const kr_array *y) {
  const double useful = 0.3;
  solves *self = op->data;
  const kr_status status =
      kr_solver_run("an inner solve", self->solver, (kr_solve_call){.b = x, .x = y}, &self->last);
  return status == KR_NOT_SOLVED && self->last.outcome != KR_MAX_ITERATIONS &&
                 self->last.residual <= useful
             ? KR_OK
             : status;
}

static void destroy_solves(kr_operator *op) {
  kr_solver_destroy(((solves *)op->data)->solver);
}

static const kr_operator_type solves_type = {
    .name = "an inverse", .apply = apply_solve, .destroy = destroy_solves};

kr_status kr_inverse_by_solves(const kr_eigenproblem *e, kr_operator *a, double shift, double rtol,
                               kr_operator **out) {
  const kr_operator_info info = {
      .rows = e->space.length, .cols = e->space.length, .nonzeros = -1, .dtype = e->space.dtype};
  const kr_status status = kr_operator_create(&solves_type, e->context, &info, sizeof(solves), out);
  kr_enter(e->context);
  KR_TRY(kr_operator_publish(e->context, status, out));
  (*out)->communicates = kr_ranks_of(e->context) != NULL;

  kr_solver **solver = &((solves *)(*out)->data)->solver;
  KR_TRY(kr_solver_make(a, "convergence=residual", solver));
  kr_settings *settings = &(*solver)->settings;
  settings->rtol = fmax(rtol, 4 * kr_epsilon(e->space.dtype));
  settings->shift.re = shift;
  settings->memory_limit = e->settings.memory_limit;
  return KR_OK;
}

/* A solve with a random vector shows whether the matrix is singular. */
kr_status kr_pencil_make_solver(kr_pencil *p, double shift) {
  const kr_eigenproblem *e = p->e;
  KR_SCOPED_TEMPORARIES(scope);
  kr_basis work;
  KR_TRY(kr_pencil_shift(p, shift));
  KR_TRY(kr_inverse_by_solves(e, p->analysis.a, creal(p->analysis.shift), e->settings.rtol / 100,
                              &p->inverse));
  KR_TRY(kr_scope_basis(&scope, e->context, e->space, 2, &work));
  KR_TRY(kr_vector_randomize(e->context, e->space, 0, work.first));

  const kr_array b = kr_array_vector(e->context, work.first, e->space.dtype, e->space.length);
  const kr_array x = kr_array_like(&b, e->context, kr_basis_at(&work, 1), b.dtype);
  const kr_status status = apply_solve(p->inverse, &b, &x);
  const kr_report *last = &((const solves *)p->inverse->data)->last;
  if ((last->outcome == KR_INCONSISTENT || last->outcome == KR_ACCURACY_LIMIT) &&
      last->residual > cbrt(kr_epsilon(b.dtype))) {
    release_inverse(p);
    return KR_OK;
  }
  return status;
}
