#include "solvers/attempt_setup.h"

#include <stdio.h>

#include "solvers/precond/diagonal.h"

/* Gives the problem its methods, the preconditioner `m` and its vectors. */
static kr_status bind_preconditioner(kr_attempts *self, const kr_choice *choice, kr_operator *m,
                                     kr_attempt *record) {
  kr_problem *problem = self->problem;
  const bool is_direct = choice->method->is_direct; /* whose step is the other's first */
  snprintf(record->method, sizeof record->method, "%s",
           (is_direct ? choice->later_method : choice->method)->name);
  problem->method = choice->method;
  problem->later_method = choice->later_method;
  problem->shares_rhs = choice->shares_rhs;
  KR_FOR_EACH_COLUMN(c, problem) {
    c->run.pairing = choice->pairing;
    c->run.system.adjoint = c->original.adjoint = choice->adjoint;
    c->run.system.m = kr_matvec_of(m, self->query.dtype);
    c->run.system.m.context = c->run.system.context;
  }
  return kr_workspace_assign(&self->solver->workspace, self->solver->a->context, problem);
}

/* Chooses the methods for the query's preconditioner, which may be null, with any deflation around
   it. Complete factors have nothing left to deflate. */
static kr_status choose_and_bind(kr_attempts *self, kr_method_query query, kr_attempt *record) {
  kr_deflation *deflation = &self->solver->deflation;
  if (kr_deflates(deflation) && !query.is_exact && self->problem->count > 0) {
    KR_TRY(kr_deflation_refresh(deflation, &self->problem->columns->run.system,
                                kr_version_of(self->solver->a), query.m));
    query.m = deflation->op;
    query.is_preconditioned = query.is_deflated = true;
  }
  kr_choice choice;
  KR_TRY(kr_choose(&query, &choice));
  return bind_preconditioner(self, &choice, query.m, record);
}

void kr_unbind_preconditioner(const kr_attempts *self) {
  KR_FOR_EACH_COLUMN(c, self->problem) {
    c->run.system.m.op = NULL;
  }
}

kr_status kr_use_operator(kr_attempts *self, kr_operator *m, const kr_precond *own,
                          kr_attempt *record) {
  const bool is_given = m == self->solver->user_preconditioner;
  KR_TRY(is_given && kr_is_rescaled(self->problem)
             ? kr_rescale_preconditioner(&self->solver->rescaling, m, &m)
             : KR_OK);
  kr_method_query query = self->query;
  query.m = m;
  query.is_preconditioned = true;
  query.is_varying = m->info.traits & KR_VARYING;
  query.is_indefinite |= m->is_indefinite;
  query.is_nearly_exact = own && own->info.is_complete &&
                          own->options.definite != KR_DEFINITE_TRUE &&
                          !(m->info.traits & KR_POSITIVE_DEFINITE);
  query.is_exact = own == &self->solver->precond && own->info.is_complete &&
                   own->info.perturbed == 0 && own->options.definite != KR_DEFINITE_TRUE &&
                   !self->is_stale && !self->problem->is_mixed && !kr_ranks_of(m->context) &&
                   self->problem->count > 0 &&
                   self->problem->columns->original.null_space.count == 0;
  self->problem->has_zero_pivots |= own && !is_given && !self->is_stale &&
                                    !self->problem->is_mixed && own->info.is_complete &&
                                    own->info.perturbed > 0 && !kr_ranks_of(m->context);
  record->precond = own ? own->info : record->precond;
  record->is_stale = self->is_stale;
  if (self->is_stale || is_given || kr_is_rescaled(self->problem)) {
    kr_preconditioner_info *info = &record->precond;
    info->has_inertia = false;
    info->positive = info->negative = info->zero = 0;
  }
  return choose_and_bind(self, query, record);
}

/* Rows of very different sizes are worth a Jacobi even where that ends the sharing among shifts, or
   takes a method other than MINRES. */
static bool needs_jacobi(const kr_attempts *self) {
  const kr_method_query *query = &self->query;
  const kr_rescaling *rescaling = self->problem->rescaling;
  return rescaling && !rescaling->k && kr_has_jacobi(query->a) &&
         kr_is_badly_scaled(&rescaling->rows) && kr_takes_preconditioner(query);
}

