/* ordering=dissection takes the multifrontal route at any size. The references are LAPACK's,
   through the dense factorisations of the null context, or are known eigenvalues. */
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/slow_allocator.h"
#include "tests/support/solving.h"

static const char *options_for(planting kind) {
  return kind == GENERAL ? "precond=lu ordering=dissection" : "precond=ldl ordering=dissection";
}

static void add_pair(matrix *a, kr_dtype dtype, planting kind, int64_t i, int64_t j, double size) {
  const number value = size * random_number(dtype);
  add(a, i, j, value);
  add(a, j, i,
      kind == GENERAL     ? size * random_number(dtype)
      : kind == HERMITIAN ? conj(value)
                          : value);
}

/* A ring with random chords of up to `reach` nodes. A third of the diagonal is zero, and a third
   passes for strong but is small, so that pivots fail after the ordering has planned them. */
static matrix *hard_to_pivot(kr_dtype dtype, planting kind, int64_t n, int64_t reach) {
  matrix *a = matrix_new(n, n);
  for (int64_t i = 0; i < n; i++) {
    const number diagonal = random_number(kind == HERMITIAN ? KR_F64 : dtype);
    add(a, i, i, diagonal * (const double[]){0, 1.0 / 32, 1}[i % 3]);
    add_pair(a, dtype, kind, i, (i + 1) % n, 1);
    for (int chord = 0; chord < 3; chord++) {
      add_pair(a, dtype, kind, i, (i + 2 + random_below(reach)) % n, chord == 0 ? 1 : 1.0 / 16);
    }
  }
  return a;
}

static const number *by_lapack(const matrix *a, const number *b) {
  const kr_array full = as_dense(a);
  const kr_array x = array_of(NULL, KR_C128, a->rows, b);
  OK(kr_lu_solve(&full, &x, &x));
  return values_of(&x);
}

/* One application of the factors, with no iteration to repair them. */
static const number *applied(kr_context *context, kr_operator *m, kr_dtype dtype, int64_t n,
                             const number *b) {
  const kr_array x = array_of(context, dtype, n, b);
  const kr_array y = array_of(context, dtype, n, NULL);
  OK(kr_operator_apply(m, &x, &y));
  return values_of(&y);
}

KERNEL_TEST(multifrontal, factors_that_need_pivoting_give_lapacks_solution) {
  const planting kinds[] = {GENERAL, HERMITIAN, COMPLEX_SYMMETRIC};
  const int64_t sizes[][2] = {{7, 3}, {60, 5}, {250, 12}, {420, 400}};
  for (int trial = 0; trial < 12; trial++) {
    const planting kind = kinds[trial % 3];
    const int64_t n = sizes[trial / 3][0];
    FOR_EACH_DTYPE(dtype) {
      const matrix *a = hard_to_pivot(dtype, kind, n, sizes[trial / 3][1]);
      const number *b = random_numbers(dtype, n);
      kr_operator *m = preconditioner_for(stored(context, dtype, a), options_for(kind), NULL);
      const double error = distance(n, applied(context, m, dtype, n, b), by_lapack(a, b));
      cr_assert(error <= by_precision(dtype, 1e-9, 2e-2), "trial %d, dtype %d: %g", trial, dtype,
                error);
    }
  }
}

static int64_t negative_eigenvalues(const matrix *a) {
  const kr_array full = as_dense(a);
  const kr_array values = empty_array(NULL, KR_F64, a->rows);
  int64_t count = 0;
  OK(kr_eigh(&full, &values, NULL));
  for (int64_t k = 0; k < a->rows; k++) {
    count += ((const double *)values.data)[k] < 0;
  }
  return count;
}

