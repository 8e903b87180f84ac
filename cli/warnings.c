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
        "x solves the system but is not x*. If A is singular, or nearly so, x* is not the only "
        "solution,\nand that distance is no fault.\n",
        stderr);
  }
}

void print_warnings(const summary *s) {
  const double worrying = 1e-3;
  kr_report worst = {0};
  for (int64_t k = 0; k < s->report.columns; k++) {
    const kr_report report = report_on(s, k);
    worst = is_solved(&report) && possible_error(&report) > possible_error(&worst) ? report : worst;
  }
  const double possible = possible_error(&worst);
  fflush(stdout);
  if (possible > worrying && condition_of(&worst) > 100) {
    const bool is_own = !(worst.preconditioned_condition_estimate > worst.condition_estimate);
    fprintf(stderr,
            "Warning: the condition number%s is at least %.0e, so this residual allows an error of "
            "%.0e in x.\nA smaller --rtol lowers that.\n",
            is_own ? "" : ", even preconditioned,", condition_of(&worst), possible);
  }
  const double noticeable = s->single ? 1e-4 : 1e-12;
  if (s->has_error && is_solved(&s->report) &&
      s->error > fmax(noticeable, fmin(10 * possible, 0.01))) {
    explain_distance(s);
  }
}
