/* The references are planted spectra, formulas, and LAPACK's dense eigenvalues through kr_eigh. */
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

typedef struct request {
  const matrix *a, *mass;
  kr_dtype dtype;
  int64_t count;
  const char *options;
  bool is_opaque; /* the matrices are hidden in callbacks */
} request;

typedef struct pairs {
  kr_status status;
  kr_report report;
  const number *values;
  kr_array vectors;
} pairs;

static kr_operator *operator_for(kr_context *context, const request *r, const matrix *a) {
  kr_operator *op = a ? stored(context, r->dtype, a) : NULL;
  return op && r->is_opaque ? wrapped(context, op) : op;
}

static kr_array values_for(const request *r) {
  return array_of(NULL, is_single(r->dtype) ? KR_F32 : KR_F64, r->count, NULL);
}

static number dot(int64_t n, const number *x, const number *y) {
  number sum = 0;
  for (int64_t i = 0; i < n; i++) {
    sum += conj(x[i]) * y[i];
  }
  return sum;
}

/* The header's promises, by the tests' own arithmetic. */
static void assert_pairs(const request *r, const pairs *p) {
  const int64_t n = r->a->rows;
  const double rounding = by_precision(r->dtype, 1e-14, 3e-6) * norm_of(r->a->count, r->a->value);
  for (int64_t k = 0; k < r->count; k++) {
    const number *x = column_of(&p->vectors, k);
    const number *bx = r->mass ? product(r->mass, 0, x) : x;
    number *residual = product(r->a, 0, x);
    for (int64_t i = 0; i < n; i++) {
      residual[i] -= p->values[k] * bx[i];
    }
    const double allowed = by_precision(r->dtype, 1e-8, 1e-5) * cabs(p->values[k]) * norm_of(n, bx);
    cr_assert_leq(norm_of(n, residual), allowed + rounding * norm_of(n, x), "%s", r->options);
    for (int64_t other = 0; other <= k; other++) {
      const double off = cabs(dot(n, column_of(&p->vectors, other), bx) - (other == k));
      cr_assert_leq(off, by_precision(r->dtype, 1e-9, 1e-4), "%s: %g", r->options, off);
    }
  }
}

static pairs find(kr_context *context, request r) {
  const kr_array values = values_for(&r);
  pairs p = {.vectors = scattered(context, r.dtype, SHAPE(r.a->rows, r.count), NULL)};
  p.status = kr_eigs(operator_for(context, &r, r.a), operator_for(context, &r, r.mass), r.options,
                     &values, &p.vectors, &p.report);
  p.values = values_of(&values);
  if (p.status == KR_OK) {
    assert_pairs(&r, &p);
  }
  return p;
}

static pairs assert_finds(kr_context *context, request r, const number *expected) {
  const pairs p = find(context, r);
  cr_assert_eq(p.status, KR_OK, "%s, dtype %d: %s", r.options, r.dtype, kr_last_error());
  const double error = distance(r.count, p.values, expected);
  cr_assert_leq(error, by_precision(r.dtype, 1e-10, 1e-4), "%s, dtype %d: off by %g", r.options,
                r.dtype, error);
  cr_assert(p.report.columns == r.count && p.report.solved_columns == r.count);
  return p;
}

static const number *by_lapack(const matrix *a) {
  const kr_array values = empty_array(NULL, KR_F64, a->rows);
  OK(kr_eigh((kr_array[]){as_dense(a)}, &values, NULL));
  return values_of(&values);
}

/* Those of L^-1 A L^-H, for B = L L^H. */
static const number *pencil_by_lapack(const matrix *a, const matrix *mass) {
  const kr_array l = MADE(kr_cholesky_new((kr_array[]){as_dense(mass)}, RESULT));
  const kr_array half = MADE(kr_lu_solve_new(&l, (kr_array[]){as_dense(a)}, RESULT));
  const kr_array adjoint = EVAL("conj(a)", MADE(kr_einsum_new("ij->ji", 1, &half, RESULT)));
  const kr_array values = empty_array(NULL, KR_F64, a->rows);
  OK(kr_eigh((kr_array[]){MADE(kr_lu_solve_new(&l, &adjoint, RESULT))}, &values, NULL));
  return values_of(&values);
}

static const number *nearest(const number *all, int64_t n, double target, int64_t count) {
  while (n > count && cabs(all[count] - target) < cabs(all[0] - target)) {
    all++, n--;
  }
  return all;
}

enum { PLANTED = 90 };

/* Ascending from about -2 to 2. Each end and the middle have a triple value and a tight pair. */
static const number *clustered_spectrum(void) {
  number *values = scratch(PLANTED, sizeof *values);
  for (int k = 0; k < PLANTED; k++) {
    const int place = k % 42;
    values[k] = place == 1 || place == 2 ? values[k - 1]
                : place == 4             ? values[k - 1] + 1e-7
                                         : -2 + 4.0 * k / PLANTED;
  }
  return values;
}

