#include "cli/warnings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void explain_distance(const summary *s) {
  if (s->report.outcome == KR_LEAST_SQUARES) {
    fputs("x is not x* because damping, or the cut-off of small singular values, shortens it.\n",
          stderr);
  } else if (s->matrix.rows == s->matrix.cols && !isnan(s->report.error_estimate)) {
    fputs("x solves the system but is not x*: to this precision, x* is not the only solution.\n",
          stderr);
  }
}

/* Whether x is further from x* than rounding or the estimate of its error explains. */
static bool is_distant(const summary *s) {
  const double rounding = s->single ? 1e-2 : 1e-5;
  const double margin = 100;
  return s->error > fmax(rounding, margin * s->report.error_estimate);
}

/* The summary has a failure's whole message. Of a success's, only the lost digits are news. */
void print_warnings(const summary *s) {
  const kr_report *report = &s->report;
  fflush(stdout);
  if (!is_solved(report)) {
    return;
  }
  const char *digits = strstr(report->message, "the error in x is");
  if (digits && strstr(digits, "digit")) {
    fprintf(stderr, "Warning: %s.\n", digits);
  }
  if (*report->unused_hints) {
    fprintf(stderr, "Warning: preconditioner %s has no use for %s.\n", report->precond,
            report->unused_hints);
  }
  if (s->has_error && is_distant(s)) {
    explain_distance(s);
  }
}
