#include <stdlib.h>

#include "kernels/runtime/collectives.h"
#include "tests/mpi/ranks/systems.h"

enum { N = 48 };

/* As a matrix and as a callback, it does what one process does. */
static void compare_with_serial(matrix a, kr_symmetry symmetry, matrix b, const char *options) {
  const solution alone = solve_alone(a, b, options);
  CHECK(alone.status == KR_OK, "%s: %s", options, alone.report.message);
  kr_operator *const forms[] = {distributed(a), callback(a, symmetry, NULL)};
  for (int k = 0; k < 2; k++) {
    const solution s = solve_with(solver_of(forms[k], options), a.cols, b);
    if (alone.report.outcome == KR_CONVERGED) {
      check_solved(a, b, &s, options);
    }
    const double gap = distance(s.x, alone.x);
    CHECK(s.report.outcome == alone.report.outcome, "%s: %s", options, s.report.message);
    CHECK(gap < (kr_is_single(a.dtype) ? 1e-3 : 1e-6), "%s: it is off by %g", options, gap);
    CHECK(llabs(s.report.iterations - alone.report.iterations) <= 2 + alone.report.iterations / 8,
          "%s: %ld iterations for %ld", options, s.report.iterations, alone.report.iterations);
  }
}

TEST(every_method_gives_the_serial_answer) {
  const char *const methods[] = {"minres", "minres_qlp", "cg",  "sqmr", "gmres",
                                 "fgmres", "bicgstab",   "idr", "lsmr"};
  const kr_dtype dtypes[] = {KR_F64, KR_C128, KR_C64};
  for (int k = 0; k < COUNT(methods) * COUNT(dtypes); k++) {
    const kr_dtype dtype = dtypes[k / COUNT(methods)];
    const kr_symmetry symmetry = k % COUNT(methods) < 4 ? KR_HERMITIAN : KR_GENERAL;
    compare_with_serial(ring(dtype, N, symmetry, 1), symmetry, noise(dtype, N, 1, k),
                        text_of("precond=none method=%s", methods[k % COUNT(methods)]));
  }
  compare_with_serial(ring(KR_C128, N, KR_SYMMETRIC, 1), KR_SYMMETRIC, noise(KR_C128, N, 1, 1),
                      "precond=none");
}

TEST(many_right_hand_sides_may_be_complex_for_a_real_matrix) {
  const matrix a = ring(KR_F64, N, KR_SYMMETRIC, 1);
  compare_with_serial(a, KR_SYMMETRIC, noise(KR_F64, N, 3, 1), "precond=none");
  compare_with_serial(a, KR_SYMMETRIC, noise(KR_C128, N, 2, 2), "precond=none");
  compare_with_serial(a, KR_SYMMETRIC, noise(KR_F64, N, 2, 3), "precond=none method=gmres");
}

REAL_DEVICE_TEST(least_squares_gives_the_shortest_solution) {
  const matrix laplacian = ring(KR_F64, N, KR_SYMMETRIC, 0);
  const matrix b = noise(KR_F64, N, 1, 1);
  compare_with_serial(laplacian, KR_SYMMETRIC, b, "pinv=true");
  compare_with_serial(laplacian, KR_SYMMETRIC, b, "pinv=true reductions=overlapped");
  compare_with_serial(laplacian, KR_SYMMETRIC, b, "pinv=true method=minres_qlp");
  compare_with_serial(laplacian, KR_SYMMETRIC, b, "damping=0.5");

  /* The first rank's share of these is square. */
  compare_with_serial(noise(KR_C128, 13, 12, 2), KR_GENERAL, noise(KR_C128, 13, 1, 3), "");
  compare_with_serial(noise(KR_F64, 12, 13, 4), KR_GENERAL, noise(KR_F64, 12, 1, 5), "");

  const solution s = solve_with(solver_of(distributed(laplacian), "pinv=true"), N, b);
  number sum = 0;
  for (int k = 0; k < N; k++) {
    sum += s.x.at[k];
  }
  CHECK(cabs(sum) < 1e-6, "x has %g of the null vector", cabs(sum));
}

TEST(a_null_space_is_taken_out) {
  const matrix a = ring(KR_F64, N, KR_SYMMETRIC, 0);
  const matrix consistent = product(a, noise(KR_F64, N, 1, 1));
  const matrix b = scaled(consistent, 1, 0);
  const matrix ones = zeros(KR_F64, N, 1);
  for (int k = 0; k < N; k++) {
    b.at[k] += ones.at[k] = 1;
  }
  const kr_array own = own_rows(ones);
  const char *const cases[] = {"precond=none", "precond=chebyshev reductions=overlapped"};
  for (int k = 0; k < COUNT(cases); k++) {
    kr_solver *solver = solver_of(distributed(a), cases[k]);
    OK(kr_solver_set_null_space(solver, &own));
    const solution s = solve_with(solver, N, b);
    check_solved(a, consistent, &s, cases[k]);
  }
}

