#include "solvers/driver/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "solvers/driver/stopping_test.h"

_Static_assert(sizeof(kr_attempt) == 768 && sizeof(kr_preconditioner_info) == 256 &&
                   sizeof(kr_hints) == 128,
               "their sizes are part of the ABI");
_Static_assert(sizeof(kr_report) == 1024, "kr_report's size is part of the ABI");

/* An error above this gets a warning in the message, whatever the tolerance. */
static const double worrying_error = 1e-3;

static const struct {
  const char *name, *cause;
} outcomes[] = {
    [KR_FAILED] = {"failed", "the solve failed"},
    [KR_CONVERGED] = {"converged", "converged"},
    [KR_MAX_ITERATIONS] = {"max_iterations", "the limit on iterations was reached"},
    [KR_ACCURACY_LIMIT] = {"accuracy_limit", "the limit of accuracy was reached"},
    [KR_INCONSISTENT] = {"inconsistent", "the system is inconsistent"},
    [KR_INDEFINITE_PRECONDITIONER] = {"indefinite_preconditioner",
                                      "the preconditioner is not positive definite"},
    [KR_NOT_FINITE] = {"not_finite", NULL}, /* see nan_causes */
    [KR_STOPPED] = {"stopped", "the monitor stopped the solve"},
    [KR_LEAST_SQUARES] = {"least_squares", "x is a least-squares solution"},
    [KR_INDEFINITE_OPERATOR] = {"indefinite_operator", "the operator is not positive definite"},
    [KR_STAGNATED] = {"stagnated", "GMRES stagnated"},
    [KR_BREAKDOWN] = {"breakdown", "the method broke down"},
    [KR_SOLVED_TO_ROUNDING] = {"solved_to_rounding", "solved as well as rounding allows"},
};

static const char *const nan_causes[] = {
    [KR_NAN_FROM_B] = "b holds a NaN or an infinity, or its norm overflows",
    [KR_NAN_FROM_GUESS] = "the guess holds a NaN or an infinity",
    [KR_NAN_FROM_OPERATOR] = "the operator produced a NaN or an infinity",
    [KR_NAN_FROM_PRECONDITIONER] = "the preconditioner produced a NaN or an infinity",
    [KR_NAN_FROM_ITERATE] = "x overflowed: the system is singular, or its solution is out of range",
};

const char *kr_outcome_name(kr_outcome outcome) {
  return (size_t)outcome < sizeof outcomes / sizeof *outcomes ? outcomes[outcome].name : "unknown";
}

static const char *advice_at_limit(const kr_column *c) {
  const kr_measures *best = &c->result.best;
  const bool is_single = kr_is_single(c->original.space.dtype);
  if (kr_has_small_residuals(c, best)) {
    return is_single ? "ask for a larger error_tolerance, or use double precision"
                     : "ask for a larger error_tolerance, or try a stronger preconditioner";
  }
  if (is_single) {
    return "ask for a larger rtol, or use double precision";
  }
  if (c->problem->is_least_squares) {
    return c->original.damping > 0 ? "ask for a larger rtol"
                                   : "ask for a larger rtol, or for damping";
  }
  return kr_has_residuals_within(c, best, kr_large_gain)
             ? "rounding allows no smaller residual, so ask for a larger rtol"
             : "ask for a larger rtol, or try a stronger preconditioner";
}

static const char *advice_if_inconsistent(const kr_column *c) {
  const kr_system *system = &c->run.system;
  if (c->original.null_space.count > 0 && !c->problem->is_null_for_adjoint) {
    return "b is not in the range of A, and the given null space cannot mend that, since it is not "
           "the adjoint's; ask for pinv";
  }
  if (!kr_is_plain(system) && c->inconsistent_at == 0) {
    return "either the preconditioner is singular or unstable, so try another, or the operator is "
           "singular and b is not in its range, so ask for pinv or give the null space";
  }
  return "the operator is singular to working precision and b is not in its range, so ask for pinv "
         "or give the null space";
}

static bool is_undeclared(const kr_column *c) {
  const kr_operator *a = c->original.a.op;
  return !a->has_entries && a->info.symmetry == KR_GENERAL && !c->run.system.m.op;
}

