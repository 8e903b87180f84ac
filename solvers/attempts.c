#include "solvers/attempts.h"

#include <stdio.h>

#include "kernels/base/clock.h"
#include "solvers/attempt_setup.h"
#include "solvers/driver/check.h"
#include "solvers/driver/driver.h"
#include "solvers/driver/report.h"
#include "solvers/driver/stopping_test.h"
#include "solvers/precond/diagonal.h"
#include "solvers/precond/saddle_split.h"
#include "solvers/preconditioner_operator.h"

static kr_method_query method_query_for(const kr_solver *solver, const kr_solve_call *call) {
  const kr_settings *settings = &solver->settings;
  kr_method_query query = {
      solver->a,
      .settings = settings,
      .dtype = call->x->dtype,
      .has_many_shifts = call->has_shifts && call->columns > 1,
      .has_many_b = call->has_many_b,
      .has_complex_projection = solver->projected && solver->null_space.is_complex};
  for (int64_t k = 0; k < call->columns; k++) {
    query.has_complex_shift |= cimag(kr_shift_for(solver, call, k)) != 0;
  }
  query.least_squares = !query.a->is_square     ? "an A that is not square"
                        : settings->damping > 0 ? "damping"
                        : settings->pinv        ? "pinv"
                                                : NULL;
  return query;
}

/* Once all KR_MAX_ATTEMPTS records are in use, the last is overwritten. */
kr_attempt *kr_new_attempt(const kr_attempts *self, const char *name, const char *reason) {
  kr_solver *solver = self->solver;
  solver->attempt_count += solver->attempt_count < KR_MAX_ATTEMPTS;
  kr_attempt *record = &solver->attempts[solver->attempt_count - 1];
  *record = (kr_attempt){.residual = NAN, .is_single = kr_is_single(self->query.dtype)};
  snprintf(record->precond.name, sizeof record->precond.name, "%s", name);
  snprintf(record->reason, sizeof record->reason, "%s", reason);
  return record;
}

static kr_solve_progress progress_of(const kr_attempts *self) {
  kr_solver *solver = self->solver;
  const kr_method *method = self->problem->method; /* null if the first set-up failed */
  kr_solve_progress now = {&solver->analysis,
                           &solver->settings,
                           method ? method : &kr_minres_method,
                           &solver->precond,
                           .is_stale = self->is_stale,
                           .fresh_iterations = solver->policy.memory.fresh_iterations,
                           .mesh_iterations = kr_mesh_iterations(
                               &solver->analysis, self->problem->is_regular, self->problem->rtol),
                           .solves = 1,
                           .has_passed = true};
  KR_FOR_EACH_COLUMN(c, self->problem) {
    const kr_column_result *result = &c->result;
    now.has_jacobi = kr_weights_of(&c->run.system) != NULL;
    now.iterations = kr_max(now.iterations, c->run.iterations);
    if (!kr_is_solved(result->outcome)) {
      now.columns++;
      now.awaits_factors |= kr_awaits_factors(c);
      now.residual = fmax(now.residual, kr_merit(c, &result->best) / result->b_norm);
      now.excess = fmax(now.excess, 1 / kr_reduction_wanted(c, &result->best, 1, true).residual);
      now.has_passed &=
          kr_has_small_residuals(c, &result->best) && kr_has_small_error(c, &result->best);
    }
  }
  return now;
}

typedef enum occasion { LOOKING_AHEAD, RECONSIDERING, REVIEWING, RECOVERING } occasion;

typedef struct question {
  occasion kind;
  const kr_solve_progress *now;
  kr_outcome outcome; /* from which to recover */
} question;

static kr_status ask(kr_policy *policy, question q, bool *moves) {
  return q.kind == LOOKING_AHEAD   ? kr_policy_look_ahead(policy, q.now)
         : q.kind == RECONSIDERING ? kr_policy_reconsider(policy, q.now)
         : q.kind == REVIEWING     ? kr_policy_review(policy, q.now, moves)
                                   : kr_policy_recover(policy, q.now, q.outcome, moves);
}