TEST(shifts_share_their_products) {
  const matrix a = ring(KR_C128, N, KR_HERMITIAN, 1);
  const matrix b = noise(KR_C128, N, 1, 1);
  const kr_complex shifts[] = {{0.5, 0}, {4, 1}, {-1, -0.5}};
  const kr_array own_b = own_rows(b);
  const kr_array own_x = own_rows(zeros(KR_C128, N, 3));
  gathering *state = NULL;
  kr_report report;
  OK(kr_solver_solve_shifts(solver_of(callback(a, KR_HERMITIAN, &state), ""), 3, shifts, &own_b,
                            &own_x, &report));
  CHECK(state->calls <= report.iterations + 12, "it took %d products", state->calls);
  const matrix x = whole_of(&own_x, N);
  for (int k = 0; k < 3; k++) {
    const matrix pick = zeros(KR_F64, 3, 1);
    pick.at[k] = 1;
    const matrix shifted = scaled(a, 1, shifts[k].re + I * shifts[k].im);
    CHECK(distance(product(shifted, product(x, pick)), b) <= 1.001e-8, "shift %d", k);
  }
  const solution s = solve_with(solver_of(distributed(a), "shift=4.5 precond=none"), N, b);
  check_solved(scaled(a, 1, 4.5), b, &s, "one shift");
}

REAL_DEVICE_TEST(each_form_of_the_sums_takes_the_same_iterations) {
  const char *const forms[] = {"one", "overlapped"};
  const char *const cases[] = {"method=minres precond=none shift=0.3",   "method=cg precond=none",
                               "method=minres precond=jacobi shift=0.3", "method=cg precond=jacobi",
                               "method=minres precond=chebyshev",        "method=cg precond=ic0"};
  const matrix a = grid(20);
  const matrix b = noise(KR_F64, a.rows, 1, 1);
  kr_operator *op = distributed(a);
  for (int c = 0; c < COUNT(cases); c++) {
    const matrix shifted = scaled(a, 1, strstr(cases[c], "shift") ? 0.3 : 0);
    const solution usual =
        solve_with(solver_of(op, text_of("%s reductions=two", cases[c])), a.cols, b);
    check_solved(shifted, b, &usual, cases[c]);
    for (int k = 0; k < COUNT(forms); k++) {
      const char *options = text_of("%s reductions=%s", cases[c], forms[k]);
      const solution s = solve_with(solver_of(op, options), a.cols, b);
      check_solved(shifted, b, &s, options);
      CHECK(s.report.iterations <= 2 + 1.1 * usual.report.iterations, "%s: %ld for %ld", options,
            s.report.iterations, usual.report.iterations);
    }
  }
}

TEST(an_overlap_leaves_the_last_digits_to_the_stable_form) {
  const matrix a = ring(KR_C128, N, KR_HERMITIAN, 0.01);
  const matrix b = noise(KR_C128, N, 1, 1);
  for (int k = 0; k < 2; k++) {
    const char *options =
        text_of("reductions=overlapped rtol=1e-14 precond=jacobi method=%s", k ? "cg" : "minres");
    const solution s = solve_with(solver_of(distributed(a), options), N, b);
    CHECK(s.status == KR_OK && s.report.restarts > 0, "%s", s.report.message);
    CHECK(distance(product(a, s.x), b) < 2e-14, "%s", options);
  }
  const solution s = solve_with(
      solver_of(distributed(a), "method=cg reductions=overlapped shift=3 precond=none"), N, b);
  CHECK(s.report.outcome == KR_INDEFINITE_OPERATOR, "%s", s.report.message);
}

static kr_transport usual_transport;
static struct { int sums, waits, waits_within_a_sum, is_summing; } seen;

static kr_status count_merge(void *link, kr_reduce_op op, double *values, int count) {
  seen.sums++;
  return usual_transport.allreduce(link, op, values, count);
}

static kr_status count_start(void *link, double *values, int count, kr_mpi_request *mpi_request) {
  seen.sums += seen.is_summing = 1;
  return usual_transport.iallreduce(link, values, count, mpi_request);
}

static kr_status count_finish(void *link, kr_mpi_request *mpi_request) {
  seen.is_summing = 0;
  return usual_transport.iallreduce_wait(link, mpi_request);
}

static kr_status count_wait(void *link) {
  seen.waits++;
  seen.waits_within_a_sum += seen.is_summing;
  return usual_transport.wait(link);
}

REAL_DEVICE_TEST(an_iteration_makes_the_sums_that_were_asked_for) {
  if (ranks == 1) {
    CHECK(!context->ranks, "one rank needs no transport");
    return;
  }
  const kr_transport *own = context->ranks->self.transport;
  kr_transport counting = usual_transport = *own;
  counting.allreduce = count_merge;
  counting.iallreduce = count_start;
  counting.iallreduce_wait = count_finish;
  counting.wait = count_wait;
  context->ranks->self.transport = &counting;

  const char *const forms[] = {"two", "one", "overlapped"};
  const matrix b = noise(KR_F64, 400, 1, 1);
  kr_operator *a = distributed(grid(20));
  for (int k = 0; k < 6; k++) {
    int counts[2][3];
    for (int run = 0; run < 2; run++) {
      kr_solver *solver =
          solver_of(a, text_of("method=%s reductions=%s precond=jacobi rtol=0 max_iterations=%d",
                               k < 3 ? "minres" : "cg", forms[k % 3], 10 + 10 * run));
      memset(&seen, 0, sizeof seen);
      solve_with(solver, 400, b);
      memcpy(counts[run], &seen, sizeof counts[run]);
    }
    const int expected[] = {k % 3 == 0 ? 20 : 10, 10, k % 3 == 2 ? 10 : 0};
    for (int c = 0; c < 3; c++) {
      CHECK(counts[1][c] - counts[0][c] == expected[c], "case %d has %d more of count %d", k,
            counts[1][c] - counts[0][c], c);
    }
  }
  context->ranks->self.transport = own;
}

