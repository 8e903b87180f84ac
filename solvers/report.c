#include "solvers/report.h"

#include <inttypes.h>
#include <stdio.h>

_Static_assert(sizeof(kr_report) == 1024, "kr_report's size is part of the ABI");

const char *kr_outcome_name(kr_outcome outcome) {
  static const char *const names[] = {
      [KR_FAILED] = "failed",
      [KR_CONVERGED] = "converged",
      [KR_MAX_ITERATIONS] = "max_iterations",
      [KR_ACCURACY_LIMIT] = "accuracy_limit",
      [KR_INCONSISTENT] = "inconsistent",
      [KR_INDEFINITE_PRECONDITIONER] = "indefinite_preconditioner",
      [KR_NOT_FINITE] = "not_finite",
      [KR_STOPPED] = "stopped",
  };
  return (size_t)outcome < sizeof names / sizeof *names ? names[outcome] : "unknown";
}

static const char *not_finite_cause(kr_culprit culprit) {
  static const char *const causes[] = {
      [KR_CULPRIT_B] = "b holds a NaN or an infinity, or its norm overflows",
      [KR_CULPRIT_GUESS] = "the guess holds a NaN or an infinity",
      [KR_CULPRIT_OPERATOR] = "the operator produced a NaN or an infinity",
      [KR_CULPRIT_PRECONDITIONER] = "the preconditioner produced a NaN or an infinity",
      [KR_CULPRIT_ITERATE] =
          "x overflowed: the system is singular, or its solution is out of range",
  };
  return causes[culprit];
}

static const char *cause_of(const kr_verdict *verdict) {
  switch (verdict->outcome) {
    case KR_CONVERGED:
      return "converged";
    case KR_MAX_ITERATIONS:
      return "the limit on iterations was reached";
    case KR_ACCURACY_LIMIT:
      return "the limit of accuracy was reached";
    case KR_INCONSISTENT:
      return "the system is inconsistent";
    case KR_INDEFINITE_PRECONDITIONER:
      return "the preconditioner is not positive definite";
    case KR_NOT_FINITE:
      return not_finite_cause(verdict->culprit);
    case KR_STOPPED:
      return "the monitor stopped the solve";
    case KR_FAILED:
      break;
  }
  return "the solve failed";
}

static const char *advice_for(const kr_system *system, kr_outcome outcome) {
  switch (outcome) {
    case KR_MAX_ITERATIONS:
      return system->m.op ? "; allow more iterations, or try another preconditioner, or none"
                          : "; allow more iterations, or try a preconditioner";
    case KR_ACCURACY_LIMIT:
      return kr_is_single(system->space.dtype)
                 ? "; ask for a larger rtol, or use double precision"
                 : "; ask for a larger rtol, or scale or precondition the system";
    case KR_INCONSISTENT:
      return "; the operator is singular to working precision and b is not in its range, so remove "
             "the part of b in the null space or, if it is only badly scaled, precondition it";
    case KR_INDEFINITE_PRECONDITIONER:
      return "; MINRES needs one that is, such as Jacobi on absolute values";
    default:
      return "";
  }
}

/* A false claim shows only as a lack of progress. */
static const char *doubt_about(const kr_system *system, kr_outcome outcome) {
  const bool stalled =
      outcome == KR_MAX_ITERATIONS || outcome == KR_ACCURACY_LIMIT || outcome == KR_INCONSISTENT;
  return stalled && !system->a.op->matrix
             ? "; also check that the operator is linear, and as symmetric as declared"
             : "";
}

void kr_report_verdict(const kr_problem *problem, const kr_verdict *verdict, kr_report *report) {
  report->outcome = verdict->outcome;
  report->iterations = problem->run.iterations;
  report->restarts = verdict->restarts;
  report->residual_norm = verdict->residual;
  report->residual = verdict->residual == 0 ? 0 : verdict->residual / verdict->b_norm;

  char figures[128] = "";
  if (isfinite(report->residual)) {
    snprintf(figures, sizeof figures,
             ": the relative residual is %.2g after %" PRId64 " iteration%s", report->residual,
             report->iterations, report->iterations == 1 ? "" : "s");
  }
  snprintf(report->message, sizeof report->message, "%s%s%s%s", cause_of(verdict), figures,
           advice_for(&problem->run.system, verdict->outcome),
           doubt_about(&problem->run.system, verdict->outcome));
}
