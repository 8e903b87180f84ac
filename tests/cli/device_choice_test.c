#include "cli/device_choice.h"

#include "tests/support/program.h"

static device_choice for_a_cube(int64_t side, int threads) {
  const int64_t rows = side * side * side;
  device_choice choice;
  cr_assert_eq(weigh_devices(KR_F64, rows, 7 * rows, threads, &choice), KR_OK);
  return choice;
}

/* The iteration at which it moves, or 0, in a solve that gains its 8 digits steadily. */
static int64_t moves_at(device_choice choice, int64_t iterations, int64_t columns) {
  int64_t found = 0;
  for (int64_t k = 0; k < iterations * columns; k++) {
    const int64_t iteration = k / columns;
    const kr_progress now = {iteration, 1000000, pow(1e-8, (double)iteration / (double)iterations),
                             1e-8, k % columns};
    if (is_worth_moving(&choice, &now)) {
      cr_assert_eq(found, 0);
      found = iteration;
    }
  }
  return found;
}

Test(device_choice, a_large_matrix_starts_on_a_gpu_and_sooner_with_few_threads) {
  const device_choice choices[] = {for_a_cube(32, 1), for_a_cube(100, 16), for_a_cube(100, 1),
                                   for_a_cube(200, 16)};
  for (int k = 0; k < 4; k++) {
    cr_assert_eq(is_worth_a_gpu(&choices[k]), k >= 2, "%d", k);
  }
}

Test(device_choice, a_long_solve_moves_early_and_a_short_or_tiny_one_stays) {
  const int64_t long_solve = moves_at(for_a_cube(64, 16), 10000, 1);
  cr_assert(long_solve > 0 && long_solve <= 256, "%ld", long_solve);
  cr_assert_eq(moves_at(for_a_cube(64, 16), 200, 1), 0);
  cr_assert_gt(moves_at(for_a_cube(64, 16), 200, 50), 0);
  cr_assert_eq(moves_at(for_a_cube(10, 1), 100000, 1), 0);
  cr_assert_eq(moves_at((device_choice){0}, 100000, 1), 0);
}

/* On a machine with no GPU, it goes on where it is. */
Test(device_choice, a_long_solve_ends_as_one_that_asked_for_its_device_does) {
  const char *a = path_to("a.mtx");
  const char *paths[] = {path_to("x.mtx"), path_to("y.mtx")};
  EXITS(KRAIT("gallery", "laplacian", "40x40x40", "--shift", "0.5", "-o", a), 0);
  const char *b = path_to("b.mtx");
  EXITS(KRAIT("solve", a, "-o", b, "--rtol", "0.5"), 0);
  char description[128];
  const bool has_gpu = kr_device_describe("cuda", sizeof description, description) == KR_OK;
  const char *devices[] = {"auto", has_gpu ? "cuda" : "cpu"};
  for (int k = 0; k < 2; k++) {
    const outcome o = KRAIT("solve", a, b, "-o", paths[k], "--device", devices[k], "--threads", "1",
                            "--precond", "none", "--rtol", "0", "--max-iterations", "2500");
    EXITS(o, 1);
    CONTAINS(o.out, has_gpu ? "on cuda:0" : "on cpu");
    cr_assert_eq(strstr(o.err, "starts again") != NULL, has_gpu && k == 0, "%s", o.err);
  }
  cr_assert_leq(distance(64000, read_values(paths[0], 64000, 1), read_values(paths[1], 64000, 1)),
                0);
}
