/* The attempts of a least-squares solve: LSMR or MINRES, with column scaling where that leaves the
   shortest solution unchanged. */
#include <stdio.h>

#include "solvers/attempt_setup.h"
#include "solvers/preconditioner_operator.h"

/* Most often A then has full column rank, or the damping gives it that. */
static bool is_overdetermined(const kr_attempts *self) {
  const kr_operator *a = self->query.a;
  return a->total_rows > a->total_cols || self->solver->settings.damping > 0;
}

static kr_status measure_columns(kr_attempts *self) {
  kr_solver *solver = self->solver;
  kr_column_scaling *scaling = &solver->column_scaling;
  KR_TRY(kr_column_scaling_refresh(solver->a, kr_first_shift(self), solver->settings.damping,
                                   self->query.dtype, scaling));
  const bool is_uneven = kr_spread_of_columns(scaling) > kr_uneven_spread;
  self->problem->column_norms = is_uneven && self->problem->rescaling ? &scaling->norms : NULL;
  return KR_OK;
}

/* Preconditions with `m`, or with the column norms if `m` is null. Unless that leaves the shortest
   solution unchanged, which sets `*is_safe`, nothing is bound to the problem. */
static kr_status precondition(kr_attempts *self, kr_operator *m, kr_attempt *record,
                              bool *is_safe) {
  kr_solver *solver = self->solver;
  kr_column_scaling *scaling = &solver->column_scaling;
  self->has_tried_scaling = true;
  KR_TRY(m ? KR_OK : kr_make_column_preconditioner(scaling));
  KR_TRY(kr_search_null_space(solver->a, m ? m : scaling->m, &solver->settings, scaling));
  *is_safe = scaling->has_null_space;
  if (!*is_safe) {
    return KR_OK;
  }
  self->query.may_scale_columns = true;
  self->problem->found_null_space = scaling->null_space;
  KR_TRY(kr_use_operator(self, m ? m : scaling->m, m ? kr_precond_inside(m) : NULL, record));
  snprintf(record->precond.name, sizeof record->precond.name, m ? "user" : "jacobi");
  if (!m) {
    record->precond.entries = solver->a->total_cols;
    record->precond.bytes = record->precond.entries * kr_scalar_size(self->query.dtype);
  }
  return KR_OK;
}

static kr_status start_as_asked(kr_attempts *self, kr_operator *m) {
  const kr_settings *settings = &self->solver->settings;
  const int kind = settings->precond.kind;
  const char *name = kr_precond_kind_of(kind)->name;
  kr_attempt *record = kr_new_attempt(self, m ? "user" : name, "it was asked for");
  self->query.may_scale_columns = is_overdetermined(self) || self->call->is_inner;
  kr_method_query query = self->query;
  query.m = m;
  query.is_preconditioned = true;
  KR_TRY(kr_choose(&query, &(kr_choice){0}));
  KR_REQUIRE(m || kind == KR_PRECOND_JACOBI || kind == KR_PRECOND_EQUILIBRATE,
             "least squares takes precond=jacobi, which scales the columns, but not %s; make that "
             "from A^H A with kr_operator_preconditioner, and give it to the solver",
             name);
  KR_REQUIRE(!self->query.has_many_shifts || settings->damping > 0,
             "in least squares a preconditioner is for one shift at a time");
  KR_TRY(m && settings->refresh != KR_REFRESH_NEVER ? kr_refresh_if_stale(m) : KR_OK);
  if (m && self->call->is_inner) { /* as in the search for null vectors */
    return kr_use_operator(self, m, kr_precond_inside(m), record);
  }

  bool is_safe = false;
  KR_TRY(measure_columns(self));
  KR_TRY(precondition(self, m, record, &is_safe));
  KR_REQUIRE(is_safe,
             "A's columns may be dependent in more than %d ways, and a preconditioner would then "
             "change which solution is the shortest; use none, or damping",
             KR_MAX_NULL_VECTORS);
  return KR_OK;
}

static bool may_scale(const kr_attempts *self) {
  const kr_settings *settings = &self->solver->settings;
  return self->problem->column_norms && !self->has_tried_scaling && !self->query.has_many_shifts &&
         settings->precond.kind == KR_PRECOND_AUTO &&
         (settings->method == KR_METHOD_AUTO || kr_method_of(settings->method)->is_least_squares);
}

/* Singular values far under the others can hide in any matrix that is not square, unless damping
   makes it well conditioned. */
static bool is_regular(const kr_attempts *self) {
  const double well_damped = 1e-4;
  const kr_solver *solver = self->solver;
  const double longest = kr_all_rows(&solver->column_scaling.norms.statistics).high;
  return solver->settings.damping > 0 ? solver->settings.damping >= well_damped * longest
                                      : solver->a->is_square && self->problem->is_regular;
}

/* A singular A that is square or wide often has too many null vectors to find. So it is first tried
   without column scaling, unless the column norms span over 10^4. */
kr_status kr_start_least_squares(kr_attempts *self) {
  kr_solver *solver = self->solver;
  const int kind = solver->settings.precond.kind;
  if (solver->user_preconditioner || kind > KR_PRECOND_NONE) {
    KR_TRY(start_as_asked(self, solver->user_preconditioner));
    self->problem->is_regular = is_regular(self);
    return KR_OK;
  }

  kr_attempt *record = kr_new_attempt(
      self, "none", kind == KR_PRECOND_NONE ? "it was asked for" : "it is the cheapest to set up");
  KR_TRY(kr_use_plain(self, KR_PRECOND_NONE, record));
  KR_TRY(self->problem->rescaling ? measure_columns(self) : KR_OK);
  self->problem->is_regular = is_regular(self);
  const double hopeless_spread = 1e4;
  const bool is_hopeless = kr_spread_of_columns(&solver->column_scaling) > hopeless_spread;
  bool is_scaled = false;
  if (may_scale(self) && (is_overdetermined(self) || is_hopeless)) {
    KR_TRY(precondition(self, NULL, record, &is_scaled));
  }
  if (is_scaled) {
    snprintf(record->reason, sizeof record->reason, "the columns differ widely in size");
  }
  return KR_OK;
}

kr_status kr_retry_least_squares(kr_attempts *self) {
  kr_attempt record = {.residual = NAN};
  KR_TRY(may_scale(self) ? precondition(self, NULL, &record, &self->moves) : KR_OK);
  if (self->moves) {
    kr_attempt *kept = kr_new_attempt(self, "jacobi", "the columns differ widely in size");
    kept->precond = record.precond;
    snprintf(kept->method, sizeof kept->method, "%s", record.method);
  }
  return KR_OK;
}
