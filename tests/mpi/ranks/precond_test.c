#include "tests/mpi/ranks/systems.h"
#include "tests/support/slow_allocator.h"

static kr_operator *preconditioner_of(kr_operator *a, const char *options) {
  kr_operator *m = NULL;
  OK(kr_operator_preconditioner(a, options, NULL, &m));
  return keep_operator(m);
}

static matrix applied(kr_operator *op, matrix x) {
  const kr_array own = own_rows(x);
  const kr_array y = own_rows(x);
  OK(kr_operator_apply(op, &own, &y));
  return whole_of(&y, x.rows);
}

/* The constraints come last, and so are on other ranks than their unknowns. */
static matrix saddle_point(void) {
  const matrix f = ring(KR_F64, 40, KR_SYMMETRIC, 1);
  const matrix a = zeros(KR_F64, 60, 60);
  for (int k = 0; k < 40 * 40; k++) {
    AT(a, k / 40, k % 40) = f.at[k];
  }
  for (int k = 0; k < 40; k++) {
    AT(a, k, 40 + k / 2) = AT(a, 40 + k / 2, k) = 1 + k % 3;
    AT(a, 40 + k / 2, 40 + k / 2) = -1e-9;
  }
  return a;
}

TEST(jacobi_is_that_of_the_whole_matrix) {
  const matrix a = saddle_point();
  const matrix x = noise(KR_F64, a.rows, 1, 1);
  const kr_array whole = on_host(x);
  const kr_array expected = on_host(x);
  OK(kr_operator_apply(preconditioner_of(serial(a), "precond=jacobi"), &whole, &expected));
  const matrix found = applied(preconditioner_of(distributed(a), "precond=jacobi"), x);
  CHECK(distance(found, from_host(&expected)) < 1e-15, "the weights differ");
}

static matrix own_blocks(matrix a) {
  const matrix blocks = zeros(a.dtype, a.rows, a.cols);
  for (int which = 0; which < ranks; which++) {
    const share s = share_of(which, a.rows);
    for (int i = s.first; i < s.first + s.count; i++) {
      memcpy(&AT(blocks, i, s.first), &AT(a, i, s.first), s.count * sizeof(number));
    }
  }
  return blocks;
}

TEST(with_no_overlap_a_factorisation_inverts_each_ranks_own_block) {
  const matrix a = ring(KR_C128, 40, KR_HERMITIAN, 1);
  const matrix x = noise(KR_C128, 40, 1, 1);
  for (int k = 0; k < 2; k++) {
    kr_operator *m =
        preconditioner_of(distributed(a), k ? "precond=ldl overlap=0" : "precond=lu overlap=0");
    CHECK(distance(applied(m, product(own_blocks(a), x)), x) < 1e-13, "it is no inverse");
    kr_preconditioner_info info;
    OK(kr_preconditioner_describe(m, &info));
    CHECK(info.has_inertia == (k && ranks == 1), "the blocks' inertia is not the matrix's");
  }
}

REAL_DEVICE_TEST(gathered_factors_invert_the_whole_matrix) {
  const matrix a = saddle_point();
  const matrix x = noise(KR_F64, 60, 1, 1);
  for (int k = 0; k < 2; k++) {
    kr_operator *m =
        preconditioner_of(distributed(a), k ? "precond=ldl gather=true" : "precond=lu gather=true");
    CHECK(distance(applied(m, product(a, x)), x) < 1e-12, "it is no inverse");
    kr_preconditioner_info info;
    OK(kr_preconditioner_describe(m, &info));
    CHECK(!k || (info.has_inertia && info.positive == 40 && info.negative == 20),
          "the inertia is wrong");
  }
}

/* Each row has its one entry in another rank's columns, so no block can be inverted. */
REAL_DEVICE_TEST(auto_gathers_what_nothing_else_solves) {
  const int n = 900;
  const matrix a = zeros(KR_F64, n, n);
  for (int k = 0; k < n; k++) {
    AT(a, k, (k + n / 2 + 1) % n) = 1 + k % 7;
  }
  const matrix b = noise(KR_F64, n, 1, 1);
  const solution s = solve_with(solver_of(distributed(a), ""), n, b);
  check_solved(a, b, &s, "auto");
}

