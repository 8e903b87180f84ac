/* What holds for every kind of preconditioner. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

typedef struct kind {
  const char *name;
  bool is_definite;
  double most; /* of the iterations that it takes with none */
} kind;

static const kind kinds[] = {
    {"jacobi", true, 1.05},    {"equilibrate", true, 1.05},
    {"matching", false, 1.6},  {"block_jacobi", true, 0.95},
    {"chebyshev", true, 0.45}, {"ic0", true, 0.5},
    {"ic", true, 0.2},         {"ilu0", false, 0.5},
    {"ilut", false, 0.2},      {"lu", false, 0.05},
    {"ildl", true, 0.2},       {"ldl", true, 0.05},
    {"amg", true, 0.25},       {NULL},
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_EACH_KIND(k) for (const kind *k = kinds; (k)->name; (k)++)

static const char *option_for(const kind *k) {
  return text_of("precond=%s", k->name);
}

static task poisson(kr_context *context, kr_dtype dtype, int64_t side) {
  const matrix *a = in_dtype(dtype, grid_laplacian(2, side, false, 0));
  return (task){a, product(a, 0, random_numbers(dtype, a->rows)), dtype, stored(context, dtype, a)};
}

KERNEL_TEST(precond, each_cuts_the_iterations_in_each_dtype) {
  FOR_EACH_DTYPE(dtype) {
    task t = poisson(context, dtype, 19);
    t.options = "precond=none";
    const int64_t plain = solve(context, t).report.iterations;
    FOR_EACH_KIND(k) {
      t.options = option_for(k);
      const result r = solve(context, t);
      cr_assert_str_eq(r.report.precond, k->name);
      cr_assert_leq(r.report.iterations, k->most * (double)plain, "%s, dtype %d: %d of %d", k->name,
                    dtype, (int)r.report.iterations, (int)plain);
    }
  }
}

DEVICE_TEST(precond, as_an_operator_it_does_what_the_option_does_and_is_what_it_claims) {
  FOR_EACH_KIND(k) {
    task t = poisson(context, KR_C128, 12);
    t.options = option_for(k);
    const result own = solve(context, t);
    t.preconditioner = preconditioner_for(t.op, t.options, NULL);
    const result given = solve(context, t);
    cr_assert_eq(given.report.iterations, own.report.iterations, "%s", k->name);
    OK(kr_operator_check(t.preconditioner, NULL));

    kr_spectrum spectrum = {.lowest = 1};
    OK(k->is_definite ? kr_operator_estimate_spectrum(t.preconditioner, 50, &spectrum) : KR_OK);
    cr_assert_gt(spectrum.lowest, 0, "%s", k->name);
    cr_assert_str_eq(info_of(t.preconditioner).name, k->name);
  }
}

DEVICE_TEST(precond, each_serves_a_negative_matrix_a_shift_and_a_complex_b) {
  const matrix *a = matrix_scaled(-1, grid_laplacian(2, 12, false, 0));
  FOR_EACH_KIND(k) {
    const result r =
        solve(context, (task){a, random_numbers(KR_C128, a->rows), KR_C128,
                              stored(context, KR_F64, a), .shift = 2, .options = option_for(k)});
    cr_assert_leq(r.report.iterations, 26 * k->most + 2, "%s: %d", k->name,
                  (int)r.report.iterations);
  }
}

DEVICE_TEST(precond, the_scale_of_a_does_not_matter) {
  for (kr_dtype dtype = KR_F32; dtype <= KR_F64; dtype++) {
    const matrix *a = grid_laplacian(2, 11, false, 0);
    const number *x = random_numbers(dtype, a->rows);
    for (int sign = -1; sign <= 1; sign += 2) {
      const matrix *far = matrix_scaled(pow(10, sign * by_precision(dtype, 150, 15)), a);
      FOR_EACH_KIND(k) {
        const result r =
            solve(context, (task){far, product(far, 0, x), dtype, .options = option_for(k)});
        CLOSE(&r.x, a->rows, x, by_precision(dtype, 1e-6, 1e-3));
      }
    }
  }
}

DEVICE_TEST(precond, each_copes_with_no_rows_one_row_and_rows_of_zeros) {
  FOR_EACH_KIND(k) {
    solve(context, (task){matrix_new(0, 0), NUMBERS(0), KR_F64, .options = option_for(k)});
    solve(context, (task){matrix_new(2, 2), NUMBERS(0, 0), KR_F64, .options = option_for(k)});
    result r =
        solve(context, (task){dense(1, NUMBERS(4)), NUMBERS(2), KR_F64, .options = option_for(k)});
    CLOSE(&r.x, 1, NUMBERS(0.5), 1e-14);
    r = solve(context, (task){dense(3, NUMBERS(2, 0, 1, 0, 0, 0, 1, 0, 2)), NUMBERS(3, 0, 3),
                              KR_F64, .options = option_for(k)});
    CLOSE(&r.x, 3, NUMBERS(1, 0, 1), 1e-8);
  }
}

REAL_DEVICE_TEST(precond, each_gives_the_same_bits_with_any_number_of_threads) {
  task t = poisson(context, KR_F64, 90);
  FOR_EACH_KIND(k) {
    t.options = text_of("precond=%s max_iterations=3", k->name);
    OK(kr_context_set_threads(context, 1));
    const result first = attempt(context, t);
    OK(kr_context_set_threads(context, 3));
    const result r = attempt(context, t);
    cr_assert(distance(t.a->rows, values_of(&r.x), values_of(&first.x)) == 0, "%s", k->name);
  }
}

/* LAPACK would thread blocks of this size, and nine do not divide evenly among the threads. */
CPU_TEST(precond, so_do_large_blocks) {
  task t = poisson(context, KR_F64, 30);
  t.options = "precond=block_jacobi block_size=100 max_iterations=3";
  OK(kr_context_set_threads(context, 1));
  const result first = attempt(context, t);
  for (int threads = 2; threads < 5; threads++) {
    OK(kr_context_set_threads(context, threads));
    const result r = attempt(context, t);
    CLOSE(&r.x, t.a->rows, values_of(&first.x), 0);
  }
}

static void set_values(kr_operator *op, const matrix *a) {
  const kr_sparse sparse = sparse_of(KR_F64, a);
  OK(kr_operator_set_values(op, &sparse.values));
}

/* Multigrid keeps its prolongators, so it gives the same x only to the tolerance. */
DEVICE_TEST(precond, a_refresh_gives_what_a_new_one_would) {
  const matrix *old = grid_laplacian(2, 12, false, 0);
  const matrix *a = matrix_scaled(3, grid_laplacian(2, 12, false, -0.5));
  FOR_EACH_KIND(k) {
    task t = {a, random_numbers(KR_F64, a->rows), KR_F64, stored(context, KR_F64, old)};
    kr_operator *by_hand = preconditioner_for(t.op, option_for(k), NULL);
    kr_operator *by_solver = preconditioner_for(t.op, option_for(k), NULL);
    set_values(t.op, a);
    OK(kr_preconditioner_refresh(by_hand));

    t.preconditioner = preconditioner_for(t.op, option_for(k), NULL);
    const result expected = solve(context, t);
    for (int way = 0; way < 2; way++) {
      t.preconditioner = way == 0 ? by_solver : by_hand;
      t.options = way == 0 ? NULL : "refresh=never";
      const result r = solve(context, t);
      CLOSE(&r.x, a->rows, values_of(&expected.x), strcmp(k->name, "amg") == 0 ? 1e-8 : 0);
      cr_assert_leq(r.report.iterations, expected.report.iterations + 1);
    }
  }
}

CPU_TEST(precond, after_a_failed_refresh_it_is_refused_until_one_succeeds) {
  kr_operator *op = stored(context, KR_F64, matrix_t());
  kr_operator *m = preconditioner_for(op, "precond=ldl", NULL);
  const kr_array b = array_of(context, KR_F64, 3, NUMBERS(6, 10, 8));
  const kr_array x = empty_array(context, KR_F64, 3);
  set_values(op, matrix_scaled(NAN, matrix_t()));
  REFUSED(kr_preconditioner_refresh(m), "A(1,1) is a NaN");
  REFUSED(kr_operator_apply(m, &b, &x), "last refresh failed");
  set_values(op, matrix_t());
  OK(kr_preconditioner_refresh(m));
  OK(kr_operator_apply(m, &b, &x));
  CLOSE(&x, 3, NUMBERS(1, 2, 3), 1e-14);
}

/* A stencil, and 2 A^H A + I from its parts. Their factors are exact only if the entries are. */
DEVICE_TEST(precond, stencils_and_operators_made_of_matrices_show_their_entries) {
  const kr_stencil line = {.ndim = 1,
                           .shape = {50},
                           .count = 3,
                           .offsets = (const int32_t[]){-1, 0, 1},
                           .coefficients = array_of(context, KR_F32, 3, NUMBERS(-1, 2, -1))};
  kr_operator *made[5];
  OK(kr_operator_stencil(context, &line, &made[0]));
  const task t = {second_difference(50, false),
                  random_numbers(KR_F32, 50),
                  KR_F32,
                  keep_operator(made[0]),
                  .rtol = 1e-3,
                  .options = "precond=ldl"};
  cr_assert_eq(solve(context, t).report.iterations, 1);

  kr_operator *a = stored(context, KR_C128, dense(2, NUMBERS(1, I, 0, 2)));
  OK(kr_operator_adjoint(a, &made[1]));
  OK(kr_operator_product(2, (kr_operator *[]){keep_operator(made[1]), a}, &made[2]));
  OK(kr_operator_scale((kr_complex){2, 0}, keep_operator(made[2]), &made[3]));
  OK(kr_operator_shift(keep_operator(made[3]), (kr_complex){-1, 0}, &made[4]));
  kr_solver *solver = solver_for(keep_operator(made[4]), "precond=lu max_iterations=1");
  const kr_array b = array_of(context, KR_C128, 2, NUMBERS(3 + 2 * I, 11 - 2 * I));
  const kr_array x = empty_array(context, KR_C128, 2);
  OK(kr_solver_solve(solver, &b, &x, NULL));
  CLOSE(&x, 2, NUMBERS(1, 1), 1e-14);

  const kr_sparse changed = sparse_of(KR_C128, dense(2, NUMBERS(2, I, 0, 1)));
  OK(kr_operator_set_values(a, &changed.values));
  OK(kr_solver_solve(solver, &b, &x, NULL));
}

/* The condition number is 91, or 110 with the margins. So a polynomial of degree ln(2 / rtol)
   sqrt(110) / 2 = 100 would do, and m iterations do as well as one of m times `degree`. */
DEVICE_TEST(precond, chebyshev_needs_only_the_action_of_the_operator) {
  const matrix *a = grid_laplacian(2, 15, false, 0);
  task t = {a, random_numbers(KR_F64, a->rows), KR_F64, callback(context, KR_F64, a),
            .shift = -0.01};
  for (int degree = 4; degree <= 16; degree *= 2) {
    t.options = text_of("precond=chebyshev degree=%d", degree);
    cr_assert_leq(solve(context, t).report.iterations, 100 / degree + 2, "degree %d", degree);
  }
}

/* [[1, 2], [2, 1]] has the eigenvalues 3 and -1, and |B|^-1 B has 1 and -1. */
DEVICE_TEST(precond, block_jacobi_inverts_each_block_or_its_absolute_value) {
  matrix *a = matrix_new(7, 7);
  for (int k = 0; k < 7; k++) {
    add(a, k, k, k + 1);
    add_hermitian(a, k, k - k % 2, k % 2 ? 9 * I : 0);
  }
  task t = {a, random_numbers(KR_C128, 7), KR_C128, .options = "precond=block_jacobi block_size=2"};
  cr_assert_eq(solve(context, t).report.iterations, 1);
  t.method = "minres";
  cr_assert_eq(solve(context, t).report.iterations, 2);
}

DEVICE_TEST(precond, scalings_undo_a_bad_scale_and_matching_a_permutation) {
  enum { N = 60 };
  const number *scales = spectrum_of(N, 1e12, 0, true);
  task t = {permuted(diagonal(N, scales), random_order(N), NULL), random_numbers(KR_F64, N), KR_F64,
            .options = "precond=matching"};
  cr_assert_eq(solve(context, t).report.iterations, 1);

  const matrix *a = grid_laplacian(2, 7, false, -4);
  t = (task){scaled_by(scales, a, scales), product(scaled_by(scales, a, scales), 0, t.b), KR_F64,
             .options = "precond=equilibrate convergence=residual"};
  cr_assert_leq(solve(context, t).report.iterations, 15);
}

CPU_TEST(precond, a_request_that_cannot_work_is_refused_with_what_would) {
  kr_operator *saddle = stored(context, KR_F64, dense(2, NUMBERS(1, 1, 1, 0)));
  kr_operator *general = stored(context, KR_F64, dense(2, NUMBERS(2, 1, 0, 2)));
  kr_operator *definite = stored(context, KR_F64, dense(2, NUMBERS(2, 1, 1, 2)));
  const struct {
    kr_operator *a;
    const char *options, *words;
  } cases[] = {
      {definite, "method=minres precond=ilut", "use precond=ildl or ic, or method=gmres"},
      {definite, "method=sqmr precond=lu", "use precond=ldl"},
      {saddle, "method=minres precond=ldl definite=false", "definite=true, or use method=sqmr"},
      {wrapped(context, definite), "precond=ilu0", "in a callback until kr_operator_set_grid"},
      {general, "precond=ildl", "A(1,2) = 1 but A(2,1) = 0 (counting from 1); use precond=ilut"},
      {stored(context, KR_C128, dense(2, NUMBERS(2, I, I, 2))), "precond=ic",
       "complex symmetric; use precond=ildl"},
      {definite, "precond=amg shift=1i", "2 entries are complex; use precond=ildl"},
      {saddle, "precond=ic", "zero in row 2"},
      {saddle, "precond=amg", "use precond=ildl or saddle"},
      {saddle, "precond=chebyshev", "both signs"},
      {definite, "precond=saddle", "no two blocks"},
      {definite, "precond=ic shift=1i", "with a complex shift"},
      {definite, "precond=amg block_size=3", "must divide the 2 rows"},
      {definite, "precond=ldl pinv=true", "shortest"},
      {definite, "precond=ldl method=lsmr", "cannot use a preconditioner"},
      {definite, "precond=ildl fill=0.5", "at least 1"},
      {definite, "memory_limit=lots", "such as 2e9, 500M or 8G"},
  };
  const kr_array b = array_of(context, KR_C128, 2, NUMBERS(1, 1));
  const kr_array x = array_of(context, KR_C128, 2, NUMBERS(7, 7));
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    REFUSED(kr_solve(cases[k].a, &b, &x, cases[k].options, NULL), cases[k].words);
  }
  CLOSE(&x, 2, NUMBERS(7, 7), 0);

  kr_operator *m = NULL;
  REFUSED(kr_operator_preconditioner(definite, NULL, NULL, &m), "must name a preconditioner");
  REFUSED(
      kr_operator_preconditioner(stored(context, KR_F64, matrix_new(2, 3)), "precond=lu", NULL, &m),
      "not square");
  REFUSED(kr_preconditioner_refresh(definite), "did not make");
  const kr_array wrong = array_of(context, KR_F64, 3, NUMBERS(1, 1, 1));
  REFUSED(kr_operator_preconditioner(definite, "precond=amg", &(kr_hints){&wrong}, &m),
          "near_null has shape (3)");
  REFUSED(kr_operator_preconditioner(saddle, "precond=saddle", &(kr_hints){.fields = &wrong}, &m),
          "integers");
  REFUSED(kr_operator_preconditioner(saddle, "precond=saddle", &(kr_hints){.first_inverse = saddle},
                                     &m),
          "its field has 1");
}

/* Each limit cuts the set-up short at another place, which must leak nothing. */
DEVICE_TEST(precond, each_stays_within_a_memory_limit_or_says_so) {
  kr_operator *op = stored(context, KR_F64, grid_laplacian(2, 12, false, 0));
  FOR_EACH_KIND(k) {
    kr_operator *m = NULL;
    int limit = 100;
    for (; kr_operator_preconditioner(op, text_of("precond=%s memory_limit=%d", k->name, limit),
                                      NULL, &m) != KR_OK;
         limit += limit / 4) {
      cr_assert(strstr(kr_last_error(), "more than the memory_limit"), "%s", kr_last_error());
    }
    const int64_t bytes = info_of(keep_operator(m)).bytes;
    cr_assert(limit > 100 && bytes <= limit && bytes >= 8 * info_of(m).entries, "%s", k->name);
  }
}
