#include <stdio.h>

#include "cli/json.h"
#include "cli/processes.h"
#include "cli/summary.h"

static void add_findings(json_object *object, const kr_preconditioner_info *info) {
  if (info->has_inertia) {
    json_object inertia = {0};
    json_key(object, "inertia");
    json_integer(&inertia, "positive", info->positive);
    json_integer(&inertia, "negative", info->negative);
    json_integer(&inertia, "zero", info->zero);
    json_close(&inertia);
  }
  json_integer(object, "perturbed_pivots", info->perturbed);
}

static void add_attempts(json_object *whole, const summary *s) {
  const kr_attempt last = attempt_at(s, -1);
  add_findings(whole, &last.precond);
  json_key(whole, "attempts");
  putchar('[');
  for (int64_t k = 0; k < s->report.attempts; k++) {
    const kr_attempt t = attempt_at(s, k);
    json_object object = {0};
    printf("%s", k == 0 ? "" : ", ");
    json_text(&object, "precond", t.precond.name);
    json_text(&object, "method", t.method);
    json_text(&object, "precision", precision_of_attempt(&t));
    json_text(&object, "reason", t.reason);
    json_integer(&object, "iterations", t.iterations);
    json_real(&object, "residual", t.residual);
    json_real(&object, "setup_seconds", t.setup_seconds);
    json_integer(&object, "entries", t.precond.entries);
    json_integer(&object, "bytes", t.precond.bytes);
    json_integer(&object, "levels", t.precond.levels);
    json_real(&object, "drop_tolerance", t.precond.drop_tolerance);
    json_real(&object, "fill", t.precond.fill);
    json_real(&object, "diagonal_shift", t.precond.diagonal_shift);
    json_close(&object);
  }
  putchar(']');
}

/* The members that each column has. The top level has them for the worst column. */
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
