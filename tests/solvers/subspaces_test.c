/* Vectors that are projected out, or deflated. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

enum { N = 120, COUNT = 4 };

/* The lowest eigenvectors of the second difference, by rows, each with `noise` added. */
static number *lowest_modes(kr_dtype dtype, double noise) {
  number *modes = scaled(noise, (int64_t)N * COUNT, random_numbers(dtype, (int64_t)N * COUNT));
  for (int row = 0; row < N; row++) {
    for (int k = 0; k < COUNT; k++) {
      modes[row * COUNT + k] += sin(M_PI * (row + 1) * (k + 1) / (N + 1));
    }
  }
  return modes;
}

/* v without its parts along the columns, by Gram-Schmidt on them too. */
static number *projected(const kr_array *columns, const number *v) {
  number *vectors[COUNT + 1];
  for (int k = 0; k <= COUNT; k++) {
    vectors[k] = k < COUNT ? column_of(columns, k) : scaled(1, N, v);
    for (int earlier = 0; earlier < k; earlier++) {
      number along = 0;
      for (int i = 0; i < N; i++) {
        along += conj(vectors[earlier][i]) * vectors[k][i];
      }
      along /= pow(norm_of(N, vectors[earlier]), 2);
      for (int i = 0; i < N; i++) {
        vectors[k][i] -= along * vectors[earlier][i];
      }
    }
  }
  return vectors[COUNT];
}

/* The shift is the third eigenvalue, so only the projected operator is definite. The vectors are
   not eigenvectors, and b has parts along them. */
DEVICE_TEST(projection, it_solves_sternheimer_s_equation_with_any_preconditioner) {
  const matrix *h = second_difference(N, false);
  const double shift = 2 - 2 * cos(3 * M_PI / (N + 1));
  const char *const options[] = {"", "method=cg precond=jacobi", "precond=ldl definite=true",
                                 "method=gmres restart=120 precond=none"};
  for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += KR_C128 - KR_F64) {
    const kr_array vectors = block_of(context, dtype, N, COUNT, lowest_modes(dtype, 1e-3));
    const number *x = projected(&vectors, random_numbers(dtype, N));
    const kr_array b = array_of(context, dtype, N, product(h, shift, x));
    for (int k = 0; k < 5; k++) {
      kr_solver *solver = solver_for(stored(context, KR_F64, h), k < 4 ? options[k] : "method=cg");
      OK(kr_solver_set_preconditioner(
          solver,
          k < 4 ? NULL : preconditioner_for(stored(context, KR_F64, h), "precond=ic", NULL)));
      OK(kr_solver_set_shift(solver, shift + (k == 2 ? 1e-4 : 0), 0));
      OK(kr_solver_set_projection(solver, &vectors));
      const kr_array given = k == 2 ? array_of(context, dtype, N, product(h, shift + 1e-4, x)) : b;
      const kr_array found = empty_array(context, dtype, N);
      kr_report report;
      OK(kr_solver_solve(solver, &given, &found, &report));
      CLOSE(&found, N, x, 1e-5);
      cr_assert(report.removed > 0 && strstr(report.message, "by the projection"));
      cr_assert(k < 4 || report.iterations <= 15, "%s", report.message);
    }
  }
}

DEVICE_TEST(projection, each_column_has_its_shift_and_its_right_hand_side) {
  const matrix *h = second_difference(N, false);
  const kr_array vectors = block_of(context, KR_F64, N, COUNT, lowest_modes(KR_F64, 0));
  const kr_array b =
      block_of(context, KR_F64, N, COUNT, random_numbers(KR_F64, (int64_t)N * COUNT));
  const kr_array x = block_of(context, KR_F64, N, COUNT, NULL);
  kr_complex shifts[COUNT];
  for (int k = 0; k < COUNT; k++) {
    shifts[k] = (kr_complex){2 - 2 * cos((k + 1) * M_PI / (N + 1)), 0};
  }
  kr_solver *solver = solver_for(stored(context, KR_F64, h), NULL);
  OK(kr_solver_set_projection(solver, &vectors));
  OK(kr_solver_set_preconditioner(
      solver, preconditioner_for(stored(context, KR_F64, h), "precond=ic", NULL)));
  OK(kr_solver_solve_shifts(solver, COUNT, shifts, &b, &x, NULL));
  for (int k = 0; k < COUNT; k++) {
    const number *found = column_of(&x, k);
    cr_assert_leq(
        distance(N, product(h, shifts[k].re, found), projected(&vectors, column_of(&b, k))), 1e-8);
    cr_assert_leq(distance(N, projected(&vectors, found), found), 1e-12);
  }

  OK(kr_solver_set_null_space(solver, NULL));
  cr_assert_eq(kr_solver_solve_shifts(solver, COUNT, shifts, &b, &x, NULL), KR_NOT_SOLVED);
}

