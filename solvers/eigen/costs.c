#include "solvers/eigen/costs.h"

#include "solvers/precond/factor/complete_factors.h"
#include "solvers/precond/factor/factor_forecast.h"

static double price(const kr_eigenproblem *e, kr_work work) {
  const kr_unit_costs *prices = &e->context->backend->unit_costs;
  return prices->call * work.calls + prices->streamed * work.streamed +
         prices->triangular * work.triangular;
}

static double reals_on_a_rank(const kr_eigenproblem *e) {
  return (double)e->a->total_rows * kr_reals_per_entry(e->space.dtype) / kr_rank_count(e->context);
}

/* Ranks cannot go by their own entries, since they must decide alike. */
double kr_product_cost(const kr_eigenproblem *e) {
  const double row_length = 10;
  return price(e, kr_ranks_of(e->context) ? (kr_work){1, row_length * reals_on_a_rank(e), 0}
                                          : kr_work_of(e->a));
}

/* The basis is read twice, and is three quarters full. An element costs half a sparse entry. */
double kr_orthogonalization_cost(const kr_eigenproblem *e) {
  const double waits = 4;
  const double streams = 0.75 * (double)(e->vectors.count - e->count) + 5;
  return price(e, (kr_work){.streamed = streams * reals_on_a_rank(e)}) +
         waits * e->context->backend->unit_costs.wait;
}

static bool forecast(kr_pencil *p, int kind, kr_forecast *out) {
  const kr_budget *budget = &p->e->budget;
  const kr_forecast_query query = {&p->analysis, .ranks = 1,
                                   .memory_left = budget->limit - budget->used};
  *out = (kr_forecast){.options = kr_default_settings(p->e->space.dtype, 0).precond};
  out->options.kind = kind;
  return kr_precond_kind_of(kind)->forecast(&query, out);
}

/* One factorisation to iterate with, and one for the inertia. */
static double shift_invert_cost(kr_pencil *p, kr_forecast *f) {
  const kr_eigenproblem *e = p->e;
  const double steps = 15 + 3 * (double)e->count;
  return forecast(p, KR_PRECOND_LDL, f)
             ? (f->needs_ordering ? kr_ordering_work(&p->analysis) : 0) + 2 * f->setup +
                   steps * (price(e, f->work) + kr_orthogonalization_cost(e))
             : INFINITY;
}

/* Multigrid is for the end of the spectrum that is nearest zero. */
static double lobpcg_cost(kr_pencil *p) {
  const kr_eigenproblem *e = p->e;
  const double width = (double)e->count + 2;
  kr_forecast f;
  if (p->analysis.stats.sign != kr_direction(e) || !forecast(p, KR_PRECOND_AMG, &f)) {
    return INFINITY;
  }
  const double dense = price(e, (kr_work){.streamed = (30 + 6 * width) * reals_on_a_rank(e)}) +
                       10 * e->context->backend->unit_costs.wait;
  return f.setup + 2.5 * f.iterations * width * (price(e, f.work) + 3 * kr_product_cost(e) + dense);
}

/* As a spin chain's is, the graph may be an expander, whose factors would be far above the guess.
 */
static bool is_worth_ordering(kr_analysis *analysis, double guess, double bar) {
  return analysis->ordering.rows || (1 + kr_extra_budget_for_networks) * guess < bar ||
         (kr_budget_note(analysis->budget, kr_analysis_ball(analysis)) &&
          !kr_may_be_expander(analysis));
}

/* Until A is ordered its factors are guessed to be a 2-D mesh's, which is the best case. */
kr_status kr_find_cheaper_method(kr_pencil *p, double bar, int *method) {
  kr_analysis *analysis = &p->analysis;
  kr_budget *budget = analysis->budget;
  kr_forecast f;
  *method = KR_EIGEN_AUTO;
  KR_TRY(kr_pencil_shift(p, 0));
  const double optimism = analysis->ordering.rows ? 1 : 2;
  const double least =
      fmin(optimism * shift_invert_cost(p, &f), 4 * kr_multigrid_setup_work(analysis));
  if (bar < least || !kr_budget_note(budget, kr_analysis_stats(analysis))) {
    return kr_check_interrupt(budget);
  }

  const double by_lobpcg = lobpcg_cost(p);
  const double to_beat = fmin(bar, by_lobpcg);
  const kr_order_request request = {kr_order_kind_for(&f.options), true, true};
  const double guess = optimism * shift_invert_cost(p, &f);
  bool has_order = guess < to_beat && is_worth_ordering(analysis, guess, to_beat) &&
                   kr_budget_note(budget, kr_analysis_order(analysis, request));
  if (has_order && shift_invert_cost(p, &f) < to_beat && f.needs_tree) {
    has_order = kr_budget_note(budget, kr_analysis_tree(analysis, kr_dissection_for(&f.options)));
  }
  *method = has_order && shift_invert_cost(p, &f) < to_beat ? KR_EIGEN_SHIFT_INVERT
            : by_lobpcg < bar                               ? KR_EIGEN_LOBPCG
                                                            : KR_EIGEN_AUTO;
  return kr_check_interrupt(budget);
}
