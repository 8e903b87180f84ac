#include "solvers/attempts.h"

#include <stdio.h>
#include <time.h>

#include "solvers/attempt_setup.h"
#include "solvers/driver/check.h"
#include "solvers/driver/driver.h"
#include "solvers/driver/report.h"
#include "solvers/driver/stopping_test.h"
#include "solvers/least_squares.h"
#include "solvers/mixed_precision.h"
#include "solvers/preconditioner_operator.h"

double kr_seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static kr_method_query gather(const kr_solver *solver, const kr_solve_call *call) {
  const kr_settings *settings = &solver->settings;
  kr_method_query f = {solver->a, .settings = settings, .dtype = call->x->dtype,
                       .has_many_shifts = call->has_shifts && call->columns > 1};
  for (int64_t k = 0; k < call->columns; k++) {
    f.has_complex_shift |= cimag(kr_shift_for(solver, call, k)) != 0;
  }
  f.least_squares = !f.a->is_square         ? "an A that is not square"
                    : settings->damping > 0 ? "damping"
                    : settings->pinv        ? "pinv"
                                            : NULL;
  return f;
}

/* Once all KR_MAX_ATTEMPTS records are in use, the last is overwritten. */
kr_attempt *kr_new_attempt(const kr_attempts *t, const char *name, const char *reason) {
  kr_solver *solver = t->solver;
  solver->attempt_count += solver->attempt_count < KR_MOST_ATTEMPTS;
  kr_attempt *record = &solver->attempts[solver->attempt_count - 1];
  *record = (kr_attempt){.residual = NAN, .is_single = kr_is_single(t->query.dtype)};
  snprintf(record->precond.name, sizeof record->precond.name, "%s", name);
  snprintf(record->reason, sizeof record->reason, "%s", reason);
  return record;
}

static kr_solve_progress progress_of(const kr_attempts *t) {
  kr_solver *solver = t->solver;
  const kr_method *method = t->problem->method; /* null if the first set-up failed */
  kr_solve_progress now = {&solver->analysis,
                           &solver->settings,
                           method ? method : &kr_minres_method,
                           &solver->precond,
                           .is_stale = t->is_stale,
                           .fresh_iterations = solver->policy.memory.fresh_iterations,
                           .has_passed = true};
  KR_FOR_EACH_COLUMN(c, t->problem) {
    const kr_column_result *v = &c->result;
    now.has_jacobi = kr_weights_of(&c->run.system) != NULL;
    now.iterations = kr_max(now.iterations, c->run.iterations);
    if (!kr_is_solved(v->outcome)) {
      now.columns++;
      now.residual = fmax(now.residual, kr_merit(c, &v->best) / v->b_norm);
      now.excess = fmax(now.excess, 1 / kr_reduction_wanted(c, &v->best, 1, true).residual);
      now.has_passed &= kr_has_small_residuals(c, &v->best) && kr_has_small_error(c, &v->best);
    }
  }
  return now;
}

/* Each rank has consulted the policy on its own block. All adopt the busiest rank's decision. */
static kr_status follow_busiest(kr_attempts *t, bool *moves) {
  kr_solver *solver = t->solver;
  kr_context *context = solver->a->context;
  int busiest = 0;
  KR_TRY(kr_rank_with_most(context, kr_work_of(solver->a).streamed, &busiest));
  KR_TRY(kr_bcast(context, busiest, moves, sizeof *moves));
  return kr_bcast(context, busiest, &solver->policy, sizeof solver->policy);
}

static kr_status recover(kr_attempts *t, const kr_solve_progress *now, kr_outcome outcome,
                         bool *moves) {
  KR_TRY(KR_RANK_LOCAL(t->query.a->context,
                       kr_policy_recover(&t->solver->policy, now, outcome, moves)));
  return follow_busiest(t, moves);
}

static kr_status use_candidate(kr_attempts *t, bool may_keep, kr_attempt *record) {
  kr_solver *solver = t->solver;
  const kr_precond_options *options = &solver->policy.options;
  solver->analysis.most_work = solver->policy.most_work;
  if (options->kind != KR_PRECOND_AUTO) {
    return may_keep ? kr_use_or_reuse(t, options, record) : kr_use_new(t, options, record);
  }
  kr_precond_release(&solver->precond);
  t->is_stale = false;
  return kr_use_plain(t, KR_PRECOND_AUTO, record);
}

