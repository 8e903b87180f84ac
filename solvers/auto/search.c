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

/* The solve can do without any step of the analysis, unless the device or a callback has failed. */
static kr_status tolerate(kr_analysis *analysis, kr_status status, bool *has_succeeded) {
  *has_succeeded = kr_budget_note(analysis->budget, status);
  return status == KR_DEVICE_ERROR || (status != KR_OK && kr_callback_failed()) ? status : KR_OK;
}

/* A rank cannot find the statistics alone, so it asks its caller to. */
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
  return tolerate(analysis, kr_analysis_stats(analysis), has_stats);
}

static bool is_open(const kr_policy *p, const kr_solve_progress *now, bool has_stats,
                    kr_candidate candidate) {
  const kr_candidate_history *past = &p->past[candidate];
  const bool is_automatic = now->settings->precond.kind == KR_PRECOND_AUTO;
  const bool is_complete = candidate >= KR_TRY_KINDS && kr_is_complete_kind(kr_kind_of(candidate));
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

static bool is_affordable(kr_candidate candidate, const kr_cost_estimate *estimate,
                          kr_search_limits limits) {
  return candidate == KR_TRY_JACOBI || estimate->budget_needed <= limits.setup_budget;
}

/* A candidate that was tried costs what it then showed. A running attempt waits for the budget of
   the cheapest, rather than take a worse one. */
static kr_search_result cheapest(const kr_policy *p, const kr_solve_progress *now, bool has_stats,
                                 kr_search_limits limits) {
  kr_search_result best = {KR_CANDIDATES, {.cost = limits.continuing}};
  has_stats &= now->analysis->stats.sign != 0; /* a step that fails forgets them */
  for (kr_candidate candidate = KR_TRY_JACOBI; candidate < KR_CANDIDATES; candidate++) {
    if (!is_open(p, now, has_stats, candidate)) {
      continue;
    }
    const kr_candidate_history *past = &p->past[candidate];
    const double bar = best.estimate.cost;
    kr_cost_estimate estimate =
        kr_estimate_candidate(now, candidate, p->plain_iterations, fmin(bar, limits.setup_budget));
    const kr_forecast *f = &estimate.forecast;
    if (past->tries > 0 && isfinite(estimate.cost)) {
      estimate.cost = f->setup / now->solves + past->cost;
    }
    const bool is_possible = !((f->needs_ordering || f->needs_tree) && p->lacks_ordering);
    if (estimate.cost < bar && is_possible &&
        (limits.is_running || is_affordable(candidate, &estimate, limits))) {
      best = (kr_search_result){candidate, estimate};
    }
  }
  return is_affordable(best.candidate, &best.estimate, limits)
             ? best
             : (kr_search_result){.candidate = KR_CANDIDATES};
}

/* Corrects the cost of continuing with Jacobi by A's statistics. If A is definite and not stiff,
   the rate slows only in the first iterations, and later quickens, unless it has already taken more
   than diffusion would. Where the statistics predict the iterations, the extrapolation counts for
   less, and a set-up need not wait for them to be spent. */
static kr_search_limits revise_for_jacobi(kr_policy *p, const kr_solve_progress *now,
                                          kr_search_limits limits) {
  const double early_iterations = 32;
  const double weight_beside_prediction = 0.5;
  const double usual_reduction = 1e5; /* that is left after the first, quick iterations */
  const double predicted = kr_predict_plain_iterations(now);
  const double taken = (double)(now->iterations - p->began);
  const double slowing_if_definite = fmin(p->slowing, 1 + early_iterations / taken);
  const bool quickens = kr_may_be_definite(now->analysis) && !kr_is_stiff(&now->analysis->stats) &&
                        !(predicted > 0 && taken > predicted);
  const double factor = quickens ? kr_definite_rate_factor * slowing_if_definite / p->slowing
                                 : kr_indefinite_rate_factor;
  const double extrapolated =
      factor * limits.continuing * (predicted > taken ? weight_beside_prediction : 1);

  const double by_digits = predicted * log(now->excess) / log(usual_reduction);
  const double predicted_left = fmin(predicted - taken, by_digits) * kr_iteration_cost(now);
  p->plain_iterations = fmax(p->plain_iterations, predicted);
  limits.continuing = fmax(extrapolated, predicted_left);
  limits.setup_budget = fmax(limits.setup_budget, predicted_left - p->setup_spent);
  return limits;
}

typedef enum analysis_step { SAMPLING, ORDERING, BUILDING_TREE, STEPS } analysis_step;

static kr_status take_step(kr_analysis *analysis, analysis_step step,
                           const kr_precond_options *options) {
  const kr_order_kind kind = kr_order_kind_for(options);
  const kr_order_request request = {kind == KR_ORDER_NATURALLY ? KR_ORDER_BY_AMD : kind,
                                    analysis->symmetry != KR_GENERAL, true};
  return step == SAMPLING   ? kr_analysis_ball(analysis)
         : step == ORDERING ? kr_analysis_order(analysis, request)
                            : kr_analysis_tree(analysis, kr_dissection_for(options));
}

/* A sample can overstate the fill several times. So before a risky attempt A is ordered, if that
   costs little beside it. */
static bool is_needed(const kr_analysis *analysis, analysis_step step,
                      const kr_cost_estimate *ahead) {
  const double little = 0.09;
  const kr_forecast *f = &ahead->forecast;
  const bool may_be_spared = f->risk >= kr_high_risk && analysis->counted.entries == 0 &&
                             kr_ordering_work(analysis) < little * ahead->cost;
  return step == BUILDING_TREE ? f->needs_tree
                               : f->needs_ordering || (step == ORDERING && may_be_spared);
}

/* Each step of the analysis replaces a guess by a count, and is taken only if the candidate that is
   ahead needs it. */
kr_status kr_search(kr_policy *p, const kr_solve_progress *now, kr_search_limits limits,
                    kr_search_result *out) {
  kr_analysis *analysis = now->analysis;
  bool has_stats = false;
  *out = cheapest(p, now, has_stats, limits);
  if (out->candidate >= KR_TRY_KINDS && out->candidate < KR_CANDIDATES) {
    return KR_OK;
  }
  if (now->settings->precond.kind == KR_PRECOND_AUTO && analysis->a->has_entries &&
      fmin(limits.continuing, limits.setup_budget) > kr_least_setup_cost(analysis) / now->solves) {
    KR_TRY(kr_search_stats(now, &has_stats));
  }
  if (has_stats && limits.is_running && p->candidate == KR_TRY_JACOBI &&
      now->iterations > p->began) {
    limits = revise_for_jacobi(p, now, limits);
  }

  const kr_forecast *ahead = &out->estimate.forecast;
  *out = cheapest(p, now, has_stats, limits);
  for (analysis_step step = SAMPLING; step < STEPS; step++) {
    if (is_needed(analysis, step, &out->estimate)) {
      bool has_succeeded = false;
      KR_TRY(tolerate(analysis, take_step(analysis, step, &ahead->options), &has_succeeded));
      p->lacks_ordering |= !has_succeeded;
      p->setup_spent += step == ORDERING ? kr_ordering_work(analysis) : 0;
      *out = cheapest(p, now, has_stats, limits);
    }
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
