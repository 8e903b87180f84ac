/* A solve starts with Jacobi or no preconditioner, unless A shows that those would lose, or the
   solver's earlier solves do. */
#include <inttypes.h>
#include <stdio.h>

#include "solvers/auto/search.h"

void kr_policy_reset(kr_policy *p, kr_precond_options options, const char *reason) {
  *p = (kr_policy){p->memory, .options = options};
  snprintf(p->reason, sizeof p->reason, "%s", reason);
}

/* What the last solve showed of other candidates may not hold for this one's values. */
void kr_policy_start(kr_policy *p, const kr_settings *settings, const kr_host_hints *hints,
                     bool may_keep) {
  const bool keeps = may_keep && p->memory.keeps_choice;
  p->memory.series = keeps ? p->memory.series : (kr_series){0};
  if (keeps && p->candidate != KR_TRY_JACOBI) {
    *p = (kr_policy){p->memory,
                     p->candidate,
                     p->options,
                     p->max_work,
                     .reason = "the last solve ended with it",
                     .trial = p->trial,
                     .past[KR_TRY_JACOBI] = {1, kr_last_resort},
                     .plain_iterations = p->plain_iterations};
  } else if (hints && (hints->inverses[0] || hints->inverses[1])) {
    kr_policy_reset(p, kr_precond_options_for(settings, KR_PRECOND_SADDLE),
                    "the inverse of a block was given");
    p->candidate = kr_candidate_of(KR_PRECOND_SADDLE);
    p->trial = KR_MAX_TRIAL;
    p->past[KR_TRY_JACOBI] = (kr_candidate_history){1, kr_last_resort};
  } else {
    kr_policy_reset(p, (kr_precond_options){0}, "it is the cheapest to set up");
  }
}

/* It credits the budget with the set-up's cost, so that the next set-up need wait only for its own.
 */
static void start_with(kr_policy *p, const kr_search_result *found) {
  p->past[KR_TRY_JACOBI] = (kr_candidate_history){1, kr_last_resort};
  p->spent = found->estimate.cost / kr_setup_to_iteration_ratio;
  kr_policy_move_to(p, found);
}

/* The first kind that asks to start every solve, or that suits meshes. */
static kr_search_result starting_kind(const kr_solve_progress *now, bool is_of_mesh, double plain) {
  for (int kind = 0; kind < KR_PRECOND_COUNT; kind++) {
    if (kr_is_forecast_possible(now->analysis, kind, is_of_mesh)) {
      const kr_candidate candidate = kr_candidate_of(kind);
      const kr_cost_estimate estimate = kr_estimate_candidate(now, candidate, plain, 0);
      if (estimate.forecast.is_first_choice || estimate.forecast.suits_meshes) {
        return (kr_search_result){candidate, estimate};
      }
    }
  }
  return (kr_search_result){.candidate = KR_CANDIDATES};
}

/* The statistics are gathered only if a set-up could pay, and A is ordered only if multigrid is
   expected to be slow. */
kr_status kr_policy_look_ahead(kr_policy *p, const kr_solve_progress *now) {
  const double least_with_setup = 1.3; /* the cost of a whole solve over that of its set-up */
  const double each = kr_plain_iteration_cost(now);
  bool has_stats = false;
  if (kr_mesh_candidate(now->analysis) &&
      now->mesh_iterations * each > least_with_setup * kr_multigrid_setup_work(now->analysis)) {
    KR_TRY(kr_search_stats(now, &has_stats));
  }
  const bool is_of_mesh = has_stats && kr_is_of_mesh(now->analysis);
  p->plain_iterations = is_of_mesh ? kr_predict_plain_iterations(now) : 0;
  const double plain = p->plain_iterations * each;

  kr_search_result found = starting_kind(now, is_of_mesh, p->plain_iterations);
  if (is_of_mesh && found.candidate == KR_CANDIDATES) {
    KR_TRY(kr_search(p, now, (kr_search_limits){plain, plain, false}, &found));
  }
  const kr_forecast *f = &found.estimate.forecast;
  if (f->is_first_choice) {
    snprintf(p->reason, sizeof p->reason, "%s", f->why);
    start_with(p, &found);
  } else if (found.candidate != KR_CANDIDATES && found.estimate.cost < plain) {
    snprintf(p->reason, sizeof p->reason,
             "a mesh of this size takes some %.0f iterations with Jacobi; %s, for the work of "
             "about %.0f of those",
             p->plain_iterations, f->why, ceil(found.estimate.cost / each));
    start_with(p, &found);
  }
  return KR_OK;
}

void kr_policy_record_solve(kr_policy *p, const kr_solve_progress *now, int64_t iterations) {
  kr_series *series = &p->memory.series;
  kr_solve_progress one = *now;
  one.columns = 1;
  const int64_t version = kr_version_of(now->analysis->a);
  series->setups +=
      series->solves == 0 || version != series->version || now->analysis->shift != series->shift;
  series->solves++;
  series->version = version;
  series->shift = now->analysis->shift;
  series->iterations = iterations;
  series->costs[p->candidate] = (double)iterations * kr_iteration_cost(&one);
}

bool kr_policy_may_reconsider(const kr_policy *p) {
  const int64_t solves = p->memory.series.solves;
  return solves > 1 && (solves & (solves - 1)) == 0;
}

/* As many solves are expected to come as there have been, and as many sets of values. So no set-up
   costs more than the solves so far would have saved with it. */
kr_status kr_policy_reconsider(kr_policy *p, const kr_solve_progress *now) {
  const double margin = 1.5; /* by which a forecast must beat a measurement */
  const kr_series *series = &p->memory.series;
  kr_solve_progress expected = *now;
  expected.solves = (double)series->solves / (double)series->setups;
  const double solving = (double)now->columns * series->costs[p->candidate];
  const double renewing = series->setups > 1 ? now->precond->setup_work / expected.solves : 0;
  const double bar = (solving + renewing) / margin;
  p->plain_iterations =
      p->candidate == KR_TRY_JACOBI ? (double)series->iterations : p->plain_iterations;
  for (kr_candidate candidate = KR_TRY_JACOBI; candidate < KR_CANDIDATES; candidate++) {
    if (series->costs[candidate] > 0) {
      p->past[candidate] =
          (kr_candidate_history){1, (double)now->columns * series->costs[candidate]};
    }
  }

  kr_search_result found;
  KR_TRY(kr_search(p, &expected, (kr_search_limits){bar, INFINITY, false}, &found));
  if (found.candidate != KR_CANDIDATES) {
    snprintf(p->reason, sizeof p->reason,
             "after %" PRId64 " solves, the last of %" PRId64 " iterations, a change will pay; %s",
             series->solves, series->iterations, found.estimate.forecast.why);
    p->spent = solving * (double)series->solves;
    kr_policy_move_to(p, &found);
  }
  return KR_OK;
}
