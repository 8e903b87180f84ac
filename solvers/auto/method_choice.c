#include "solvers/auto/method_choice.h"

#include "solvers/precond/precond.h"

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

kr_status kr_both_have(const kr_method_query *f, kr_symmetry symmetry, bool *out) {
  KR_TRY(kr_has_symmetry(f->a, symmetry, out));
  KR_TRY(*out && f->m ? kr_has_symmetry(f->m, symmetry, out) : KR_OK);
  return kr_allreduce_and(f->a->context, out);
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

static kr_status require_both(const kr_method_query *f, int method, kr_symmetry symmetry) {
  KR_TRY(require_symmetry(method, f->a, "operator", symmetry));
  return require_symmetry(method, f->m, "preconditioner", symmetry);
}

/* SQMR takes x^H y where the system is Hermitian, and otherwise x^T y. */
static kr_status choose_pairing(const kr_method_query *f, kr_choice *out) {
  bool is_hermitian = false;
  KR_TRY(kr_both_have(f, KR_HERMITIAN, &is_hermitian));
  out->pairing = is_hermitian && !f->has_complex_shift ? KR_REAL_PART : KR_BILINEAR;
  return out->pairing == KR_BILINEAR ? require_both(f, KR_METHOD_SQMR, KR_SYMMETRIC) : KR_OK;
}

static kr_status check_least_squares(const kr_method_query *f, int method) {
  KR_REQUIRE(!f->is_preconditioned || f->may_scale_columns,
             "with %s the solve is one of least squares, and a preconditioner would change which "
             "solution is the shortest; use none%s",
             f->a->is_square ? f->least_squares : "more columns than rows",
             f->a->is_square ? ", or give the null space in place of pinv" : "");
  const bool is_minres = method == KR_METHOD_MINRES || method == KR_METHOD_MINRES_QLP;
  const bool needs_lsmr =
      !f->a->is_square || f->settings->damping > 0 || f->has_complex_shift || f->is_preconditioned;
  KR_REQUIRE(method == KR_METHOD_LSMR || (is_minres && !needs_lsmr),
             "%s does not give the least-squares solution that %s asks for%s; use method=lsmr%s",
             methods[method].title, f->least_squares,
             f->has_complex_shift ? " with a complex shift" : "",
             needs_lsmr ? "" : ", or minres for a symmetric or Hermitian A");
  return KR_OK;
}

bool kr_takes_preconditioner(const kr_method_query *f, int method) {
  return !f->least_squares && method != KR_METHOD_LSMR && method != KR_METHOD_MINRES_QLP &&
         !(method == KR_METHOD_MINRES && f->has_complex_shift);
}

static kr_status check_request(const kr_method_query *f, int method, kr_choice *out) {
  const char *title = methods[method].title;
  KR_TRY(f->least_squares ? check_least_squares(f, method) : KR_OK);
  if (f->least_squares && f->m) {
    KR_REQUIRE(!f->is_varying && !f->is_indefinite,
               "LSMR needs a fixed preconditioner that is positive definite");
    return require_symmetry(method, f->m, "preconditioner", KR_HERMITIAN);
  }
  KR_REQUIRE(!f->is_varying || method == KR_METHOD_FGMRES,
             "%s needs a fixed preconditioner, and this one varies, as an inner solve does; use "
             "flexible GMRES, method=fgmres",
             title);
  KR_REQUIRE(!f->is_preconditioned || f->least_squares || kr_takes_preconditioner(f, method),
             "%s cannot use a preconditioner%s; use precond=none, or method=auto", title,
             method == KR_METHOD_MINRES ? " with a complex shift" : "");
  if (method == KR_METHOD_SQMR) {
    return choose_pairing(f, out);
  }
  if (method == KR_METHOD_MINRES || method == KR_METHOD_MINRES_QLP || method == KR_METHOD_CG) {
    KR_REQUIRE(method == KR_METHOD_MINRES || !f->has_complex_shift,
               "%s cannot take a complex shift; use method=minres", title);
    KR_REQUIRE(!f->is_indefinite,
               "%s needs a positive definite preconditioner, and this one is indefinite; make "
               "it with definite=true, or use method=sqmr",
               title);
    return require_both(f, method, KR_HERMITIAN);
  }
  return KR_OK;
}

/* A restart has a right-hand side of its own. It does without MINRES-QLP, which
   cannot bring A r below about sqrt(epsilon). */
static void choose_variants(const kr_method_query *f, int method, kr_choice *out) {
  out->method = out->later_method = methods[method].method;
  if (f->least_squares && method != KR_METHOD_LSMR) {
    out->later_method = &kr_minres_pinv_method;
    out->method = method == KR_METHOD_MINRES ? out->later_method : &kr_qlp_pinv_method;
  } else if (method == KR_METHOD_MINRES) {
    out->shares_rhs = f->has_many_shifts && !f->is_preconditioned && !f->settings->guess;
    out->later_method = f->has_complex_shift ? &kr_minres_shifts_method : &kr_minres_method;
    out->method = out->shares_rhs ? &kr_minres_shifts_method : out->later_method;
  }
}

kr_status kr_check_kind(const kr_method_query *f, int kind) {
  const kr_precond_kind *asked = kr_precond_kind_of(kind);
  const int method = f->settings->method;
  const bool needs_definite = method == KR_METHOD_MINRES || method == KR_METHOD_CG;
  KR_TRY(kr_choose(f, &(kr_choice){0}));
  KR_REQUIRE(!f->has_many_shifts,
             "precond=%s is for one shift at a time; use precond=none, or one from "
             "kr_operator_preconditioner for all",
             asked->name);
  KR_REQUIRE(asked->form != KR_NEVER_SYMMETRIC || !(needs_definite || method == KR_METHOD_SQMR),
             "%s needs a %s preconditioner, which %s is not; use precond=%s, or method=gmres",
             methods[method].title, needs_definite ? "positive definite" : "symmetric", asked->name,
             kind == KR_PRECOND_LU ? "ldl" : "ildl or ic");
  return KR_OK;
}

/* The method that "auto" takes for a system and its preconditioner. */
static kr_status choose_automatically(const kr_method_query *f, int *method) {
  bool is_hermitian = false;
  bool is_symmetric = false;
  KR_TRY(kr_both_have(f, KR_HERMITIAN, &is_hermitian));
  KR_TRY(is_hermitian && !f->has_complex_shift ? KR_OK
                                               : kr_both_have(f, KR_SYMMETRIC, &is_symmetric));
  if (f->least_squares) {
    const bool is_plain =
        is_hermitian && f->settings->damping == 0 && !f->has_complex_shift && !f->is_preconditioned;
    *method = is_plain ? KR_METHOD_MINRES : KR_METHOD_LSMR;
  } else if (f->is_varying) {
    *method = KR_METHOD_FGMRES;
  } else if (f->is_nearly_exact) { /* it needs few steps, and minds no rounding in the factors */
    *method = KR_METHOD_GMRES;
  } else if (is_hermitian && !(f->has_complex_shift && f->is_preconditioned)) {
    *method = f->is_indefinite ? KR_METHOD_SQMR : KR_METHOD_MINRES;
  } else {
    *method = is_symmetric ? KR_METHOD_SQMR : KR_METHOD_GMRES;
  }
  return KR_OK;
}

kr_status kr_choose(const kr_method_query *f, kr_choice *out) {
  int method = f->settings->method;
  KR_TRY(method == KR_METHOD_AUTO ? choose_automatically(f, &method) : KR_OK);
  *out = (kr_choice){.takes_preconditioner = kr_takes_preconditioner(f, method),
                     .adjoint = kr_matvec_of(f->least_squares ? f->a : NULL, f->dtype)};
  KR_TRY(check_request(f, method, out));
  choose_variants(f, method, out);
  return method == KR_METHOD_LSMR ? kr_prefix_error("LSMR needs A's adjoint",
                                                    kr_adjoint_of(f->a, f->dtype, &out->adjoint))
                                  : KR_OK;
}