REAL_DEVICE_TEST(an_iteration_of_gmres_makes_two_sums) {
  if (ranks == 1) {
    return;
  }
  const kr_transport *own = context->ranks->self.transport;
  kr_transport counting = usual_transport = *own;
  counting.allreduce = count_merge;
  context->ranks->self.transport = &counting;
  kr_operator *a = distributed(grid(20));
  int counts[2];
  for (int run = 0; run < 2; run++) {
    kr_solver *solver = solver_of(
        a, text_of("method=gmres precond=jacobi rtol=0 max_iterations=%d", 15 + 10 * run));
    seen.sums = 0;
    solve_with(solver, 400, noise(KR_F64, 400, 1, 1));
    counts[run] = seen.sums;
  }
  CHECK(counts[1] - counts[0] == 20, "ten iterations make %d sums", counts[1] - counts[0]);
  context->ranks->self.transport = own;
}

REAL_DEVICE_TEST(scale_does_not_matter) {
  const matrix a = ring(KR_F64, N, KR_SYMMETRIC, 1);
  const matrix b = noise(KR_F64, N, 1, 1);
  const char *const cases[] = {"reductions=two", "reductions=one", "reductions=overlapped",
                               "method=gmres"};
  for (int k = 0; k < 4 * COUNT(cases); k++) {
    const double factor = k % 2 ? 1e150 : 1e-150;
    const matrix big_a = scaled(a, k % 4 < 2 ? factor : 1, 0);
    const matrix big_b = scaled(b, k % 4 < 2 ? 1 : factor, 0);
    const solution s = solve_with(solver_of(distributed(big_a), cases[k / 4]), N, big_b);
    check_solved(big_a, big_b, &s, cases[k / 4]);
  }
}

/* A Laplacian on a line, large enough for a team of threads. */
static kr_operator *long_line(int n) {
  const share own = share_of(rank, n);
  int32_t *indices[] = {scratch(3 * (size_t)own.count, 4), scratch(3 * (size_t)own.count, 4)};
  double *values = scratch(3 * (size_t)own.count, sizeof *values);
  for (int k = 0; k < 3 * own.count; k++) {
    indices[0][k] = k / 3;
    indices[1][k] = (own.first + k / 3 + k % 3 - 1 + n) % n;
    values[k] = k % 3 == 1 ? 3 + sin(indices[1][k]) / 2 : -1;
  }
  const int count = 3 * own.count;
  const kr_sparse rows = {KR_COO,
                          .rows = own.count,
                          .cols = n,
                          .row_index = kr_array_vector(NULL, indices[0], KR_I32, count),
                          .col_index = kr_array_vector(NULL, indices[1], KR_I32, count),
                          .values = kr_array_vector(NULL, values, KR_F64, count)};
  kr_operator *op = NULL;
  OK(kr_mpi_operator_sparse(context, &rows, own.count, &op));
  return keep_operator(op);
}

REAL_DEVICE_TEST(the_same_ranks_give_the_same_bits_with_any_threads) {
  const int n = 40000;
  const matrix b = noise(KR_F64, n, 1, 0);
  solution runs[2];
  for (int k = 0; k < 2; k++) {
    OK(kr_context_set_threads(context, 1 + k));
    runs[k] = solve_with(solver_of(long_line(n), "rtol=1e-4"), n, b);
    CHECK(runs[k].status == KR_OK, "%s", runs[k].report.message);
  }
  CHECK(distance(runs[0].x, runs[1].x) == 0, "they differ");
}

static int stop_at_five(void *calls, const kr_progress *progress) {
  ++*(int *)calls;
  return progress->iteration == 5;
}

TEST(one_ranks_monitor_stops_all) {
  const char *const cases[] = {"reductions=two burst=1", "reductions=overlapped",
                               "method=bicgstab"};
  for (int k = 0; k < COUNT(cases); k++) {
    kr_solver *solver = solver_of(distributed(ring(KR_F64, N, KR_SYMMETRIC, 0.1)), cases[k]);
    int calls = 0;
    OK(kr_solver_set_monitor(solver, is_last() ? stop_at_five : NULL, &calls));
    const solution s = solve_with(solver, N, noise(KR_F64, N, 1, 1));
    CHECK(s.report.outcome == KR_STOPPED && s.report.iterations <= 6, "%s", s.report.message);
    CHECK(calls == 6 * is_last(), "it was called %d times", calls);
  }
}