/* The solve can do without the statistics. */
static kr_status find_stats_together(kr_analysis *analysis) {
  kr_status status = kr_analysis_stats(analysis);
  status = kr_sync_status(analysis->context, status ? status : kr_survey_saddle(analysis));
  if (status == KR_DEVICE_ERROR || kr_callback_failed()) {
    return status;
  }
  kr_clear_status(analysis->context);
  KR_TRY(kr_allreduce_or(analysis->context, &analysis->budget->hit_limit));
  kr_budget_note(analysis->budget, status);
  return KR_OK;
}

/* Each rank consults the policy by itself, again if any wanted the statistics. All then adopt the
   busiest rank's decision. */
static kr_status consult(kr_attempts *self, question q, bool *moves) {
  kr_solver *solver = self->solver;
  kr_analysis *analysis = &solver->analysis;
  kr_context *context = solver->a->context;
  const kr_policy before = solver->policy;
  analysis->wants_stats = false;
  KR_TRY(KR_RANK_LOCAL(context, ask(&solver->policy, q, moves)));
  KR_TRY(kr_allreduce_or(context, &analysis->wants_stats));
  if (analysis->wants_stats) {
    solver->policy = before;
    KR_TRY(find_stats_together(analysis));
    KR_TRY(KR_RANK_LOCAL(context, ask(&solver->policy, q, moves)));
  }

  int busiest = 0;
  KR_TRY(kr_allreduce_maxloc(context, kr_work_of(solver->a).streamed, &busiest));
  KR_TRY(kr_bcast(context, busiest, moves, sizeof *moves));
  return kr_bcast(context, busiest, &solver->policy, sizeof solver->policy);
}

static kr_status use_candidate(kr_attempts *self, bool may_keep, kr_attempt *record) {
  kr_solver *solver = self->solver;
  const kr_precond_options *options = &solver->policy.options;
  solver->analysis.max_work = solver->policy.max_work;
  if (options->kind != KR_PRECOND_AUTO) {
    return may_keep ? kr_use_or_reuse(self, options, record) : kr_use_new(self, options, record);
  }
  kr_precond_release(&solver->precond);
  self->is_stale = false;
  return kr_use_plain(self, KR_PRECOND_AUTO, record);
}

/* Sets up the policy's candidate or, if that fails where another may not, its next choice. */
static kr_status use_decision(kr_attempts *self, bool may_keep) {
  kr_solver *solver = self->solver;
  kr_policy *policy = &solver->policy;
  kr_context *context = solver->a->context;
  for (bool moves = true;; may_keep = false) {
    const double began = kr_seconds_now();
    kr_attempt *record =
        kr_new_attempt(self, kr_precond_kind_of(policy->options.kind)->name, policy->reason);
    KR_TRY(kr_sync_status(context, KR_OK));
    const kr_status status = kr_sync_status(context, use_candidate(self, may_keep, record));
    record->setup_seconds = kr_seconds_now() - began;
    if (status == KR_OK) {
      return KR_OK;
    }
    kr_unbind_preconditioner(self);
    if (status == KR_DEVICE_ERROR || kr_callback_failed() || policy->candidate == KR_TRY_JACOBI) {
      return status;
    }
    snprintf(record->reason, sizeof record->reason, "%s", kr_last_error());
    kr_clear_status(context);
    KR_TRY(kr_allreduce_or(context, &solver->budget.hit_limit));
    kr_budget_note(&solver->budget, status);
    kr_precond_release(&solver->precond);
    const kr_solve_progress now = progress_of(self);
    KR_TRY(consult(self, (question){RECOVERING, &now, KR_FAILED}, &moves));
    if (!moves) {
      kr_policy_reset(policy, (kr_precond_options){0}, "nothing else could be set up");
      policy->is_closed = true;
    }
  }
}

