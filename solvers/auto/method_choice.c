#include "solvers/auto/method_choice.h"

#include "solvers/precond/precond.h"

/* Whether A and any preconditioner have the symmetry, on all ranks. */
static kr_status both_have(const kr_method_query *query, kr_symmetry symmetry, bool *out) {
  KR_TRY(kr_has_symmetry(query->a, symmetry, out));
  *out &= symmetry == KR_HERMITIAN || !query->has_complex_projection;
  KR_TRY(*out && query->m ? kr_has_symmetry(query->m, symmetry, out) : KR_OK);
  return kr_allreduce_and(query->a->context, out);
}

static kr_status require_symmetry(const kr_method *method, kr_operator *op, const char *role,
                                  kr_symmetry symmetry) {
  const kr_status status = op ? kr_require_symmetry(op, symmetry) : KR_OK;
  KR_REQUIRE(status != KR_INVALID_ARGUMENT, "%s needs a %s %s, but %s; method=gmres takes any",
             method->title,
             symmetry == KR_HERMITIAN ? "real symmetric or complex Hermitian" : "symmetric", role,
             kr_last_error());
  return status;
}

static kr_status require_both(const kr_method_query *query, const kr_method *method,
                              kr_symmetry symmetry) {
  KR_TRY(require_symmetry(method, query->a, "operator", symmetry));
  return require_symmetry(method, query->m, "preconditioner", symmetry);
}

/* A method for either symmetry takes x^H y where the system is Hermitian, and otherwise x^T y. */
static kr_status choose_pairing(const kr_method_query *query, const kr_method *method,
                                kr_choice *out) {
  bool is_hermitian = false;
  KR_TRY(both_have(query, KR_HERMITIAN, &is_hermitian));
  out->pairing = is_hermitian && !query->has_complex_shift ? KR_REAL_PART : KR_BILINEAR;
  KR_REQUIRE(out->pairing != KR_BILINEAR || !query->has_complex_projection,
             "%s needs a symmetric operator, which a complex projection spoils; use method=auto",
             method->title);
  return out->pairing == KR_BILINEAR ? require_both(query, method, KR_SYMMETRIC) : KR_OK;
}

/* Whether the request is one that the pseudoinverse of a Hermitian A could meet. */
static bool is_plain_pinv(const kr_method_query *query) {
  return query->a->is_square && query->settings->damping == 0 && !query->has_complex_shift &&
         !query->is_preconditioned;
}

static kr_status check_least_squares(const kr_method_query *query, const kr_method *method) {
  const bool is_square = query->a->is_square;
  KR_REQUIRE(!query->is_preconditioned || query->may_scale_columns,
             "with %s the solve is one of least squares, and a preconditioner would change which "
             "solution is the shortest; use none%s",
             is_square ? query->least_squares : "more columns than rows",
             is_square ? ", or give the null space in place of pinv" : "");
  KR_REQUIRE(method->is_least_squares || (method->for_pinv && is_plain_pinv(query)),
             "%s does not give the least-squares solution that %s asks for%s; use method=lsmr%s",
             method->title, query->least_squares,
             query->has_complex_shift ? " with a complex shift" : "",
             is_plain_pinv(query) ? ", or minres for a symmetric or Hermitian A" : "");
  return KR_OK;
}

static bool takes_preconditioner(const kr_method_query *query, const kr_method *method) {
  return !query->least_squares && method->precond != KR_TAKES_NONE &&
         !(method->for_shifts && query->has_complex_shift);
}

bool kr_takes_preconditioner(const kr_method_query *query) {
  return takes_preconditioner(query, kr_method_of(query->settings->method));
}

static kr_status check_request(const kr_method_query *query, const kr_method *method,
                               kr_choice *out) {
  const char *title = method->title;
  KR_TRY(query->least_squares ? check_least_squares(query, method) : KR_OK);
  if (query->least_squares && query->m) {
    KR_REQUIRE(!query->is_varying && !query->is_indefinite,
               "%s needs a fixed preconditioner that is positive definite", title);
    return require_symmetry(method, query->m, "preconditioner", KR_HERMITIAN);
  }
  KR_REQUIRE(
      !query->is_deflated || !query->has_complex_shift || method->needs_symmetry == KR_GENERAL,
      "%s needs a symmetry, which deflation with a complex shift spoils; use method=auto", title);
  KR_REQUIRE(!query->is_varying || method->precond == KR_TAKES_VARYING,
             "%s needs a fixed preconditioner, and this one varies, as an inner solve does; use "
             "flexible GMRES, method=fgmres",
             title);
  KR_REQUIRE(
      !query->is_preconditioned || query->least_squares || takes_preconditioner(query, method),
      "%s cannot use a preconditioner%s; use precond=none, or method=auto", title,
      method->for_shifts ? " with a complex shift" : "");
  if (method->needs_symmetry != KR_HERMITIAN) {
    return method->needs_symmetry == KR_SYMMETRIC ? choose_pairing(query, method, out) : KR_OK;
  }
  KR_REQUIRE(method->for_shifts || !query->has_complex_shift,
             "%s cannot take a complex shift; use method=minres", title);
  KR_REQUIRE(!query->is_indefinite,
             "%s needs a positive definite preconditioner, and this one is indefinite; make "
             "it with definite=true, or use method=sqmr",
             title);
  return require_both(query, method, KR_HERMITIAN);
}

