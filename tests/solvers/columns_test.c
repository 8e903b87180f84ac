/* Many right-hand sides, and many shifts. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

static kr_report report_on(const kr_solver *solver, int64_t column) {
  kr_report report;
  OK(kr_solver_get_report(solver, column, &report));
  return report;
}

/* By the tests' own arithmetic, which the report must match. */
static void assert_solves(const kr_solver *solver, const matrix *a, number shift, const number *b,
                          const kr_array *x, int64_t column) {
  const kr_report report = report_on(solver, column);
  const double residual = distance(a->rows, product(a, shift, column_of(x, column)), b);
  cr_assert(report.outcome == KR_CONVERGED &&
                residual <= by_precision(x->dtype, 1.001e-8, 1.2e-5) &&
                fabs(report.residual - residual) <= by_precision(x->dtype, 1e-12, 2e-6),
            "%s, dtype %d, column %d: %g; %s", report.method, x->dtype, (int)column, residual,
            report.message);
}

static matrix *definite(kr_dtype dtype, int64_t n) {
  matrix *a = random_hermitian(dtype, n);
  for (int64_t k = 0; k < a->count; k++) {
    a->value[k] = a->row[k] == a->col[k] ? 4 + cabs(a->value[k]) / 8 : a->value[k];
  }
  return a;
}

/* The larger matrix has a long row. */
KERNEL_TEST(columns, each_method_solves_each_column) {
  FOR_EACH_METHOD(m) {
    FOR_EACH_DTYPE(dtype) {
      const int64_t n = is_single(dtype) ? 700 : 70;
      const int64_t count = is_complex(dtype) ? 5 : 9;
      const matrix *a = definite(dtype, n);
      const kr_array b = block_of(context, dtype, n, count, random_numbers(dtype, n * count));
      const kr_array x = block_of(context, dtype, n, count, NULL);
      kr_solver *solver =
          solver_for(stored(context, dtype, a),
                     text_of("method=%s restart=6 precond=%s", m->name,
                             m->takes_preconditioner && dtype == KR_F64 ? "jacobi" : "none"));
      kr_report report;
      OK(kr_solver_solve(solver, &b, &x, &report));
      cr_assert(report.columns == count && report.solved_columns == count);
      for (int64_t k = 0; k < count; k++) {
        assert_solves(solver, a, 0, column_of(&b, k), &x, k);
      }
    }
  }
}

/* The values do not fit in the cache that concurrent runs share. */
CUDA_TEST(columns, a_large_matrix_serves_many_columns) {
  enum { N = 800000, COUNT = 3 };
  const matrix *a = second_difference(N, false);
  const kr_array b =
      block_of(context, KR_F64, N, COUNT, random_numbers(KR_F64, (int64_t)N * COUNT));
  const kr_array x = block_of(context, KR_F64, N, COUNT, NULL);
  kr_solver *solver = solver_for(stored(context, KR_F64, a), "shift=-0.5");
  OK(kr_solver_solve(solver, &b, &x, NULL));
  for (int64_t k = 0; k < COUNT; k++) {
    assert_solves(solver, a, -0.5, column_of(&b, k), &x, k);
  }
}

typedef struct counter {
  kr_operator *inner;
  int64_t calls;
} counter;

static kr_status count_and_apply(void *user, const kr_array *x, const kr_array *y) {
  counter *self = user;
  self->calls++;
  return kr_operator_apply(self->inner, x, y);
}

static kr_operator *counting(kr_context *context, counter *user, int64_t n, int traits) {
  kr_operator *op = NULL;
  OK(kr_operator_callback(context, KR_F64, n, n, KR_SYMMETRIC, count_and_apply, user, &op));
  OK(kr_operator_set_traits(op, traits));
  return keep_operator(op);
}

/* Each column has a few products of its own: one for the scale, and the checks. */
DEVICE_TEST(columns, an_operator_that_takes_blocks_is_called_once_for_all) {
  enum { N = 150, COUNT = 6 };
  const matrix *a = second_difference(N, false);
  FOR_EACH_METHOD(m) {
    for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += 2) {
      counter user = {stored(context, KR_F64, a)};
      const kr_array b =
          block_of(context, dtype, N, COUNT, random_numbers(dtype, (int64_t)N * COUNT));
      const kr_array x = block_of(context, dtype, N, COUNT, NULL);
      kr_solver *solver = solver_for(counting(context, &user, N, KR_TAKES_BLOCKS),
                                     text_of("method=%s shift=-0.4", m->name));
      kr_report report;
      OK(kr_solver_solve(solver, &b, &x, &report));
      const int64_t products =
          strcmp(m->name, "lsmr") == 0 || strcmp(m->name, "bicgstab") == 0 ? 2 : 1;
      cr_assert_leq(user.calls, products * report.iterations + 4L * COUNT + 4, "%s", m->name);
      assert_solves(solver, a, -0.4, column_of(&b, COUNT - 1), &x, COUNT - 1);
    }
  }
}

