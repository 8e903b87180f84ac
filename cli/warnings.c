#include "cli/warnings.h"

#include <math.h>
#include <stdio.h>

static double condition_of(const kr_report *report) {
  return fmax(1, fmax(report->condition_estimate, report->preconditioned_condition_estimate));
}

/* The relative error that the condition number allows; in least squares, its square counts. */
static double possible_error(const kr_report *report) {
  const double condition = condition_of(report);
  return report->outcome == KR_LEAST_SQUARES
             ? condition * condition * report->normal_residual * report->residual
             : condition * report->residual;
}

static void explain_distance(const summary *s) {
  if (s->report.outcome == KR_LEAST_SQUARES) {
    fputs("x is not x* because damping, or the cut-off of small singular values, shortens it.\n",
          stderr);
  } else if (s->matrix.rows == s->matrix.cols) {
    fputs(
        "x solves the system but is not x*. Either A is singular, and x* is not the only "
        "solution,\nor its condition number is larger than the estimate, and a smaller --rtol "
        "would help.\n",
        stderr);
  }
}

/* The solved column that may be furthest from its exact solution, or zeros if there is none. */
static kr_report least_certain(const summary *s) {
  kr_report worst = {0};
  for (int64_t k = 0; k < s->report.columns; k++) {
    const kr_report report = report_on(s, k);
    worst = is_solved(&report) && possible_error(&report) > possible_error(&worst) ? report : worst;
  }
  return worst;
}

static void warn_of_condition(const kr_report *report) {
  const double worrying_error = 1e-3;
  const double mild_condition = 100; /* up to which such an error comes from a loose tolerance */
  if (possible_error(report) > worrying_error && condition_of(report) > mild_condition) {
    const bool is_own = !(report->preconditioned_condition_estimate > report->condition_estimate);
    fprintf(stderr,
            "Warning: the condition number%s is at least %.0e, so this residual allows an error of "
            "%.0e in x.\nA smaller --rtol lowers that.\n",
            is_own ? "" : ", even preconditioned,", condition_of(report), possible_error(report));
  }
}

/* Whether x is further from x* than rounding or the residual explains. */
static bool is_distant(const summary *s, const kr_report *worst) {
  const double rounding = s->single ? 1e-4 : 1e-12;
  const double margin = 10; /* since the condition number is estimated from below */
  const double glaring = 0.01;
  return s->error > fmax(rounding, fmin(margin * possible_error(worst), glaring));
}

void print_warnings(const summary *s) {
  const kr_report worst = least_certain(s);
  fflush(stdout);
  warn_of_condition(&worst);
  if (s->has_error && is_solved(&s->report) && is_distant(s, &worst)) {
    explain_distance(s);
  }
}
