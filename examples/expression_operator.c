/* Solves a Schrodinger equation, -u'' + (V - E) u = f, on a square with u = 0 at its edge. The
   operator is views and one expression, and runs unchanged on a GPU: pass "cuda". */
#include <krait/krait.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 100 }; /* points a side */

typedef struct schrodinger {
  kr_array padded;    /* (M + 2, M + 2), with a border that stays zero */
  kr_array potential; /* (M, M) */
} schrodinger;

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

static kr_status apply(void *user, const kr_array *x, const kr_array *y) {
  const schrodinger *h = user;
  const int64_t square[] = {M, M};
  kr_array u, inside, out;
  kr_status status = kr_array_reshape(x, 2, square, KR_C_ORDER, &u);
  status = status ? status : kr_array_reshape(y, 2, square, KR_C_ORDER, &out);
  status = status ? status : kr_array_index(&h->padded, "1:-1, 1:-1", &inside);
  status = status ? status : kr_array_copy(&u, &inside);
  return status ? status
                : kr_eval("(4 + v) * u - p[:-2, 1:-1] - p[2:, 1:-1] - p[1:-1, :-2] - p[1:-1, 2:]",
                          3, (const char *[]){"u", "p", "v"},
                          (kr_array[]){u, h->padded, h->potential}, &out);
}

int main(int argc, char **argv) {
  kr_context *context = NULL;
  check(kr_context_create(argc > 1 ? argv[1] : "cpu", &context));

  schrodinger h;
  kr_array t, exact, f, u;
  kr_buffer *owners[6];
  const int64_t n = (int64_t)M * M;
  check(kr_array_zeros(context, KR_F64, 2, (int64_t[]){M + 2, M + 2}, KR_C_ORDER, &h.padded,
                       &owners[0]));
  check(kr_array_linspace(context, KR_F64, -1, 1, M, &t, &owners[1]));
  check(
      kr_eval_new("t[:, None]**2 + t**2", 1, (const char *[]){"t"}, &t, &h.potential, &owners[2]));
  check(kr_array_empty(context, KR_F64, 1, &n, KR_C_ORDER, &exact, &owners[3]));
  check(kr_array_empty(context, KR_F64, 1, &n, KR_C_ORDER, &f, &owners[4]));
  check(kr_array_empty(context, KR_F64, 1, &n, KR_C_ORDER, &u, &owners[5]));

  /* f comes from a known u, so that the answer can be checked. */
  kr_operator *a = NULL;
  kr_report report;
  check(kr_operator_callback(context, KR_F64, n, n, KR_SYMMETRIC, apply, &h, &a));
  check(kr_random_normal(&(kr_random){.seed = 1}, 0, 1, &exact));
  check(kr_operator_apply(a, &exact, &f));
  check(kr_eval("f - 0.1 * u", 2, (const char *[]){"f", "u"}, (kr_array[]){f, exact}, &f));
  check(kr_solve(a, &f, &u, "shift=0.1 rtol=1e-12", &report));

  double error = 0;
  const kr_array result = kr_array_scalar(&error, KR_F64);
  check(kr_eval("max(abs(u - exact))", 2, (const char *[]){"u", "exact"}, (kr_array[]){u, exact},
                &result));
  printf("%s\nthe largest error is %.1e\n", report.message, error);

  kr_operator_destroy(a);
  for (int k = 0; k < 6; k++) {
    kr_buffer_destroy(owners[k]);
  }
  kr_context_destroy(context);
  return !(error < 1e-7);
}
