#include "tests/support/models.h"
#include "tests/support/solving.h"

static task automatic(const matrix *a, kr_dtype dtype) {
  return (task){a, random_numbers(dtype, a->rows), dtype, .may_move = true};
}

/* It takes MINRES thousands of iterations. */
static matrix *hard(void) {
  return grid_laplacian(2, 40, false, 3);
}

DEVICE_TEST(policy, an_easy_system_stays_with_the_cheapest) {
  const result r = solve(context, automatic(grid_laplacian(3, 10, false, 0), KR_F64));
  cr_assert(r.report.attempts == 1 && strcmp(r.report.precond, "none") == 0);
}

/* A few weak conductors make it irregular. */
CPU_TEST(policy, a_large_mesh_starts_with_multigrid_unless_there_is_a_guess) {
  matrix *a = sheet(200, 1, 1, 0.999);
  const number *x = random_numbers(KR_F64, a->rows);
  task t = {a, product(a, 0, x), KR_F64, .may_move = true};
  const result r = solve(context, t);
  cr_assert(r.report.attempts == 1 && strcmp(r.report.precond, "amg") == 0, "%s", r.report.message);
  cr_assert(strstr(r.last.reason, "a mesh of this size"), "%s", r.last.reason);
  cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-5);

  kr_attempt first;
  t.guess = x;
  OK(kr_solver_get_attempt(solve(context, t).solver, 0, &first));
  cr_assert_str_neq(first.precond.name, "amg");

  t.guess = NULL;
  for (int64_t k = 0; k < a->rows; k++) {
    add(a, k, k, 0.5); /* as in a short time step, for which Jacobi is enough */
  }
  cr_assert_str_neq(solve(context, t).report.precond, "amg");
}

typedef struct history {
  int64_t count;
  double highest;
} history;

static int note(void *user, const kr_progress *progress) {
  history *h = user;
  if (progress->is_setting_up) {
    return 0;
  }
  cr_assert_eq(progress->iteration, h->count++);
  h->highest = progress->iteration > 20 ? fmax(h->highest, progress->residual) : 0;
  return 0;
}

DEVICE_TEST(policy, a_hard_one_moves_on_from_its_best_x_and_says_why) {
  history h = {0};
  task t = automatic(hard(), KR_C128);
  t.monitor = note;
  t.user = &h;
  const result r = solve(context, t);
  kr_attempt first;
  OK(kr_solver_get_attempt(r.solver, 0, &first));
  cr_assert(r.report.attempts == 2 && r.report.iterations == first.iterations + r.last.iterations);
  cr_assert(strstr(r.report.message, "none, ldl") && strstr(r.last.reason, "seemed needed"), "%s",
            r.last.reason);
  cr_assert(first.residual < 0.5 && r.last.residual == r.report.residual && h.highest < 0.5);

  const result again = solve(context, t = (task){t.a, t.b, t.dtype, .may_move = true});
  cr_assert_eq(again.report.iterations, r.report.iterations);
  CLOSE(&again.x, t.a->rows, values_of(&r.x), 0);
}

CPU_TEST(policy, it_finds_the_preconditioner_that_suits) {
  cr_assert_str_eq(
      solve(context, automatic(grid_laplacian(2, 300, false, 0), KR_F64)).report.precond, "amg");
  task stokes = automatic(flow(100), KR_F64);
  stokes.options = "memory_limit=14M"; /* in 2-D, complete factors are about as quick */
  cr_assert_str_eq(solve(context, stokes).report.precond, "saddle");
  const matrix *a = permuted(convection(7, 3), random_order(343), NULL);
  cr_assert_str_eq(solve(context, automatic(a, KR_F64)).report.precond, "lu");
}

/* MINRES needs a thousand or so cheap iterations, and the factors would be tens of times A. */
CPU_TEST(policy, it_does_not_factor_waves_in_three_dimensions_that_need_no_help) {
  const matrix *a = grid_laplacian(3, 36, false, 0.5);
  const task t = {a, product(a, 0, random_numbers(KR_F64, a->rows)), KR_F64, .may_move = true};
  cr_assert_eq(solve(context, t).report.attempts, 1);
}

/* Each node joins two earlier ones, and the first nodes more often, so there are hubs. */
static matrix *network(int64_t nodes) {
  matrix *a = matrix_new(nodes, nodes);
  for (int64_t k = 2; k < 2 * nodes; k++) {
    add(a, k / 2, k / 2, 0.005);
    add_conductor(a, k / 2, (int64_t)pow((double)random_below(k / 2), 2) / (k / 2), 1);
  }
  return a;
}

/* The residual stalls until Jacobi has found the one small eigenvalue, and then falls quickly. */
CPU_TEST(policy, it_builds_no_multigrid_for_a_network_with_hubs_that_needs_none) {
  const matrix *a = network(20000);
  number *x = random_numbers(KR_F64, a->rows);
  for (int64_t k = 0; k < a->rows; k++) {
    x[k] += 1;
  }
  const result r = solve(context, (task){a, product(a, 0, x), KR_F64, .may_move = true});
  cr_assert_eq(r.report.attempts, 1, "%s", r.report.message);
  cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-5);
}

