#include "solvers/auto/search.h"

#include "solvers/precond/factor/complete_factors.h"

bool kr_is_forecast_possible(const kr_analysis *analysis, int kind, bool has_stats) {
  const kr_precond_kind *known = kr_precond_kind_of(kind);
  return known->may_suit ? !analysis->context->ranks && known->may_suit(analysis) : has_stats;
}

bool kr_has_matrix_free_choice(const kr_analysis *analysis) {
  bool has_one = false;
  for (int kind = 0; kind < KR_PRECOND_COUNT; kind++) {
    has_one |= kr_is_forecast_possible(analysis, kind, false);
  }
  return has_one;
}

bool kr_policy_has_choice(const kr_analysis *analysis) {
  return analysis->a->has_entries || kr_has_matrix_free_choice(analysis);
}

/* A rank cannot find them alone, so it asks its caller to. */
kr_status kr_search_stats(const kr_solve_progress *now, bool *has_stats) {
  const double least_bytes = 2e9;
  const double copies = 40;
  kr_analysis *analysis = now->analysis;
  const double default_limit =
      fmax(least_bytes, copies * kr_count_entries(analysis) * kr_bytes_per_entry(analysis));
  analysis->budget->limit =
      now->settings->memory_limit > 0 ? now->settings->memory_limit : default_limit;
  if (analysis->context->ranks) {
    *has_stats = analysis->coupling.map.starts && analysis->stats.sign != 0;
    analysis->wants_stats = !*has_stats;
    return KR_OK;
  }
  const kr_status status = kr_analysis_stats(analysis);
  *has_stats = kr_budget_note(analysis->budget, status);
  return status == KR_DEVICE_ERROR ? status : KR_OK;
}

static bool is_open(const kr_policy *p, const kr_solve_progress *now, bool has_stats,
                    kr_candidate candidate) {
  const kr_candidate_history *past = &p->past[candidate];
  const bool is_automatic = now->settings->precond.kind == KR_PRECOND_AUTO;
  const bool is_complete = candidate >= KR_TRY_KINDS && (kr_kind_of(candidate) == KR_PRECOND_LDL ||
                                                         kr_kind_of(candidate) == KR_PRECOND_LU);
  if (candidate == p->candidate || isinf(past->cost) || (now->awaits_factors && !is_complete)) {
    return false;
  }
  if (candidate == KR_TRY_JACOBI) {
    return is_automatic && past->tries > 0;
  }
  return past->tries < KR_MAX_TRIES &&
         (candidate == KR_TRY_REBUILD ||
          (is_automatic &&
           kr_is_forecast_possible(now->analysis, kr_kind_of(candidate), has_stats)));
}

/* One that was tried costs what it then showed. If the cheapest is beyond the budget, the solve
   waits for it rather than take a worse one. */
static kr_search_result cheapest(const kr_policy *p, const kr_solve_progress *now, bool has_stats,
                                 kr_search_limits max) {
  kr_search_result best = {KR_CANDIDATES, {.cost = max.continuing}};
  for (kr_candidate candidate = KR_TRY_JACOBI; candidate < KR_CANDIDATES; candidate++) {
    if (!is_open(p, now, has_stats, candidate)) {
      continue;
    }
    const kr_candidate_history *past = &p->past[candidate];
    const double bar = best.estimate.cost;
    kr_cost_estimate estimate =
        kr_estimate_candidate(now, candidate, p->plain_iterations, fmin(bar, max.setup_budget));
    const kr_forecast *f = &estimate.forecast;
    if (past->tries > 0 && isfinite(estimate.cost)) {
      estimate.cost = f->setup / now->solves + past->cost;
    }
    if (estimate.cost < bar && !((f->needs_ordering || f->needs_tree) && p->lacks_ordering)) {
      best = (kr_search_result){candidate, estimate};
    }
  }
  const bool must_wait = best.candidate != KR_TRY_JACOBI && best.estimate.stake > max.setup_budget;
  return must_wait ? (kr_search_result){.candidate = KR_CANDIDATES} : best;
}