static int note_column(void *iterations, const kr_progress *progress) {
  cr_assert_eq(progress->iteration, ((int64_t *)iterations)[progress->column]++);
  return 0;
}

DEVICE_TEST(columns, each_has_its_own_outcome) {
  const matrix *a = diagonal(3, NUMBERS(2, 4, 0));
  const number *values = NUMBERS(2, 0, 2, NAN, 2e100, /**/ 4, 0, 4, 0, 0, /**/ 0, 0, 1, 0, 0);
  const kr_outcome outcomes[] = {KR_CONVERGED, KR_CONVERGED, KR_INCONSISTENT, KR_NOT_FINITE,
                                 KR_CONVERGED};
  for (int form = 0; form < 2; form++) {
    const kr_array both = block_of(context, KR_F64, 3, 5, values);
    kr_solver *solver = solver_for((form ? callback : stored)(context, KR_F64, a), "precond=none");
    int64_t seen[5] = {0};
    kr_report report;
    OK(kr_solver_set_monitor(solver, note_column, seen));
    FAILS(kr_solver_solve(solver, &both, &both, &report), KR_NOT_SOLVED,
          "3 of 5 columns are solved");
    cr_assert(report.outcome == KR_NOT_FINITE && report.solved_columns == 3);
    for (int k = 0; k < 5; k++) {
      cr_assert_eq(report_on(solver, k).outcome, outcomes[k]);
      cr_assert(k == 3 || seen[k] == report_on(solver, k).iterations + 1);
    }
    cr_assert_leq(distance(3, column_of(&both, 0), NUMBERS(1, 1, 0)), 1e-14);
    cr_assert_leq(distance(3, column_of(&both, 4), NUMBERS(1e100, 0, 0)), 1e-14);
    REFUSED(kr_solver_get_report(solver, 5, &report), "the last solve had 5");
  }
}

DEVICE_TEST(columns, each_gets_its_pseudoinverse) {
  enum { N = 30, COUNT = 4 };
  const char *options[] = {"pinv=true", "pinv=true method=minres_qlp", NULL};
  for (int k = 0; k < 3; k++) {
    const int rows = k == 2 ? N + 9 : N;
    const planted p =
        plant(KR_C128, k == 2 ? GENERAL : HERMITIAN, rows, N, spectrum_of(N, 30, 5, true));
    const kr_array b =
        block_of(context, KR_C128, rows, COUNT, random_numbers(KR_C128, (int64_t)rows * COUNT));
    const kr_array x = block_of(context, KR_C128, N, COUNT, NULL);
    kr_report report;
    OK(kr_solve(stored(context, KR_C128, p.a), &b, &x, options[k], &report));
    cr_assert_eq(report.outcome, KR_LEAST_SQUARES);
    for (int j = 0; j < COUNT; j++) {
      cr_assert_leq(distance(N, column_of(&x, j), product(p.inverse, 0, column_of(&b, j))), 1e-6);
    }
  }
}

CPU_TEST(columns, shapes_must_agree_and_there_may_be_none) {
  kr_solver *solver = solver_for(stored(context, KR_F64, matrix_t()), NULL);
  const kr_array one = array_of(context, KR_F64, 3, NUMBERS(6, 10, 8));
  const kr_array two = block_of(context, KR_F64, 3, 2, NULL);
  const kr_array flipped = block_of(context, KR_F64, 2, 3, NULL);
  const kr_array none = block_of(context, KR_F64, 3, 0, NULL);
  const kr_complex shifts[] = {{0, 0}, {1, 1}, {NAN, 0}};
  REFUSED(kr_solver_solve(solver, &two, &flipped, NULL), "it needs shape (3, 2)");
  REFUSED(kr_solver_solve(solver, &one, &two, NULL), "it needs 3 elements");
  REFUSED(kr_solver_solve_shifts(solver, 2, shifts, &one, &two, NULL), "the shift is complex");
  REFUSED(kr_solver_solve_shifts(solver, 1, shifts + 2, &one, &one, NULL), "not finite");
  REFUSED(kr_solver_solve_shifts(solver, 2, NULL, &one, &two, NULL), "null");
  OK(kr_solver_solve(solver, &none, &none, NULL));
  OK(kr_solver_solve_shifts(solver, 0, NULL, &one, &none, NULL));
}