CPU_TEST(multifrontal, the_inertia_is_lapacks) {
  for (int trial = 0; trial < 30; trial++) {
    const kr_dtype dtype = trial % 2 ? KR_C128 : KR_F64;
    const int64_t n = 10 + random_below(250);
    const matrix *a = hard_to_pivot(dtype, HERMITIAN, n, 1 + random_below(n - 3));
    const kr_preconditioner_info info =
        info_of(preconditioner_for(stored(context, dtype, a), options_for(HERMITIAN), NULL));
    cr_assert(info.has_inertia && info.zero == 0 && info.positive + info.negative == n);
    cr_assert_eq(info.negative, negative_eigenvalues(a), "trial %d", trial);
  }
}

/* A cube's eigenvalues are the sums of three of 2 - 2 cos(k h). At the shift 6 its diagonal is
   zero, and so are some of those. Elimination by rows must find the same. */
CPU_TEST(multifrontal, a_dissected_grid_has_the_known_inertia) {
  enum { SIDE = 15 };
  kr_operator *op = stored(context, KR_F64, grid_laplacian(3, SIDE, false, 0));
  for (int trial = 0; trial < 5; trial++) {
    const int shift = trial < 4 ? 2 * trial : 6;
    const char *options = trial < 4 ? options_for(HERMITIAN) : "precond=ildl drop_tolerance=0";
    int64_t counts[3] = {0};
    for (int k = 0; k < SIDE * SIDE * SIDE; k++) {
      double gap = 6 - shift;
      for (int rest = k, axis = 0; axis < 3; axis++, rest /= SIDE) {
        gap -= 2 * cos((rest % SIDE + 1) * M_PI / (SIDE + 1));
      }
      counts[fabs(gap) < 1e-12 ? 2 : gap < 0]++;
    }
    const kr_preconditioner_info info =
        info_of(preconditioner_for(op, text_of("%s shift=%d", options, shift), NULL));
    cr_assert(info.positive == counts[0] && info.negative == counts[1] && info.zero == counts[2],
              "shift %d: %d negative and %d zero, for %d and %d", shift, (int)info.negative,
              (int)info.zero, (int)counts[1], (int)counts[2]);
  }
}

/* With L |D| L^H the eigenvalues of M^-1 A are 1 and -1, so it is its own inverse. */
DEVICE_TEST(multifrontal, the_definite_form_squares_to_the_identity) {
  enum { N = 200 };
  const matrix *a = hard_to_pivot(KR_C128, HERMITIAN, N, 30);
  kr_operator *m = preconditioner_for(stored(context, KR_C128, a),
                                      "precond=ldl ordering=dissection definite=true", NULL);
  const number *x = random_numbers(KR_C128, N);
  const number *once = applied(context, m, KR_C128, N, product(a, 0, x));
  cr_assert_leq(distance(N, applied(context, m, KR_C128, N, product(a, 0, once)), x), 1e-8);
  cr_assert_geq(distance(N, once, x), 0.1);
}

DEVICE_TEST(multifrontal, a_singular_matrix_gets_a_generalised_inverse) {
  const matrix *a = grid_laplacian(3, 13, true, 0);
  const number *b = product(a, 0, random_numbers(KR_F64, a->rows));
  for (planting kind = GENERAL; kind <= HERMITIAN; kind++) {
    kr_operator *m = preconditioner_for(stored(context, KR_F64, a), options_for(kind), NULL);
    const number *x = applied(context, m, KR_F64, a->rows, b);
    cr_assert_eq(info_of(m).perturbed, 1);
    cr_assert_leq(distance(a->rows, product(a, 0, x), b), 1e-11);
  }
}

static const matrix *large_model(kr_dtype dtype, planting kind, int64_t side) {
  return in_dtype(dtype,
                  kind == GENERAL ? convection(side, 3) : grid_laplacian(3, side, false, 1.3));
}

static void assert_inverts(kr_context *context, kr_dtype dtype, planting kind, int64_t side) {
  const matrix *a = large_model(dtype, kind, side);
  const number *x = random_numbers(dtype, a->rows);
  kr_operator *m = preconditioner_for(stored(context, dtype, a), options_for(kind), NULL);
  const double error = distance(a->rows, applied(context, m, dtype, a->rows, product(a, 0, x)), x);
  cr_assert_leq(error, 1e-8, "dtype %d, kind %d: %g", dtype, kind, error);
}