static kr_status review(void *reviewer, kr_problem *problem) {
  kr_attempts *self = reviewer;
  kr_policy *policy = &self->solver->policy;
  const kr_solve_progress now = progress_of(self);
  if (problem->next_review == 0) {
    kr_policy_begin(policy, &now);
  } else if (now.iterations >= problem->next_review && !policy->is_closed) {
    const double began = kr_seconds_now();
    KR_TRY(consult(self, (question){REVIEWING, .now = &now}, &self->moves));
    self->setup_seconds += kr_seconds_now() - began;
  }
  problem->next_review = policy->is_closed ? INT64_MAX : policy->next_review;
  problem->is_interrupted = self->moves;
  return KR_OK;
}

static bool may_precondition(const kr_attempts *self) {
  const kr_method_query *query = &self->query;
  return kr_takes_preconditioner(query) && !query->has_many_shifts && self->call->columns > 0;
}

static bool may_switch_preconditioner(const kr_attempts *self) {
  return kr_policy_has_choice(&self->solver->analysis) && may_precondition(self);
}

/* A guess or an absolute tolerance may leave little to do, whatever A shows. */
static kr_status look_ahead(kr_attempts *self) {
  kr_solver *solver = self->solver;
  const kr_problem *problem = self->problem;
  const kr_policy *policy = &solver->policy;
  const bool reconsiders = kr_policy_may_reconsider(policy);
  const bool is_first_solve = policy->candidate == KR_TRY_JACOBI &&
                              policy->memory.series.solves == 0 && !problem->guess &&
                              problem->atol == 0;
  if (!(reconsiders || is_first_solve) || !may_switch_preconditioner(self) ||
      !kr_may_review(self) || problem->has_begun) {
    return KR_OK;
  }
  kr_solve_progress now = progress_of(self);
  now.method = solver->analysis.symmetry == KR_GENERAL ? &kr_gmres_method : &kr_minres_method;
  now.has_jacobi = !problem->is_regular;
  now.columns = problem->count;
  return consult(self, (question){reconsiders ? RECONSIDERING : LOOKING_AHEAD, .now = &now},
                 &(bool){false});
}

static kr_status start_automatically(kr_attempts *self) {
  kr_solver *solver = self->solver;
  solver->policy.memory.keeps_choice |= self->has_left_single && self->problem->has_begun;
  kr_policy_start(&solver->policy, &solver->settings,
                  may_precondition(self) ? &solver->analysis.hints : NULL,
                  may_switch_preconditioner(self));
  KR_TRY(look_ahead(self));
  return use_decision(self, true);
}

static kr_status start_as_asked(kr_attempts *self) {
  kr_solver *solver = self->solver;
  const kr_settings *settings = &solver->settings;
  kr_operator *m = solver->user_preconditioner;
  const int kind = settings->precond.kind;
  kr_attempt *record =
      kr_new_attempt(self, m ? "user" : kr_precond_kind_of(kind)->name, "it was asked for");
  kr_policy_reset(&solver->policy, kr_precond_options_for(settings, kind), record->reason);
  solver->analysis.max_work = 0;
  if (m) {
    KR_TRY(settings->refresh == KR_REFRESH_NEVER ? KR_OK : kr_refresh_if_stale(m));
    KR_TRY(kr_use_operator(self, m, kr_precond_inside(m), record));
    snprintf(record->precond.name, sizeof record->precond.name, "user");
    return KR_OK;
  }

  kr_method_query query = self->query;
  query.is_preconditioned = true;
  KR_TRY(kind == KR_PRECOND_NONE ? KR_OK : kr_check_kind(&query, kind));
  if (kind == KR_PRECOND_NONE || (kind == KR_PRECOND_JACOBI && kr_has_jacobi(query.a))) {
    return kr_use_plain(self, kind, record);
  }
  return kr_use_or_reuse(self, &solver->policy.options, record);
}

