#include "tests/support/models.h"
#include "tests/support/solving.h"

static void assert_inertia(const kr_preconditioner_info *info, int64_t positive, int64_t negative,
                           int64_t zero) {
  cr_assert(info->has_inertia && info->positive == positive && info->negative == negative &&
                info->zero == zero && info->perturbed == zero,
            "the inertia is (%d, %d, %d)", (int)info->positive, (int)info->negative,
            (int)info->zero);
}

DEVICE_TEST(factorisation, a_complete_ldl_gives_the_inertia_and_solves_at_once) {
  enum { N = 30 };
  for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += KR_C128 - KR_F64) {
    for (int64_t zeros = 0; zeros <= 3; zeros += 3) {
      const number *values = spectrum_of(N, 100, zeros, true);
      const matrix *a = plant(dtype, HERMITIAN, N, N, values).a;
      int64_t negative = 0;
      for (int k = 0; k < N; k++) {
        negative += creal(values[k]) < 0;
      }
      task t = {a, product(a, 0, random_numbers(dtype, N)), dtype,
                .options = "precond=ildl drop_tolerance=0"};
      const result r = solve(context, t);
      assert_inertia(&r.last.precond, N - negative - zeros, negative, zeros);
      cr_assert_eq(r.report.iterations, 1);
      t.method = "minres"; /* the eigenvalues are 1 and -1; the error test may take a refinement */
      cr_assert_leq(solve(context, t).report.iterations, 4);
      t.options = "precond=ildl drop_tolerance=0 convergence=residual";
      cr_assert_eq(solve(context, t).report.iterations, 2);
    }
  }
}

/* Those of a grid are known: 4 - 2 cos(i h) - 2 cos(j h). At the shift 4 the diagonal is zero. */
CPU_TEST(factorisation, the_inertia_counts_the_eigenvalues_under_a_shift) {
  enum { SIDE = 24, N = SIDE * SIDE };
  const int64_t *order = random_order(N);
  kr_operator *op =
      stored(context, KR_F64, permuted(grid_laplacian(2, SIDE, false, 0), order, order));
  const double shifts[] = {0.3, 2, 3.99, 4, 6.5};
  for (int s = 0; s < 5; s++) {
    int64_t counts[3] = {0};
    for (int k = 0; k < N; k++) {
      const int modes[] = {k / SIDE + 1, k % SIDE + 1};
      const double gap = 4 - 2 * cos(modes[0] * M_PI / (SIDE + 1)) -
                         2 * cos(modes[1] * M_PI / (SIDE + 1)) - shifts[s];
      counts[fabs(gap) < 1e-12 ? 2 : gap < 0]++;
    }
    const kr_preconditioner_info info =
        info_of(preconditioner_for(op, text_of("precond=ldl shift=%g", shifts[s]), NULL));
    assert_inertia(&info, counts[0], counts[1], counts[2]);
  }
}

static matrix *random_pattern(int64_t n, int symmetry) {
  matrix *a = matrix_new(n, n);
  for (int64_t k = 0, count = random_below(4 * n); k < count; k++) {
    const int64_t i = random_below(n);
    const int64_t j = random_below(n);
    const number value = (double)(random_below(5) - 2) +
                         (i == j || symmetry == KR_GENERAL ? 0 : (double)random_below(2) * I);
    add(a, i, j, value);
    add(a, j, i,
        i == j || symmetry == KR_GENERAL ? 0
        : symmetry == KR_HERMITIAN       ? conj(value)
                                         : value);
  }
  return a;
}

/* They have few diagonal entries, much cancellation, and mostly no full rank. */
CPU_TEST(factorisation, complete_factors_solve_random_consistent_systems) {
  for (int trial = 0; trial < 300; trial++) {
    const int64_t n = 1 + random_below(40);
    const matrix *a = random_pattern(n, trial % 3);
    const task t = {a, product(a, 0, random_numbers(KR_C128, n)), KR_C128,
                    .options = text_of("precond=%s ordering=%s", trial % 3 ? "ldl" : "lu",
                                       trial % 2 ? "amd" : "natural")};
    cr_assert_leq(solve(context, t).report.iterations, 1, "trial %d", trial);
  }
}