DEVICE_TEST(policy, what_is_asked_for_stands) {
  task t = automatic(hard(), KR_F64);
  t.method = "minres";
  cr_assert_str_eq(solve(context, t).report.precond, "ldl");
  t.may_move = false;
  t.options = "precond=jacobi max_iterations=400";
  fall_short(context, t, KR_MAX_ITERATIONS, "400 iterations");
  t.options = "rtol=0 max_iterations=400";
  fall_short(context, t, KR_MAX_ITERATIONS, "400 iterations");
}

CPU_TEST(policy, it_stays_within_the_memory_limit) {
  task t = automatic(grid_laplacian(2, 60, false, 0.5), KR_F64);
  const int64_t free_bytes = solve(context, t).last.precond.bytes;
  for (int64_t limit = 1000; limit < 8 * free_bytes; limit *= 3) {
    t.options = text_of("memory_limit=%d", (int)limit);
    const result r = solve(context, t);
    for (int64_t k = 0; k < r.report.attempts; k++) {
      kr_attempt made;
      OK(kr_solver_get_attempt(r.solver, k, &made));
      cr_assert_leq(made.precond.bytes, limit);
    }
  }
}

DEVICE_TEST(policy, a_failure_leads_to_a_stronger_one_unless_none_can_mend_it) {
  task t = automatic(dense(2, NUMBERS(0, 1, -1, 0)), KR_F64);
  t.options = "restart=1";
  cr_assert(strstr(solve(context, t).last.reason, "stagnated"));

  t = automatic(grid_laplacian(2, 30, true, 0), KR_F64);
  cr_assert_gt(fall_short(context, t, KR_INCONSISTENT, "ask for pinv").report.attempts, 1);
}

DEVICE_TEST(policy, it_moves_to_sqmr_when_a_preconditioner_proves_indefinite) {
  task t = automatic(matrix_t(), KR_F64);
  t.preconditioner = callback(context, KR_F64, diagonal(3, NUMBERS(1, -1, 1)));
  cr_assert_str_eq(solve(context, t).report.method, "sqmr");

  t = automatic(dense(3, NUMBERS(2, 0, 1, 0, 2, 1, 1, 1, 0)), KR_F64);
  t.options = "precond=saddle";
  t.hints = &(kr_hints){.first_inverse = callback(context, KR_F64, diagonal(2, NUMBERS(-1, -2)))};
  const kr_report report = solve(context, t).report;
  cr_assert(strcmp(report.precond, "saddle") == 0 && strcmp(report.method, "sqmr") == 0);
}

DEVICE_TEST(policy, it_starts_with_the_inverses_that_it_is_given) {
  task t = automatic(dense(3, NUMBERS(2, 0, 1, 0, 2, 1, 1, 1, 0)), KR_F64);
  const kr_array fields = kr_array_vector(NULL, (int32_t[]){0, 0, 1}, KR_I32, 3);
  t.op = callback(context, KR_F64, t.a);
  t.hints = &(kr_hints){.fields = &fields,
                        .first_inverse = callback(context, KR_F64, diagonal(2, NUMBERS(0.5, 0.5)))};
  cr_assert_str_eq(solve(context, t).report.precond, "saddle");
}

DEVICE_TEST(policy, columns_move_together_and_b_may_be_x) {
  const matrix *a = hard();
  const number *x = random_numbers(KR_F64, a->rows);
  const number *image = product(a, 0, x);
  number *b = scratch(2 * a->rows, sizeof *b);
  for (int64_t k = 0; k < a->rows; k++) {
    b[2 * k + 1] = image[k];
  }
  const kr_array both = block_of(context, KR_F64, a->rows, 2, b);
  kr_report report;
  OK(kr_solve(stored(context, KR_F64, a), &both, &both, NULL, &report));
  cr_assert(report.attempts == 2 && norm_of(a->rows, column_of(&both, 0)) == 0);
  cr_assert_leq(distance(a->rows, column_of(&both, 1), x), 1e-6);
}

/* Solves again with the values of the grid at another shift. */
static kr_report solve_at(const task *t, kr_solver *solver, double shift) {
  const kr_sparse changed = sparse_of(KR_F64, grid_laplacian(2, 40, false, shift));
  const kr_array b = array_of(NULL, KR_F64, t->a->rows, t->b);
  const kr_array x = empty_array(NULL, KR_F64, t->a->rows);
  kr_report report;
  OK(kr_operator_set_values(t->op, &changed.values));
  OK(kr_solver_solve(solver, &b, &x, &report));
  return report;
}

static bool was_stale(const kr_solver *solver) {
  kr_attempt first;
  OK(kr_solver_get_attempt(solver, 0, &first));
  cr_assert(!first.is_stale || !first.precond.has_inertia);
  return first.is_stale;
}

