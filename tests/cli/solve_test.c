#include <stdio.h>
#include <unistd.h>

#include "tests/support/program.h"

#define ARRAY "%%MatrixMarket matrix array "

static const char *file_t(void) {
  return write_text("t.mtx", ARRAY "real symmetric\n3 3\n4\n1\n0\n3\n1\n2\n");
}

static const char *file_b(void) {
  return write_text("b.mtx", ARRAY "real general\n3 1\n6\n10\n8\n");
}

REAL_DEVICE_TEST(solve, it_writes_x_and_reports_in_json) {
  const char *x = path_to("x.mtx");
  const char *device = kr_context_device(context);
  const char *precisions[] = {"double", "single"};
  for (int k = 0; k < 2; k++) {
    const outcome o = KRAIT("solve", file_t(), file_b(), "-o", x, "--json", "--device", device,
                            "--precision", precisions[k], "--method=minres", "--precond", "jacobi");
    EXITS(o, 0);
    cr_assert_str_empty(o.err);
    cr_assert_leq(distance(3, read_values(x, 3, 1), NUMBERS(1, 2, 3)), k ? 1e-5 : 1e-12);
    CONTAINS(o.out, "{\"status\": \"converged\"");
    CONTAINS(o.out, "\"method\": \"minres\", \"precond\": \"jacobi\"");
    CONTAINS(o.out, device);
    cr_assert(json_number(&o, "rows") == 3 && json_number(&o, "cols") == 3);
    cr_assert(json_number(&o, "nonzeros") == 7 && json_number(&o, "iterations") == 3);
    cr_assert_leq(json_number(&o, "residual"), k ? 1e-5 : 1e-8);
    cr_assert(json_number(&o, "read_seconds") > 0 && json_number(&o, "setup_seconds") > 0 &&
              json_number(&o, "solve_seconds") > 0);
  }
}

REAL_DEVICE_TEST(solve, mixed_precision_iterates_in_single_for_an_x_in_double) {
  const char *x = path_to("x.mtx");
  const outcome o = KRAIT("solve", file_t(), file_b(), "-o", x, "--json", "--precision", "mixed",
                          "--rtol", "1e-13", "--device", kr_context_device(context));
  EXITS(o, 0);
  cr_assert_leq(distance(3, read_values(x, 3, 1), NUMBERS(1, 2, 3)), 1e-12);
  CONTAINS(o.out, "\"precision\": \"mixed\"");
  CONTAINS(o.out, "\"precision\": \"single\"");
}

REAL_DEVICE_TEST(solve, without_b_it_solves_for_the_known_solution_with_any_shift) {
  const char *x = path_to("x.mtx");
  const char *shifts[] = {"0", "-0.5", "1+2i"};
  for (int k = 0; k < 3; k++) {
    const outcome o = KRAIT("solve", file_t(), "-o", x, "--json", "--shift", shifts[k], "--device",
                            kr_context_device(context));
    EXITS(o, 0);
    CONTAINS(o.err, "No b was given");
    cr_assert_leq(distance(3, read_values(x, 3, 1), NUMBERS(1 + sin(1), 1 + sin(4), 1 + sin(9))),
                  1e-12);
    cr_assert_leq(json_number(&o, "error"), 1e-12);
  }
}

CPU_TEST(solve, the_shift_is_subtracted_and_b_may_be_complex) {
  const char *b = write_text("b.mtx", ARRAY "complex general\n1 3\n5 3\n8 1\n5 0\n");
  const char *x = path_to("x.mtx");
  EXITS(KRAIT("solve", file_t(), b, "--shift", "1", "--x0",
              write_text("x0.mtx", ARRAY "real general\n3 1\n1\n1\n1\n"), "-o", x),
        0);
  cr_assert_leq(distance(3, read_values(x, 3, 1), NUMBERS(1 + I, 2, 3)), 1e-12);
}