/* All the other eigenvalues lie between 1 and 2. */
DEVICE_TEST(deflation, it_removes_the_eigenvalues_of_its_vectors_and_keeps_the_solution) {
  for (int form = 0; form < 4; form++) {
    const kr_dtype dtype = form == 1 ? KR_C128 : KR_F64;
    const double unit = form == 2 ? 1e100 : 1;
    number *spectrum = scaled(2, N, spectrum_of(N, 2, 0, false));
    number *axes = scratch((size_t)N * COUNT, sizeof *axes);
    for (int k = 0; k < COUNT; k++) {
      spectrum[k] = pow(-0.05, k + 1);
      for (int j = 0; j < COUNT; j++) {
        axes[k * COUNT + j] = 3 * (j == k) + random_number(dtype);
      }
    }
    matrix *a = matrix_scaled(unit, diagonal(N, spectrum));
    add(a, 10, 20, form == 3 ? 0.1 : 0);
    const number *x = random_numbers(dtype, N);
    const kr_array vectors = block_of(context, dtype, N, COUNT, axes);
    const kr_array b = array_of(context, dtype, N, product(a, 0, x));
    const kr_array found = empty_array(context, dtype, N);
    kr_solver *solver = solver_for(stored(context, dtype, a), "precond=none");
    kr_report report;
    OK(kr_solver_set_deflation(solver, &vectors));
    OK(kr_solver_solve(solver, &b, &found, &report));
    CLOSE(&found, N, x, 1e-5);
    cr_assert(report.iterations <= (form == 3 ? 20 : 35), "%d: %s", form, report.message);
    cr_assert_str_eq(report.method, form == 3 ? "gmres" : "minres");
  }
}

DEVICE_TEST(deflation, it_follows_the_shift_and_joins_a_preconditioner) {
  const matrix *h = second_difference(N, false);
  const kr_array vectors = block_of(context, KR_F64, N, COUNT, lowest_modes(KR_F64, 1e-6));
  const number *x = random_numbers(KR_F64, N);
  const kr_array found = empty_array(context, KR_F64, N);
  kr_solver *solver = solver_for(stored(context, KR_F64, h), "");
  OK(kr_solver_set_preconditioner(
      solver, preconditioner_for(stored(context, KR_F64, h), "precond=ic shift=-0.02", NULL)));
  kr_report reports[3];
  for (int k = 0; k < 3; k++) {
    const double shift = k == 1 ? 0.001 : 0.005;
    const kr_array b = array_of(context, KR_F64, N, product(h, shift, x));
    OK(k == 1 ? kr_solver_set_deflation(solver, &vectors) : KR_OK);
    OK(kr_solver_set_shift(solver, shift, 0));
    OK(kr_solver_solve(solver, &b, &found, &reports[k]));
    CLOSE(&found, N, x, 1e-5);
  }
  cr_assert_lt(reports[2].iterations, reports[0].iterations, "%d, %d", (int)reports[2].iterations,
               (int)reports[0].iterations);

  const kr_array complex_b = array_of(context, KR_C128, N, product(h, 0.5 + 0.01 * I, x));
  const kr_array complex_x = empty_array(context, KR_C128, N);
  OK(kr_solver_set_shift(solver, 0.5, 0.01));
  OK(kr_solver_solve(solver, &complex_b, &complex_x, reports));
  CLOSE(&complex_x, N, x, 1e-5);
  cr_assert_str_eq(reports->method, "idr");
  OK(kr_solver_set_options(solver, "method=sqmr"));
  REFUSED(kr_solver_solve(solver, &complex_b, &complex_x, NULL), "deflation with a complex shift");
  OK(kr_solver_set_options(solver, "method=auto shift=0"));

  REFUSED(kr_solver_set_deflation(solver, (kr_array[]){block_of(context, KR_F64, COUNT, N, NULL)}),
          "transpose it");
  const kr_array two = block_of(context, KR_F64, N, 2, NULL);
  REFUSED(kr_solver_solve_shifts(solver, 2, (kr_complex[]){{0, 0}, {1, 0}}, &found, &two, NULL),
          "one shift at a time");
  OK(kr_solver_set_options(solver, "pinv=true"));
  REFUSED(kr_solver_solve(solver, &found, &found, NULL), "least squares takes no deflation");
}