/* Sets up the policy's candidate or, if that fails where another may not, its next choice. */
static kr_status use_decision(kr_attempts *t, bool may_keep) {
  kr_solver *solver = t->solver;
  kr_policy *policy = &solver->policy;
  kr_context *context = solver->a->context;
  for (bool moves = true;; may_keep = false) {
    const double began = kr_seconds_now();
    kr_attempt *record =
        kr_new_attempt(t, kr_precond_kind_of(policy->options.kind)->name, policy->reason);
    KR_TRY(kr_sync_status(context, KR_OK));
    const kr_status status = kr_sync_status(context, use_candidate(t, may_keep, record));
    record->setup_seconds = kr_seconds_now() - began;
    if (status == KR_OK) {
      return KR_OK;
    }
    kr_unbind_preconditioner(t);
    if (status == KR_DEVICE_ERROR || kr_callback_failed() || policy->candidate == KR_TRY_JACOBI) {
      return status;
    }
    snprintf(record->reason, sizeof record->reason, "%s", kr_last_error());
    kr_clear_status(context);
    KR_TRY(kr_allreduce_or(context, &solver->budget.has_refused));
    kr_budget_note(&solver->budget, status);
    kr_precond_release(&solver->precond);
    const kr_solve_progress now = progress_of(t);
    KR_TRY(recover(t, &now, KR_FAILED, &moves));
    if (!moves) {
      kr_policy_reset(policy, (kr_precond_options){0}, "nothing else could be set up");
      policy->is_closed = true;
    }
  }
}

static kr_status review(void *self, kr_problem *problem) {
  kr_attempts *t = self;
  kr_policy *policy = &t->solver->policy;
  const kr_solve_progress now = progress_of(t);
  if (problem->next_review == 0) {
    kr_policy_begin(policy, &now);
  } else if (now.iterations >= problem->next_review && !policy->is_closed) {
    const double began = kr_seconds_now();
    KR_TRY(KR_RANK_LOCAL(t->query.a->context, kr_policy_review(policy, &now, &t->moves)));
    KR_TRY(follow_busiest(t, &t->moves));
    t->setup_seconds += kr_seconds_now() - began;
  }
  problem->next_review = policy->is_closed ? INT64_MAX : policy->next_review;
  problem->is_interrupted = t->moves;
  return KR_OK;
}

static bool may_precondition(const kr_attempts *t) {
  const kr_method_query *f = &t->query;
  return kr_takes_preconditioner(f) && !f->has_many_shifts && t->call->columns > 0;
}

static bool may_switch_preconditioner(const kr_attempts *t) {
  return t->query.a->has_entries && may_precondition(t);
}

static kr_status start_automatically(kr_attempts *t) {
  kr_solver *solver = t->solver;
  kr_policy_start(&solver->policy, &solver->settings,
                  may_precondition(t) ? &solver->analysis.hints : NULL,
                  may_switch_preconditioner(t));
  return use_decision(t, true);
}

static kr_status start_as_asked(kr_attempts *t) {
  kr_solver *solver = t->solver;
  const kr_settings *settings = &solver->settings;
  kr_operator *m = solver->user_preconditioner;
  const int kind = settings->precond.kind;
  kr_attempt *record =
      kr_new_attempt(t, m ? "user" : kr_precond_kind_of(kind)->name, "it was asked for");
  kr_policy_reset(&solver->policy, kr_precond_options_for(settings, kind), record->reason);
  solver->analysis.most_work = 0;
  if (m) {
    KR_TRY(settings->refresh == KR_REFRESH_NEVER ? KR_OK : kr_precond_follow(m));
    KR_TRY(kr_use_operator(t, m, kr_precond_inside(m), record));
    snprintf(record->precond.name, sizeof record->precond.name, "user");
    return KR_OK;
  }

  kr_method_query f = t->query;
  f.is_preconditioned = true;
  KR_TRY(kind == KR_PRECOND_NONE ? KR_OK : kr_check_kind(&f, kind));
  if (kind == KR_PRECOND_NONE || (kind == KR_PRECOND_JACOBI && kr_stored_part(f.a))) {
    return kr_use_plain(t, kind, record);
  }
  return kr_use_or_reuse(t, &solver->policy.options, record);
}

static kr_status start_on(kr_attempts *t, kr_operator *a) {
  kr_solver *solver = t->solver;
  const kr_settings *settings = &solver->settings;
  const bool is_automatic =
      !solver->user_preconditioner && settings->precond.kind == KR_PRECOND_AUTO;
  const double began = kr_seconds_now();
  kr_work_on(t, a);
  solver->budget.limit = settings->memory_limit;
  solver->budget.has_refused = solver->budget.has_gone_short = false;
  KR_TRY(t->query.least_squares ? KR_OK
                                : kr_analysis_start(&solver->analysis, kr_working_shift(t)));
  const kr_status status = t->query.least_squares ? kr_start_least_squares(t)
                           : is_automatic         ? start_automatically(t)
                                                  : start_as_asked(t);
  solver->attempts[solver->attempt_count - 1].setup_seconds = kr_seconds_now() - began;

  /* A zero tolerance asks for a fixed number of steps, and an inner solve for few: no reviews. */
  const bool is_watched = (is_automatic ? may_switch_preconditioner(t) : t->is_stale) &&
                          !t->call->is_inner && (settings->rtol > 0 || settings->atol > 0);
  t->problem->review = is_watched ? review : NULL;
  t->problem->reviewer = t;
  if (status != KR_OK) {
    kr_analysis_forget_values(&solver->analysis);
  }
  return status;
}