static kr_status start_on(kr_attempts *self, kr_operator *a) {
  kr_solver *solver = self->solver;
  const kr_settings *settings = &solver->settings;
  const bool is_automatic =
      !solver->user_preconditioner && settings->precond.kind == KR_PRECOND_AUTO;
  const double began = kr_seconds_now();
  kr_work_on(self, a);
  solver->budget.limit = settings->memory_limit;
  solver->budget.hit_limit = solver->budget.ran_out_of_memory = false;
  KR_TRY(self->query.least_squares ? KR_OK
                                   : kr_analysis_start(&solver->analysis, kr_working_shift(self)));
  const kr_status status = self->query.least_squares ? kr_start_least_squares(self)
                           : is_automatic            ? start_automatically(self)
                                                     : start_as_asked(self);
  if (solver->attempt_count > 0) { /* looking ahead can fail before any attempt */
    solver->attempts[solver->attempt_count - 1].setup_seconds = kr_seconds_now() - began;
  }

  const bool is_watched =
      (is_automatic ? may_switch_preconditioner(self) : self->is_stale) && kr_may_review(self);
  self->problem->review = is_watched ? review : NULL;
  self->problem->reviewer = self;
  if (status != KR_OK) {
    kr_analysis_forget_values(&solver->analysis);
  }
  return status;
}

static kr_status go_on_in_double(kr_attempts *self) {
  kr_solver *solver = self->solver;
  const int next = (int)kr_min(solver->attempt_count, KR_MAX_ATTEMPTS - 1);
  self->has_left_single = true;
  KR_TRY(start_on(self, solver->working));
  snprintf(
      solver->attempts[next].reason, sizeof solver->attempts->reason,
      "single precision took it no further: A is too ill-conditioned for it, or out of its range");
  return KR_OK;
}

static kr_status check_subspaces(const kr_solver *solver, const kr_method_query *query) {
  const bool deflates = kr_deflates(&solver->deflation);
  const bool is_least_squares =
      query->least_squares || kr_method_of(query->settings->method)->is_least_squares;
  KR_REQUIRE(!is_least_squares || !(deflates || solver->projected), "least squares takes no %s",
             deflates ? "deflation" : "projection");
  KR_REQUIRE(!deflates || !query->has_many_shifts, "deflation is for one shift at a time");
  return KR_OK;
}

kr_status kr_attempts_start(kr_attempts *self) {
  self->query = method_query_for(self->solver, self->call);
  self->problem->is_least_squares = self->query.least_squares != NULL;
  KR_TRY(check_subspaces(self->solver, &self->query));
  kr_operator *a = NULL;
  KR_TRY(kr_prepare_rows(self));
  KR_TRY(kr_working_operator(self->solver, &self->query, &a));
  const kr_status status = start_on(self, a);
  if (status == KR_OK || status == KR_DEVICE_ERROR || status == KR_OUT_OF_MEMORY ||
      !self->problem->is_mixed || self->solver->attempt_count == 0) {
    return status;
  }

  /* Entries may be out of single precision's range. Any other fault will show again. */
  kr_attempt *record = &self->solver->attempts[self->solver->attempt_count - 1];
  snprintf(record->reason, sizeof record->reason, "%s", kr_last_error());
  return go_on_in_double(self);
}

/* The failure that another preconditioner may mend, or KR_FAILED if there is none. */
static kr_outcome recoverable_outcome(const kr_attempts *self) {
  kr_outcome found = KR_FAILED;
  KR_FOR_EACH_COLUMN(c, self->problem) {
    found = c->resumes ? c->result.outcome : found;
  }
  return found;
}