KERNEL_TEST(shifts, each_real_or_complex_shift_is_solved) {
  enum { N = 300, COUNT = 19 };
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = definite(dtype, N);
    kr_complex shifts[COUNT];
    for (int k = 0; k < COUNT; k++) {
      shifts[k] = (kr_complex){k == 0 ? -1e6 : -k / 4.0, is_complex(dtype) ? k % 3 - 1 : 0};
    }
    shifts[7] = is_complex(dtype) ? (kr_complex){12, 2} : shifts[7];
    const number *b = random_numbers(dtype, N);
    const kr_array b_array = array_of(context, dtype, N, b);
    const kr_array x = block_of(context, dtype, N, COUNT, NULL);
    kr_solver *solver = solver_for(stored(context, dtype, a), NULL);
    OK(kr_solver_solve_shifts(solver, COUNT, shifts, &b_array, &x, NULL));
    for (int k = 0; k < COUNT; k++) {
      assert_solves(solver, a, shifts[k].re + I * shifts[k].im, b, &x, k);
      cr_assert_eq(report_on(solver, k).restarts, 0);
    }
  }
}

/* The smallest shift converges first, and its Lanczos process must outlive it and the checks. */
DEVICE_TEST(shifts, one_product_an_iteration_serves_all) {
  enum { N = 700, COUNT = 5 };
  const matrix *a = second_difference(N, false);
  const kr_complex shifts[COUNT] = {{1.1, 0}, {-0.5, 0}, {2.2, 0}, {3.3, 0}, {9, 0}};
  counter user = {stored(context, KR_F64, a)};
  kr_solver *solver = solver_for(counting(context, &user, N, 0), NULL);
  const number *b = random_numbers(KR_F64, N);
  const kr_array b_array = array_of(context, KR_F64, N, b);
  const kr_array x = block_of(context, KR_F64, N, COUNT, NULL);
  kr_report report;
  OK(kr_solver_solve_shifts(solver, COUNT, shifts, &b_array, &x, &report));
  cr_assert(report.iterations > 512 && report_on(solver, 1).iterations < 100);
  cr_assert_leq(user.calls, report.iterations + 6L * COUNT);
  for (int k = 0; k < COUNT; k++) {
    assert_solves(solver, a, shifts[k].re, b, &x, k);
  }
}

KERNEL_TEST(shifts, each_may_have_its_own_right_hand_side) {
  enum { N = 60, COUNT = 3 };
  const kr_complex shifts[COUNT] = {{-1, 0}, {2, 0.5}, {1, -1}};
  const matrix *a = second_difference(N, false);
  for (kr_dtype of_b = KR_F64; of_b <= KR_C128; of_b += KR_C128 - KR_F64) {
    const kr_array b = block_of(context, of_b, N, COUNT, random_numbers(of_b, (int64_t)N * COUNT));
    const kr_array x = block_of(context, KR_C128, N, COUNT, NULL);
    kr_solver *solver = solver_for(stored(context, KR_F64, a), NULL);
    OK(kr_solver_solve_shifts(solver, COUNT, shifts, &b, &x, NULL));
    for (int k = 0; k < COUNT; k++) {
      assert_solves(solver, a, shifts[k].re + I * shifts[k].im, column_of(&b, k), &x, k);
    }
    REFUSED(kr_solver_solve_shifts(solver, 2, shifts, &b, &x, NULL), "b has");
  }
}

DEVICE_TEST(shifts, a_real_a_and_b_take_one_real_product_an_iteration) {
  enum { N = 300 };
  const kr_complex shifts[] = {{1, 0.05}, {2, 0.1}};
  host_callback user = {second_difference(N, false), KR_F64};
  const number *b = random_numbers(KR_F64, N);
  const kr_array b_array = array_of(context, KR_C128, N, b);
  kr_solver *solver = solver_for(callback_with(context, &user, KR_SYMMETRIC), NULL);
  for (int count = 1; count <= 2; count++) {
    const kr_array x = block_of(context, KR_C128, N, count, NULL);
    kr_report report;
    user.calls = 0;
    OK(kr_solver_solve_shifts(solver, count, shifts, &b_array, &x, &report));
    cr_assert(report.iterations > 200 && user.calls <= report.iterations + 30, "%d",
              (int)user.calls);
    assert_solves(solver, user.a, 1 + 0.05 * I, b, &x, 0);
  }
}

