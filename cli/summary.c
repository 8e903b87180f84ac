#include "cli/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/text.h"
#include "cli/vectors.h"

static void print_headline(const kr_report *report) {
  if (!is_solved(report)) {
    printf("Not solved: %s.\n", report->message);
    return;
  }
  printf("Solved ");
  if (report->columns > 1) {
    printf("%s systems ", grouped(report->columns).s);
  }
  printf("%sin %s iteration%s%s.\n", report->outcome == KR_LEAST_SQUARES ? "by least squares " : "",
         grouped(report->iterations).s, report->iterations == 1 ? "" : "s",
         report->outcome == KR_SOLVED_TO_ROUNDING ? ", as well as rounding allows" : "");
}

static void print_columns(const summary *s) {
  printf("\n  column  iterations  residual  error    status\n");
  for (int64_t k = 0; k < s->report.columns; k++) {
    const kr_report report = report_on(s, k);
    printf("  %6" PRId64 "  %10s  %.2e  ", k + 1, grouped(report.iterations).s, report.residual);
    if (isnan(report.error_estimate)) {
      printf("%-7s  %s", "-", kr_outcome_name(report.outcome));
    } else {
      printf("%.1e  %s", report.error_estimate, kr_outcome_name(report.outcome));
    }
    if (s->shifts) {
      printf(", for the shift %s", complex_number(s->shifts[k]).s);
    }
    putchar('\n');
  }
}

static void print_estimates(const kr_report *report) {
  if (isnan(report->norm_estimate)) {
    return;
  }
  printf("  estimates norm %.3g", report->norm_estimate);
  if (!isnan(report->condition_estimate)) {
    printf(", condition number %.2g", report->condition_estimate);
  }
  if (!isnan(report->preconditioned_condition_estimate)) {
    printf(", preconditioned condition number %.2g", report->preconditioned_condition_estimate);
  }
  printf(", from below\n");
}

static void print_error(const summary *s) {
  const double estimate = s->report.error_estimate;
  if (s->has_error) {
    printf("  error     %.2e  relative to x*", s->error);
    printf(isnan(estimate) ? "\n" : "; the estimate is %.1e\n", estimate);
  } else if (!isnan(estimate)) {
    printf("  error     %.1e   relative to x, estimated\n", estimate);
  }
}

static void print_factorisation(const summary *s) {
  const kr_preconditioner_info info = attempt_at(s, -1).precond;
  if (info.has_inertia) {
    printf("  inertia   %s positive, %s negative and %s zero eigenvalues\n",
           grouped(info.positive).s, grouped(info.negative).s, grouped(info.zero).s);
  }
  if (info.perturbed > 0) {
    printf("  pivots    %s replaced, as too small\n", grouped(info.perturbed).s);
  }
}

static void print_attempts(const summary *s) {
  if (s->report.attempts < 2) {
    return;
  }
  printf("\n%s  preconditioner  method    iterations  residual  why\n",
         s->mixed ? "  precision" : "");
  for (int64_t k = 0; k < s->report.attempts; k++) {
    const kr_attempt t = attempt_at(s, k);
    if (s->mixed) {
      printf("  %-9s", precision_of_attempt(&t));
    }
    if (*t.method) {
      printf("  %-14s  %-8s  %10s  %.2e  %s\n", t.precond.name, t.method, grouped(t.iterations).s,
             t.residual, t.reason);
    } else {
      printf("  %-14s  %-30s  %s\n", t.precond.name, "could not be set up", t.reason);
    }
  }
}

void print_summary(const summary *s) {
  const kr_report *report = &s->report;
  print_headline(report);
  printf("  residual  %.2e  relative to b, recomputed from x\n", report->residual);
  if (!isnan(report->normal_residual)) {
    printf("  normal    %.2e  |A^H r| relative to |A| |r|, recomputed from x\n",
           report->normal_residual);
  }
  if (s->has_null_space) {
    printf("  removed   %.2e  of b, which lay in the null space\n", report->removed);
  }
  print_error(s);
  printf("  matrix    %s x %s, %s nonzeros, %s, %s precision\n", grouped(s->matrix.rows).s,
         grouped(s->matrix.cols).s, grouped(s->matrix.nonzeros).s,
         is_complex(s->matrix.dtype) ? "complex" : "real", precision_of(s));
  print_estimates(report);
  print_factorisation(s);
  printf("  method    %s, preconditioner %s, on %s", report->method, report->precond, s->device);
  printf(process_count() > 1 ? ", over %d ranks\n" : "\n", process_count());
  printf("  time      read %s, set-up %s, solve %s\n", duration(s->read_seconds).s,
         duration(s->setup_seconds).s, duration(report->solve_seconds).s);
  if (s->output_path) {
    print_plain(stdout, "  %s  %s", is_solved(report) ? "solution" : "best x  ", s->output_path);
  }
  print_attempts(s);
  if (report->columns > 1) {
    print_columns(s);
  }
}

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

/* The summary already prints a failure's whole message. From a success's message, only the notes on
   lost digits and on a singular A are printed. */
void print_warnings(const summary *s) {
  const kr_report *report = &s->report;
  fflush(stdout);
  if (!is_solved(report)) {
    return;
  }
  const char *digits = strstr(report->message, "the error in x is");
  const char *note =
      digits && strstr(digits, "digit") ? digits : strstr(report->message, "A is singular");
  if (note) {
    fprintf(stderr, "Warning: %s.\n", note);
  }
  if (*report->unused_hints) {
    fprintf(stderr, "Warning: preconditioner %s has no use for %s.\n", report->precond,
            report->unused_hints);
  }
  if (s->has_error && is_distant(s)) {
    explain_distance(s);
  }
}
