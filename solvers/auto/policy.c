/* A solve starts with Jacobi or no preconditioner, unless A is that of a large mesh or a long
   convolution. Each review extrapolates the rate of convergence to the cost of finishing, and
   switches to the cheapest candidate that would cost less. The rate can mislead, so all set-ups
   together may cost only a few times the iterations. */
#include "solvers/auto/policy.h"

#include <inttypes.h>
#include <stdio.h>

#include "solvers/precond/factor/complete_factors.h"

enum {
  FIRST_REVIEW = 16, /* iterations; each later review comes 1.5 times as late */
  MAX_TRIAL = 80,    /* iterations before a new preconditioner's first review */
  MAX_TRIES = 2      /* a candidate can be tried again, if its successors do worse */
};

/* Total set-up work may be 6 times the iteration work so far. After `inconsistent` or
   `accuracy_limit`, which a preconditioner seldom mends, a set-up may cost 100 times all work. */
static const double setup_to_iteration_ratio = 6;
static const double recovery_ratio = 100;

/* Work that is always allowed: about a second's. */
static const double free_work = 1e9;

/* The cost of a candidate that is taken only for want of another. Infinity would rule it out. */
static const double last_resort = DBL_MAX / 2;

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

/* A candidate must cost less than continuing and, if it needs a set-up, than the set-up budget. */
typedef struct limits {
  double continuing, setup_budget;
} limits;

static bool is_forecast_possible(const kr_analysis *analysis, int number, bool has_stats) {
  const kr_precond_kind *kind = kr_precond_kind_of(number);
  return kind->may_suit ? !analysis->context->ranks && kind->may_suit(analysis) : has_stats;
}

static bool has_matrix_free_choice(const kr_analysis *analysis) {
  bool has_one = false;
  for (int kind = 0; kind < KR_PRECOND_COUNT; kind++) {
    has_one |= is_forecast_possible(analysis, kind, false);
  }
  return has_one;
}

bool kr_policy_has_choice(const kr_analysis *analysis) {
  return analysis->a->has_entries || has_matrix_free_choice(analysis);
}

/* The cheapest other candidate, or KR_CANDIDATES. One that was tried costs what it then showed. */
static kr_candidate cheapest(const kr_policy *p, const kr_solve_progress *now, bool has_stats,
                             limits max, kr_cost_estimate *best) {
  const bool is_automatic = now->settings->precond.kind == KR_PRECOND_AUTO;
  kr_candidate found = KR_CANDIDATES;
  *best = (kr_cost_estimate){.cost = max.continuing};
  for (kr_candidate candidate = KR_TRY_JACOBI; candidate < KR_CANDIDATES; candidate++) {
    const kr_candidate_history *past = &p->past[candidate];
    const bool is_open =
        candidate == KR_TRY_REBUILD ||
        (is_automatic &&
         (candidate == KR_TRY_JACOBI
              ? past->tries > 0
              : is_forecast_possible(now->analysis, kr_kind_of(candidate), has_stats)));
    if (!is_open || candidate == p->candidate ||
        (past->tries >= MAX_TRIES && candidate != KR_TRY_JACOBI) || isinf(past->cost)) {
      continue;
    }
    const double bar = candidate == KR_TRY_JACOBI ? best->cost : fmin(best->cost, max.setup_budget);
    kr_cost_estimate estimate =
        kr_estimate_candidate(now, candidate, p->plain_iterations, max.setup_budget, bar);
    estimate.cost = past->tries > 0 && isfinite(estimate.cost)
                        ? estimate.forecast.setup + past->cost
                        : estimate.cost;
    if (estimate.cost < bar &&
        !((estimate.forecast.needs_ordering || estimate.forecast.needs_tree) &&
          p->lacks_ordering)) {
      *best = estimate;
      found = candidate;
    }
  }
  return found;
}

/* If the entries do not fit in memory, or hold a NaN, the solve continues without statistics.
   A rank cannot find them alone, so it asks its caller to. */
