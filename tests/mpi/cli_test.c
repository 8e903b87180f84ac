#include "tests/support/program.h"

#define MPIRUN(ranks, ...) \
  run_program((const char *[]){"tests/mpi/mpirun.sh", #ranks, __VA_ARGS__, NULL})
#define SOLVE(ranks, ...) MPIRUN(ranks, "mpi/krait-mpi", "solve", __VA_ARGS__)

static int count_of(const char *text, const char *words) {
  const char *found = strstr(text, words);
  return found ? 1 + count_of(found + 1, words) : 0;
}

static void assert_same_array(const char *found, const char *expected, int64_t rows, int64_t cols) {
  cr_assert_lt(
      distance(rows * cols, read_values(found, rows, cols), read_values(expected, rows, cols)),
      1e-7);
}

REAL_DEVICE_TEST(mpi_cli, it_gives_one_report_and_the_serial_answer) {
  const char *a = path_to("a.mtx.gz");
  const char *x = path_to("x.mtx");
  KRAIT("gallery", "magnetic", "20x20", "-o", a);
  const outcome alone = KRAIT("solve", a, "--json", "-o", path_to("alone.mtx"));
  const outcome o = SOLVE(3, a, "--json", "-o", x, "--history", path_to("h.csv"), "--device",
                          strcmp(kr_context_device(context), "cpu") == 0 ? "cpu" : "cuda");
  EXITS(o, 0);
  cr_assert(count_of(o.out, "\n") == 1 && count_of(o.err, "No b was given") == 1, "%s", o.err);
  CONTAINS(o.out, kr_context_device(context));
  cr_assert_eq(json_number(&o, "ranks"), 3);
  const char *const same[] = {"rows", "cols", "nonzeros", "iterations"};
  for (int k = 0; k < 4; k++) {
    cr_assert_eq(json_number(&o, same[k]), json_number(&alone, same[k]), "%s", same[k]);
  }
  cr_assert_float_eq(json_number(&o, "error") / json_number(&alone, "error"), 1, 1e-3);
  cr_assert_eq(count_of(read_text(path_to("h.csv")), "\n"), json_number(&o, "iterations") + 2);
  assert_same_array(x, path_to("alone.mtx"), 400, 1);
}

CPU_TEST(mpi_cli, it_takes_the_flags_of_krait_solve_with_more_ranks_than_rows) {
  const char *a = write_text("a.mtx", BANNER "array real symmetric\n2 2\n1\n-1\n1\n");
  const char *b = write_text("b.txt", "3 1\n");
  const char *x = path_to("x.mtx");
  EXITS(SOLVE(3, a, b, "--pinv", "-o", x), 0);
  cr_assert_lt(distance(2, read_values(x, 2, 1), NUMBERS(0.5, -0.5)), 1e-8);
  EXITS(SOLVE(3, a, b, "--null-space", "constant", "--x0", x, "--threads", "1", "-o", x), 0);
  cr_assert_lt(distance(2, read_values(x, 2, 1), NUMBERS(0.5, -0.5)), 1e-8);
  EXITS(SOLVE(3, a, b, "--shifts", "1,-2", "--precision", "single", "-o", x), 0);
  cr_assert_lt(distance(4, read_values(x, 2, 2), NUMBERS(-1, 1.25, -3, 0.75)), 1e-5);
}

CPU_TEST(mpi_cli, it_divides_the_rows_between_blocks) {
  KRAIT("gallery", "laplacian", "15x15", "-o", path_to("a.mtx"));
  EXITS(SOLVE(2, path_to("a.mtx"), "--precond", "amg", "--block-size", "3"), 0);

  EXITS(SHELL("seq 75 | sed 's/.*/0 & 1/' >'%s'", path_to("nodes.txt")), 0);
  EXITS(SOLVE(2, path_to("a.mtx"), "--precond", "amg", "--coordinates", path_to("nodes.txt")), 0);
}

CPU_TEST(mpi_cli, it_reads_a_rectangular_matrix_from_standard_input) {
  const char *a = write_text("a.mtx", BANNER "array real general\n3 2\n1\n0\n1\n0\n1\n1\n");
  const char *x = path_to("x.mtx");
  EXITS(SHELL("tests/mpi/mpirun.sh 2 mpi/krait-mpi solve - '%s' -o '%s' <'%s'",
              write_text("b.txt", "1\n1\n5\n"), x, a),
        0);
  cr_assert_lt(distance(2, read_values(x, 2, 1), NUMBERS(2, 2)), 1e-8);
}

CPU_TEST(mpi_cli, a_failure_is_told_once_with_its_exit_status) {
  const char *a = write_text("a.mtx", BANNER "array real symmetric\n2 2\n1\n-1\n1\n");
  const struct {
    outcome o;
    int status;
    const char *words;
  } cases[] = {
      {SOLVE(2, a, write_text("b.txt", "1\n1\n")), 1, "Not solved"},
      {SOLVE(2, a, write_text("c.txt", "1\nx\n")), 2, "c.txt:2: a value is 'x'"},
      {SOLVE(2, a, "--fields", write_text("f.txt", "0\n2\n")), 2, "entry 2 is 2"},
      {SOLVE(2, a, "--rtoll=1"), 2, "did you mean '--rtol'"},
      {SOLVE(2, a, "-o", "/proc/x"), 3, "cannot write it"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const outcome o = cases[k].o;
    EXITS(o, cases[k].status);
    cr_assert_eq(count_of(o.out, cases[k].words) + count_of(o.err, cases[k].words), 1, "%s", o.err);
  }
}

CPU_TEST(mpi_cli, the_examples_check_their_own_answers) {
  EXITS(MPIRUN(3, "examples/mpi_halo"), 0);
  EXITS(MPIRUN(3, "examples/mpi_halo_fortran"), 0);
  EXITS(MPIRUN(2, "examples/mpi_rows"), 0);
}

CPU_TEST(mpi_cli, eigs_gives_the_serial_vectors) {
  const char *a = path_to("a.mtx");
  KRAIT("gallery", "laplacian", "11x16", "-o", a);
  EXITS(KRAIT("eigs", a, "--count", "1", "--rtol", "1e-10", "-o", path_to("alone.mtx")), 0);
  const outcome o = MPIRUN(3, "mpi/krait-mpi", "eigs", a, "--count", "1", "--rtol", "1e-10",
                           "--json", "-o", path_to("v.mtx"));
  EXITS(o, 0);
  cr_assert(count_of(o.out, "\n") == 1 && json_number(&o, "ranks") == 3);
  const number *found = read_values(path_to("v.mtx"), 176, 1);
  const number *alone = read_values(path_to("alone.mtx"), 176, 1);
  cr_assert_lt(distance(176, scaled(copysign(1, creal(*found * *alone)), 176, found), alone), 1e-7);
}

/* The rows of a grid's matrix, shuffled. `diagonal` replaces that of the file's row 1000. */
static const char *write_shuffled_grid(const char *diagonal) {
  EXITS(SHELL("awk 'function at(k) { return k * 1009 %% 3600 + 1 } BEGIN { print "
              "\"%%%%MatrixMarket matrix "
              "coordinate real symmetric\"; print 3600, 3600, 3600 + 2 * 3540; for (k = 0; k < "
              "3600; k++) { "
              "print at(k), at(k), at(k) == 1000 ? \"%s\" : 4; if (k %% 60) print at(k), at(k - "
              "1), -1; "
              "if (k >= 60) print at(k), at(k - 60), -1 } }' >'%s'",
              diagonal, path_to("a.mtx")),
        0);
  return path_to("a.mtx");
}

CPU_TEST(mpi_cli, a_poor_order_costs_no_iterations_and_x_keeps_it) {
  const char *a = write_shuffled_grid("4");
  const char *b = path_to("b.txt");
  EXITS(SHELL("seq 3600 >'%s'", b), 0);
  const outcome alone =
      KRAIT("solve", a, b, "--precond", "amg", "--json", "-o", path_to("alone.mtx"));
  const outcome o = SOLVE(3, a, b, "--precond", "amg", "--json", "-o", path_to("x.mtx"));
  EXITS(o, 0);
  cr_assert_leq(json_number(&o, "iterations"), 1.3 * json_number(&alone, "iterations"));
  assert_same_array(path_to("x.mtx"), path_to("alone.mtx"), 3600, 1);
}

CPU_TEST(mpi_cli, messages_name_the_files_rows_and_lines) {
  const outcome zero = SOLVE(3, write_shuffled_grid("0"), "--precond", "ic");
  EXITS(zero, 2);
  CONTAINS(zero.err, "row 1000");
  const char *a = write_shuffled_grid("four");
  const outcome alone = KRAIT("solve", a);
  CONTAINS(SOLVE(3, a).err, strstr(alone.err, "a.mtx:"));
}

CPU_TEST(mpi_cli, bound_threads_leave_a_rank_all_its_cores) {
  EXITS(SHELL("env -u OMP_NUM_THREADS OMP_PROC_BIND=true tests/mpi/mpirun.sh 1 tests/mpi_ranks "
              "'the_ranks_share_the_cores*'"),
        0);
}
