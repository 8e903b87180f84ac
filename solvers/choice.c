#include "solvers/choice.h"

#include "kernels/error.h"
#include "solvers/precond/jacobi.h"

/* Jacobi makes an iteration half as dear again, which a diagonal must vary this much to repay. */
static const double spread_worth_scaling = 4;

static kr_status require_hermitian(kr_operator *op, const char *role) {
  const kr_status status = kr_require_symmetry(op, KR_HERMITIAN);
  KR_REQUIRE(status != KR_INVALID_ARGUMENT,
             "MINRES needs a real symmetric or complex Hermitian %s, but %s", role,
             kr_last_error());
  return status;
}

static kr_status choose_jacobi(kr_solver *solver, kr_dtype dtype, kr_choice *out) {
  const bool asked = solver->settings.precond == KR_PRECOND_JACOBI;
  if (!solver->a->matrix) {
    KR_REQUIRE(!asked,
               "precond=jacobi is for a sparse matrix or a stencil, and this is %s; give "
               "kr_solver_set_preconditioner an operator instead",
               solver->a->type->name);
    return KR_OK;
  }
  double spread = 0;
  KR_TRY(kr_jacobi_refresh(solver->a, solver->settings.shift.re, dtype, &solver->jacobi, &spread));
  if (asked || spread > spread_worth_scaling) {
    out->preconditioner = solver->jacobi;
    out->preconditioner_name = "jacobi";
  }
  return KR_OK;
}

kr_status kr_choose(kr_solver *solver, kr_dtype dtype, kr_choice *out) {
  const kr_settings *settings = &solver->settings;
  KR_TRY(require_hermitian(solver->a, "operator"));
  *out = (kr_choice){&kr_minres_method, NULL, "none"};

  if (settings->shift.im != 0) {
    KR_REQUIRE(!solver->user_preconditioner && settings->precond != KR_PRECOND_JACOBI,
               "MINRES cannot use a preconditioner with a complex shift; use precond=none");
    out->method = &kr_minres_complex_shift_method;
    return KR_OK;
  }
  if (solver->user_preconditioner) {
    out->preconditioner = solver->user_preconditioner;
    out->preconditioner_name = "user";
    return require_hermitian(out->preconditioner, "preconditioner");
  }
  return settings->precond == KR_PRECOND_NONE ? KR_OK : choose_jacobi(solver, dtype, out);
}