/* Sets up the next attempt, if there is to be one. */
static kr_status move_on(kr_attempts *self, const kr_solve_progress *now) {
  kr_solver *solver = self->solver;
  kr_operator *given = solver->user_preconditioner;
  kr_operator *m =
      given || solver->settings.precond.kind == KR_PRECOND_AUTO ? given : solver->precond.op;
  if (self->query.least_squares) {
    return recoverable_outcome(self) != KR_FAILED ? kr_retry_least_squares(self) : KR_OK;
  }
  if (m && solver->settings.method == KR_METHOD_AUTO && !self->query.is_indefinite &&
      recoverable_outcome(self) == KR_INDEFINITE_PRECONDITIONER) {
    const kr_preconditioner_info same = solver->attempts[solver->attempt_count - 1].precond;
    kr_attempt *record = kr_new_attempt(self, same.name, "it is not positive definite");
    record->precond = same;
    self->moves = self->query.is_indefinite = true;
    return kr_use_operator(self, m, NULL, record);
  }
  if (self->problem->is_mixed && !self->moves && recoverable_outcome(self) != KR_FAILED) {
    self->moves = true;
    return go_on_in_double(self);
  }
  const kr_outcome outcome = recoverable_outcome(self);
  if (!self->moves && self->problem->review && !solver->policy.is_closed && outcome != KR_FAILED) {
    KR_TRY(consult(self, (question){RECOVERING, now, outcome}, &self->moves));
  }
  return self->moves ? use_decision(self, false) : KR_OK;
}

/* A preconditioner that did not fit in memory is an error only if the solve then failed. */
static kr_status conclude(const kr_attempts *self) {
  kr_solver *solver = self->solver;
  KR_FOR_EACH_COLUMN(c, self->problem) {
    kr_accept_unverified(c);
  }
  const kr_solve_progress now = progress_of(self);
  const bool is_solved = now.columns == 0;
  solver->policy.memory.keeps_choice = is_solved;
  if (is_solved && self->problem->review) {
    kr_policy_record_solve(&solver->policy, &now,
                           solver->attempts[solver->attempt_count - 1].iterations);
  }
  if (self->has_left_single && is_solved) {
    solver->policy.memory.needs_double_at = solver->a->version;
  }
  if (solver->budget.ran_out_of_memory && !is_solved && !self->problem->monitor.has_stopped) {
    return KR_FAIL(KR_OUT_OF_MEMORY,
                   "out of memory for a preconditioner, and the solve fell short without it");
  }
  return KR_OK;
}

/* For an attempt with a stale preconditioner that took so many iterations, and may be given up. */
static kr_status learn_from_stale(const kr_attempts *self, const kr_solve_progress *now,
                                  int64_t iterations) {
  const int first_pause = 4;
  const int longest_pause = 32;
  kr_solver *solver = self->solver;
  kr_policy_memory *memory = &solver->policy.memory;
  bool has_lost = self->moves || kr_has_stale_lost(now, iterations);
  KR_TRY(kr_allreduce_or(solver->a->context, &has_lost));
  memory->pause =
      has_lost ? (int)kr_min(kr_max(first_pause, 2L * memory->pause), longest_pause) : 0;
  memory->renewals_left = memory->pause;
  return KR_OK;
}

static kr_status run_all(kr_attempts *self) {
  kr_solver *solver = self->solver;
  for (int64_t before = 0;;) {
    kr_attempt *record = &solver->attempts[solver->attempt_count - 1];
    self->moves = false;
    const kr_status status = kr_drive(self->problem);
    const kr_solve_progress now = progress_of(self);
    record->iterations = now.iterations - before;
    record->residual = kr_worst_residual(self->problem);
    before = now.iterations;
    solver->policy.memory.keeps_choice = false;
    solver->policy.memory.fresh_iterations =
        self->is_stale ? now.fresh_iterations : record->iterations;
    KR_TRY(status);
    KR_TRY(self->is_stale ? learn_from_stale(self, &now, record->iterations) : KR_OK);

    const double began = kr_seconds_now();
    KR_TRY(kr_sync_status(solver->a->context, move_on(self, &now)));
    self->setup_seconds += self->moves ? kr_seconds_now() - began : 0;
    if (!self->moves) {
      return conclude(self);
    }
  }
}

kr_status kr_attempts_run(kr_attempts *self) {
  const kr_status status = run_all(self);
  kr_analysis_forget_values(&self->solver->analysis);
  return status;
}