DEVICE_TEST(policy, a_solver_remembers_its_choice_and_keeps_it_stale_while_that_pays) {
  task t = automatic(hard(), KR_F64);
  t.op = stored(context, KR_F64, t.a);
  t.options = "refresh=always";
  kr_solver *solver = solve(context, t).solver;
  kr_report r = solve_at(&t, solver, 2.9);
  cr_assert(r.attempts == 1 && r.iterations == 1 && strcmp(r.precond, "ldl") == 0);

  t = automatic(grid_laplacian(2, 40, false, 2.9), KR_F64);
  t.op = stored(context, KR_F64, t.a);
  solver = solve(context, t).solver;
  r = solve_at(&t, solver, 2.90001);
  cr_assert(r.attempts == 1 && r.iterations > 1 && r.iterations < 10 && was_stale(solver));
  r = solve_at(&t, solver, 1.5);
  cr_assert(r.attempts == 2 && strcmp(r.precond, "ldl") == 0, "%s", r.message);
}

/* The preconditioner with which the last of so many solves starts. */
static const char *choice_after(kr_context *context, const char *options, int solves,
                                kr_attempt *first) {
  const matrix *a = grid_laplacian(2, 50, false, 0);
  const number *x = random_numbers(KR_F64, a->rows);
  const task t = {a, product(a, 0, x), KR_F64, .options = options, .may_move = true};
  const result r = solve(context, t);
  const kr_array b = array_of(context, KR_F64, a->rows, t.b);
  for (int k = 1; k < solves; k++) {
    OK(kr_solver_solve(r.solver, &b, &r.x, NULL));
    cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-5);
  }
  OK(kr_solver_get_attempt(r.solver, 0, first));
  return first->precond.name;
}

/* One solve takes some 130 iterations, which cost less than any set-up. */
CPU_TEST(policy, a_reused_solver_takes_a_set_up_that_pays_over_the_solves_to_come) {
  kr_attempt first;
  cr_assert_str_eq(choice_after(context, NULL, 1, &first), "none");
  cr_assert_str_eq(choice_after(context, NULL, 40, &first), "ldl");
  cr_assert_str_eq(choice_after(context, "precond=none", 40, &first), "none");
  cr_assert_str_eq(choice_after(context, "memory_limit=1000", 40, &first), "none");
}

CPU_TEST(policy, it_does_not_if_each_solve_has_new_values) {
  task t = automatic(grid_laplacian(2, 40, false, -0.1), KR_F64);
  t.op = stored(context, KR_F64, t.a);
  kr_solver *solver = solve(context, t).solver;
  for (int step = 1; step <= 40; step++) {
    cr_assert_str_eq(solve_at(&t, solver, -0.1 - 0.01 * step).precond, "none");
  }
}

CPU_TEST(policy, a_long_series_moves_from_multigrid_to_factors_in_the_plane) {
  const matrix *a = sheet(200, 1, 1, 0.999);
  const task t = automatic(a, KR_F64);
  const result r = solve(context, t);
  const kr_array b = array_of(context, KR_F64, a->rows, t.b);
  kr_report report = r.report;
  cr_assert_str_eq(report.precond, "amg");
  for (int k = 0; k < 17; k++) {
    OK(kr_solver_solve(r.solver, &b, &r.x, &report));
  }
  cr_assert(strcmp(report.precond, "ldl") == 0 && report.iterations == 1, "%s", report.message);
}

CPU_TEST(policy, a_system_that_jacobi_cannot_solve_spends_few_iterations_on_it) {
  const matrix *hopeless[] = {grid_laplacian(2, 150, false, 1), flow(60)};
  for (int k = 0; k < 2; k++) {
    const result r = solve(context, automatic(hopeless[k], KR_F64));
    cr_assert_eq(r.report.attempts, 2, "%s", r.report.message);
    cr_assert_leq(r.report.iterations - r.last.iterations, 32, "%s", r.report.message);
  }
}

/* Each step moves many eigenvalues past zero, so the last factors are of little use. */
CPU_TEST(policy, a_solver_stops_keeping_factors_that_did_not_pay) {
  task t = automatic(grid_laplacian(2, 40, false, 2.9), KR_F64);
  t.op = stored(context, KR_F64, t.a);
  kr_solver *solver = solve(context, t).solver;
  int kept = 0;
  for (int step = 1; step <= 14; step++) {
    solve_at(&t, solver, 2.9 - 0.1 * step);
    kept += was_stale(solver);
  }
  cr_assert_eq(kept, 2, "%d", kept);
}

/* Complete factors give an inertia, and a short solve has no time to find its preconditioner stale.
 */
DEVICE_TEST(policy, by_default_a_named_kind_is_renewed_if_it_is_complete_or_the_solve_is_short) {
  const struct {
    const char *options;
    bool is_kept;
  } cases[] = {{"precond=ldl", false},
               {"precond=lu", false},
               {"precond=ildl drop_tolerance=0", false},
               {"precond=amg max_iterations=30", false},
               {"precond=amg", true},
               {"precond=ldl refresh=never", true}};
  for (int k = 0; k < 6; k++) {
    task t = automatic(grid_laplacian(2, 40, false, 0), KR_F64);
    t.op = stored(context, KR_F64, t.a);
    t.options = cases[k].options;
    kr_solver *solver = solve(context, t).solver;
    solve_at(&t, solver, -0.001);
    cr_assert_eq(was_stale(solver), cases[k].is_kept, "%s", t.options);
  }
}