/* If no entry exceeds the least on the diagonal, the row statistics show Jacobi's exact spread. */
static bool has_even_diagonal(const kr_attempts *self) {
  const kr_rescaling *rescaling = self->problem->rescaling;
  if (!rescaling || rescaling->k || rescaling->rows.probes > 0) {
    return false;
  }
  const kr_range diagonal = rescaling->rows.statistics.diagonal;
  return rescaling->rows.largest_entry <= diagonal.low && !kr_jacobi_pays(kr_spread(diagonal));
}

/* A diagonal alone does not show which of its entries are weak, as in the middle of a spectrum. A
   symmetric scaling spreads the diagonal by no more than the square of what it does to the rows. */
static bool is_diagonal_telling(const kr_attempts *self, double spread) {
  const double noise = 16;
  const kr_operator *a = self->query.a;
  const kr_rescaling *rescaling = self->problem->rescaling;
  const double of_rows = rescaling ? kr_spread(kr_all_rows(&rescaling->rows.statistics)) : 1;
  return kr_readable_part(a) || (a->info.traits & KR_POSITIVE_DEFINITE) ||
         spread <= noise * of_rows * of_rows;
}

kr_status kr_use_plain(kr_attempts *self, int kind, kr_attempt *record) {
  kr_solver *solver = self->solver;
  kr_method_query query = self->query;
  query.is_preconditioned =
      kind == KR_PRECOND_JACOBI || (kind == KR_PRECOND_AUTO && needs_jacobi(self));
  kr_choice choice;
  KR_TRY(kr_choose(&query, &choice));

  double spread = 0;
  if (kind != KR_PRECOND_NONE && choice.takes_preconditioner && kr_has_jacobi(query.a) &&
      (query.is_preconditioned || !(query.has_many_shifts || has_even_diagonal(self))) &&
      self->call->columns > 0) {
    KR_TRY(
        kr_jacobi_refresh(query.a, kr_working_shift(self), query.dtype, &solver->jacobi, &spread));
  }
  const bool scales =
      solver->jacobi &&
      (query.is_preconditioned || (kr_jacobi_pays(spread) && is_diagonal_telling(self, spread)));
  const bool is_equilibrated = kr_is_rescaled(self->problem) && solver->rescaling.is_equilibrated;
  snprintf(record->precond.name, sizeof record->precond.name,
           scales            ? "jacobi"
           : is_equilibrated ? "equilibrate"
                             : "none");
  record->precond.entries = scales || is_equilibrated ? query.a->total_rows : 0;
  record->precond.bytes = record->precond.entries * kr_scalar_size(query.dtype);
  query.m = scales ? solver->jacobi : NULL;
  return kr_deflates(&solver->deflation) ? choose_and_bind(self, query, record)
                                         : bind_preconditioner(self, &choice, query.m, record);
}

/* After KR_NOT_SOLVED from a set-up, which a monitor or an inner solve can cause. If it was a
   monitor on any rank, the driver gets no preconditioner, and will end the solve at once. */
static kr_status stop_if_asked(kr_attempts *self, const kr_precond_options *options,
                               kr_attempt *record) {
  kr_context *context = self->solver->a->context;
  kr_monitor *monitor = &self->problem->monitor;
  bool was_asked = monitor->stop.is_set_locally;
  kr_saved_error error;
  kr_save_error(KR_NOT_SOLVED, &error);
  kr_clear_status(context);
  KR_TRY(kr_allreduce_or(context, &was_asked));
  if (!was_asked) {
    return kr_restore_error(&error);
  }
  monitor->stop = (kr_stop_flag){true, true};
  monitor->has_stopped = true;
  snprintf(record->reason, sizeof record->reason, "the monitor stopped the set-up of %s",
           kr_precond_kind_of(options->kind)->name);
  kr_precond_release(&self->solver->precond);
  return kr_use_plain(self, KR_PRECOND_NONE, record);
}

