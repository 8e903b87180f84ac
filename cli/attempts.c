#include "cli/attempts.h"

#include <stdio.h>

#include "cli/text.h"

void print_factorisation(const summary *s) {
  const kr_preconditioner_info info = attempt_at(s, -1).precond;
  if (info.has_inertia) {
    printf("  inertia   %s positive, %s negative and %s zero eigenvalues\n",
           grouped(info.positive).s, grouped(info.negative).s, grouped(info.zero).s);
  }
  if (info.perturbed > 0) {
    printf("  pivots    %s replaced, as too small\n", grouped(info.perturbed).s);
  }
}

void print_attempts(const summary *s) {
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

void add_attempts(json_object *whole, const summary *s) {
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