CPU_TEST(solve, a_solve_that_falls_short_exits_1_and_can_be_resumed) {
  const char *x = path_to("x.mtx");
  const char *history = path_to("history.csv");
  outcome o =
      KRAIT("solve", file_t(), file_b(), "--max-iterations", "1", "-o", x, "--history", history);
  EXITS(o, 1);
  CONTAINS(o.out, "Not solved: the limit on iterations");
  cr_assert_leq(distance(3, read_values(x, 3, 1), scaled(852.0 / 3768, 3, NUMBERS(6, 10, 8))),
                1e-15);
  /* sqrt(1 - 852^2 / (200 * 3768)) */
  CONTAINS(read_text(history), "iteration,residual\n0,1\n1,0.191707");

  EXITS(KRAIT("solve", file_t(), file_b(), "--x0", x, "-o", x), 0);
  o = KRAIT("solve", file_t(), file_b(), "--x0", x, "--json");
  cr_assert_eq(json_number(&o, "iterations"), 0);
}

static const char *file_singular(void) {
  return write_text("singular.mtx", ARRAY "real symmetric\n2 2\n1\n-1\n1\n");
}

/* The pseudoinverse of [[1, -1], [-1, 1]] is a quarter of it. */
REAL_DEVICE_TEST(solve, a_singular_system_needs_pinv_or_its_null_space) {
  const char *b = write_text("b.mtx", ARRAY "real general\n2 1\n7\n-1\n");
  const char *x = path_to("x.mtx");
  const char *device = kr_context_device(context);
  outcome o = KRAIT("solve", file_singular(), b, "--device", device);
  EXITS(o, 1);
  CONTAINS(o.out, "ask for pinv");

  o = KRAIT("solve", "--pinv", file_singular(), b, "-o", x, "--json", "--device", device);
  EXITS(o, 0);
  CONTAINS(o.out, "\"status\": \"least_squares\"");
  cr_assert_float_eq(json_number(&o, "residual"), 0.6, 1e-14);
  cr_assert_leq(distance(2, read_values(x, 2, 1), NUMBERS(2, -2)), 1e-14);

  const char *sources[] = {"constant", write_text("null.mtx", ARRAY "real general\n2 1\n-3\n-3\n")};
  for (int k = 0; k < 2; k++) {
    o = KRAIT("solve", file_singular(), b, "--null-space", sources[k], "-o", x, "--json",
              "--device", device);
    EXITS(o, 0);
    cr_assert_float_eq(json_number(&o, "removed"), 0.6, 1e-14);
    cr_assert_leq(distance(2, read_values(x, 2, 1), NUMBERS(2, -2)), 1e-14);
  }
}

CPU_TEST(solve, the_method_comes_from_the_values_and_not_the_banner) {
  const char *cases[][2] = {{ARRAY "real general\n2 2\n1\n2\n2\n5\n", "minres"},
                            {ARRAY "real general\n2 2\n1\n2\n3\n4\n", "gmres"},
                            {ARRAY "complex general\n2 2\n1 0\n0 2\n0 2\n4 0\n", "sqmr"},
                            {ARRAY "real general\n2 1\n1\n2\n", "lsmr"}};
  for (int k = 0; k < 4; k++) {
    const outcome o = KRAIT("solve", write_text("a.mtx", cases[k][0]), "--json");
    EXITS(o, 0);
    CONTAINS(o.out, cases[k][1]);
    cr_assert_leq(json_number(&o, "error"), 1e-12);
  }
}

CPU_TEST(solve, it_explains_when_x_may_not_be_the_one_wanted) {
  outcome o = KRAIT("solve", file_singular());
  EXITS(o, 0);
  CONTAINS(o.err, "x* is not the only");
  o = KRAIT("solve", file_singular(), "--precond", "ldl");
  CONTAINS(o.err, "Warning: A is singular to working precision");
  o = KRAIT("solve", write_text("wide.mtx", ARRAY "real general\n1 2\n1\n2\n"));
  EXITS(o, 0);
  CONTAINS(o.err, "A is not square, so x* is not the only solution");

  /* The eigenvalues are 2 and 1e-13, so one rounding of b moves x by a thousandth. */
  o = KRAIT("solve", write_text("a.mtx", ARRAY "real symmetric\n2 2\n1\n0.9999999999999\n1\n"));
  EXITS(o, 0);
  CONTAINS(o.err, "digits of x stand");
  cr_assert_null(strstr(KRAIT("solve", file_t()).err, "only"));
}