DEVICE_TEST(eigenpairs, each_method_finds_clusters_and_repeated_values_at_both_ends) {
  const char *const names[] = {"auto", "lanczos", "lobpcg", "shift_invert"};
  const number *values = clustered_spectrum();
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = plant(dtype, HERMITIAN, PLANTED, PLANTED, values).a;
    for (int k = 0; k < 8; k++) {
      const char *options =
          text_of("method=%s which=%s", names[k / 2], k % 2 ? "highest" : "lowest");
      const pairs p = assert_finds(context, (request){a, NULL, dtype, 6, options},
                                   values + (k % 2 ? PLANTED - 6 : 0));
      cr_assert(k < 2 || strcmp(p.report.method, names[k / 2]) == 0, "%s", p.report.method);
      cr_assert(k < 6 || p.report.is_proved, "%s", p.report.message);
    }
  }
}

DEVICE_TEST(eigenpairs, the_nearest_are_proved_by_inertia_even_if_the_target_is_an_eigenvalue) {
  const number *values = clustered_spectrum();
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = plant(dtype, HERMITIAN, PLANTED, PLANTED, values).a;
    for (int k = 0; k < 2; k++) {
      const double target = creal(values[42]) + 0.03 * k;
      const int count = 5 + k; /* at the eigenvalue, the sixth and the seventh are equally near */
      const request r = {a, NULL, dtype, count, text_of("target=%.17g", target)};
      cr_assert(assert_finds(context, r, nearest(values, PLANTED, target, count)).report.is_proved);
    }
  }
}

/* The second eigenvalue of a cube's Laplacian comes three times, and the sixth six times. */
REAL_DEVICE_TEST(eigenpairs, a_callback_gets_each_value_as_often_as_it_occurs) {
  const matrix *a = grid_laplacian(3, 7, false, 0);
  const number *expected = by_lapack(a);
  const char *const options[] = {"", "method=lobpcg", "basis_size=24", "target=-0.1"};
  for (int k = 0; k < 4; k++) {
    const pairs p =
        assert_finds(context, (request){a, NULL, KR_F64, 17, options[k], true}, expected);
    cr_assert(!p.report.is_proved && p.report.products > 17);
  }
}

REAL_DEVICE_TEST(eigenpairs, a_callback_gets_those_inside_its_spectrum_from_inner_solves) {
  const matrix *a = random_hermitian(KR_C128, 80);
  assert_finds(context, (request){a, NULL, KR_C128, 4, "target=0.3", true},
               nearest(by_lapack(a), 80, 0.3, 4));
}

static matrix *mass_matrix(int64_t n) {
  matrix *mass = matrix_new(n, n);
  for (int64_t i = 0; i < n; i++) {
    add(mass, i, i, (double)(4 + i % 3));
    if (i > 0) {
      add_hermitian(mass, i, i - 1, 1);
    }
  }
  return mass;
}

DEVICE_TEST(eigenpairs, a_mass_matrix_gives_lapacks_values) {
  const char *const options[] = {
      "", "method=lobpcg", "precond=ic", "method=lanczos", "which=highest", "target=0.7"};
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = in_dtype(dtype, sheet(9, 1, 2, 0.5));
    const matrix *mass = in_dtype(dtype, mass_matrix(81));
    const number *all = pencil_by_lapack(a, mass);
    for (int k = 0; k < 6; k++) {
      assert_finds(context, (request){a, mass, dtype, 4, options[k]},
                   k == 4   ? all + 77
                   : k == 5 ? nearest(all, 81, 0.7, 4)
                            : all);
    }
  }
}

CPU_TEST(eigenpairs, random_spectra_with_repeats_are_found_whole) {
  for (int trial = 0; trial < 60; trial++) {
    const int64_t n = 1 + random_below(70);
    const int64_t count = 1 + random_below(n < 9 ? n : 9);
    const kr_dtype dtype = trial % 2 ? KR_F64 : KR_C128;
    number *values = scratch(n, sizeof *values);
    for (int64_t k = 0; k < n; k++) {
      const double step = random_below(3) ? pow(10, -(double)random_below(4)) : 0;
      values[k] = k ? values[k - 1] + step : (double)(2 * random_below(2) - 1);
    }
    const request r = {plant(dtype, HERMITIAN, n, n, values).a, NULL,         dtype, count,
                       trial % 3 ? "" : "which=highest",        trial % 4 > 1};
    assert_finds(context, r, trial % 3 ? values : values + n - count);
  }
}

