#include "solvers/choice.h"

#include "solvers/precond/jacobi.h"

/* Jacobi makes an iteration half as dear again, which a diagonal must vary this much to repay. */
static const double spread_worth_scaling = 4;

/* In the order of the option's choices. */
static const struct {
  const char *title;
  const kr_method *method;
} methods[] = {
    [KR_METHOD_MINRES] = {"MINRES", &kr_minres_method},
    [KR_METHOD_MINRES_QLP] = {"MINRES-QLP", &kr_minres_qlp_method},
    [KR_METHOD_CG] = {"CG", &kr_cg_method},
    [KR_METHOD_SQMR] = {"SQMR", &kr_sqmr_method},
    [KR_METHOD_GMRES] = {"GMRES", &kr_gmres_method},
    [KR_METHOD_FGMRES] = {"flexible GMRES", &kr_fgmres_method},
    [KR_METHOD_BICGSTAB] = {"BiCGStab", &kr_bicgstab_method},
    [KR_METHOD_LSMR] = {"LSMR", &kr_lsmr_method},
};

/* What the choice goes by. */
typedef struct facts {
  kr_operator *a, *m; /* the caller's preconditioner, or null */
  const kr_settings *settings;
  bool is_preconditioned; /* at the caller's wish */
  bool is_varying;        /* the preconditioner is */
  bool has_complex_shift, has_many_shifts;
  const char *least_squares; /* what asks for it, or null */
} facts;

static facts gather(const kr_solver *solver, const kr_solve_call *call) {
  const kr_settings *settings = &solver->settings;
  facts f = {solver->a, solver->user_preconditioner, settings,
             .has_many_shifts = call->has_shifts && call->columns > 1};
  f.is_preconditioned = f.m || settings->precond == KR_PRECOND_JACOBI;
  f.is_varying = f.m && (f.m->info.traits & KR_VARYING);
  for (int64_t k = 0; k < call->columns; k++) {
    f.has_complex_shift |= cimag(kr_shift_for(solver, call, k)) != 0;
  }
  f.least_squares = f.a->info.rows != f.a->info.cols ? "an A that is not square"
                    : settings->damping > 0          ? "damping"
                    : settings->pinv                 ? "pinv"
                                                     : NULL;
  return f;
}

/* Whether A and any preconditioner have it. Jacobi's has both kinds. */
static kr_status both_have(const facts *f, kr_symmetry symmetry, bool *out) {
  KR_TRY(kr_has_symmetry(f->a, symmetry, out));
  return *out && f->m ? kr_has_symmetry(f->m, symmetry, out) : KR_OK;
}

static kr_status choose_automatically(const facts *f, int *method) {
  bool is_hermitian = false;
  KR_TRY(both_have(f, KR_HERMITIAN, &is_hermitian));
  if (f->least_squares) {
    const bool is_plain = is_hermitian && f->settings->damping == 0 && !f->has_complex_shift;
    *method = is_plain ? KR_METHOD_MINRES : KR_METHOD_LSMR;
  } else if (f->is_varying) {
    *method = KR_METHOD_FGMRES;
  } else if (is_hermitian && !(f->has_complex_shift && f->is_preconditioned)) {
    *method = KR_METHOD_MINRES;
  } else {
    bool is_symmetric = false;
    KR_TRY(both_have(f, KR_SYMMETRIC, &is_symmetric));
    *method = is_symmetric ? KR_METHOD_SQMR : KR_METHOD_GMRES;
  }
  return KR_OK;
}

static kr_status require_symmetry(int method, kr_operator *op, const char *role,
                                  kr_symmetry symmetry) {
  const kr_status status = op ? kr_require_symmetry(op, symmetry) : KR_OK;
  KR_REQUIRE(status != KR_INVALID_ARGUMENT, "%s needs a %s %s, but %s; method=gmres takes any",
             methods[method].title,
             symmetry == KR_HERMITIAN ? "real symmetric or complex Hermitian" : "symmetric", role,
             kr_last_error());
  return status;
}

static kr_status require_both(const facts *f, int method, kr_symmetry symmetry) {
  KR_TRY(require_symmetry(method, f->a, "operator", symmetry));
  return require_symmetry(method, f->m, "preconditioner", symmetry);
}

/* SQMR takes x^H y where the system is Hermitian, and otherwise x^T y. */
static kr_status choose_pairing(const facts *f, kr_choice *out) {
  bool is_hermitian = false;
  KR_TRY(both_have(f, KR_HERMITIAN, &is_hermitian));
  out->pairing = is_hermitian && !f->has_complex_shift ? KR_REAL_PART : KR_BILINEAR;
  return out->pairing == KR_BILINEAR ? require_both(f, KR_METHOD_SQMR, KR_SYMMETRIC) : KR_OK;
}