static kr_status analyse_entries(const kr_solve_progress *now, bool *has_stats) {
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

/* Finds the cheapest candidate. It analyses the matrix only if that could pay and no matrix-free
   kind does, and orders it only if a factorisation seems the cheapest. */
static kr_status select_candidate(kr_policy *p, const kr_solve_progress *now, limits max,
                                  kr_candidate *candidate, kr_cost_estimate *best) {
  kr_analysis *analysis = now->analysis;
  bool has_stats = false;
  *candidate = cheapest(p, now, has_stats, max, best);
  if (*candidate >= KR_TRY_KINDS && *candidate < KR_CANDIDATES) {
    return KR_OK;
  }
  if (now->settings->precond.kind == KR_PRECOND_AUTO && analysis->a->has_entries &&
      fmin(max.continuing, max.setup_budget) > kr_least_setup_cost(analysis)) {
    KR_TRY(analyse_entries(now, &has_stats));
  }
  if (has_stats && p->candidate == KR_TRY_JACOBI) {
    max.continuing *=
        kr_may_be_definite(analysis) ? kr_definite_rate_factor : kr_indefinite_rate_factor;
  }
  *candidate = cheapest(p, now, has_stats, max, best);
  if (best->forecast.needs_ordering) {
    p->setup_spent += kr_ordering_work(analysis);
    const kr_order_kind kind = kr_order_kind_for(&best->forecast.options);
    const kr_order_request request = {kind == KR_ORDER_NATURALLY ? KR_ORDER_BY_AMD : kind,
                                      analysis->symmetry != KR_GENERAL, true};
    if (!kr_budget_note(analysis->budget, kr_analysis_order(analysis, request))) {
      p->lacks_ordering = true;
    }
    *candidate = cheapest(p, now, has_stats, max, best);
  }
  if (best->forecast.needs_tree) {
    p->lacks_ordering = !kr_budget_note(
        analysis->budget, kr_analysis_tree(analysis, kr_dissection_for(&best->forecast.options)));
    *candidate = cheapest(p, now, has_stats, max, best);
  }
  return KR_OK;
}

static void move_to(kr_policy *p, kr_candidate candidate, const kr_cost_estimate *estimate) {
  const double overrun = 10; /* pivoting can undo the forecast */
  p->candidate = candidate == KR_TRY_REBUILD ? p->candidate : candidate;
  p->options = estimate->forecast.options;
  p->max_work = candidate == KR_TRY_REBUILD || p->options.gather
                    ? 0
                    : overrun * estimate->forecast.setup + free_work;
  p->setup_spent += estimate->forecast.setup;
  p->trial = (int64_t)fmin(estimate->forecast.iterations, MAX_TRIAL);
}

void kr_policy_reset(kr_policy *p, kr_precond_options options, const char *reason) {
  *p = (kr_policy){p->memory, .options = options};
  snprintf(p->reason, sizeof p->reason, "%s", reason);
}

void kr_policy_start(kr_policy *p, const kr_settings *settings, const kr_host_hints *hints,
                     bool may_keep) {
  if (may_keep && p->memory.keeps_choice && p->candidate != KR_TRY_JACOBI) {
    snprintf(p->reason, sizeof p->reason, "the last solve ended with it");
    p->spent = p->setup_spent = 0;
  } else if (hints && (hints->inverses[0] || hints->inverses[1])) {
    kr_policy_reset(p, kr_precond_options_for(settings, KR_PRECOND_SADDLE),
                    "the inverse of a block was given");
    p->candidate = kr_candidate_of(KR_PRECOND_SADDLE);
    p->trial = MAX_TRIAL;
    p->past[KR_TRY_JACOBI] = (kr_candidate_history){1, last_resort};
  } else {
    kr_policy_reset(p, (kr_precond_options){0}, "it is the cheapest to set up");
  }
}

/* The statistics are gathered only if a set-up could pay. The iterations that would have earned
   it count as spent, so that another choice can follow as soon if this one disappoints. */
kr_status kr_policy_look_ahead(kr_policy *p, const kr_solve_progress *now) {
  const double least_with_setup = 1.3; /* the cost of a whole solve over that of its set-up */
  const double each = kr_iteration_cost(now);
  const double plain = now->mesh_iterations * each;
  bool has_stats = false;
  if (kr_mesh_candidate(now->analysis) &&
      plain > least_with_setup * kr_multigrid_setup_work(now->analysis)) {
    KR_TRY(analyse_entries(now, &has_stats));
  }
  const bool is_of_mesh = has_stats && kr_is_of_mesh(now->analysis);
  for (int kind = 0; kind < KR_PRECOND_COUNT && p->candidate == KR_TRY_JACOBI; kind++) {
    if (!is_forecast_possible(now->analysis, kind, is_of_mesh)) {
      continue;
    }
    const kr_candidate candidate = kr_candidate_of(kind);
    const kr_cost_estimate estimate =
        kr_estimate_candidate(now, candidate, now->mesh_iterations, INFINITY, 0);
    if (estimate.forecast.is_first_choice) {
      snprintf(p->reason, sizeof p->reason, "%s", estimate.forecast.why);
    } else if (estimate.forecast.suits_meshes && estimate.cost < plain) {
      snprintf(p->reason, sizeof p->reason,
               "a mesh of this size takes some %.0f iterations with Jacobi; %s, for the work of "
               "about %.0f of those",
               now->mesh_iterations, estimate.forecast.why, ceil(estimate.cost / each));
    } else {
      continue;
    }
    p->past[KR_TRY_JACOBI] = (kr_candidate_history){1, last_resort};
    p->plain_iterations = now->mesh_iterations;
    p->spent = estimate.cost / setup_to_iteration_ratio;
    move_to(p, candidate, &estimate);
  }
  return KR_OK;
}

static double setup_budget_of(const kr_policy *p) {
  return setup_to_iteration_ratio * p->spent - p->setup_spent;
}

static int64_t review_after(int64_t taken) {
  return taken + kr_max(FIRST_REVIEW, taken / 2);
}

/* A review costs a check, and cannot switch until the budget covers the least set-up, which on a
   GPU takes long. So reviews start one before that, to measure the rate. Under MPI none is skipped,
   since the ranks would disagree. */
static int64_t first_review(const kr_policy *p, const kr_solve_progress *now) {
  const kr_analysis *analysis = now->analysis;
  int64_t taken = kr_max(FIRST_REVIEW, p->trial);
  if (p->candidate != KR_TRY_JACOBI || now->is_stale || now->columns == 0 ||
      analysis->context->ranks || has_matrix_free_choice(analysis)) {
    return taken;
  }
  const double each = kr_iteration_cost(now);
  while (setup_budget_of(p) + setup_to_iteration_ratio * each * (double)review_after(taken) <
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

/* The iterations that are left, at the recent rate. A good preconditioner can converge in steps, so
   its earlier rate counts too. */
static double forecast(const kr_policy *p, const kr_solve_progress *now) {
  const double recent = log(p->residual / now->residual) / (double)(now->iterations - p->reviewed);
  const double overall =
      log(p->first_residual / now->residual) / (double)(now->iterations - p->began);
  const double gain = p->candidate == KR_TRY_JACOBI ? recent : fmax(recent, overall / 2);
  return gain > 0 ? log(now->excess) / gain : INFINITY;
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

  kr_candidate candidate = KR_CANDIDATES;
  kr_cost_estimate estimate;
  rule_out_weaker(p, now);
  const limits max = {left * each, setup_budget_of(p)};
  KR_TRY(select_candidate(p, now, max, &candidate, &estimate));
  *moves = candidate != KR_CANDIDATES;
  if (*moves) {
    explain(p, taken, left, &estimate, each);
    p->past[p->candidate].tries += candidate == KR_TRY_REBUILD ? 0 : is_useless ? MAX_TRIES : 1;
    p->past[p->candidate].cost = fmin(kr_indefinite_rate_factor * left * each, last_resort);
    move_to(p, candidate, &estimate);
  }
  return KR_OK;
}

/* If no candidate is left, KR_TRY_JACOBI finishes the solve, and so decides its outcome. */
kr_status kr_policy_recover(kr_policy *p, const kr_solve_progress *now, kr_outcome outcome,
                            bool *moves) {
  const double roundings = 100;
  const bool is_doubtful = outcome == KR_INCONSISTENT || outcome == KR_ACCURACY_LIMIT;
  account(p, now);
  p->reviewed = now->iterations;
  *moves = false;
  if (outcome == KR_ACCURACY_LIMIT &&
      ((is_exact(now) && now->precond->info.perturbed == 0) ||
       now->residual <= roundings * kr_epsilon(now->analysis->dtype))) {
    return KR_OK;
  }

  kr_candidate candidate = KR_CANDIDATES;
  kr_cost_estimate estimate;
  const bool can_go_back = p->candidate != KR_TRY_JACOBI && isfinite(p->past[KR_TRY_JACOBI].cost);
  const double setup_budget = can_go_back || now->has_passed ? setup_budget_of(p)
                              : is_doubtful
                                  ? recovery_ratio * (p->spent + p->setup_spent) + free_work
                                  : DBL_MAX;
  rule_out_weaker(p, now);
  KR_TRY(select_candidate(p, now, (limits){DBL_MAX, setup_budget}, &candidate, &estimate));
  p->past[p->candidate].cost = candidate == KR_TRY_REBUILD ? 0 : INFINITY;
  if (candidate == KR_CANDIDATES && now->settings->precond.kind == KR_PRECOND_AUTO &&
      !now->has_passed && isfinite(p->past[KR_TRY_JACOBI].cost)) {
    candidate = KR_TRY_JACOBI;
    estimate = kr_estimate_candidate(now, candidate, p->plain_iterations, INFINITY, INFINITY);
  }
  *moves = candidate != KR_CANDIDATES;
  if (*moves) {
    snprintf(p->reason, sizeof p->reason, "the last %s%s; %s",
             outcome == KR_FAILED ? "could not be set up" : "ended with ",
             outcome == KR_FAILED ? "" : kr_outcome_name(outcome), estimate.forecast.why);
    move_to(p, candidate, &estimate);
  }
  return KR_OK;
}