REAL_DEVICE_TEST(each_layer_of_overlap_saves_iterations) {
  const matrix a = grid(30);
  const matrix b = noise(KR_F64, a.rows, 1, 1);
  kr_operator *op = distributed(a);
  for (int k = 0; k < 2 && share_of(ranks - 1, a.rows).count < a.rows; k++) {
    int64_t before = INT64_MAX;
    for (int overlap = 0; overlap <= 2; overlap++) {
      const char *options = text_of("precond=%s overlap=%d", k ? "ldl" : "lu", overlap);
      const solution s = solve_with(solver_of(op, options), a.cols, b);
      check_solved(a, b, &s, options);
      CHECK(s.report.iterations < before, "%s takes %ld iterations", options, s.report.iterations);
      before = s.report.iterations;
    }
  }
}

/* An overlap is counted twice, which may cost a weak factorisation more than it gains. */
REAL_DEVICE_TEST(every_kind_serves) {
  const char *const kinds[] = {"jacobi", "equilibrate", "matching", "block_jacobi", "chebyshev",
                               "ic0",    "ic",          "ilu0",     "ilut",         "lu",
                               "ildl",   "ldl",         "amg"};
  const matrix a = grid(24);
  const matrix b = noise(KR_F64, a.rows, 1, 1);
  kr_operator *op = distributed(a);
  const solution plain = solve_with(solver_of(op, "precond=none"), a.cols, b);
  for (int k = 0; k < COUNT(kinds); k++) {
    int64_t counts[2];
    for (int overlap = 0; overlap < 2; overlap++) {
      const char *options = text_of("precond=%s overlap=%d", kinds[k], overlap);
      const solution s = solve_with(solver_of(op, options), a.cols, b);
      check_solved(a, b, &s, options);
      counts[overlap] = s.report.iterations;
    }
    CHECK((k < 4 || 2 * counts[0] < plain.report.iterations) && counts[1] <= 1.25 * counts[0],
          "%s takes %ld iterations, and %ld with an overlap", kinds[k], counts[0], counts[1]);
  }
  kr_solver *solver = solver_of(callback(a, KR_SYMMETRIC, NULL), "precond=chebyshev");
  const solution s = solve_with(solver, a.cols, b);
  check_solved(a, b, &s, "a callback");
}

TEST(a_saddle_point_takes_inverses_that_communicate) {
  const matrix a = saddle_point();
  const matrix b = noise(KR_F64, 60, 1, 1);
  const share own = share_of(rank, 60);
  int32_t fields[60];
  int64_t counts[2] = {0, 0};
  for (int k = 0; k < own.count; k++) {
    counts[fields[k] = own.first + k >= 40]++;
  }
  kr_operator *inverses[2];
  for (int k = 0; k < 2; k++) {
    kr_operator *identity = NULL;
    OK(kr_operator_identity(context, KR_F64, counts[k], &identity));
    OK(kr_operator_inner_solve(solver_of(keep_operator(identity), ""), &inverses[k]));
    keep_operator(inverses[k]);
  }
  const kr_array field_array = kr_array_vector(NULL, fields, KR_I32, own.count);
  const kr_hints hints = {.fields = &field_array, inverses[0], inverses[1]};
  kr_solver *solver = solver_of(distributed(a), "precond=saddle restart=60");
  OK(kr_solver_set_hints(solver, &hints));
  const solution s = solve_with(solver, 60, b);
  check_solved(a, b, &s, "saddle");

  OK(kr_solver_set_hints(solver, &(kr_hints){.fields = &field_array}));
  const solution own_inverses = solve_with(solver, 60, b);
  check_solved(a, b, &own_inverses, "with Krait's inverses");
}

