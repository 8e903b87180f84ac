/* What sets each method apart, and which one is chosen. */
#include "tests/support/solving.h"

KERNEL_TEST(methods, each_ends_after_as_many_iterations_as_there_are_distinct_eigenvalues) {
  number values[600];
  for (int k = 0; k < 600; k++) {
    values[k] = 2 + k % 4;
  }
  FOR_EACH_METHOD(m) {
    FOR_EACH_DTYPE(dtype) {
      const task t = {diagonal(600, values), random_numbers(dtype, 600), dtype,
                      .options = "precond=none", .method = m->name};
      cr_assert_eq(solve(context, t).report.iterations, 4, "%s, dtype %d", m->name, dtype);
    }
  }
}

/* T t = (34, 44, 26), T^2 t = (180, 192, 96), and T^3 t = (912, 852, 384). */
DEVICE_TEST(methods, the_first_iterates_are_those_of_the_papers) {
  const number *b = NUMBERS(6, 10, 8);
  const number *image = NUMBERS(34, 44, 26);
  const double alpha = 200.0 / 852;
  number bicgstab[3];
  number s[3];
  for (int k = 0; k < 3; k++) {
    s[k] = b[k] - alpha * image[k];
  }
  const number *t = product(matrix_t(), 0, s);
  const number omega = (t[0] * s[0] + t[1] * s[1] + t[2] * s[2]) / pow(norm_of(3, t), 2);
  for (int k = 0; k < 3; k++) {
    bicgstab[k] = alpha * b[k] + omega * s[k];
  }
  const struct {
    const char *method;
    const number *x;
  } cases[] = {{"cg", scaled(alpha, 3, b)},
               {"gmres", scaled(852.0 / 3768, 3, b)},
               {"minres_qlp", scaled(852.0 / 3768, 3, b)},
               {"sqmr", scaled(852.0 / 3768, 3, b)},
               {"bicgstab", bicgstab},
               {"lsmr", scaled(78480.0 / 1705104, 3, image)}};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const task one = {matrix_t(), b, KR_F64, .options = "precond=none max_iterations=1",
                      .method = cases[k].method};
    const result r = fall_short(context, one, KR_MAX_ITERATIONS, "after 1 iteration;");
    CLOSE(&r.x, 3, cases[k].x, 1e-14);
  }
}

DEVICE_TEST(methods, cg_says_when_the_operator_is_indefinite) {
  FOR_EACH_DTYPE(dtype) {
    number *values = spectrum_of(30, 10, 0, false);
    values[29] = -0.05;
    task t = {plant(dtype, HERMITIAN, 30, 30, values).a, random_numbers(dtype, 30), dtype,
              .options = "precond=none", .method = "cg"};
    cr_assert_gt(fall_short(context, t, KR_INDEFINITE_OPERATOR, "method=minres").report.iterations,
                 1);
    t.a = matrix_scaled(-1, second_difference(30, false));
    fall_short(context, t, KR_INDEFINITE_OPERATOR, "the operator is not positive definite");
  }
}

DEVICE_TEST(methods, sqmr_takes_complex_symmetric_systems_and_indefinite_preconditioners) {
  enum { N = 30 };
  for (kr_dtype dtype = KR_C64; dtype <= KR_C128; dtype++) {
    const number *b = random_numbers(dtype, N);
    const planted symmetric = plant(dtype, COMPLEX_SYMMETRIC, N, N, spectrum_of(N, 5, 0, false));
    result r = solve(context, (task){symmetric.a, b, dtype, .options = "precond=jacobi"});
    cr_assert_str_eq(r.report.method, "sqmr");
    CLOSE(&r.x, N, product(symmetric.inverse, 0, b), by_precision(dtype, 1e-7, 1e-4));
  }
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = random_hermitian(dtype, 200);
    number *weights = scratch(200, sizeof *weights);
    for (int64_t k = 0; k < a->count; k++) {
      weights[a->row[k]] += a->row[k] == a->col[k] ? 1 / a->value[k] : 0;
    }
    const task t = {a, random_numbers(dtype, 200), dtype,
                    .preconditioner = stored(context, dtype, diagonal(200, weights)),
                    .method = "sqmr"};
    cr_assert_leq(solve(context, t).report.iterations, 15);
  }
}

DEVICE_TEST(methods, a_breakdown_is_left_behind) {
  const task tasks[] = {
      {diagonal(2, NUMBERS(1, -1)), NUMBERS(1, 1), KR_F64, .method = "sqmr"},     /* b . A b = 0 */
      {diagonal(2, NUMBERS(1, 2 * I)), NUMBERS(1, I), KR_C128, .method = "sqmr"}, /* b^T b = 0 */
      {diagonal(2, NUMBERS(1, -1)), NUMBERS(1, 1), KR_F32, .method = "bicgstab"},
      {dense(2, NUMBERS(0, 1, -1, 0)), NUMBERS(1, 0), KR_F64, .method = "bicgstab"}, /* omega = 0 */
  };
  for (size_t k = 0; k < sizeof tasks / sizeof *tasks; k++) {
    cr_assert_geq(solve(context, tasks[k]).report.restarts, 1);
  }
}

/* Classical Gram-Schmidt loses the basis here, and takes far more than n steps. */
DEVICE_TEST(methods, gmres_with_no_restart_solves_an_ill_conditioned_system_in_n_steps) {
  enum { N = 70 };
  for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += 2) {
    const matrix *a = plant(dtype, GENERAL, N, N, spectrum_of(N, 1e10, 0, false)).a;
    const task t = {a, product(a, 0, random_numbers(dtype, N)), dtype, .rtol = 1e-13,
                    .options = "precond=none restart=1000 convergence=residual"};
    cr_assert_leq(solve(context, t).report.iterations, N);
  }
}