DEVICE_TEST(eigenpairs, zero_is_found_for_each_component_of_a_graph) {
  matrix *a = matrix_new(120, 120);
  for (int64_t i = 0; i < 120; i++) {
    add_conductor(a, i, (i + 3) % 120, 1);
  }
  const double first = 2 - 2 * cos(2 * M_PI / 40);
  const char *const options[] = {"", "method=lobpcg", "target=0"};
  for (int k = 0; k < 3; k++) {
    assert_finds(context, (request){a, NULL, KR_F64, 5, options[k]},
                 NUMBERS(0, 0, 0, first, first));
  }
}

DEVICE_TEST(eigenpairs, all_of_a_small_or_a_scalar_matrix_can_be_had) {
  assert_finds(context, (request){matrix_t(), NULL, KR_F64, 3, ""},
               NUMBERS(3 - sqrt(3), 3, 3 + sqrt(3)));
  assert_finds(context, (request){diagonal(4, NUMBERS(2, 2, 2, 2)), NULL, KR_C64, 3, ""},
               NUMBERS(2, 2, 2));
  assert_finds(context, (request){matrix_new(50, 50), NULL, KR_F64, 2, ""}, NUMBERS(0, 0));
}

CPU_TEST(eigenpairs, the_units_of_a_do_not_matter) {
  const matrix *a = grid_laplacian(2, 9, false, 0);
  const char *const options[] = {"", "method=lobpcg", "method=shift_invert"};
  for (int k = 0; k < 6; k++) {
    const double unit = k % 2 ? 1e-100 : 1e100;
    assert_finds(context, (request){matrix_scaled(unit, a), NULL, KR_F64, 3, options[k / 2]},
                 scaled(unit, 3, by_lapack(a)));
  }
}

REAL_DEVICE_TEST(eigenpairs, auto_leaves_lanczos_where_that_is_slow) {
  enum { N = 20000 };
  number expected[3];
  for (int k = 0; k < 3; k++) {
    expected[k] = pow(2 * sin(M_PI * (k + 1) / (2 * (N + 1))), 2);
  }
  const pairs p = find(context, (request){second_difference(N, false), NULL, KR_F64, 3, ""});
  OK(p.status);
  cr_assert_leq(distance(3, p.values, expected), 1e-7);
  cr_assert(strcmp(p.report.method, "lanczos") != 0 && p.report.products < N, "%s",
            p.report.message);
}

static kr_eigensolver *eigensolver_for(kr_operator *a, const char *options) {
  kr_eigensolver *solver = NULL;
  OK(kr_eigensolver_create(a, NULL, options, &solver));
  return keep(solver, (void (*)(void *))kr_eigensolver_destroy);
}

DEVICE_TEST(eigenpairs, a_solver_takes_a_preconditioner_and_follows_new_values) {
  const matrix *a = sheet(16, 1, 1, 0.5);
  kr_operator *op = stored(context, KR_F64, a);
  kr_eigensolver *solver = eigensolver_for(op, NULL);
  OK(kr_eigensolver_set_preconditioner(solver, preconditioner_for(op, "precond=amg", NULL)));
  const kr_array values = empty_array(context, KR_F64, 3);
  for (int factor = 1; factor <= 2; factor++) {
    kr_report report;
    OK(kr_operator_set_values(op,
                              (kr_array[]){sparse_of(KR_F64, matrix_scaled(factor, a)).values}));
    OK(kr_eigensolver_solve(solver, &values, NULL, &report));
    CLOSE(&values, 3, scaled(factor, 3, by_lapack(a)), 1e-12);
    cr_assert(strcmp(report.precond, "user") == 0 && report.iterations < 40, "%s", report.message);
  }
}

REAL_DEVICE_TEST(eigenpairs, a_call_repeats_its_bits) {
  const char *const options[] = {"", "precond=amg", "target=1"};
  for (int k = 0; k < 3; k++) {
    const request r = {sheet(100, 1, 1, 0.5), NULL, KR_F64, 2, options[k]};
    const pairs first = find(context, r);
    const pairs second = find(context, r);
    cr_assert(first.status == KR_OK && second.status == KR_OK);
    cr_assert_eq(distance(20000, values_of(&first.vectors), values_of(&second.vectors)), 0, "%s",
                 options[k]);
  }
}

CPU_TEST(eigenpairs, a_loose_tolerance_does_not_hide_a_lone_eigenvalue) {
  enum { N = 100000 };
  matrix *a = matrix_new(N, N);
  for (int i = 0; i < N; i++) {
    add(a, i, i, i == 7 ? 0.5 : 1);
  }
  const kr_array value = empty_array(NULL, KR_F64, 1);
  OK(kr_eigs(stored(context, KR_F64, a), NULL, "rtol=1e-2 method=lobpcg precond=none", &value, NULL,
             NULL));
  CLOSE(&value, 1, NUMBERS(0.5), 1e-2);
}

