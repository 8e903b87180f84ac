#include "cli/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/attempts.h"
#include "cli/text.h"
#include "cli/vectors.h"

static const char *precision_of(const summary *s) {
  if (s->mixed) {
    return "mixed";
  }
  return s->single ? "single" : "double";
}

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

/* What each column has, and the whole has for its worst. */
static void add_outcome(json_object *object, const summary *s, const kr_report *report) {
  json_text(object, "status", kr_outcome_name(report->outcome));
  json_text(object, "message", report->message);
  json_integer(object, "iterations", report->iterations);
  json_integer(object, "restarts", report->restarts);
  json_real(object, "residual", report->residual);
  json_real(object, "error_estimate", report->error_estimate);
  json_real(object, "normal_residual", report->normal_residual);
  if (s->has_null_space) {
    json_real(object, "removed", report->removed);
  }
  json_real(object, "norm_estimate", report->norm_estimate);
  json_real(object, "condition_estimate", report->condition_estimate);
  json_real(object, "preconditioned_condition_estimate", report->preconditioned_condition_estimate);
}

static void add_columns(json_object *whole, const summary *s) {
  json_key(whole, "columns");
  for (int64_t k = 0; k < s->report.columns; k++) {
    const kr_report report = report_on(s, k);
    json_object object = {0};
    printf(k == 0 ? "[" : ", ");
    add_outcome(&object, s, &report);
    if (s->shifts) {
      json_real(&object, "shift_real", s->shifts[k].re);
      json_real(&object, "shift_imaginary", s->shifts[k].im);
    }
    json_close(&object);
  }
  putchar(']');
}

void print_summary_json(const summary *s) {
  const kr_report *report = &s->report;
  json_object object = {0};
  add_outcome(&object, s, report);
  json_text(&object, "method", report->method);
  json_text(&object, "precond", report->precond);
  if (*report->unused_hints) {
    json_text(&object, "unused_hints", report->unused_hints);
  }
  json_text(&object, "device", s->device);
  json_integer(&object, "ranks", process_count());
  json_text(&object, "precision", precision_of(s));
  json_integer(&object, "rows", s->matrix.rows);
  json_integer(&object, "cols", s->matrix.cols);
  json_integer(&object, "nonzeros", s->matrix.nonzeros);
  if (s->has_error) {
    json_real(&object, "error", s->error);
  }
  json_real(&object, "read_seconds", s->read_seconds);
  json_real(&object, "setup_seconds", s->setup_seconds);
  json_real(&object, "solve_seconds", report->solve_seconds);
  if (report->columns > 1 || s->shifts) {
    add_columns(&object, s);
  }
  add_attempts(&object, s);
  json_close(&object);
  putchar('\n');
}