/* The statistics tell more of what Jacobi has left to do than its rate alone. If A is definite,
   that rate slows only early on, and later quickens. Where they predict its
   iterations, a set-up need not wait for those to be spent. */
static kr_search_limits revise_for_jacobi(kr_policy *p, const kr_solve_progress *now,
                                          kr_search_limits max) {
  const double early_iterations = 32;
  const double each = kr_iteration_cost(now);
  const double predicted = kr_predict_plain_iterations(now);
  const double taken = (double)(now->iterations - p->began);
  const double slowing_if_definite = fmin(p->slowing, 1 + early_iterations / taken);
  const double factor = !kr_may_be_definite(now->analysis)
                            ? kr_indefinite_rate_factor
                            : kr_definite_rate_factor * slowing_if_definite / p->slowing;
  const double extrapolated = factor * max.continuing / (predicted > taken ? 2 : 1);
  const double predicted_left = (predicted - taken) * each;
  p->plain_iterations = fmax(p->plain_iterations, predicted);
  return (kr_search_limits){fmax(extrapolated, predicted_left),
                            fmax(max.setup_budget, predicted_left - p->setup_spent)};
}

static void order(kr_policy *p, const kr_solve_progress *now, const kr_forecast *f) {
  kr_analysis *analysis = now->analysis;
  const kr_order_kind kind = kr_order_kind_for(&f->options);
  const kr_order_request request = {kind == KR_ORDER_NATURALLY ? KR_ORDER_BY_AMD : kind,
                                    analysis->symmetry != KR_GENERAL, true};
  p->setup_spent += kr_ordering_work(analysis);
  p->lacks_ordering |= !kr_budget_note(analysis->budget, kr_analysis_order(analysis, request));
}

/* Each step replaces a guess by a count, and is taken only for the candidate that is ahead: the
   statistics, a sample of the graph, the ordering, and the assembly tree. */
kr_status kr_search(kr_policy *p, const kr_solve_progress *now, kr_search_limits max,
                    kr_search_result *out) {
  kr_analysis *analysis = now->analysis;
  const kr_forecast *ahead = &out->estimate.forecast;
  bool has_stats = false;
  *out = cheapest(p, now, has_stats, max);
  if (out->candidate >= KR_TRY_KINDS && out->candidate < KR_CANDIDATES) {
    return KR_OK;
  }
  if (now->settings->precond.kind == KR_PRECOND_AUTO && analysis->a->has_entries &&
      fmin(max.continuing, max.setup_budget) > kr_least_setup_cost(analysis) / now->solves) {
    KR_TRY(kr_search_stats(now, &has_stats));
  }
  if (has_stats && p->candidate == KR_TRY_JACOBI && now->iterations > p->began && p->slowing > 0) {
    max = revise_for_jacobi(p, now, max);
  }

  *out = cheapest(p, now, has_stats, max);
  if (ahead->needs_ordering) {
    p->lacks_ordering |= !kr_budget_note(analysis->budget, kr_analysis_ball(analysis));
    *out = cheapest(p, now, has_stats, max);
  }
  if (ahead->needs_ordering) {
    order(p, now, ahead);
    *out = cheapest(p, now, has_stats, max);
  }
  if (ahead->needs_tree) {
    p->lacks_ordering = !kr_budget_note(
        analysis->budget, kr_analysis_tree(analysis, kr_dissection_for(&ahead->options)));
    *out = cheapest(p, now, has_stats, max);
  }
  return KR_OK;
}

void kr_policy_move_to(kr_policy *p, const kr_search_result *found) {
  const double overrun = 10; /* pivoting can undo the forecast */
  const kr_forecast *f = &found->estimate.forecast;
  const bool is_rebuild = found->candidate == KR_TRY_REBUILD;
  p->candidate = is_rebuild ? p->candidate : found->candidate;
  p->options = f->options;
  p->max_work = is_rebuild || f->options.gather ? 0 : overrun * f->setup + kr_free_work;
  p->setup_spent += f->setup;
  p->trial = (int64_t)kr_trial_of(f);
}