static kr_status check_least_squares(const facts *f, int method) {
  KR_REQUIRE(!f->is_preconditioned,
             "with %s the solve is one of least squares, and a preconditioner would change which "
             "solution is the shortest; use none%s",
             f->least_squares,
             f->a->info.rows == f->a->info.cols && f->settings->damping == 0
                 ? ", or give the null space in place of pinv"
                 : "");
  const bool is_minres = method == KR_METHOD_MINRES || method == KR_METHOD_MINRES_QLP;
  const bool needs_lsmr =
      f->a->info.rows != f->a->info.cols || f->settings->damping > 0 || f->has_complex_shift;
  KR_REQUIRE(method == KR_METHOD_LSMR || (is_minres && !needs_lsmr),
             "%s does not give the least-squares solution that %s asks for%s; use method=lsmr%s",
             methods[method].title, f->least_squares,
             f->has_complex_shift ? " with a complex shift" : "",
             needs_lsmr ? "" : ", or minres for a symmetric or Hermitian A");
  return KR_OK;
}

static bool takes_preconditioner(const facts *f, int method) {
  return !f->least_squares && method != KR_METHOD_LSMR && method != KR_METHOD_MINRES_QLP &&
         !(method == KR_METHOD_MINRES && f->has_complex_shift);
}

static kr_status check_request(const facts *f, int method, kr_choice *out) {
  const char *title = methods[method].title;
  KR_TRY(f->least_squares ? check_least_squares(f, method) : KR_OK);
  KR_REQUIRE(!f->is_varying || method == KR_METHOD_FGMRES,
             "%s needs a fixed preconditioner, and this one varies, as an inner solve does; use "
             "flexible GMRES, method=fgmres",
             title);
  KR_REQUIRE(!f->is_preconditioned || takes_preconditioner(f, method),
             "%s cannot use a preconditioner%s; use precond=none, or method=auto", title,
             method == KR_METHOD_MINRES ? " with a complex shift" : "");
  if (method == KR_METHOD_SQMR) {
    return choose_pairing(f, out);
  }
  if (method == KR_METHOD_MINRES || method == KR_METHOD_MINRES_QLP || method == KR_METHOD_CG) {
    KR_REQUIRE(method == KR_METHOD_MINRES || !f->has_complex_shift,
               "%s cannot take a complex shift; use method=minres", title);
    return require_both(f, method, KR_HERMITIAN);
  }
  return KR_OK;
}

/* A restart has a right-hand side of its own. After MINRES-QLP it also needs the two solves, since
   one cannot bring A r below about sqrt(epsilon). */
static void choose_variants(const facts *f, int method, kr_choice *out) {
  out->method = out->later_method = methods[method].method;
  if (f->least_squares && method != KR_METHOD_LSMR) {
    out->later_method = &kr_minres_pinv_method;
    out->method = method == KR_METHOD_MINRES ? out->later_method : out->method;
  } else if (method == KR_METHOD_MINRES) {
    out->shares_rhs = f->has_many_shifts && !f->is_preconditioned && !f->settings->guess;
    out->later_method = f->has_complex_shift ? &kr_minres_shifts_method : &kr_minres_method;
    out->method = out->shares_rhs ? &kr_minres_shifts_method : out->later_method;
  }
}

static kr_status choose_jacobi(kr_solver *solver, const facts *f, const kr_solve_call *call,
                               kr_choice *out) {
  const bool asked = f->settings->precond == KR_PRECOND_JACOBI;
  KR_REQUIRE(!asked || f->a->matrix,
             "precond=jacobi is for a sparse matrix or a stencil, and this is %s; give "
             "kr_solver_set_preconditioner an operator instead",
             f->a->type->name);
  KR_REQUIRE(!asked || !f->has_many_shifts,
             "precond=jacobi is for one shift at a time; use precond=none");
  if (!f->a->matrix || f->has_many_shifts || call->columns == 0) {
    return KR_OK;
  }
  double spread = 0;
  KR_TRY(kr_jacobi_refresh(f->a, kr_shift_for(solver, call, 0), call->x->dtype, &solver->jacobi,
                           &spread));
  if (asked || spread > spread_worth_scaling) {
    out->preconditioner = solver->jacobi;
    out->preconditioner_name = "jacobi";
  }
  return KR_OK;
}

kr_status kr_choose(kr_solver *solver, const kr_solve_call *call, kr_choice *out) {
  const facts f = gather(solver, call);
  *out = (kr_choice){.is_least_squares = f.least_squares != NULL, .preconditioner_name = "none"};
  int method = f.settings->method;
  KR_TRY(method == KR_METHOD_AUTO ? choose_automatically(&f, &method) : KR_OK);
  KR_TRY(check_request(&f, method, out));
  choose_variants(&f, method, out);

  if (method == KR_METHOD_LSMR) {
    return kr_blame("LSMR needs A's adjoint", kr_adjoint_of(f.a, call->x->dtype, &out->adjoint));
  }
  out->adjoint = kr_action_of(f.least_squares ? f.a : NULL, call->x->dtype);
  if (f.m) {
    out->preconditioner = f.m;
    out->preconditioner_name = "user";
    return KR_OK;
  }
  const bool may_scale = takes_preconditioner(&f, method) && f.settings->precond != KR_PRECOND_NONE;
  return may_scale ? choose_jacobi(solver, &f, call, out) : KR_OK;
}