/* Heat in a rod of n cells, with the first held at 1 and the last at n, so that x = 1, 2, ..., n.
 */
static void write_rod(int n, double penalty) {
  FILE *a = fopen(path_to("rod.mtx"), "w");
  FILE *b = fopen(path_to("rod_b.mtx"), "w");
  fprintf(a, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n", n, n, 2 * n - 1);
  fprintf(b, "%%%%MatrixMarket matrix array real general\n%d 1\n", n);
  for (int k = 1; k <= n; k++) {
    const bool is_held = k == 1 || k == n;
    fprintf(a, "%d %d %.17g\n", k, k, is_held ? penalty : 2);
    fprintf(b, "%.17g\n", is_held ? penalty * k : 0);
    if (k > 1) {
      fprintf(a, "%d %d -1\n", k, k - 1);
    }
  }
  fclose(a);
  fclose(b);
}

REAL_DEVICE_TEST(solve, a_penalty_does_not_pass_a_wrong_x_unless_the_residual_alone_is_asked_for) {
  enum { N = 50 };
  write_rod(N, 1e30);
  number expected[N];
  for (int k = 0; k < N; k++) {
    expected[k] = k + 1;
  }
  const char *a = path_to("rod.mtx");
  const char *b = path_to("rod_b.mtx");
  const char *x = path_to("x.mtx");
  outcome o = KRAIT("solve", a, b, "-o", x, "--json", "--device", kr_context_device(context));
  EXITS(o, 0);
  cr_assert_leq(distance(N, read_values(x, N, 1), expected), 1e-7);
  cr_assert_leq(json_number(&o, "error_estimate"), 1e-5);
  o = KRAIT("solve", a, b);
  CONTAINS(o.out, "relative to x, estimated");
  cr_assert_null(strstr(o.out, ", condition number"), "%s", o.out);
  cr_assert_str_empty(o.err);

  o = KRAIT("solve", a, b, "--convergence", "residual", "--json");
  CONTAINS(o.out, "\"iterations\": 1,");
  CONTAINS(o.out, "\"error_estimate\": null");
}

CPU_TEST(solve, an_x_that_rounding_keeps_from_the_tolerance_is_solved) {
  const char *a = write_text("a.mtx", ARRAY "real symmetric\n2 2\n1e10\n-1e10\n10000000003\n");
  const char *b = write_text("b.mtx", ARRAY "real general\n2 1\n0.1\n0.9\n");
  const char *x = path_to("x.mtx");
  const outcome o = KRAIT("solve", a, b, "-o", x, "--json");
  EXITS(o, 0);
  CONTAINS(o.out, "{\"status\": \"solved_to_rounding\"");
  cr_assert_gt(json_number(&o, "residual"), 1e-8);
  cr_assert_leq(distance(2, read_values(x, 2, 1), NUMBERS(1.0 / 3 + 1e-11, 1.0 / 3)), 1e-5);
  CONTAINS(KRAIT("solve", a, b).out, "as well as rounding allows");
}

CPU_TEST(solve, it_names_a_hint_that_nothing_used) {
  const outcome o =
      KRAIT("solve", file_t(), file_b(), "--near-null", file_b(), "--precond", "jacobi", "--json");
  EXITS(o, 0);
  CONTAINS(o.out, "\"unused_hints\": \"near_null\"");
  CONTAINS(KRAIT("solve", file_t(), file_b(), "--near-null", file_b(), "--precond", "jacobi").err,
           "Warning: preconditioner jacobi has no use for near_null");
}

REAL_DEVICE_TEST(solve, each_column_and_each_shift_has_its_status) {
  const char *x = path_to("x.mtx");
  const char *history = path_to("history.csv");
  const char *device = kr_context_device(context);
  outcome o = KRAIT("solve", file_t(), file_t(), "-o", x, "--history", history, "--device", device);
  EXITS(o, 0);
  CONTAINS(o.out, "Solved 3 systems");
  CONTAINS(read_text(history), "iteration,residual,column\n0,1,1\n0,1,2\n0,1,3\n");
  cr_assert_leq(distance(9, read_values(x, 3, 3), NUMBERS(1, 0, 0, 0, 1, 0, 0, 0, 1)), 1e-12);

  const char *a = write_text("a.mtx", ARRAY "real symmetric\n3 3\n1\n0\n0\n2\n0\n4\n");
  o = KRAIT("solve", a, file_b(), "--shifts", "0,1i", "-o", x, "--device", device);
  EXITS(o, 0);
  cr_assert_leq(distance(6, read_values(x, 3, 2),
                         NUMBERS(6, 6 / (1.0 - I), 5, 10 / (2.0 - I), 2, 8 / (4.0 - I))),
                1e-12);
  o = KRAIT("solve", a, file_b(), "--shifts", "0,2", "--json", "--device", device);
  EXITS(o, 1);
  CONTAINS(o.out, "\"columns\": [{\"status\": \"converged\"");
  CONTAINS(o.out, "}, {\"status\": \"inconsistent\"");
}

CPU_TEST(solve, bad_usage_and_input_exit_2_with_the_cause) {
  const char *t = file_t();
  const char *cases[][4] = {
      {t, "--rtol", "tight", "rtol is 'tight'"},
      {t, "--rtol", "1 guess=true", "must be one word"},
      {t, "--max-iteration", "5", "did you mean '--max-iterations'?"},
      {t, "--max_iterations", "5", "did you mean '--max-iterations'?"},
      {t, "--max_iteration", "5", "did you mean '--max-iterations'?"},
      {t, "--drop_tolerence", "0.1", "did you mean '--drop-tolerance'?"},
      {t, "--devcie=cpu", "--json", "which describes -o, --json, --x0, --device,"},
      {t, "--precison", "single", "did you mean '--precision'?"},
      {t, "--gues", "--json", "unknown flag '--gues'; see"},
      {t, "--method", "minress", "one of auto|minres"},
      {t, "-atol", "1", "did you mean '--atol'?"},
      {t, "--colour", "red", "unknown flag '--colour'; see"},
      {t, "--json", "--rtol", "--rtol needs a value"},
      {t, "--precision", "half", "double, single or mixed"},
      {t, "--device", "tpu", "unknown device 'tpu'"},
      {t, "--threads", "1.5", "whole number"},
      {t, "-o", t, "is an input"},
      {t, t, t, "unexpected argument"},
      {t, "-o=both", "--history=both", "name the same file"},
      {t, "--json", write_text("short.mtx", ARRAY "real general\n2 1\n1\n2\n"),
       "it is 2x1, but b must have columns of 3"},
      {t, "--shifts", "1,,2", "--shifts has ''"},
      {t, "--shifts=1,2", "--shift=1", "give one of them"},
      {t, t, "--shifts=1,2", "takes a single b"},
      {t, "--pinv", "--precond=jacobi", "which solution is the shortest"},
      {"--json", "--", "--absent", "--absent: cannot open it"},
      {"--json", "--", write_text("bad.mtx", ARRAY "real general\n1 1\nx\n"),
       "bad.mtx:3: the value is 'x'"},
      {"--method=minres", "--", write_text("skew.mtx", ARRAY "real general\n2 2\n1\n2\n3\n4\n"),
       "A(1,2) = 3 but A(2,1) = 2"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const outcome o = KRAIT("solve", cases[k][0], cases[k][1], cases[k][2]);
    EXITS(o, 2);
    CONTAINS(o.err, cases[k][3]);
    cr_assert_str_empty(o.out);
  }
  EXITS(KRAIT("solve"), 2);
  CONTAINS(KRAIT("slove", t).err, "'slove'; the commands are solve, eigs, info");
  EXITS(KRAIT("dissolve"), 2);
}

CPU_TEST(solve, a_failure_of_the_machine_exits_3) {
  const char *x = path_to("x.mtx");
  EXITS(KRAIT("solve", file_t(), "--device", "cuda:999", "-o", x), 3);
  cr_assert_neq(access(x, F_OK), 0);
  EXITS(KRAIT("solve", file_t(), "-o", path_to("absent/x.mtx")), 3);
  EXITS(KRAIT("solve", file_t(), "-o", "/dev/full"), 3);
}

CPU_TEST(solve, only_a_terminal_gets_a_progress_bar) {
  const char *words[] = {"cli/krait", "solve", "examples/laplacian.mtx", NULL};
  const outcome shown = run_on_terminal(words);
  EXITS(shown, 0);
  CONTAINS(shown.out, "0%  iteration 0  residual 1.0e+00");
  CONTAINS(shown.out, "\r\033[KSolved in");
  const outcome piped = run_program(words);
  cr_assert(!strchr(piped.err, '\r') && !strchr(piped.out, '\r'));
}

CPU_TEST(solve, the_help_lists_the_solvers_options) {
  const outcome o = KRAIT("solve", "--help");
  EXITS(o, 0);
  CONTAINS(o.out, "--precond auto|none|jacobi");
  CONTAINS(o.out, "--max-iterations N");
}

REAL_DEVICE_TEST(solve, it_reports_what_it_tried_and_the_inertia) {
  const char *a = path_to("a.mtx");
  const char *device = kr_context_device(context);
  EXITS(KRAIT("gallery", "laplacian", "40x40", "--shift", "4", "-o", a), 0);
  outcome o = KRAIT("solve", a, "--device", device, "--precond", "ldl");
  CONTAINS(o.out, "780 positive, 780 negative and 40 zero");
  EXITS(KRAIT("gallery", "laplacian", "40x40", "--shift", "3", "-o", a), 0);
  o = KRAIT("solve", a, "--device", device);
  CONTAINS(o.out, "seemed needed");
  o = KRAIT("solve", a, "--device", device, "--json", "--memory-limit", "1G");
  EXITS(o, 0);
  CONTAINS(o.out, "\"attempts\": [{\"precond\": \"none\", \"method\": \"minres\"");
  cr_assert_eq(json_number(&o, "positive") + json_number(&o, "negative"), 1600);
}

CPU_TEST(solve, it_takes_coordinates_with_a_row_for_each_node) {
  const char *one = write_text("one.txt", "0.5 1 2\n");
  const char *three = write_text("three.txt", "0 0\n0 1\n1 0\n");
  const char *two = write_text("two.txt", "0 0\n0 1\n");
  EXITS(KRAIT("solve", file_t(), "--precond", "amg", "--coordinates", one), 0);
  CONTAINS(KRAIT("solve", file_t(), "--precond", "ldl", "--coordinates", three).err,
           "has no use for coordinates");
  const outcome o = KRAIT("solve", file_t(), "--coordinates", two);
  EXITS(o, 2);
  CONTAINS(o.err, "it has 2 rows, one for each node, but those do not divide the 3 unknowns");
}

CPU_TEST(solve, it_takes_fields_and_near_null_vectors_from_files) {
  const char *fields = write_text("f.mtx", ARRAY "integer general\n3 1\n0\n1\n0\n");
  EXITS(KRAIT("solve", file_t(), "--precond", "saddle"), 2);
  EXITS(KRAIT("solve", file_t(), "--precond", "saddle", "--fields", fields), 0);
  EXITS(KRAIT("solve", file_t(), "--precond", "amg", "--near-null", file_b()), 0);
  const outcome o = KRAIT("solve", file_t(), "--fields", file_b());
  EXITS(o, 2);
  CONTAINS(o.err, "entry 1 is 6; the fields must be 0 or 1");
}