DEVICE_TEST(factorisation, a_complex_shift_of_a_real_matrix_is_factored_as_symmetric) {
  const matrix *a = grid_laplacian(2, 15, false, 0);
  task t = {a,
            random_numbers(KR_C128, a->rows),
            KR_C128,
            stored(context, KR_F64, a),
            .shift = 1 + 0.1 * I,
            .options = "precond=ldl"};
  const result r = solve(context, t);
  cr_assert(r.report.iterations == 1 && r.last.precond.is_complete && !r.last.precond.has_inertia);
  t.options = "precond=ildl drop_tolerance=0.02";
  cr_assert_str_eq(solve(context, t).report.method, "sqmr");
}

CPU_TEST(factorisation, the_rows_of_perturbed_pivots_are_listed) {
  kr_operator *m = preconditioner_for(stored(context, KR_F64, diagonal(4, NUMBERS(1, 0, -2, 0))),
                                      "precond=ldl ordering=natural", NULL);
  kr_array rows;
  OK(kr_preconditioner_perturbed_rows(m, &rows));
  cr_assert(rows.shape[0] == 2 && ((int32_t *)rows.data)[0] == 1 && ((int32_t *)rows.data)[1] == 3);
}

/* The dense rows come first, and every other diagonal entry is `small`. */
CPU_TEST(factorisation, dense_rows_leave_the_factors_sparse) {
  enum { N = 3000, DENSE = 3 };
  const double smalls[] = {1, 1e-9, 0};
  for (int s = 0; s < 3; s++) {
    matrix *a = matrix_new(N, N);
    for (int64_t k = DENSE; k < N; k++) {
      add(a, k, k, k % 2 ? smalls[s] : 1);
      for (int64_t row = 0; row < DENSE; row++) {
        add_hermitian(a, row, k, random_number(KR_F64));
      }
    }
    const char *kinds[] = {"ldl", "ildl", "lu", "ldl ordering=natural"};
    for (int k = 0; k < 4; k++) {
      const task t = {a, product(a, 0, random_numbers(KR_F64, N)), KR_F64,
                      .options = text_of("precond=%s", kinds[k])};
      const result r = solve(context, t);
      cr_assert(r.last.precond.entries < 2 * a->count && r.report.iterations < 20,
                "%s, %g: %d entries, %d iterations", kinds[k], smalls[s],
                (int)r.last.precond.entries, (int)r.report.iterations);
    }
  }
}

CPU_TEST(factorisation, less_dropping_and_more_fill_give_more_entries_and_fewer_iterations) {
  const matrix *as[] = {grid_laplacian(3, 9, false, 0), grid_laplacian(3, 9, false, 0.5),
                        convection(9, 2)};
  const char *kinds[] = {"ic", "ildl", "ilut"};
  const char *settings[] = {"drop_tolerance=0.1", "drop_tolerance=0 fill=2.5",
                            "drop_tolerance=1e-5"};
  for (int k = 0; k < 3; k++) {
    kr_attempt found[3];
    for (int s = 0; s < 3; s++) {
      found[s] =
          solve(context, (task){as[k], product(as[k], 0, random_numbers(KR_F64, as[k]->rows)),
                                KR_F64, .options = text_of("precond=%s %s", kinds[k], settings[s])})
              .last;
      cr_assert(!found[s].precond.is_complete && !found[s].precond.has_inertia);
      cr_assert(s == 0 || (found[s].precond.entries > found[s - 1].precond.entries &&
                           found[s].iterations < found[s - 1].iterations),
                "%s %s", kinds[k], settings[s]);
    }
    kr_operator_info a;
    OK(kr_operator_describe(stored(context, KR_F64, as[k]), &a));
    const double triangles = k == 2 ? 2 : 1;
    cr_assert_leq(found[1].precond.entries - 4 * a.rows, 2.5 * (double)a.nonzeros * triangles / 2);
  }
}

/* Kershaw's matrix (J. Comput. Phys. 26, 1978) is positive definite, but IC(0) meets pivot -5. */
DEVICE_TEST(factorisation, incomplete_cholesky_shifts_after_a_breakdown) {
  matrix *a = matrix_new(4, 4);
  for (int k = 0; k < 4; k++) {
    add(a, k, k, 3);
    add_hermitian(a, k, (k + 1) % 4, k == 3 ? 2 : -2);
  }
  task t = {a, NUMBERS(1, 2, 3, 4), KR_F64, .options = "precond=ic0", .method = "cg"};
  cr_assert_gt(solve(context, t).last.precond.diagonal_shift, 0);
  t.a = second_difference(4, false);
  const result r = solve(context, t);
  cr_assert(r.last.precond.diagonal_shift == 0 && r.report.iterations == 1);
}

