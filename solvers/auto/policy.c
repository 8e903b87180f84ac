/* Each review extrapolates the rate of convergence to the cost of finishing, and switches to the
   cheapest candidate that would cost less. The rate can mislead, so the set-ups are held to a
   multiple of the iterations. */
#include "solvers/auto/policy.h"

#include <inttypes.h>
#include <stdio.h>

#include "solvers/auto/search.h"

/* In iterations. The intervals double up to REVIEW_INTERVAL, and later grow by half. */
enum { FIRST_REVIEW = 8, REVIEW_INTERVAL = 16 };

/* After `inconsistent` or `accuracy_limit`, which a preconditioner seldom mends, a set-up may cost
   100 times all the work so far. */
static const double recovery_ratio = 100;

int kr_policy_reductions(const kr_operator *a, const kr_settings *settings) {
  if (settings->reductions != KR_REDUCTIONS_AUTO) {
    return settings->reductions;
  }
  return kr_single_reduction_pays(a) ? KR_REDUCTIONS_ONE : KR_REDUCTIONS_TWO;
}

/* Jacobi makes an iteration cost 1.5 times as much, which only an uneven diagonal repays. */
bool kr_jacobi_pays(double spread) {
  return spread > 4;
}

static double setup_budget_of(const kr_policy *p) {
  return kr_setup_to_iteration_ratio * p->spent - p->setup_spent;
}

static int64_t review_after(int64_t taken) {
  return taken + kr_max(kr_min(taken, REVIEW_INTERVAL), taken / 2);
}

/* A review costs a check, and cannot switch until the budget covers the least set-up, which on a
   GPU takes long. So reviews start one before that, to measure the rate. Under MPI none is skipped,
   since the ranks would disagree. */
static int64_t first_review(const kr_policy *p, const kr_solve_progress *now) {
  const kr_analysis *analysis = now->analysis;
  int64_t taken = p->candidate == KR_TRY_JACOBI && !now->is_stale
                      ? FIRST_REVIEW
                      : kr_max(REVIEW_INTERVAL, p->trial);
  if (p->candidate != KR_TRY_JACOBI || now->is_stale || now->columns == 0 ||
      analysis->context->ranks || kr_has_matrix_free_choice(analysis)) {
    return taken;
  }
  const double each = kr_iteration_cost(now);
  while (setup_budget_of(p) + kr_setup_to_iteration_ratio * each * (double)review_after(taken) <
         kr_least_setup_cost(analysis)) {
    taken = review_after(taken);
  }
  return taken;
}

void kr_policy_begin(kr_policy *p, const kr_solve_progress *now) {
  p->began = p->reviewed = now->iterations;
  p->next_review = now->iterations + first_review(p, now);
  p->residual = p->first_residual = now->residual;
}

/* Adds the iterations since the last review to `spent`, and returns the cost of one. */
static double account(kr_policy *p, const kr_solve_progress *now) {
  const double each = kr_iteration_cost(now);
  p->spent += each * (double)(now->iterations - p->reviewed);
  return each;
}

/* The iterations that are left. Jacobi's residual may fall as a power of the iterations, so where
   its rate has slowed it is expected to slow as much again. A good preconditioner can converge in
   steps, so its earlier rate counts too. */
static double forecast(kr_policy *p, const kr_solve_progress *now) {
  const double most_slowing = 4;
  const double recent = log(p->residual / now->residual) / (double)(now->iterations - p->reviewed);
  const double overall =
      log(p->first_residual / now->residual) / (double)(now->iterations - p->began);
  p->slowing = fmin(fmax(overall / recent, 1), most_slowing);
  const double rate =
      p->candidate == KR_TRY_JACOBI ? recent / p->slowing : fmax(recent, overall / 2);
  return rate > 0 ? log(now->excess) / rate : INFINITY;
}

static bool is_at_rounding(const kr_solve_progress *now) {
  const double roundings = 100;
  return now->residual <= roundings * kr_epsilon(now->analysis->dtype);
}

static bool is_exact(const kr_solve_progress *now) {
  return now->precond->info.is_complete && !now->is_stale;
}

/* Where complete factors fail, no other candidate with a set-up would do better. */
static void rule_out_weaker(kr_policy *p, const kr_solve_progress *now) {
  for (kr_candidate candidate = KR_TRY_KINDS; is_exact(now) && candidate < KR_CANDIDATES;
       candidate++) {
    p->past[candidate].cost = INFINITY;
  }
}