static kr_status go_on_in_double(kr_attempts *t) {
  kr_solver *solver = t->solver;
  const int next = (int)kr_min(solver->attempt_count, KR_MOST_ATTEMPTS - 1);
  KR_TRY(start_on(t, solver->working));
  snprintf(
      solver->attempts[next].reason, sizeof solver->attempts->reason,
      "single precision took it no further: A is too ill-conditioned for it, or out of its range");
  t->has_left_single = true;
  return KR_OK;
}

kr_status kr_attempts_start(kr_attempts *t) {
  t->query = gather(t->solver, t->call);
  t->problem->is_least_squares = t->query.least_squares != NULL;
  kr_operator *a = NULL;
  KR_TRY(kr_prepare_rows(t));
  KR_TRY(kr_working_operator(t->solver, &t->query, &a));
  const kr_status status = start_on(t, a);
  if (status == KR_OK || status == KR_DEVICE_ERROR || status == KR_OUT_OF_MEMORY ||
      !t->problem->is_mixed) {
    return status;
  }

  /* Entries may be out of single precision's range. Any other fault will show again. */
  kr_attempt *record = &t->solver->attempts[t->solver->attempt_count - 1];
  snprintf(record->reason, sizeof record->reason, "%s", kr_last_error());
  return go_on_in_double(t);
}

/* The failure that another preconditioner may mend, or KR_FAILED if there is none. */
static kr_outcome mendable_outcome(const kr_attempts *t) {
  kr_outcome found = KR_FAILED;
  KR_FOR_EACH_COLUMN(c, t->problem) {
    found = c->resumes ? c->result.outcome : found;
  }
  return found;
}

static kr_status decide(kr_attempts *t, const kr_solve_progress *now) {
  const kr_outcome outcome = mendable_outcome(t);
  return t->moves || !t->problem->review || t->solver->policy.is_closed || outcome == KR_FAILED
             ? KR_OK
             : recover(t, now, outcome, &t->moves);
}

/* Sets up the next attempt, if there is to be one. */
static kr_status move_on(kr_attempts *t, const kr_solve_progress *now) {
  kr_solver *solver = t->solver;
  kr_operator *given = solver->user_preconditioner;
  kr_operator *m =
      given || solver->settings.precond.kind == KR_PRECOND_AUTO ? given : solver->precond.op;
  if (t->query.least_squares) {
    return mendable_outcome(t) != KR_FAILED ? kr_retry_least_squares(t) : KR_OK;
  }
  if (m && solver->settings.method == KR_METHOD_AUTO && !t->query.is_indefinite &&
      mendable_outcome(t) == KR_INDEFINITE_PRECONDITIONER) {
    const kr_preconditioner_info same = solver->attempts[solver->attempt_count - 1].precond;
    kr_attempt *record = kr_new_attempt(t, same.name, "it is not positive definite");
    record->precond = same;
    t->moves = t->query.is_indefinite = true;
    return kr_use_operator(t, m, NULL, record);
  }
  if (t->problem->is_mixed && !t->moves && mendable_outcome(t) != KR_FAILED) {
    t->moves = true;
    return go_on_in_double(t);
  }
  KR_TRY(decide(t, now));
  return t->moves ? use_decision(t, false) : KR_OK;
}

/* A preconditioner that did not fit in memory is an error only if the solve then failed. */
static kr_status conclude(const kr_attempts *t) {
  kr_solver *solver = t->solver;
  KR_FOR_EACH_COLUMN(c, t->problem) {
    kr_settle(c);
  }
  const bool is_solved = progress_of(t).columns == 0;
  solver->policy.memory.keeps_choice = is_solved;
  if (t->has_left_single && is_solved) {
    solver->policy.memory.needs_double_at = solver->a->version;
  }
  if (solver->budget.has_gone_short && !is_solved && !t->problem->monitor.has_stopped) {
    return KR_FAIL(KR_OUT_OF_MEMORY,
                   "out of memory for a preconditioner, and the solve fell short without it");
  }
  return KR_OK;
}

static kr_status run_all(kr_attempts *t) {
  kr_solver *solver = t->solver;
  for (int64_t before = 0;;) {
    kr_attempt *record = &solver->attempts[solver->attempt_count - 1];
    t->moves = false;
    const kr_status status = kr_drive(t->problem);
    const kr_solve_progress now = progress_of(t);
    record->iterations = now.iterations - before;
    record->residual = kr_worst_residual(t->problem);
    before = now.iterations;
    solver->policy.memory.keeps_choice = false;
    solver->policy.memory.fresh_iterations =
        t->is_stale ? now.fresh_iterations : record->iterations;
    KR_TRY(status);

    const double began = kr_seconds_now();
    KR_TRY(kr_sync_status(solver->a->context, move_on(t, &now)));
    t->setup_seconds += t->moves ? kr_seconds_now() - began : 0;
    if (!t->moves) {
      return conclude(t);
    }
  }
}

kr_status kr_attempts_run(kr_attempts *t) {
  const kr_status status = run_all(t);
  kr_analysis_forget_values(&t->solver->analysis);
  return status;
}