/* GMRES(30) takes several times the products here. */
DEVICE_TEST(shifts, a_preconditioner_costs_a_complex_hermitian_resolvent_few_more_products) {
  const matrix *h = in_dtype(KR_C128, sheet(40, 1, 1, 0.1));
  const number *x = random_numbers(KR_C128, h->rows);
  const number shift = 0.3 + 0.003 * I;
  task t = {h, product(h, shift, x), KR_C128, .shift = shift, .options = "precond=none"};
  const int64_t plain = solve(context, t).report.iterations;
  t.preconditioner =
      stored(context, KR_F64, diagonal(h->rows, spectrum_of(h->rows, 1.2, 0, false)));
  const result r = solve(context, t);
  cr_assert(strcmp(r.report.method, "idr") == 0 && 2 * r.report.iterations <= 3 * plain,
            "%d against %d", (int)r.report.iterations, (int)plain);
  CLOSE(&r.x, h->rows, x, 1e-5);
}

DEVICE_TEST(shifts, one_at_an_eigenvalue_fails_alone) {
  const matrix *a = diagonal(4, NUMBERS(1, 2, 3, 4));
  const kr_complex shifts[] = {{2, 0}, {2.5, 0}, {3 + 1e-9, 0}};
  const kr_array b = array_of(context, KR_F64, 4, NUMBERS(1, 1, 1, 1));
  const kr_array x = block_of(context, KR_F64, 4, 3, NULL);
  kr_solver *solver = solver_for(stored(context, KR_F64, a), "rtol=1e-6");
  FAILS(kr_solver_solve_shifts(solver, 3, shifts, &b, &x, NULL), KR_NOT_SOLVED, "2 of 3 columns");
  cr_assert_eq(report_on(solver, 0).outcome, KR_INCONSISTENT);
  cr_assert_leq(distance(4, column_of(&x, 1), NUMBERS(-2.0 / 3, -2, 2, 2.0 / 3)), 1e-6);

  OK(kr_solver_set_pinv(solver, 1));
  OK(kr_solver_solve_shifts(solver, 3, shifts, &b, &x, NULL));
  cr_assert_leq(distance(4, column_of(&x, 0), NUMBERS(-1, 0, 1, 0.5)), 1e-6);
}

/* b has a mean of 1 / 2 and squares with a mean of 1 / 2. */
DEVICE_TEST(shifts, an_inconsistent_one_still_ends_near_its_least_residual) {
  enum { N = 60 };
  number b[N];
  for (int i = 0; i < N; i++) {
    b[i] = i % 4 < 2;
  }
  const kr_array b_array = array_of(context, KR_F64, N, b);
  const kr_array x = block_of(context, KR_F64, N, 2, NULL);
  kr_solver *solver = solver_for(stored(context, KR_F64, second_difference(N, true)), NULL);
  FAILS(
      kr_solver_solve_shifts(solver, 2, (const kr_complex[]){{0, 0}, {-1, 0}}, &b_array, &x, NULL),
      KR_NOT_SOLVED, "inconsistent");
  cr_assert_float_eq(report_on(solver, 0).residual, M_SQRT1_2, 1e-3);
}

DEVICE_TEST(shifts, a_guess_and_other_methods_take_them_side_by_side) {
  enum { N = 60 };
  const matrix *a = definite(KR_C128, N);
  const kr_complex shifts[] = {{0, 0}, {-1, 2}, {1, -1}};
  const char *options[] = {"guess=true", "method=gmres", "method=lsmr"};
  const number *b = random_numbers(KR_C128, N);
  const kr_array b_array = array_of(context, KR_C128, N, b);
  for (int k = 0; k < 3; k++) {
    const kr_array x = block_of(context, KR_C128, N, 3, random_numbers(KR_C128, 3L * N));
    kr_solver *solver = solver_for(stored(context, KR_C128, a), options[k]);
    OK(kr_solver_solve_shifts(solver, 3, shifts, &b_array, &x, NULL));
    for (int j = 0; j < 3; j++) {
      assert_solves(solver, a, shifts[j].re + I * shifts[j].im, b, &x, j);
    }
  }
}