static const char *advice_for(const kr_column *c) {
  const kr_system *system = &c->run.system;
  switch (c->result.outcome) {
    case KR_MAX_ITERATIONS:
      return c->problem->is_least_squares ? "allow more iterations"
             : is_undeclared(c) ? "if the operator is symmetric, declare that; otherwise allow "
                                  "more iterations, or try a preconditioner"
             : system->m.op     ? "allow more iterations, or try another preconditioner, or none"
                                : "allow more iterations, or try a preconditioner";
    case KR_ACCURACY_LIMIT:
      return advice_at_limit(c);
    case KR_INCONSISTENT:
      return kr_is_stopped_by_empty_rows(c) ? "A is singular, with empty rows where b is not zero; "
                                              "remove those, or ask for pinv"
                                            : advice_if_inconsistent(c);
    case KR_INDEFINITE_PRECONDITIONER:
      return "MINRES and CG need one that is, such as Jacobi on absolute values; method=sqmr does "
             "not";
    case KR_INDEFINITE_OPERATOR:
      return "CG needs one that is; use method=minres, with pinv if it is singular";
    case KR_STAGNATED:
      return "try a longer restart, a stronger preconditioner, or method=idr or bicgstab";
    case KR_NOT_FINITE:
      return c->result.nan_source == KR_NAN_FROM_ITERATE ? "if it is singular, ask for pinv" : "";
    case KR_BREAKDOWN:
      return "try method=gmres";
    default:
      return "";
  }
}

/* Whether a failure suggests a singular A: the method met a null vector, or hardly reduced r. */
static bool may_be_singular(const kr_column *c) {
  const double hardly_reduced = 0.01;
  const kr_column_result *result = &c->result;
  const bool is_open = result->outcome == KR_MAX_ITERATIONS || result->outcome == KR_STAGNATED ||
                       result->outcome == KR_BREAKDOWN;
  return is_open && !c->problem->is_least_squares &&
         (c->has_met_null_vector || (result->outcome != KR_MAX_ITERATIONS &&
                                     result->best.residual > hardly_reduced * result->b_norm));
}

/* Only a method that works on A itself, for three steps or more, sees its least singular values.
   The spread of the row norms is a lower bound, which can refute the estimate of the condition. */
static bool shows_condition(const kr_column *c, double condition) {
  const int64_t fewest = 3;
  const kr_rescaling *rescaling = c->problem->rescaling;
  const double rows = (double)c->original.a.op->total_rows;
  const bool is_refuted =
      rescaling && !c->problem->is_least_squares &&
      condition * sqrt(rows) < kr_spread(kr_all_rows(&rescaling->rows.statistics));
  return !c->run.system.m.op && !kr_is_rescaled(c->problem) && c->run.estimates.inverse_norm > 0 &&
         c->run.iterations >= kr_min(fewest, c->original.a.op->total_cols) && !is_refuted;
}

static void report_estimates(const kr_column *c, kr_report *report) {
  const kr_column_result *result = &c->result;
  const kr_estimates *own = &c->run.estimates;

  /* Before the residual passes, steps show too little of the error. Those of a pinv that failed do
     not show the part of x that is near the cut-off. */
  const bool is_near =
      result->outcome == KR_ACCURACY_LIMIT || kr_has_small_residuals(c, &result->best);
  const bool has_solution =
      kr_is_solved(result->outcome) || (result->best.error.is_reliable && is_near &&
                                        result->outcome != KR_INCONSISTENT && !kr_has_cut_off(c));
  report->error_estimate = c->problem->rescaling && has_solution ? result->best.error.value : NAN;
  if (c->run.iterations == 0 || result->norm == 0) {
    return;
  }
  const double inverse_norm =
      fmax(result->inverse_norm, result->best.x_norm / (result->b_norm + result->best.residual));
  const double condition = fmax(1, result->norm * inverse_norm);
  report->norm_estimate = result->norm;
  report->condition_estimate = shows_condition(c, condition) ? condition : NAN;
  if (c->run.system.m.op && own->inverse_norm > 0) {
    report->preconditioned_condition_estimate = fmax(1, own->norm * own->inverse_norm);
  }
}

void kr_say(kr_report *report, const char *format, ...) {
  const size_t used = strlen(report->message);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(report->message + used, sizeof report->message - used, format, arguments);
  va_end(arguments);
}

static double relative_residual(const kr_column_result *result) {
  return result->best.residual == 0 ? 0 : result->best.residual / result->b_norm;
}

double kr_worst_residual(const kr_problem *problem) {
  double worst = 0;
  KR_FOR_EACH_COLUMN(c, problem) {
    const double residual = relative_residual(&c->result);
    worst = isnan(worst) || residual <= worst ? worst : residual;
  }
  return worst;
}