/* They span several tiles, are large enough for BLAS, and on a GPU have their borders split. */
DEVICE_TEST(multifrontal, large_fronts_invert_the_matrix) {
  assert_inverts(context, KR_F64, HERMITIAN, 24);
  assert_inverts(context, KR_F64, GENERAL, 24);
  assert_inverts(context, KR_C128, HERMITIAN, 22);
  assert_inverts(context, KR_C128, GENERAL, 20);
}

CUDA_TEST(multifrontal, fronts_that_go_through_cublas_invert_the_matrix) {
  assert_inverts(context, KR_F64, GENERAL, 56);
  assert_inverts(context, KR_C128, HERMITIAN, 56);
}

CPU_TEST(multifrontal, the_number_of_threads_changes_no_bit) {
  for (planting kind = GENERAL; kind <= HERMITIAN; kind++) {
    const matrix *a = large_model(KR_F64, kind, 27);
    const number *b = random_numbers(KR_F64, a->rows);
    const number *first = NULL;
    for (int threads = 1; threads <= 7; threads += 3) {
      OK(kr_context_set_threads(context, threads));
      kr_operator *m = preconditioner_for(stored(context, KR_F64, a), options_for(kind), NULL);
      const number *x = applied(context, m, KR_F64, a->rows, b);
      first = first ? first : x;
      cr_assert_eq(distance(a->rows, x, first), 0, "%d threads", threads);
    }
  }
}

CPU_TEST(multifrontal, dissection_fills_a_cube_less_and_leaves_rand_alone) {
  kr_operator *op = stored(context, KR_F64, grid_laplacian(3, 30, false, 0));
  srand(7);                    /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
  const int expected = rand(); /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
  srand(7);                    /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
  const int64_t dissected = info_of(preconditioner_for(op, options_for(HERMITIAN), NULL)).entries;
  cr_assert_eq(rand(), expected); /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
  const int64_t by_amd = info_of(preconditioner_for(op, "precond=ldl ordering=amd", NULL)).entries;
  cr_assert_lt((double)dissected, 0.85 * (double)by_amd);
}

/* In its natural order, a square grid's factor fills a band as wide as its side. */
CPU_TEST(multifrontal, the_supernodes_of_a_band_hold_few_zeros) {
  enum { SIDE = 120 };
  kr_operator *op = stored(context, KR_F64, grid_laplacian(2, SIDE, false, 0));
  const int64_t entries =
      info_of(preconditioner_for(op, "precond=ldl ordering=natural", NULL)).entries;
  cr_assert_leq((double)entries, 1.35 * SIDE * SIDE * SIDE);
}

/* Its rows are ordered in parts. Some are coupled to no other. */
CPU_TEST(multifrontal, a_large_mesh_is_inverted_also_after_new_values) {
  const matrix *grid = grid_laplacian(2, 320, false, 0.3);
  matrix *a = matrix_new(grid->rows + 500, grid->rows + 500);
  for (int64_t k = 0; k < grid->count; k++) {
    add(a, grid->row[k], grid->col[k], grid->value[k]);
  }
  for (int64_t row = grid->rows; row < a->rows; row++) {
    add(a, row, row, 2);
  }
  const number *x = random_numbers(KR_F64, a->rows);
  const number *b = product(a, 0, x);
  kr_operator *op = stored(context, KR_F64, a);
  kr_operator *m = preconditioner_for(op, "precond=ldl", NULL);
  cr_assert_leq(distance(a->rows, applied(context, m, KR_F64, a->rows, b), x), 1e-7);

  const kr_sparse doubled = sparse_of(KR_F64, matrix_scaled(2, a));
  OK(kr_operator_set_values(op, &doubled.values));
  OK(kr_preconditioner_refresh(m));
  cr_assert_leq(distance(a->rows, applied(context, m, KR_F64, a->rows, b), scaled(0.5, a->rows, x)),
                1e-7);
}

