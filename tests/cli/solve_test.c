#include <unistd.h>

#include "tests/cli/program.h"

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

CPU_TEST(solve, bad_usage_and_input_exit_2_with_the_cause) {
  const char *t = file_t();
  const char *cases[][4] = {
      {t, "--rtol", "tight", "rtol is 'tight'"},
      {t, "--rtol", "1 guess=true", "must be one word"},
      {t, "--max-iteration", "5", "did you mean '--max-iterations'?"},
      {t, "--json", "--rtol", "--rtol needs a value"},
      {t, "--precision", "half", "double or single"},
      {t, "--device", "tpu", "unknown device 'tpu'"},
      {t, "--threads", "1.5", "whole number"},
      {t, "-o", t, "is an input"},
      {t, t, t, "unexpected argument"},
      {t, "-o=both", "--history=both", "name the same file"},
      {t, "--json", t, "it is 3x3, but b must be one column of 3"},
      {"--json", "--", "--absent", "--absent: cannot open it"},
      {"--json", "--", write_text("bad.mtx", ARRAY "real general\n1 1\nx\n"),
       "bad.mtx:3: the value is 'x'"},
      {"--json", "--", write_text("skew.mtx", ARRAY "real general\n2 2\n1\n2\n3\n4\n"),
       "A(1,2) = 3 but A(2,1) = 2"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const outcome o = KRAIT("solve", cases[k][0], cases[k][1], cases[k][2]);
    EXITS(o, 2);
    CONTAINS(o.err, cases[k][3]);
    cr_assert_str_empty(o.out);
  }
  EXITS(KRAIT("solve"), 2);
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

REAL_DEVICE_TEST(examples, they_solve_their_systems) {
  EXITS(run_program((const char *[]){"examples/hermitian_callback", NULL}), 0);
  const char *on_any_device[] = {"examples/stencil", "examples/expression_operator",
                                 "examples/spin_chain"};
  for (int k = 0; k < 3; k++) {
    EXITS(run_program((const char *[]){on_any_device[k], kr_context_device(context), NULL}), 0);
  }
}