/* The lowest values are 2.5e-8 and 1e-7, beside entries of 2. */
CPU_TEST(eigenpairs, values_that_are_lost_in_rounding_are_not_called_converged) {
  const pairs p = find(context, (request){second_difference(20000, false), NULL, KR_F32, 2, ""});
  cr_assert_neq(p.report.outcome, KR_CONVERGED, "%s", p.report.message);
  cr_assert(strstr(p.report.message, "cannot be told from zero"), "%s", p.report.message);
}

static int stop_soon(void *user, const kr_progress *progress) {
  ++*(int *)user;
  return progress->iteration > 0;
}

DEVICE_TEST(eigenpairs, falling_short_is_never_a_success) {
  const matrix *a = second_difference(2000, false);
  const char *const options[] = {"method=lanczos", "method=lobpcg"};
  const kr_array values = empty_array(NULL, KR_F64, 2);
  for (int k = 0; k < 2; k++) {
    const pairs p =
        find(context, (request){a, NULL, KR_F64, 2, text_of("%s max_iterations=30", options[k])});
    cr_assert(p.status == KR_NOT_SOLVED && p.report.outcome == KR_MAX_ITERATIONS, "%s",
              p.report.message);
    cr_assert(p.report.iterations <= 30 && p.report.solved_columns < 2 && p.report.residual > 1e-8);

    int calls = 0;
    kr_eigensolver *solver = eigensolver_for(stored(context, KR_F64, a), options[k]);
    OK(kr_eigensolver_set_monitor(solver, stop_soon, &calls));
    FAILS(kr_eigensolver_solve(solver, &values, NULL, NULL), KR_NOT_SOLVED,
          "the monitor stopped it");
    cr_assert(calls >= 1 && calls <= 2);
  }
  const pairs strict = find(context, (request){a, NULL, KR_F64, 2, "rtol=1e-15"});
  cr_assert_eq(strict.report.outcome, KR_ACCURACY_LIMIT, "%s", strict.report.message);
}

DEVICE_TEST(eigenpairs, a_callback_that_goes_wrong_is_reported) {
  const matrix *a = second_difference(100, false);
  const kr_array values = empty_array(NULL, KR_F64, 2);
  for (int k = 0; k < 2; k++) {
    const char *options = k ? "method=lobpcg" : NULL;
    host_callback spoils = {a, KR_F64, .nan_at = 25};
    host_callback fails = {a, KR_F64, .fail_at = 25};
    FAILS(
        kr_eigs(callback_with(context, &spoils, KR_HERMITIAN), NULL, options, &values, NULL, NULL),
        KR_NOT_SOLVED, "NaN");
    FAILS(kr_eigs(callback_with(context, &fails, KR_HERMITIAN), NULL, options, &values, NULL, NULL),
          KR_CALLBACK_ERROR, "no cells");
  }
}

DEVICE_TEST(eigenpairs, bad_input_is_refused_and_leaves_the_outputs) {
  kr_operator *a = stored(context, KR_F64, matrix_t());
  const kr_array values = array_of(NULL, KR_F64, 2, NUMBERS(7, 8));
  kr_operator *lopsided = stored(context, KR_F64, dense(3, NUMBERS(1, 2, 0, 0, 1, 0, 0, 0, 1)));
  kr_operator *indefinite = stored(context, KR_F64, dense(3, NUMBERS(1, 2, 0, 2, 1, 0, 0, 0, 1)));
  REFUSED(kr_eigs(lopsided, NULL, NULL, &values, NULL, NULL), "Hermitian");
  REFUSED(kr_eigs(a, indefinite, NULL, &values, NULL, NULL), "not positive definite");
  REFUSED(kr_eigs(a, stored(context, KR_F64, matrix_new(2, 2)), NULL, &values, NULL, NULL),
          "the mass is 2x2");
  REFUSED(kr_eigs(a, NULL, "which=nearest method=lobpcg", &values, NULL, NULL), "shift_invert");
  REFUSED(kr_eigs(a, NULL, "wich=lowest", &values, NULL, NULL), "did you mean 'which'");
  REFUSED(kr_eigs(a, NULL, NULL, (kr_array[]){empty_array(NULL, KR_F64, 4)}, NULL, NULL), "only 3");
  REFUSED(kr_eigs(a, NULL, NULL, &values, (kr_array[]){block_of(NULL, KR_F64, 2, 3, NULL)}, NULL),
          "must be float64 (3, 2)");
  CLOSE(&values, 2, NUMBERS(7, 8), 0);
}