/* Taken from one end, every row of the chain would come to touch all the hubs. */
CPU_TEST(multifrontal, a_chain_with_hubs_keeps_its_factors_sparse) {
  enum { N = 40000, HUBS = 64 };
  matrix *a = matrix_new(N + HUBS, N + HUBS);
  for (int64_t k = 0; k < N; k++) {
    const int64_t hub = N + random_below(HUBS);
    add(a, k, k, 4);
    add(a, hub, hub, 1);
    add_hermitian(a, k, hub, -1);
    add_hermitian(a, k, (k + 1) % N, -1);
  }
  const number *x = random_numbers(KR_F64, a->rows);
  const result r = solve(context, (task){a, product(a, 0, x), KR_F64, .options = "precond=ldl"});
  cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-12);
  cr_assert_lt(r.last.precond.entries, N * HUBS / 3);
}

/* There are more columns than one pass takes, and one is zero, which leaves a gap in the batch. */
DEVICE_TEST(multifrontal, many_right_hand_sides_are_each_solved_with_at_most_one_refinement) {
  enum { N = 150, COLUMNS = 19, EMPTY = 2 };
  for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += KR_C128 - KR_F64) {
    const matrix *a = hard_to_pivot(dtype, HERMITIAN, N, 20);
    number *entries = random_numbers(dtype, (int64_t)N * COLUMNS);
    for (int row = 0; row < N; row++) {
      entries[row * COLUMNS + EMPTY] = 0;
    }
    const kr_array b = block_of(context, dtype, N, COLUMNS, entries);
    const kr_array x = block_of(context, dtype, N, COLUMNS, NULL);
    const kr_array y = block_of(context, dtype, N, COLUMNS, NULL);
    kr_operator *op = stored(context, dtype, a);
    kr_solver *solver = solver_for(op, options_for(HERMITIAN));
    OK(kr_solver_solve(solver, &b, &x, NULL));
    OK(kr_operator_apply(preconditioner_for(op, options_for(HERMITIAN), NULL), &b, &y));
    for (int k = 0; k < COLUMNS; k++) {
      const number *expected = by_lapack(a, column_of(&b, k));
      kr_report report;
      OK(kr_solver_get_report(solver, k, &report));
      cr_assert_leq(distance(N, column_of(&x, k), expected), 1e-10);
      cr_assert_leq(distance(N, column_of(&y, k), expected), 1e-10);
      cr_assert(k == EMPTY || (report.iterations <= 2 && report.error_estimate <= 1e-9));
    }
  }
}

DEVICE_TEST(multifrontal, mixed_precision_halves_the_factors) {
  const matrix *a = grid_laplacian(3, 14, false, 0);
  const number *x = random_numbers(KR_F64, a->rows);
  task t = {a, product(a, 0, x), KR_F64, .rtol = 1e-12, .options = options_for(HERMITIAN)};
  const int64_t in_double = solve(context, t).last.precond.bytes;
  t.options = text_of("%s precision=mixed", t.options);
  const result r = solve(context, t);
  cr_assert(r.last.is_single && (double)r.last.precond.bytes < 0.65 * (double)in_double);
  cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-10);
}

/* The new values are of another matrix with the same pattern. */
DEVICE_TEST(multifrontal, new_values_are_factored_on_the_same_tree) {
  const matrix *a = grid_laplacian(3, 14, false, 0);
  const matrix *other = grid_laplacian(3, 14, false, 0.7);
  const number *x = random_numbers(KR_F64, a->rows);
  kr_operator *op = stored(context, KR_F64, a);
  kr_operator *m = preconditioner_for(op, options_for(HERMITIAN), NULL);
  const kr_sparse values = sparse_of(KR_F64, other);
  OK(kr_operator_set_values(op, &values.values));
  OK(kr_preconditioner_refresh(m));
  cr_assert_leq(distance(a->rows, applied(context, m, KR_F64, a->rows, product(other, 0, x)), x),
                1e-9);
}