/* Shifts share a Krylov space only in the first cycle, since each restart has its own residual. */
static void choose_variants(const kr_method_query *query, const kr_method *method, kr_choice *out) {
  out->method = out->later_method = method;
  if (query->is_exact && query->settings->method == KR_METHOD_AUTO) {
    out->method = &kr_direct_method;
  } else if (query->least_squares && method->for_pinv) {
    out->method = method->for_pinv;
    out->later_method = out->method->for_restarts ? out->method->for_restarts : out->method;
  } else if (method->for_shifts) {
    out->shares_rhs = query->has_many_shifts && !query->has_many_b && !query->is_preconditioned &&
                      !query->settings->guess;
    out->later_method = query->has_complex_shift ? method->for_shifts : method;
    out->method = out->shares_rhs ? method->for_shifts : out->later_method;
  }
}

kr_status kr_check_kind(const kr_method_query *query, int kind) {
  const kr_precond_kind *asked = kr_precond_kind_of(kind);
  const kr_method *method = kr_method_of(query->settings->method);
  KR_TRY(kr_choose(query, &(kr_choice){0}));
  KR_REQUIRE(!query->has_many_shifts,
             "precond=%s is for one shift at a time; use precond=none, or one from "
             "kr_operator_preconditioner for all",
             asked->name);
  KR_REQUIRE(asked->form != KR_NEVER_SYMMETRIC || method->precond > KR_TAKES_SYMMETRIC,
             "%s needs a %s preconditioner, which %s is not; use %s, or method=gmres",
             method->title,
             method->precond == KR_TAKES_DEFINITE ? "positive definite" : "symmetric", asked->name,
             asked->instead);
  return KR_OK;
}

/* Of A and any preconditioner. If they are Hermitian and the shift is real, the second is false. */
typedef struct symmetries {
  bool is_hermitian, is_symmetric;
  bool is_resolvent; /* the shift is complex, and all is Hermitian but it and any deflation */
} symmetries;

static bool suits(const kr_method_query *query, symmetries has, const kr_method *method) {
  if (query->least_squares) {
    return method->is_least_squares ||
           (method->for_pinv && has.is_hermitian && is_plain_pinv(query));
  }
  if (query->is_varying) {
    return method->precond == KR_TAKES_VARYING;
  }

  if (method->is_for_resolvents) {
    return has.is_resolvent && !query->is_nearly_exact;
  }

  /* Complete factors need few steps, and their rounding would spoil any symmetry. */
  if (query->is_nearly_exact || method->needs_symmetry == KR_GENERAL) {
    return method->precond >= KR_TAKES_FIXED;
  }
  if (method->needs_symmetry == KR_SYMMETRIC) {
    return has.is_symmetric || (has.is_hermitian && !query->has_complex_shift);
  }
  return has.is_hermitian && !query->is_indefinite &&
         (!query->has_complex_shift || method->for_shifts) &&
         (!query->is_preconditioned || takes_preconditioner(query, method));
}

static kr_status choose_automatically(const kr_method_query *query, const kr_method **out) {
  symmetries has = {0};
  KR_TRY(both_have(query, KR_HERMITIAN, &has.is_hermitian));
  has.is_resolvent = query->has_complex_shift && has.is_hermitian;
  if (query->has_complex_shift && query->is_deflated) {
    kr_method_query undeflated = *query;
    undeflated.m = NULL;
    KR_TRY(both_have(&undeflated, KR_HERMITIAN, &has.is_resolvent));
  }
  if (!has.is_hermitian || query->has_complex_shift) {
    KR_TRY(both_have(query, KR_SYMMETRIC, &has.is_symmetric));
  }
  int first = KR_METHOD_AUTO + 1;
  while (first < KR_METHOD_COUNT - 1 && !suits(query, has, kr_method_of(first))) {
    first++;
  }
  *out = kr_method_of(first);
  return KR_OK;
}

kr_status kr_choose(const kr_method_query *query, kr_choice *out) {
  const kr_method *method = kr_method_of(query->settings->method);
  KR_TRY(query->settings->method == KR_METHOD_AUTO ? choose_automatically(query, &method) : KR_OK);
  *out = (kr_choice){.takes_preconditioner = takes_preconditioner(query, method),
                     .adjoint = kr_matvec_of(query->least_squares ? query->a : NULL, query->dtype)};
  KR_TRY(check_request(query, method, out));
  choose_variants(query, method, out);
  return method->is_least_squares
             ? kr_prefix_error("LSMR needs A's adjoint",
                               kr_adjoint_of(query->a, query->dtype, &out->adjoint))
             : KR_OK;
}

kr_precond_options kr_precond_options_for(const kr_settings *settings, int kind) {
  kr_precond_options options = settings->precond;
  options.kind = kind;
  if (options.definite == KR_DEFINITE_AUTO &&
      kr_method_of(settings->method)->precond == KR_TAKES_DEFINITE) {
    options.definite = KR_DEFINITE_TRUE;
  }
  return options;
}