kr_status kr_use_new(kr_attempts *self, const kr_precond_options *options, kr_attempt *record) {
  kr_solver *solver = self->solver;
  self->is_stale = false;
  kr_context *context = solver->a->context;
  KR_TRY(kr_sync_status(context, KR_OK));
  const kr_status status =
      kr_sync_status(context, kr_precond_make(&solver->analysis, options, &solver->precond));
  if (status == KR_NOT_SOLVED && !kr_callback_failed()) {
    return stop_if_asked(self, options, record);
  }
  KR_TRY(status);
  return kr_use_operator(self, solver->precond.op, &solver->precond, record);
}

/* Whether a stale preconditioner has paid of late, and the solve has reviews that would renew it
   and the iterations to spare until they do. */
static bool can_renew_later(const kr_attempts *self) {
  const int64_t least_spare = 100;
  const kr_settings *settings = &self->solver->settings;
  const kr_policy_memory *memory = &self->solver->policy.memory;
  return memory->renewals_left == 0 && kr_may_review(self) &&
         settings->max_iterations >= least_spare + 4 * memory->fresh_iterations;
}

/* A polynomial cannot be kept for new values, since it applies A itself. Complete factors that the
   caller named are kept only on request, since an optimiser relies on their inertia. */
static bool may_go_stale(const kr_attempts *self, const kr_precond *old) {
  const kr_settings *settings = &self->solver->settings;
  const int kind = old->options.kind;
  const bool is_complete = kr_is_complete_kind(kind) || old->info.is_complete;
  const bool is_relied_on = is_complete && settings->precond.kind != KR_PRECOND_AUTO;
  return !kr_precond_kind_of(kind)->applies_a &&
         (settings->refresh == KR_REFRESH_NEVER ||
          (settings->refresh == KR_REFRESH_AUTO && !is_relied_on && can_renew_later(self)));
}

/* Whether the solver's preconditioner can be reused, perhaps for new values of A. */
static bool can_keep(kr_attempts *self, const kr_precond_options *options) {
  const kr_solver *solver = self->solver;
  const kr_precond *old = &solver->precond;
  if (!old->op || !kr_same_precond_options(options, &old->options)) {
    return false;
  }
  self->is_stale =
      old->version != kr_version_of(self->query.a) || old->shift != kr_working_shift(self);
  return !self->is_stale || (may_go_stale(self, old) && self->query.a->has_entries &&
                             old->op->info.dtype == solver->analysis.dtype);
}

kr_status kr_use_or_reuse(kr_attempts *self, const kr_precond_options *options,
                          kr_attempt *record) {
  kr_precond *own = &self->solver->precond;
  if (can_keep(self, options)) {
    return kr_use_operator(self, own->op, own, record);
  }
  int *renewals_left = &self->solver->policy.memory.renewals_left;
  *renewals_left -= *renewals_left > 0;
  return kr_use_new(self, options, record);
}

static kr_rescaling_request rescaling_request(const kr_attempts *self) {
  const kr_solver *solver = self->solver;
  const kr_method_query *query = &self->query;
  const kr_symmetry needed = kr_method_of(query->settings->method)->needs_symmetry;
  const int kind = solver->user_preconditioner ? KR_PRECOND_AUTO : query->settings->precond.kind;
  const kr_precond_kind *asked = kr_precond_kind_of(kind);

  /* K would hide the blocks of A or not suit the given vectors, or be named in the refusal of a
   * kind that needs entries. */
  kr_operator *const *inverses = solver->analysis.hints.inverses;
  const bool needs_a = inverses[0] || inverses[1] || solver->projected ||
                       kr_deflates(&solver->deflation) ||
                       (asked->splits_fields && !kr_stored_part(query->a)) ||
                       (asked->build && !query->a->has_entries &&
                        (!asked->is_matrix_free || kind == KR_PRECOND_CIRCULANT));
  return (kr_rescaling_request){
      kr_version_of(query->a),
      kr_first_shift(self),
      query->dtype,
      .keeps_a = query->least_squares || query->has_many_shifts || needs_a ||
                 (query->has_complex_shift && needed == KR_HERMITIAN) ||
                 (query->a->info.traits & KR_VARYING),
      .may_precondition = kind != KR_PRECOND_NONE && kr_takes_preconditioner(query),
      .needs_symmetry = needed != KR_GENERAL || asked->needs != KR_GENERAL,
      .has_preconditioner = solver->user_preconditioner != NULL,
      .chooses_preconditioner = kind == KR_PRECOND_AUTO && !solver->user_preconditioner};
}