static void explain(kr_policy *p, int64_t taken, double left, const kr_cost_estimate *estimate,
                    double each) {
  const double endless = 1e6;
  char more[48] = "it had all but stalled";
  char cost[64] = "";
  if (left < endless) {
    snprintf(more, sizeof more, "some %.0f more seemed needed", left);
  }
  if (estimate->forecast.setup > 0) {
    snprintf(cost, sizeof cost, ", for the work of about %.0f of those",
             ceil(estimate->cost / each));
  }
  snprintf(p->reason, sizeof p->reason, "after %" PRId64 " iterations %s; %s%s", taken, more,
           estimate->forecast.why, cost);
}

kr_status kr_policy_review(kr_policy *p, const kr_solve_progress *now, bool *moves) {
  const double progress = 0.9; /* a candidate that leaves more of its first residual is useless */
  const double each = account(p, now);
  const double left = forecast(p, now);
  const int64_t taken = now->iterations - p->began;
  const bool is_useless =
      p->candidate != KR_TRY_JACOBI && now->residual > progress * p->first_residual;
  p->reviewed = now->iterations;
  p->next_review = p->began + review_after(taken);
  p->residual = now->residual;
  p->plain_iterations = p->candidate == KR_TRY_JACOBI ? (double)taken + left : p->plain_iterations;

  kr_search_result found;
  rule_out_weaker(p, now);
  const bool is_converged_early = taken <= FIRST_REVIEW && is_at_rounding(now);
  const kr_search_limits limits = {is_converged_early ? 0 : left * each, setup_budget_of(p), true};
  KR_TRY(kr_search(p, now, limits, &found));
  *moves = found.candidate != KR_CANDIDATES;
  if (*moves) {
    kr_candidate_history *past = &p->past[p->candidate];
    explain(p, taken, left, &found.estimate, each);
    past->tries += found.candidate == KR_TRY_REBUILD ? 0 : is_useless ? KR_MAX_TRIES : 1;
    past->cost = fmin(kr_indefinite_rate_factor * left * each, kr_last_resort);
    kr_policy_move_to(p, &found);
  }
  return KR_OK;
}

/* If no candidate is left, KR_TRY_JACOBI finishes the solve, and so decides its outcome. */
kr_status kr_policy_recover(kr_policy *p, const kr_solve_progress *now, kr_outcome outcome,
                            bool *moves) {
  const bool is_doubtful = outcome == KR_INCONSISTENT || outcome == KR_ACCURACY_LIMIT;
  account(p, now);
  p->reviewed = now->iterations;
  *moves = false;
  if (outcome == KR_ACCURACY_LIMIT && !now->awaits_factors &&
      ((is_exact(now) && now->precond->info.perturbed == 0) || is_at_rounding(now))) {
    return KR_OK;
  }

  kr_search_result found;
  const bool can_go_back = p->candidate != KR_TRY_JACOBI && isfinite(p->past[KR_TRY_JACOBI].cost);
  const double setup_budget = can_go_back || now->has_passed ? setup_budget_of(p)
                              : is_doubtful
                                  ? recovery_ratio * (p->spent + p->setup_spent) + kr_free_work
                                  : DBL_MAX;
  rule_out_weaker(p, now);
  KR_TRY(kr_search(p, now, (kr_search_limits){DBL_MAX, setup_budget, false}, &found));
  p->past[p->candidate].cost = found.candidate == KR_TRY_REBUILD ? 0 : INFINITY;
  if (found.candidate == KR_CANDIDATES && now->settings->precond.kind == KR_PRECOND_AUTO &&
      !now->has_passed && isfinite(p->past[KR_TRY_JACOBI].cost)) {
    found.candidate = KR_TRY_JACOBI;
    found.estimate = kr_estimate_candidate(now, found.candidate, p->plain_iterations, INFINITY);
  }
  *moves = found.candidate != KR_CANDIDATES;
  if (*moves) {
    snprintf(p->reason, sizeof p->reason, "the last %s%s; %s",
             outcome == KR_FAILED ? "could not be set up" : "ended with ",
             outcome == KR_FAILED ? "" : kr_outcome_name(outcome), found.estimate.forecast.why);
    kr_policy_move_to(p, &found);
  }
  return KR_OK;
}
