#include "cli/summary.h"

#include <stdio.h>

#include "cli/json.h"
#include "cli/text.h"
#include "cli/vectors.h"

void print_summary(const summary *s) {
  const kr_report *report = &s->report;
  if (report->outcome == KR_CONVERGED) {
    printf("Solved in %s iteration%s.\n", grouped(report->iterations).s,
           report->iterations == 1 ? "" : "s");
  } else {
    printf("Not solved: %s.\n", report->message);
  }
  printf("  residual  %.2e  relative to b, recomputed from x\n", report->residual);
  if (s->has_error) {
    printf("  error     %.2e  relative to x*\n", s->error);
  }
  printf("  matrix    %s x %s, %s nonzeros, %s, %s precision\n", grouped(s->matrix.rows).s,
         grouped(s->matrix.cols).s, grouped(s->matrix.nonzeros).s,
         is_complex(s->matrix.dtype) ? "complex" : "real", s->single ? "single" : "double");
  printf("  method    %s, preconditioner %s, on %s\n", report->method, report->precond, s->device);
  printf("  time      read %s, set-up %s, solve %s\n", duration(s->read_seconds).s,
         duration(s->setup_seconds).s, duration(report->solve_seconds).s);
  if (s->output_path) {
    printf("  %s  %s\n", report->outcome == KR_CONVERGED ? "solution" : "best x  ", s->output_path);
  }
}

void print_summary_json(const summary *s) {
  const kr_report *report = &s->report;
  json_object object = {0};
  json_text(&object, "status", kr_outcome_name(report->outcome));
  json_text(&object, "message", report->message);
  json_text(&object, "method", report->method);
  json_text(&object, "precond", report->precond);
  json_text(&object, "device", s->device);
  json_text(&object, "precision", s->single ? "single" : "double");
  json_integer(&object, "rows", s->matrix.rows);
  json_integer(&object, "cols", s->matrix.cols);
  json_integer(&object, "nonzeros", s->matrix.nonzeros);
  json_integer(&object, "iterations", report->iterations);
  json_integer(&object, "restarts", report->restarts);
  json_real(&object, "residual", report->residual);
  if (s->has_error) {
    json_real(&object, "error", s->error);
  }
  json_real(&object, "read_seconds", s->read_seconds);
  json_real(&object, "setup_seconds", s->setup_seconds);
  json_real(&object, "solve_seconds", report->solve_seconds);
  json_close(&object);
  putchar('\n');
}
