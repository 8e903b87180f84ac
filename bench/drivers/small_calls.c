/* small_calls FORM TEXT: prints the nanoseconds that one call on arrays of 16 doubles takes, and
   the first element of its result. FORM is "ufunc" or "reduce", with a built-in name for TEXT; or
   "compiled" or "eval", with an expression in x and y. */
#include <krait/krait.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "cli/stopwatch.h"

enum { N = 16, CALLS = 20000, REPEATS = 5 };
typedef enum form { CALL, REDUCE, EVAL } form;

static const char *const names[] = {"x", "y"};

static kr_status time_calls(form f, const char *text, const kr_ufunc *ufunc) {
  double x[N], y[N], z[N];
  for (int i = 0; i < N; i++) {
    x[i] = 1 + i;
    y[i] = 0.5 * (1 + i);
  }
  const kr_array operands[] = {kr_array_vector(NULL, x, KR_F64, N),
                               kr_array_vector(NULL, y, KR_F64, N)};
  const kr_array out =
      f == REDUCE ? kr_array_scalar(z, KR_F64) : kr_array_vector(NULL, z, KR_F64, N);

  double best = 1;
  kr_status status = KR_OK;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    const double start = seconds_now();
    for (int call = 0; call < CALLS && status == KR_OK; call++) {
      if (f == CALL) {
        status = kr_ufunc_call(ufunc, 2, operands, &out);
      } else {
        status = f == REDUCE ? kr_ufunc_reduce(ufunc, operands, NULL, &out)
                             : kr_eval(text, 2, names, operands, &out);
      }
    }
    const double seconds = (seconds_now() - start) / CALLS;
    best = seconds < best ? seconds : best;
  }
  if (status == KR_OK) {
    printf("%g %.17g\n", 1e9 * best, z[0]);
  }
  return status;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: small_calls ufunc|reduce|compiled|eval TEXT\n", stderr);
    return 2;
  }
  const bool is_name = strcmp(argv[1], "ufunc") == 0 || strcmp(argv[1], "reduce") == 0;
  const form f = strcmp(argv[1], "eval") == 0 ? EVAL : (form)(strcmp(argv[1], "reduce") == 0);
  kr_ufunc *ufunc = NULL;
  kr_status status = is_name ? kr_ufunc_builtin(argv[2], &ufunc)
                             : kr_ufunc_from_expression(argv[2], 2, names, &ufunc);
  status = status ? status : time_calls(f, argv[2], ufunc);
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
  }
  kr_ufunc_destroy(ufunc);
  return status != KR_OK;
}