static bool has_used(const kr_attempt *attempts, int count, const char *precond) {
  for (int k = 0; k < count; k++) {
    if (*attempts[k].method && strcmp(attempts[k].precond.name, precond) == 0) {
      return true;
    }
  }
  return false;
}

static void report_hints(const kr_attempt *attempts, int count, const kr_host_hints *hints,
                         kr_report *report) {
  const bool has_saddle = has_used(attempts, count, "saddle");
  const bool has_multigrid =
      has_used(attempts, count, "amg") || (has_saddle && !hints->inverses[0]);
  const char *vectors = hints->node_size > 0      ? "coordinates"
                        : hints->near_null.values ? "near_null"
                                                  : NULL;
  const char *const unused[] = {has_multigrid ? NULL : vectors,
                                hints->fields && !has_saddle ? "fields" : NULL,
                                hints->inverses[0] && !has_saddle ? "first_inverse" : NULL,
                                hints->inverses[1] && !has_saddle ? "schur_inverse" : NULL};
  char *text = report->unused_hints;
  for (size_t k = 0, used = 0; k < sizeof unused / sizeof *unused; k++, used = strlen(text)) {
    if (unused[k]) {
      snprintf(text + used, sizeof report->unused_hints - used, "%s%s", used ? ", " : "",
               unused[k]);
    }
  }
  if (*text) {
    kr_say(report, "; nothing used the hint%s %s", strchr(text, ',') ? "s" : "", text);
  }
}

void kr_report_attempts(const kr_attempt *attempts, int count, const kr_host_hints *hints,
                        kr_report *report) {
  report_hints(attempts, count, hints, report);
  report->attempts = count;
  snprintf(report->method, sizeof report->method, "%s", attempts[count - 1].method);
  snprintf(report->precond, sizeof report->precond, "%s", attempts[count - 1].precond.name);
  if (attempts[count - 1].is_stale && !kr_is_solved(report->outcome)) {
    kr_say(report, "; the preconditioner is stale, and refresh=always would make a new one");
  }
  for (int k = 0; count > 1 && k < count; k++) {
    const bool is_rounded = attempts[k].is_single && !attempts[count - 1].is_single;
    kr_say(report, "%s%s%s%s", k == 0 ? " (it tried the preconditioners " : ", ",
           attempts[k].precond.name, is_rounded ? " in single precision" : "",
           k == count - 1 ? ")" : "");
  }
}

static void say_error(const kr_column *c, kr_report *report) {
  const double error = report->error_estimate;
  const int digits = (int)floor(-log10(error));
  if (isnan(error)) {
    return;
  }
  kr_say(report, "; the error in x is about %.0e", error);
  if (error <= fmin(worrying_error, c->result.error_tolerance) || digits > DBL_DIG / 2) {
    return;
  }
  if (digits < 1) {
    kr_say(report, ", so no digit of x stands");
  } else {
    kr_say(report, ", so only %d digit%s", digits, digits == 1 ? " of x stands" : "s of x stand");
  }
  if (kr_is_solved(report->outcome) && error > c->result.error_tolerance) {
    kr_say(report, "; the data determine x no better in this precision");
  }
}

/* If A is singular, the estimate is of the distance to the nearest solution, which may not be the
   one in mind. */
static void say_accuracy(const kr_column *c, kr_report *report) {
  const kr_error_estimate *error = &c->result.best.error;
  const bool may_surprise = kr_is_solved(report->outcome) && !c->problem->is_least_squares &&
                            c->original.null_space.count == 0;
  if (may_surprise && c->problem->has_zero_pivots) {
    kr_say(report, "; A is singular to working precision, so x is one of many solutions");
    if (!isnan(report->error_estimate)) {
      kr_say(report, ", to within about %.0e", report->error_estimate);
    }
    return;
  }
  say_error(c, report);
  if (may_surprise && c->has_met_null_vector &&
      !(error->is_from_refinement && error->is_reliable)) {
    kr_say(report, "; A is singular or nearly so, and x may be off by more along its null space");
  }
}

/* Names the test that failed, where the residual that is reported does not show it. */
static void say_scaled_residual(const kr_column *c, kr_report *report) {
  const kr_column_result *result = &c->result;
  if (!kr_is_solved(result->outcome) && result->best.damped_residual <= result->tolerance &&
      result->best.scaled > result->tolerance) {
    kr_say(report, ", but %.2g with every equation brought to unit size",
           result->best.scaled / result->b_norm);
  }
}