/* With its rows shuffled, the matrix stores no diagonal until it is shifted. */
CPU_TEST(multifrontal, a_shift_that_adds_entries_gets_a_new_tree) {
  const matrix *a = permuted(grid_laplacian(3, 8, false, 0), random_order(512), NULL);
  const number *expected = random_numbers(KR_F64, a->rows);
  const kr_array x = array_of(NULL, KR_F64, a->rows, NULL);
  kr_solver *solver = solver_for(stored(context, KR_F64, a), options_for(GENERAL));
  for (int step = 0; step < 2; step++) {
    const kr_array b = array_of(NULL, KR_F64, a->rows, product(a, 0.001 * step, expected));
    kr_report report;
    OK(kr_solver_set_shift(solver, 0.001 * step, 0));
    OK(kr_solver_solve(solver, &b, &x, &report));
    cr_assert(report.iterations == 1 && distance(a->rows, values_of(&x), expected) <= 1e-12);
  }
}

CPU_TEST(multifrontal, a_graph_without_edges_can_be_dissected) {
  enum { N = 5000 };
  const number *x = random_numbers(KR_F64, N);
  const matrix *a = diagonal(N, spectrum_of(N, 10, 0, true));
  const result r =
      solve(context, (task){a, product(a, 0, x), KR_F64, .options = options_for(HERMITIAN)});
  cr_assert_leq(distance(N, values_of(&r.x), x), 1e-14);
}

CPU_TEST(multifrontal, the_size_that_a_refusal_names_is_enough) {
  kr_operator *op = stored(context, KR_F64, grid_laplacian(3, 24, false, 0));
  kr_operator *m = NULL;
  FAILS(kr_operator_preconditioner(op, "precond=ldl memory_limit=10M", NULL, &m), KR_OUT_OF_MEMORY,
        "it would take ");
  const double megabytes = strtod(strstr(kr_last_error(), "take ") + strlen("take "), NULL);
  m = preconditioner_for(op, text_of("precond=ldl memory_limit=%.0f", 1.01e6 * megabytes), NULL);
  cr_assert_lt(megabytes * 1e6, 2.0 * (double)info_of(m).bytes);
}

/* A shift of 6 leaves a zero diagonal, which needs another matching and so another tree. */
CPU_TEST(multifrontal, trees_that_were_replaced_do_not_count_against_the_memory_limit) {
  const matrix *a = grid_laplacian(3, 6, false, 0);
  const kr_array b = array_of(NULL, KR_F64, a->rows, random_numbers(KR_F64, a->rows));
  const kr_array x = array_of(NULL, KR_F64, a->rows, NULL);
  kr_solver *solver =
      solver_for(stored(context, KR_F64, a), "precond=ldl ordering=dissection memory_limit=400K");
  for (int step = 0; step < 150; step++) {
    const double shift = step % 2 ? 6 : -1;
    OK(kr_solver_set_shift(solver, shift, 0));
    OK(kr_solver_solve(solver, &b, &x, NULL));
    cr_assert_leq(distance(a->rows, product(a, shift, values_of(&x)), values_of(&b)), 1e-8);
  }
}