/* Nothing that was made for another working operator can serve, not even its ordering. */
static void set_working(kr_solver *solver, kr_operator *a) {
  if (solver->working != a) {
    kr_solver_forget(solver);
    kr_analysis_end(&solver->analysis);
    solver->analysis.a = a;
    kr_operator_destroy(solver->rounded);
    kr_operator_destroy(solver->working);
    solver->rounded = NULL;
    solver->working = kr_operator_retain(a);
  }
}

/* Nothing tells Krait that a callback's operator has changed, and the old sizes of its rows could
   hide an equation. The product that checks them is saved where they are alike and no digit of x is
   asked for. */
static kr_status notice_changes(const kr_attempts *self) {
  kr_solver *solver = self->solver;
  kr_operator *a = solver->a;
  const kr_row_norms *rows = &solver->rescaling.rows;
  if (rows->probes == 0 || rows->version == 0 ||
      (rows->statistics.is_regular &&
       kr_error_tolerance(self->problem, self->problem->rtol) >= 1)) {
    return KR_OK;
  }
  const kr_matvec matvec = kr_matvec_of(a, a->info.dtype);
  const kr_space longer = {matvec.dtype, kr_max(a->info.rows, a->info.cols)};
  void *vectors[2];
  bool is_same =
      kr_workspace_borrow(&solver->workspace, longer, vectors) && rows->version == kr_version_of(a);
  KR_TRY(kr_allreduce_and(a->context, &is_same));
  KR_TRY(is_same ? kr_row_norms_verify(&matvec, rows, vectors, &is_same) : KR_OK);
  a->version += !is_same && rows->version == kr_version_of(a);
  return KR_OK;
}

kr_status kr_prepare_rows(kr_attempts *self) {
  kr_solver *solver = self->solver;
  kr_problem *problem = self->problem;
  if (solver->settings.convergence == KR_CONVERGENCE_CHECKED && !self->call->is_inner &&
      problem->count > 0) {
    KR_TRY(notice_changes(self));
    const kr_rescaling_request request = rescaling_request(self);
    KR_TRY(kr_rescaling_refresh(solver->a, &request, &solver->rescaling));
    problem->rescaling = &solver->rescaling;
    problem->is_regular = solver->rescaling.is_regular;
  }
  set_working(solver, kr_is_rescaled(problem) ? solver->rescaling.k : solver->a);
  solver->analysis.row_sizes = kr_is_rescaled(problem) ? solver->rescaling.row_sizes : NULL;
  solver->analysis.concentration =
      problem->rescaling && !kr_is_rescaled(problem) ? solver->rescaling.rows.concentration : 0;
  self->query.has_complex_shift &= !kr_is_rescaled(problem);
  return KR_OK;
}

void kr_work_on(kr_attempts *self, kr_operator *a) {
  kr_solver *solver = self->solver;
  if (solver->analysis.a != a) {
    kr_unbind_preconditioner(self);
    kr_solver_forget(solver);
    solver->analysis.a = a;
  }
  self->problem->is_mixed = solver->analysis.is_mixed = a != solver->working;
  self->query.a = a;
  self->query.dtype =
      self->problem->is_mixed ? kr_single_type(self->call->x->dtype) : self->call->x->dtype;
  self->is_stale = self->query.is_indefinite = false;
  KR_FOR_EACH_COLUMN(c, self->problem) {
    kr_system *system = &c->run.system;
    system->a = kr_matvec_of(solver->projected ? solver->projected : a, self->query.dtype);
    system->shift = kr_is_rescaled(self->problem) ? 0 : c->original.shift;
    system->space.dtype = system->range.dtype = self->query.dtype;
  }
}
