/* Solves -div(k grad u) + V u = f on a square with u = 0 around it. The operator is one expression,
   which Krait fuses and preconditions without your storing a matrix. Pass "cuda" for a GPU. */
#include <krait/krait.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 300 }; /* points a side */

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

int main(int argc, char **argv) {
  kr_context *context = NULL;
  check(kr_context_create(argc > 1 ? argv[1] : "cpu", &context));

  /* k is given between the points, and varies by a factor of 100. */
  kr_array t, k, v, exact, f, u;
  kr_buffer *owners[6];
  const char *const name[] = {"t"};
  check(kr_array_linspace(context, KR_F64, -1, 1, M + 1, &t, &owners[0]));
  check(kr_eval_new("10 ** (sin(9 * t[:, None]) * cos(7 * t))", 1, name, &t, &k, &owners[1]));
  check(kr_eval_new("1e-4 * (t[1:, None]**2 + t[1:]**2)", 1, name, &t, &v, &owners[2]));
  const int64_t n = (int64_t)M * M;
  check(kr_array_empty(context, KR_F64, 1, &n, KR_C_ORDER, &exact, &owners[3]));
  check(kr_array_empty(context, KR_F64, 1, &n, KR_C_ORDER, &f, &owners[4]));
  check(kr_array_empty(context, KR_F64, 1, &n, KR_C_ORDER, &u, &owners[5]));

  kr_operator *a = NULL;
  check(kr_operator_expression(
      context, KR_F64, 2, (int64_t[]){M, M}, KR_GENERAL,
      "v * x - diff(k[:, 1:] * diff(x, axis=0, prepend=0, append=0), axis=0)"
      "      - diff(k[1:, :] * diff(x, axis=1, prepend=0, append=0), axis=1)",
      2, (const char *[]){"k", "v"}, (kr_array[]){k, v}, &a));

  /* f comes from a known u, so that the answer can be checked. */
  check(kr_random_normal(&(kr_random){.seed = 1}, 0, 1, &exact));
  check(kr_operator_apply(a, &exact, &f));

  kr_report report;
  check(kr_solve(a, &f, &u, NULL, &report));
  puts(report.message);

  double error = 0;
  const kr_array result = kr_array_scalar(&error, KR_F64);
  check(kr_eval("norm(u - exact) / norm(exact)", 2, (const char *[]){"u", "exact"},
                (kr_array[]){u, exact}, &result));
  printf("by %s with %s; the error is %.1e\n", report.method, report.precond, error);

  kr_operator_destroy(a);
  for (int j = 0; j < 6; j++) {
    kr_buffer_destroy(owners[j]);
  }
  kr_context_destroy(context);
  return !(error < 1e-5);
}