/* Every constraint has a strong neighbour, but one that many others need too. */
CPU_TEST(multifrontal, constraints_that_cannot_be_delayed_get_a_matching) {
  enum { SIDE = 40, N = SIDE * SIDE };
  const matrix *grid = grid_laplacian(2, SIDE, false, 0);
  matrix *a = matrix_new(2L * N, 2L * N);
  for (int64_t k = 0; k < grid->count; k++) {
    add(a, grid->row[k], grid->col[k], grid->value[k]);
  }
  for (int64_t k = 0; k < N; k++) {
    add_hermitian(a, N + k, k / 32 * 32, 4);
    add_hermitian(a, N + k, k, 1.0 / 1024);
    add(a, N + k, N + k, -1e-9);
  }
  const number *x = random_numbers(KR_F64, a->rows);
  const result r = solve(context, (task){a, product(a, 0, x), KR_F64, .options = "precond=ldl"});
  cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-5);
  cr_assert_lt(r.last.precond.entries, 20 * a->count);
}

static int stop_set_up(void *calls, const kr_progress *progress) {
  ++*(int *)calls;
  return (int)progress->is_setting_up;
}

CPU_TEST(multifrontal, a_monitor_stops_any_set_up_and_the_solver_stays_usable) {
  static bool is_slow;
  const matrix *a = grid_laplacian(3, 12, false, 0);
  const number *expected = random_numbers(KR_F64, a->rows);
  const kr_array b = array_of(NULL, KR_F64, a->rows, product(a, 0, expected));
  OK(kr_context_set_allocator(context, allocate_slowly, release_plainly, &is_slow));
  for (const char *const *kind = (const char *[]){"ldl", "lu", "ilut", "amg", NULL}; *kind;
       kind++) {
    const kr_array x = array_of(NULL, KR_F64, a->rows, NULL);
    kr_solver *solver = solver_for(stored(context, KR_F64, a), text_of("precond=%s", *kind));
    kr_report report;
    int calls = 0;
    OK(kr_solver_set_monitor(solver, stop_set_up, &calls));
    is_slow = true;
    cr_assert_eq(kr_solver_solve(solver, &b, &x, &report), KR_NOT_SOLVED, "%s", *kind);
    cr_assert(report.outcome == KR_STOPPED && report.iterations == 0 && calls == 1);
    cr_assert_eq(norm_of(a->rows, values_of(&x)), 0);
    OK(kr_solver_set_monitor(solver, NULL, NULL));
    OK(kr_solver_solve(solver, &b, &x, &report));
    cr_assert_leq(distance(a->rows, values_of(&x), expected), 1e-5);
  }
}

/* The NaN comes in turn in each product, and so also while the polynomial is being fitted. */
CPU_TEST(multifrontal, an_inner_solve_that_fails_in_a_set_up_is_not_taken_for_a_stop) {
  const matrix *a = diagonal(8, spectrum_of(8, 2, 0, false));
  const kr_array b = array_of(NULL, KR_F64, a->rows, random_numbers(KR_F64, a->rows));
  const kr_array x = array_of(NULL, KR_F64, a->rows, NULL);
  int failures = 0;
  for (int64_t call = 1; call < 200; call += 3) {
    host_callback *user = scratch(1, sizeof *user);
    *user = (host_callback){a, KR_F64, .nan_at = call};
    kr_operator *inverse = NULL;
    kr_report report;
    OK(kr_operator_inner_solve(solver_for(callback_with(context, user, KR_HERMITIAN), ""),
                               &inverse));
    OK(kr_operator_set_symmetry(keep_operator(inverse), KR_SYMMETRIC));
    const kr_status status = kr_solve(inverse, &b, &x, "method=gmres precond=chebyshev", &report);
    cr_assert(status == KR_OK || strstr(kr_last_error(), "inner solve"), "%s", kr_last_error());
    failures += status != KR_OK;
  }
  cr_assert_gt(failures, 0);
}

CPU_TEST(multifrontal, a_blas_that_was_named_and_is_missing_is_an_error) {
  kr_operator *m = NULL;
  setenv("KRAIT_BLAS", "libnone.so", 1);
  FAILS(kr_operator_preconditioner(stored(context, KR_C128, large_model(KR_C128, GENERAL, 20)),
                                   options_for(GENERAL), NULL, &m),
        KR_INVALID_ARGUMENT, "libnone.so");
}
