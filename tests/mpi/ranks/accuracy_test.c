/* The three tests, and the rescaling, over ranks. */
#include "tests/mpi/ranks/systems.h"

enum { SIDE = 9, N = SIDE * SIDE };

typedef enum spoiling {
  CLEAN,
  IDENTITY_ROWS,
  PENALTY,
  OTHER_UNITS,
  ALL_AT_ONCE,
  SPOILINGS
} spoiling;

static matrix spoil(matrix clean, spoiling how) {
  const matrix a = scaled(clean, how == IDENTITY_ROWS ? 1e-11 : 1, 0);
  for (int i = 0; i < N; i++) {
    const double unit = how >= OTHER_UNITS ? pow(10, 8 * sin(i * i)) : 1;
    const bool is_identity = i % SIDE == 0 && (how == IDENTITY_ROWS || how == ALL_AT_ONCE);
    AT(a, i, i) += i % SIDE == 4 && (how == PENALTY || how == ALL_AT_ONCE) ? 1e30 : 0;
    for (int j = 0; j < N; j++) {
      AT(a, i, j) = unit * (is_identity ? i == j : AT(a, i, j));
    }
  }
  return a;
}

static solution solve_for(kr_operator *op, matrix a, matrix x, const char *options) {
  const solution s = solve_with(solver_of(op, options), a.cols, product(a, x));
  const double error = distance(s.x, x);
  CHECK(s.status == KR_OK && error <= 1e-5 && error <= fmax(1e-12, 100 * s.report.error_estimate),
        "%s: the error is %g; %s", options, error, s.report.message);
  CHECK(is_same_everywhere(&s.report.error_estimate, sizeof(double)), "the estimates differ");
  return s;
}

TEST(a_spoilt_matrix_is_made_symmetric_across_the_ranks) {
  const matrix x = noise(KR_F64, N, 1, 1);
  int64_t most = 0;
  for (spoiling how = CLEAN; how < SPOILINGS; how++) {
    const matrix a = spoil(grid(SIDE), how);
    const solution s = solve_for(distributed(a), a, x, "method=cg precond=none");
    most = how == CLEAN ? s.report.iterations * 5 / 4 : most;
    CHECK(s.report.iterations <= most, "spoiling %d: %ld iterations", how, s.report.iterations);
    solve_for(distributed(a), a, x, "");
    solve_for(distributed(a), a, x, "precond=amg reductions=one");
  }
}

TEST(a_spoilt_callback_or_general_matrix_gives_the_right_x) {
  const matrix x = noise(KR_C128, N, 1, 2);
  for (spoiling how = IDENTITY_ROWS; how < SPOILINGS; how++) {
    const matrix a = spoil(grid(SIDE), how);
    const matrix general = spoil(ring(KR_C128, N, KR_GENERAL, 1), how);
    solve_for(callback(a, how == PENALTY ? KR_SYMMETRIC : KR_GENERAL, NULL), a, x, "");
    solve_for(distributed(general), general, x, "");
  }
}

REAL_DEVICE_TEST(columns_in_different_units_are_scaled) {
  const matrix a = noise(KR_F64, 40, 9, 3);
  const matrix x = noise(KR_F64, 9, 1, 4);
  for (int j = 0; j < a.cols; j++) {
    x.at[j] /= pow(10, j);
    for (int i = 0; i < a.rows; i++) {
      AT(a, i, j) *= pow(10, j);
    }
  }
  const solution s = solve_for(distributed(a), a, x, "");
  CHECK(strcmp(s.report.precond, "jacobi") == 0, "it took %s", s.report.precond);
}