/* Each rank's is a solver of its own, whose iterations differ from the others'. */
REAL_DEVICE_TEST(any_local_operator_is_a_block) {
  const matrix a = grid(12);
  const matrix b = noise(KR_F64, a.rows, 1, 1);
  const share own = share_of(rank, a.rows);
  const matrix block = zeros(KR_F64, own.count, own.count);
  for (int k = 0; k < own.count * own.count; k++) {
    block.at[k] = AT(a, own.first + k / own.count, own.first + k % own.count);
  }
  const kr_sparse entries = sparse_of(block, true);
  kr_operator *local[2] = {NULL, NULL};
  OK(kr_operator_sparse(context, &entries, &local[0]));
  local[0] = preconditioner_of(keep_operator(local[0]), "precond=ic");
  if (strcmp(kr_context_device(context), "cpu") == 0) {
    OK(kr_operator_inner_solve(solver_of(serial(block), text_of("rtol=1e-%d", 2 + rank)),
                               &local[1]));
    keep_operator(local[1]);
  }
  for (int k = 0; k < 2 && local[k]; k++) {
    kr_solver *solver = solver_of(callback(a, KR_SYMMETRIC, NULL), "");
    OK(kr_solver_set_preconditioner(solver, local[k]));
    const solution s = solve_with(solver, a.cols, b);
    check_solved(a, b, &s, s.report.method);
    CHECK(s.report.iterations < 25, "it took %ld iterations", s.report.iterations);
  }
}

REAL_DEVICE_TEST(auto_moves_on_together_and_follows_new_values) {
  const int n = 600;
  const matrix a = zeros(KR_F64, n, n);
  for (int k = 0; k < n; k++) {
    AT(a, k, k) = 2;
    AT(a, k, (k + 1) % n) = AT(a, (k + 1) % n, k) = k + 1 < n ? -1 : 0;
  }
  const matrix b = noise(KR_F64, n, 1, 1);
  kr_operator *op = distributed(a);
  kr_solver *solver = solver_of(op, "");
  const solution first = solve_with(solver, n, b);
  check_solved(a, b, &first, "auto");
  CHECK(first.report.attempts > 1 && first.report.iterations < n / 2, "%s", first.report.message);

  const kr_sparse doubled = sparse_of(scaled(a, 2, 0), false);
  OK(kr_operator_set_values(op, &doubled.values));
  const solution second = solve_with(solver, n, b);
  check_solved(scaled(a, 2, 0), b, &second, "new values");
  CHECK(second.report.attempts == 1 && strcmp(second.report.precond, first.report.precond) == 0,
        "%s", second.report.message);
}

TEST(a_block_that_one_rank_cannot_factor_is_refused_on_all) {
  const matrix a = ring(KR_F64, 60, KR_SYMMETRIC, 1);
  AT(a, 59, 59) = -1;
  const solution s =
      solve_with(solver_of(distributed(a), "precond=amg"), 60, noise(KR_F64, 60, 1, 1));
  REFUSED(s.status, "it needs a definite matrix");
}

TEST(one_ranks_unsymmetric_block_is_named_to_all) {
  const matrix block = ring(KR_F64, 5, is_last() ? KR_GENERAL : KR_SYMMETRIC, 1);
  const kr_sparse entries = sparse_of(block, true);
  kr_operator *a = NULL;
  OK(kr_operator_sparse(context, &entries, &a));
  REFUSED(kr_operator_check_symmetry(keep_operator(a), KR_SYMMETRIC), "it is not symmetric: A(");
  REFUSED(kr_operator_preconditioner(a, "precond=ic", NULL, &a), "but it is not symmetric: A(");
}

static int stop_set_up(void *user, const kr_progress *progress) {
  return (int)progress->is_setting_up;
}

CPU_TEST(one_ranks_monitor_stops_the_set_up_on_all) {
  static bool is_slow;
  OK(kr_context_set_allocator(context, allocate_slowly, release_plainly, &is_slow));
  const matrix a = grid(12);
  const matrix b = noise(KR_F64, a.rows, 1, 1);
  kr_solver *solver = solver_of(distributed(a), "precond=ldl");
  const bool asks = share_of(rank, a.rows).first == 0 && share_of(rank, a.rows).count > 0;
  OK(kr_solver_set_monitor(solver, asks ? stop_set_up : NULL, NULL));
  const kr_array own_b = own_rows(b);
  const kr_array own_x = own_rows(b);
  kr_report report;
  is_slow = asks;
  CHECK(kr_solver_solve(solver, &own_b, &own_x, &report) == KR_NOT_SOLVED &&
            report.outcome == KR_STOPPED && report.iterations == 0,
        "%s", report.message);

  OK(kr_solver_set_monitor(solver, NULL, NULL));
  const solution s = solve_with(solver, a.rows, b);
  check_solved(a, b, &s, "precond=ldl");
}
