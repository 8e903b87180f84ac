#include "tests/support/models.h"
#include "tests/support/solving.h"

static task for_multigrid(const matrix *a) {
  return (task){a, product(a, 0, random_numbers(KR_F64, a->rows)), KR_F64,
                .options = "precond=amg"};
}

REAL_DEVICE_TEST(multigrid, its_iterations_and_its_size_for_a_row_stay_flat) {
  for (int ndim = 2; ndim <= 3; ndim++) {
    for (int64_t side = ndim == 2 ? 40 : 12; side <= (ndim == 2 ? 160 : 24); side *= 2) {
      const task t = for_multigrid(grid_laplacian(ndim, side, false, 0));
      const result r = solve(context, t);
      cr_assert(r.report.iterations <= 9 && r.last.precond.levels >= 3, "%d",
                (int)r.report.iterations);
      cr_assert_leq(r.last.precond.entries, 24 * t.a->rows);
    }
  }
}

/* For a convergent symmetric cycle, the eigenvalues of M^-1 A, and this quotient, lie in (0, 1]. */
DEVICE_TEST(multigrid, the_cycle_is_hermitian_and_lies_under_the_inverse) {
  const matrix *a = in_dtype(KR_C128, grid_laplacian(2, 35, false, 0));
  kr_operator *op = stored(context, KR_C128, a);
  for (int degree = 1; degree <= 3; degree++) {
    kr_operator *m = preconditioner_for(op, text_of("precond=amg degree=%d", degree), NULL);
    OK(kr_operator_check(m, NULL));
    const number *x = random_numbers(KR_C128, a->rows);
    const number *image = product(a, 0, x);
    const kr_array b = array_of(context, KR_C128, a->rows, image);
    const kr_array y = empty_array(context, KR_C128, a->rows);
    OK(kr_operator_apply(m, &b, &y));
    number quotient[2] = {0, 0};
    const number *found = values_of(&y);
    for (int64_t k = 0; k < a->rows; k++) {
      quotient[0] += conj(image[k]) * found[k];
      quotient[1] += conj(image[k]) * x[k];
    }
    cr_assert(creal(quotient[0]) > 0.5 * creal(quotient[1]) &&
              creal(quotient[0]) <= creal(quotient[1]));
  }
}

DEVICE_TEST(multigrid, rigid_body_modes_make_it_work_for_elasticity) {
  number *modes = NULL;
  task t = for_multigrid(truss(30, &modes));
  const int64_t blind = solve(context, t).report.iterations;
  t.options = "precond=amg block_size=2";
  const int64_t with_translations = solve(context, t).report.iterations;
  const kr_array near_null = block_of(context, KR_F64, t.a->rows, 3, modes);
  t.hints = &(kr_hints){&near_null};
  const int64_t with_all = solve(context, t).report.iterations;
  cr_assert(with_all <= 14 && with_all < with_translations && 2 * with_translations < blind,
            "%d, %d, %d", (int)blind, (int)with_translations, (int)with_all);
}

CPU_TEST(multigrid, it_copes_with_permuted_rescaled_and_anisotropic_problems) {
  enum { SIDE = 50, N = SIDE * SIDE };
  matrix *a = grid_laplacian(2, SIDE, false, 0);
  const int64_t *order = random_order(N);
  number *scales = scratch(N, sizeof *scales);
  for (int k = 0; k < N; k++) {
    scales[k] = pow(100, creal(random_number(KR_F64)));
  }
  cr_assert_leq(solve(context, for_multigrid(permuted(a, order, order))).report.iterations, 12);
  cr_assert_leq(solve(context, for_multigrid(scaled_by(scales, a, scales))).report.iterations, 12);
  for (int k = 0; k < N; k++) {
    add(a, k, k, 2000);
    add_hermitian(a, k, k - (k % SIDE > 0), k % SIDE > 0 ? -1000 : 0);
  }
  cr_assert_leq(solve(context, for_multigrid(a)).report.iterations, 12);
}

/* Many components, isolated vertices, hubs, and random edges. */
DEVICE_TEST(multigrid, it_copes_with_the_singular_laplacians_of_graphs) {
  enum { N = 3000 };
  matrix *a = matrix_new(N, N);
  for (int64_t k = 1; k < N - 20; k++) {
    const int64_t ends[] = {k < 2000 ? random_below(k) : k - k % 4,
                            k < 2000 ? random_below(2000) : k, k < 1000 ? k % 3 : k};
    for (int e = 0; e < 3; e++) {
      const double weight = ends[e] == k ? 0 : 1 + (double)random_below(4);
      add_hermitian(a, k, ends[e], -weight);
      add(a, k, k, weight);
      add(a, ends[e], ends[e], weight);
    }
  }
  const matrix *graphs[] = {a, grid_laplacian(2, 40, true, 0)};
  for (int g = 0; g < 2; g++) {
    for (kr_dtype dtype = KR_F32; dtype <= KR_F64; dtype++) {
      task t = for_multigrid(graphs[g]);
      t.dtype = dtype;
      const result r = solve(context, t);
      cr_assert(r.report.iterations <= 20 && r.last.precond.entries <= 2 * t.a->count, "%d",
                (int)r.report.iterations);
    }
  }
}