void kr_report_column(const kr_column *c, const char *finding, kr_report *report) {
  const kr_column_result *result = &c->result;
  report->outcome = result->outcome;
  report->iterations = c->run.iterations;
  report->restarts = result->restarts;
  report->residual_norm = result->best.residual;
  report->residual = relative_residual(result);
  report->normal_residual = result->best.normal == 0 ? 0 : result->best.normal / result->norm;
  report->removed = result->removed;
  report->columns = 1;
  report->solved_columns = kr_is_solved(result->outcome);
  report_estimates(c, report);

  kr_say(report, "%s",
         result->outcome == KR_NOT_FINITE ? nan_causes[result->nan_source]
                                          : outcomes[result->outcome].cause);
  if (isfinite(report->residual)) {
    kr_say(report, ": the relative residual is %.2g after %" PRId64 " iteration%s",
           report->residual, report->iterations, report->iterations == 1 ? "" : "s");
    say_scaled_residual(c, report);
    say_accuracy(c, report);
  }
  if (result->outcome == KR_LEAST_SQUARES && kr_has_cut_off(c)) {
    kr_say(report,
           ", if singular values under about %.0e are zero (a lower rtol resolves smaller ones)",
           c->problem->rtol * result->norm);
  }
  if (c->original.null_space.count > 0 && c->problem->is_null_for_adjoint) {
    kr_say(report, ", with a fraction %.2g of b removed %s", result->removed,
           c->original.is_projected ? "by the projection" : "as lying in the null space");
  }
  if (c->original.a.op->info.traits & KR_VARYING) {
    kr_say(report, ", for an operator that varies, so only as exactly as it is applied");
  }
  const char *advice = *finding ? finding : advice_for(c);
  kr_say(report, "%s%s", *advice ? "; " : "", advice);
  if (!*finding && may_be_singular(c)) {
    kr_say(report, "; if A is singular, ask for pinv");
  }
}

static bool is_worse(const kr_report *a, const kr_report *b) {
  if (kr_is_solved(a->outcome) != kr_is_solved(b->outcome)) {
    return kr_is_solved(b->outcome);
  }
  if (kr_is_solved(a->outcome) && a->outcome != b->outcome) {
    return a->outcome == KR_LEAST_SQUARES || b->outcome == KR_CONVERGED;
  }
  if (kr_is_solved(a->outcome) && fmax(a->error_estimate, b->error_estimate) > worrying_error) {
    return a->error_estimate > b->error_estimate;
  }
  return !isnan(b->residual) && !(a->residual <= b->residual);
}

void kr_report_all(const kr_report *reports, int64_t count, kr_report *out) {
  if (count == 0) {
    out->outcome = KR_CONVERGED;
    out->residual = out->residual_norm = 0;
    kr_say(out, "there was nothing to solve");
    return;
  }
  int64_t worst = 0;
  int64_t solved = 0;
  int64_t iterations = 0;
  double error = NAN;
  for (int64_t k = 0; k < count; k++) {
    worst = is_worse(&reports[k], &reports[worst]) ? k : worst;
    solved += reports[k].solved_columns;
    iterations = kr_max(iterations, reports[k].iterations);
    error = fmax(error, reports[k].error_estimate);
  }
  *out = reports[worst];
  out->iterations = iterations;
  out->error_estimate = error;
  out->columns = count;
  out->solved_columns = solved;
  if (count > 1) {
    *out->message = '\0';
    kr_say(out,
           "%" PRId64 " of %" PRId64 " columns are solved; for the worst, number %" PRId64
           " (counting from 1), %s",
           solved, count, worst + 1, reports[worst].message);
  }
}

const char *kr_cause_of(kr_outcome outcome) {
  return outcomes[outcome].cause;
}

kr_report kr_blank_report(void) {
  return (kr_report){.outcome = KR_FAILED,
                     .residual = NAN,
                     .residual_norm = NAN,
                     .normal_residual = NAN,
                     .error_estimate = NAN,
                     .norm_estimate = NAN,
                     .condition_estimate = NAN,
                     .preconditioned_condition_estimate = NAN};
}

/* A callback's error stays as it is. */
kr_status kr_deliver_report(const char *name, kr_status status, const kr_report *report,
                            kr_report *out) {
  if (out) {
    *out = *report;
  }
  if (out && status != KR_OK) {
    out->outcome = KR_FAILED;
    snprintf(out->message, sizeof out->message, "%s", kr_last_error());
  }
  return status != KR_OK || kr_is_solved(report->outcome)
             ? status
             : KR_FAIL(KR_NOT_SOLVED, "%s: %s", name, report->message);
}
