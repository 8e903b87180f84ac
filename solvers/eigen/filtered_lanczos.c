/* Thick-restart Lanczos on A, and then on a Chebyshev polynomial of A: Li, Xi, Vecharynski, Yang
   and Saad, SIAM J. Sci. Comput. 38 (2016). A step of degree d does about the work of d plain ones,
   and orthogonalises only once. */
#include "solvers/eigen/filtered_lanczos.h"

#include "krait/algebra.h"
#include "solvers/eigen/costs.h"
#include "solvers/eigen/residuals.h"

typedef struct filtering {
  kr_pencil *pencil;
  bool may_yield;
  kr_search search;
  kr_lanczos_result result;
  double far_end;
  double spent, next_comparison; /* on earlier transformations; in all */

  /* The next filter. */
  double near_end;
  int64_t degree;
} filtering;

static void end_filtering(filtering *s) {
  kr_operator_destroy(s->search.t.op);
}

static double step_cost(const filtering *s) {
  const kr_eigenproblem *e = s->search.e;
  return (double)s->search.t.degree * kr_product_cost(e) + kr_orthogonalization_cost(e);
}

/* The best pair's rate so far is extrapolated. Each other pair takes a fraction of its work, and
   filters will save some. */
static kr_status compare_methods(filtering *s, const kr_ritz_summary *now) {
  const kr_eigenproblem *e = s->search.e;
  const double spent = s->spent + (double)now->steps * step_cost(s);
  if (!s->may_yield || spent < s->next_comparison) {
    return KR_OK;
  }
  const double for_first = spent * fmax(1, now->needed / fmax(now->gained, 0.5));
  const double expected = fmax(2 * spent, for_first * (0.25 + (double)e->count / 16));
  s->next_comparison = 1.5 * spent;
  s->result.edge =
      kr_edge_from(e->found > 0 ? (double[]){e->pairs->value, now->values[0]} : now->values);
  return kr_find_cheaper_method(s->pencil, expected, &s->result.successor);
}

/* The filter damps all beyond a Ritz value that is not wanted, so it keeps all that are. It should
   not grow much across them, or their gaps would gain less than the degree costs. A new filter
   loses the Krylov space, so its degree must be much higher. */
static bool choose_filter(filtering *s, const kr_ritz_summary *now) {
  const double growth = 1.8; /* cosh of twice this, at the best pair */
  const kr_eigenproblem *e = s->search.e;
  const int64_t beyond = e->count + 2;
  if (e->mass || e->found > 0 || !now->is_at_restart || beyond >= now->count - 2) {
    return false;
  }
  if (s->search.t.kind == KR_UNTRANSFORMED) {
    s->far_end = now->far_end + 0.01 * (now->far_end - now->values[0]);
  }
  s->near_end = now->values[beyond];
  const double useful =
      growth * sqrt((s->far_end - now->values[0]) / (s->near_end - now->values[0]));
  const double paying = 6 * kr_orthogonalization_cost(e) / kr_product_cost(e);
  s->degree = useful > 0 ? (int64_t)fmin(useful, paying) | 1 : 1;
  return s->degree > 2 * s->search.t.degree;
}

static kr_status review(void *reviewer, const kr_ritz_summary *now, kr_round_verdict *verdict) {
  filtering *s = reviewer;
  if (now->converged == now->wanted) {
    return KR_OK;
  }
  KR_TRY(compare_methods(s, now));
  if (s->result.successor != KR_EIGEN_AUTO || choose_filter(s, now)) {
    *verdict = KR_END_ROUND;
    s->spent += (double)now->steps * step_cost(s);
  }
  return KR_OK;
}

/* The process multiplies by the mass first, so with one its operator is B^-1 A B^-1. */
static kr_status untransformed(const kr_eigenproblem *e, kr_transformation *out) {
  *out = (kr_transformation){KR_UNTRANSFORMED, .degree = 1};
  if (!e->mass) {
    out->op = kr_operator_retain(e->a);
    return KR_OK;
  }
  kr_operator *inverse = NULL;
  kr_status status = kr_inverse_by_solves(e, e->mass, 0, 0, &inverse);
  status =
      status ? status : kr_operator_product(3, (kr_operator *[]){inverse, e->a, inverse}, &out->op);
  kr_operator_destroy(inverse);
  return status;
}

kr_status kr_filtered_lanczos(kr_pencil *p, bool may_yield, kr_lanczos_result *out) {
  kr_eigenproblem *e = p->e;
  KR_SCOPED(end_filtering)
  filtering s = {p, may_yield, .search = {e, .review = review, .reviewer = &s}};
  e->method = "lanczos";
  KR_TRY(untransformed(e, &s.search.t));
  while (kr_may_go_on(e) && !s.search.is_complete && s.result.successor == KR_EIGEN_AUTO) {
    if (s.search.has_seed) {
      kr_operator_destroy(s.search.t.op);
      KR_TRY(kr_chebyshev_filter(e, s.near_end, s.far_end, s.degree, &s.search.t));
      e->precond = "chebyshev";
    }
    KR_TRY(kr_search_round(&s.search));
  }
  *out = s.result;
  return kr_check_pairs(e);
}