static kr_operator *inner_solve(kr_operator *a, const char *options) {
  kr_solver *solver = NULL;
  kr_operator *op = NULL;
  OK(kr_solver_create(a, options, &solver));
  OK(kr_operator_inner_solve(solver, &op));
  kr_solver_destroy(solver);
  return keep_operator(op);
}

DEVICE_TEST(methods, an_inner_solve_preconditions_only_flexible_gmres) {
  enum { N = 100 };
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = second_difference(N, false);
    task t = {a,
              random_numbers(dtype, N),
              dtype,
              stored(context, dtype, a),
              .shift = -0.01,
              .rtol = 1e-4,
              .options = "precond=none"};
    const int64_t alone = solve(context, t).report.iterations;
    t.options = NULL;
    t.preconditioner = inner_solve(t.op, "method=cg shift=-0.01 max_iterations=10");
    const result r = solve(context, t);
    cr_assert_str_eq(r.report.method, "fgmres");
    cr_assert_lt(r.report.iterations, alone / 4);
    FOR_EACH_METHOD(m) {
      t.method = m->name;
      if (strcmp(m->name, "fgmres") != 0) {
        REFUSED(attempt(context, t).status, "use flexible GMRES, method=fgmres");
      }
    }
  }
}

DEVICE_TEST(methods, an_inner_solve_that_cannot_work_ends_the_outer_one) {
  const matrix *a = diagonal(2, NUMBERS(1, -2));
  const task t = {a, NUMBERS(1, 1), KR_F64,
                  .preconditioner = inner_solve(stored(context, KR_F64, a), "method=cg")};
  fall_short(context, t, KR_FAILED, "an inner solve failed: the operator is not positive definite");

  kr_solver *solver = solver_for(stored(context, KR_F64, a), NULL);
  kr_operator *own = NULL;
  OK(kr_operator_inner_solve(solver, &own));
  REFUSED(kr_solver_set_preconditioner(solver, keep_operator(own)), "a solver of its own");
}

CPU_TEST(methods, auto_goes_by_shape_and_symmetry) {
  const matrix *general = dense(2, NUMBERS(2, 1, 0, 3));
  const matrix *hermitian = dense(2, NUMBERS(2, I, -I, 3));
  const matrix *real = dense(2, NUMBERS(2, 1, 1, 3));
  matrix *wide = matrix_new(2, 3);
  add(wide, 0, 0, 1);
  add(wide, 1, 2, 1);
  const struct {
    const matrix *a;
    const char *options;
    number shift;
    const matrix *m;
    const char *method;
  } cases[] = {
      {hermitian, .method = "minres"},
      {hermitian, .shift = I, .method = "minres"},
      {hermitian, "pinv=true", .method = "minres"},
      {hermitian, "damping=0.1", .method = "lsmr"},
      {hermitian, "precond=jacobi", I, .method = "idr"},
      {real, "precond=jacobi", I, .method = "sqmr"},
      {real, .m = general, .method = "gmres"},
      {dense(2, NUMBERS(2, I, I, 3)), .method = "sqmr"},
      {general, .method = "gmres"},
      {general, "pinv=true", .method = "lsmr"},
      {wide, .method = "lsmr"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    const task t = {cases[k].a,
                    NUMBERS(1, 2),
                    KR_C128,
                    .preconditioner = cases[k].m ? stored(context, KR_C128, cases[k].m) : NULL,
                    .shift = cases[k].shift,
                    .options = cases[k].options};
    cr_assert_str_eq(solve(context, t).report.method, cases[k].method, "case %zu", k);
  }
}

CPU_TEST(methods, requests_that_cannot_work_are_refused_with_what_would) {
  const char *const cases[][2] = {
      {"method=cg pinv=true", "use method=lsmr, or minres"},
      {"method=minres damping=1", "that damping asks for; use method=lsmr"},
      {"pinv=true precond=jacobi", "would change which solution is the shortest"},
      {"method=lsmr precond=jacobi", "LSMR cannot use a preconditioner"},
      {"method=minres_qlp precond=jacobi", "MINRES-QLP cannot use a preconditioner"},
      {"method=cg shift=1i", "use method=minres"},
      {"restart=0", "restart is 0"},
  };
  const kr_array b = array_of(context, KR_C128, 3, NUMBERS(6, 10, 8));
  const kr_array x = array_of(context, KR_C128, 3, NUMBERS(7, 7, 7));
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    REFUSED(kr_solve(stored(context, KR_F64, matrix_t()), &b, &x, cases[k][0], NULL), cases[k][1]);
  }
  host_callback user = {matrix_t(), KR_F64};
  FAILS(kr_solve(callback_with(context, &user, KR_GENERAL), &b, &x, "method=lsmr", NULL),
        KR_UNSUPPORTED, "kr_operator_set_adjoint");
  CLOSE(&x, 3, NUMBERS(7, 7, 7), 0);
}

DEVICE_TEST(methods, a_failure_names_a_false_claim_of_the_preconditioner) {
  const matrix *skew = dense(3, NUMBERS(1, 9, 0, -9, 1, 0, 0, 0, 1));
  const task t = {matrix_t(), NUMBERS(6, 10, 8), KR_F64,
                  .preconditioner = callback(context, KR_F64, skew),
                  .options = "max_iterations=20"};
  const result r = attempt(context, t);
  cr_assert(strstr(r.report.message, "the preconditioner fails its check: it is not symmetric"),
            "%s", r.report.message);
}