/* On a cycle of four, elimination would fill in entry (2,4) with -1/4. ILU(0) leaves that out. */
DEVICE_TEST(factorisation, with_no_fill_the_factors_match_a_on_its_pattern) {
  matrix *a = matrix_new(4, 4);
  for (int k = 0; k < 4; k++) {
    add(a, k, k, 4);
    add_hermitian(a, k, (k + 1) % 4, -1);
  }
  kr_operator *op = stored(context, KR_F64, a);
  add_hermitian(a, 1, 3, 0.25);
  const kr_array b = array_of(context, KR_F64, 4, product(a, 0, NUMBERS(1, 2, 3, 4)));
  const kr_array x = empty_array(context, KR_F64, 4);
  for (int k = 0; k < 2; k++) {
    OK(kr_operator_apply(preconditioner_for(op, k ? "precond=ic0" : "precond=ilu0", NULL), &b, &x));
    CLOSE(&x, 4, NUMBERS(1, 2, 3, 4), 1e-14);
  }
}

DEVICE_TEST(factorisation, a_zero_diagonal_is_permuted_away) {
  FOR_EACH_DTYPE(dtype) {
    result r = solve(context, (task){dense(2, NUMBERS(0, 1, 1, 0)), NUMBERS(1, 2), dtype,
                                     .options = "precond=ilu0"});
    CLOSE(&r.x, 2, NUMBERS(2, 1), by_precision(dtype, 1e-15, 1e-6));

    const matrix *a = permuted(in_dtype(dtype, convection(6, 0.5)), random_order(216), NULL);
    r = solve(context, (task){a, random_numbers(dtype, 216), dtype, .options = "precond=ilut"});
    cr_assert_leq(r.report.iterations, 6);
  }
}

/* Its eigenvalues are -2 cos(i t) - 2 cos(j t), t = pi / (side + 1), of which `side` are zero. */
CPU_TEST(factorisation, the_inertia_is_right_in_the_middle_of_a_band) {
  for (int side = 70; side <= 82; side += 12) {
    const kr_preconditioner_info info = info_of(preconditioner_for(
        stored(context, KR_F64, grid_laplacian(2, side, false, 4)), "precond=ldl", NULL));
    cr_assert(info.zero == side && info.positive == info.negative, "%d zeros", (int)info.zero);
  }
}

/* Rounding in the heavy edges comes back in the last pivot, which may have only light ones. */
CPU_TEST(factorisation, a_connected_graph_has_one_zero_eigenvalue_whatever_its_weights) {
  enum { N = 100 };
  for (int trial = 0; trial < 100; trial++) {
    const number *weights = random_numbers(KR_F64, 2 * (int64_t)N);
    const int64_t *order = random_order(N);
    matrix *a = matrix_new(N, N);
    for (int k = 1; k < 2 * N; k++) {
      const int64_t i = k < N ? k : order[k - N];
      const int64_t j = k < N ? k / 2 : k - N;
      const double weight = i == j ? 0 : ceil(pow(1e5, cabs(weights[k])));
      add(a, i, i, weight);
      add(a, j, j, weight);
      add_hermitian(a, i, j, -weight);
    }
    const kr_preconditioner_info info =
        info_of(preconditioner_for(stored(context, KR_F64, a), "precond=ldl", NULL));
    cr_assert(info.positive == N - 1 && info.zero == 1, "trial %d", trial);
  }
}

CPU_TEST(factorisation, pivoting_at_every_step_does_not_undo_the_ordering) {
  const matrix *weak = grid_laplacian(2, 101, false, 3.99);
  for (int k = 0; k < 2; k++) {
    task t = {grid_laplacian(2, 101, false, 0), random_numbers(KR_F64, weak->rows), KR_F64,
              .options = k == 0 ? "precond=ldl" : "precond=lu"};
    const int64_t without = solve(context, t).last.precond.entries;
    t.a = weak;
    cr_assert_leq(solve(context, t).last.precond.entries, 3 * without, "%s", t.options);
  }
}
