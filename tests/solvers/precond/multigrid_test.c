#include "solvers/precond/multigrid/cycle.h"
#include "solvers/preconditioner_operator.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

static task for_multigrid(const matrix *a) {
  return (task){a, product(a, 0, random_numbers(KR_F64, a->rows)), KR_F64,
                .options = "precond=amg"};
}

DEVICE_TEST(multigrid, its_iterations_and_its_size_for_a_row_stay_flat) {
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
  const int64_t as_found = solve(context, t).report.iterations;
  t.options = "precond=amg block_size=1";
  const int64_t blind = solve(context, t).report.iterations;
  t.options = "precond=amg block_size=2";
  const int64_t with_translations = solve(context, t).report.iterations;
  cr_assert_eq(as_found, with_translations);
  const kr_array near_null = block_of(context, KR_F64, t.a->rows, 3, modes);
  t.hints = &(kr_hints){&near_null};
  const int64_t with_all = solve(context, t).report.iterations;
  cr_assert(with_all <= 14 && with_all < with_translations && 2 * with_translations < blind,
            "%d, %d, %d", (int)blind, (int)with_translations, (int)with_all);
}

/* The lattice lies far from the origin, in large units. */
DEVICE_TEST(multigrid, coordinates_do_as_well_as_the_rigid_body_modes) {
  enum { SIDE = 30, NODES = SIDE * SIDE };
  number *modes = NULL;
  number *points = scratch(2L * NODES, sizeof *points);
  for (int k = 0; k < 2 * NODES; k++) {
    const int step = k % 2 ? k / 2 / SIDE : k / 2 % SIDE;
    points[k] = 1e15 + 1e3 * step;
  }
  task t = for_multigrid(truss(SIDE, &modes));
  const kr_array near_null = block_of(context, KR_F64, t.a->rows, 3, modes);
  const kr_array coordinates = block_of(context, KR_F64, NODES, 2, points);
  t.hints = &(kr_hints){&near_null};
  const int64_t with_modes = solve(context, t).report.iterations;
  t.hints = &(kr_hints){.coordinates = &coordinates};
  const result r = solve(context, t);
  cr_assert(r.report.iterations == with_modes && !*r.report.unused_hints);

  number *in_space = scratch(3L * NODES, sizeof *in_space);
  for (int k = 0; k < 2 * NODES; k++) {
    in_space[k / 2 * 3 + k % 2] = points[k];
  }
  const kr_array with_zeros = block_of(context, KR_F64, NODES, 3, in_space);
  t.hints = &(kr_hints){.coordinates = &with_zeros};
  cr_assert_eq(solve(context, t).report.iterations, with_modes);
  t.options = "precond=ldl";
  cr_assert_str_eq(solve(context, t).report.unused_hints, "coordinates");
}

CPU_TEST(multigrid, coordinates_that_do_not_fit_are_refused) {
  kr_solver *solver = solver_for(stored(context, KR_F64, second_difference(6, false)), "");
  const number *points = NUMBERS(0, 1, 2, 3, 4, 5, NAN, 7);
  const struct {
    kr_array given;
    const char *words;
  } cases[] = {{block_of(NULL, KR_F64, 4, 1, points), "4 nodes, but A has 6 columns"},
               {block_of(NULL, KR_F64, 1, 4, points), "a row for each node, of 1 to 3"},
               {block_of(NULL, KR_C128, 3, 2, points), "must be real"},
               {block_of(NULL, KR_F64, 3, 2, points + 2), "NaN"}};
  for (int k = 0; k < 4; k++) {
    REFUSED(kr_solver_set_hints(solver, &(kr_hints){.coordinates = &cases[k].given}),
            cases[k].words);
  }
  const kr_array line = array_of(NULL, KR_F64, 6, points);
  OK(kr_solver_set_hints(solver, &(kr_hints){.coordinates = &line}));
  REFUSED(kr_solver_set_hints(solver, &(kr_hints){&line, .coordinates = &line}), "one of them");
}

static result solve_for_known(kr_context *context, const matrix *a, kr_dtype dtype) {
  const number *x = random_numbers(dtype, a->rows);
  const result r = solve(context, (task){a, product(a, 0, x), dtype, .options = "precond=amg"});
  cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-5);
  return r;
}

/* Each edge of a square has its own conductance, from 1e-3 to 1e3. */
DEVICE_TEST(multigrid, its_iterations_stay_low_for_rough_coefficients) {
  for (int64_t side = 40; side <= 160; side *= 2) {
    matrix *a = matrix_new(side * side, side * side);
    for (int64_t k = 0; k < side * side; k++) {
      add(a, k, k, k < side);
      for (int64_t step = 1; step <= side; step *= side) {
        if (k / step % side > 0) {
          add_conductor(a, k, k - step, pow(1e3, creal(random_number(KR_F64))));
        }
      }
    }
    const int64_t iterations = solve_for_known(context, a, KR_F64).report.iterations;
    cr_assert_leq(iterations, 25, "%d", (int)iterations);
  }
}

/* Bilinear elements for diffusion that is 1000 times stronger along a direction at this angle. */
static matrix *fibres(int64_t side, double angle) {
  const double along[] = {cos(angle), sin(angle)};
  const double mass[] = {1.0 / 6, 4.0 / 6, 1.0 / 6};
  const double stiffness[] = {-1, 2, -1};
  matrix *a = matrix_new(side * side, side * side);
  for (int64_t k = 0; k < 9 * side * side; k++) {
    const int64_t row = k / 9;
    const int64_t steps[] = {k % 3, k % 9 / 3};
    const int64_t to[] = {row % side + steps[0] - 1, row / side + steps[1] - 1};
    if (to[0] >= 0 && to[0] < side && to[1] >= 0 && to[1] < side) {
      add(a, row, to[1] * side + to[0],
          (1e-3 + along[0] * along[0]) * stiffness[steps[0]] * mass[steps[1]] +
              (1e-3 + along[1] * along[1]) * mass[steps[0]] * stiffness[steps[1]] -
              along[0] * along[1] * (double)((steps[0] - 1) * (steps[1] - 1)) / 2);
    }
  }
  return a;
}

DEVICE_TEST(multigrid, its_iterations_stay_low_for_rotated_anisotropy) {
  for (int64_t side = 50; side <= 200; side *= 4) {
    for (int eighths = 1; eighths <= 2; eighths++) {
      const matrix *a = fibres(side, eighths * M_PI / 8);
      const int64_t iterations = solve_for_known(context, a, KR_F64).report.iterations;
      cr_assert_leq(iterations, 18, "%d", (int)iterations);
    }
  }
}

/* Upwind differences for a flow that turns about the centre, at a Peclet number of 1000. */
static matrix *swirl(int64_t side) {
  matrix *a = matrix_scaled((double)side / 1000, grid_laplacian(2, side, false, 0));
  for (int64_t k = 0; k < side * side; k++) {
    const int64_t places[] = {k % side, k / side};
    for (int axis = 0; axis < 2; axis++) {
      const double speed = (axis ? 1 : -1) * (2 * ((double)places[!axis] + 0.5) / (double)side - 1);
      const int64_t towards = speed > 0 ? -1 : 1;
      add(a, k, k, fabs(speed));
      if (places[axis] + towards >= 0 && places[axis] + towards < side) {
        add(a, k, k + towards * (axis ? side : 1), -fabs(speed));
      }
    }
  }
  return a;
}

DEVICE_TEST(multigrid, it_takes_convection_with_diffusion) {
  for (int64_t side = 8; side <= 128; side *= 4) {
    const result r = solve_for_known(context, swirl(side), side == 32 ? KR_C128 : KR_F64);
    cr_assert(r.report.iterations <= (side == 8 ? 1 : 30), "%s", r.report.message);
    cr_assert_str_eq(r.report.method, "gmres");
  }
  kr_operator *m = NULL;
  REFUSED(kr_operator_preconditioner(stored(context, KR_F64, swirl(8)), "precond=amg definite=true",
                                     NULL, &m),
          "it needs a symmetric or Hermitian matrix");
}

/* The solver brings these rows to one size, which multigrid has to undo. */
DEVICE_TEST(multigrid, it_takes_convection_through_a_chessboard_of_conductors) {
  enum { SIDE = 60, SQUARE = 10 };
  matrix *a = swirl(SIDE);
  for (int64_t k = 0; k < (int64_t)SIDE * SIDE; k++) {
    const bool conducts = (k % SIDE / SQUARE + k / SIDE / SQUARE) % 2;
    for (int64_t step = 1; conducts && step <= SIDE; step *= SIDE) {
      if (k / step % SQUARE > 0) {
        add_conductor(a, k, k - step, 1e5);
      }
    }
  }
  const result r = solve_for_known(context, a, KR_F64);
  cr_assert_leq(r.report.iterations, 30, "%s", r.report.message);
}

/* Here it is the solver's scaling that restores conservation, so that has to stay. */
CPU_TEST(multigrid, equations_in_mixed_units_cost_it_few_more_iterations) {
  const matrix *a = swirl(60);
  number *units = scratch(a->rows, sizeof *units);
  for (int64_t row = 0; row < a->rows; row++) {
    units[row] = pow(1e4, creal(random_number(KR_F64)));
  }
  const matrix *mixed = scaled_by(units, a, spectrum_of(a->rows, 1, 0, false));
  cr_assert_leq(solve_for_known(context, mixed, KR_F64).report.iterations,
                2 * solve_for_known(context, a, KR_F64).report.iterations);
}

CPU_TEST(multigrid, weakly_coupled_species_stay_apart_if_one_vector_is_given) {
  const matrix *grid = grid_laplacian(2, 50, false, 0);
  matrix *a = matrix_new(3 * grid->rows, 3 * grid->rows);
  for (int64_t k = 0; k < 9 * grid->count; k++) {
    add(a, 3 * grid->row[k / 9] + k % 3, 3 * grid->col[k / 9] + k % 9 / 3,
        grid->value[k / 9] * (k % 9 % 4 == 0 ? 1 : 1.0 / 128));
  }
  const kr_array ones = array_of(NULL, KR_F64, a->rows, spectrum_of(a->rows, 1, 0, false));
  task t = for_multigrid(a);
  t.hints = &(kr_hints){&ones};
  cr_assert_leq(solve(context, t).report.iterations, 15);
}

/* Its rows sum to zero, and the wind presses its left null vector against one wall. */
DEVICE_TEST(multigrid, it_takes_a_singular_convection_problem) {
  for (int64_t side = 94; side <= 100; side += 3) {
    matrix *a = grid_laplacian(2, side, true, 0);
    for (int64_t row = 0; row < a->rows; row++) {
      if (row % side > 0) {
        add(a, row, row, 2);
        add(a, row, row - 1, -2);
      }
    }
    const result r = solve(context, for_multigrid(a));
    cr_assert(r.report.iterations <= 30 && norm_of(a->rows, values_of(&r.x)) < 100 * (double)side,
              "%s; ||x|| is %g", r.report.message, norm_of(a->rows, values_of(&r.x)));
  }
}

/* Paths between the crossings of a lattice, like roads, coarsen slowly through many levels. A null
   pivot that is missed there shows as a drift of x along the constants. */
CPU_TEST(multigrid, a_deep_hierarchy_finds_its_null_vector) {
  enum { SIDE = 30, ROAD = 60, N = SIDE * SIDE * (1 + 2 * ROAD) };
  matrix *a = matrix_new(N, N);
  for (int64_t road = 0, next = (int64_t)SIDE * SIDE; road < 2L * SIDE * SIDE; road++) {
    const int64_t step = road % 2 ? SIDE : 1;
    int64_t last = road / 2;
    for (int k = 0; k < ROAD; k++, last = next++) {
      add_conductor(a, last, next, 1);
    }
    if (road / 2 / step % SIDE > 0 && random_below(4) > 0) {
      add_conductor(a, last, road / 2 - step, 1);
    }
  }
  task t = for_multigrid(a);
  t.may_move = true; /* to a further solve for the roads that are cut off */
  const result r = solve(context, t);
  cr_assert(r.report.iterations <= 25 && norm_of(N, values_of(&r.x)) < sqrt(N), "%s",
            r.report.message);
}

CPU_TEST(multigrid, the_number_of_threads_changes_no_bit) {
  number *modes = NULL;
  const matrix *models[] = {truss(90, &modes), swirl(200)};
  for (int k = 0; k < 2; k++) {
    const task t = for_multigrid(models[k]);
    OK(kr_context_set_threads(context, 1));
    const result alone = solve(context, t);
    OK(kr_context_set_threads(context, 5));
    const result shared = solve(context, t);
    cr_assert_eq(distance(t.a->rows, values_of(&shared.x), values_of(&alone.x)), 0);
  }
}

DEVICE_TEST(multigrid, it_copes_with_permuted_rescaled_and_anisotropic_problems) {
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

  /* Roots that are chosen at random do not line up from one strong line to the next. */
  const bool is_greedy = strcmp(kr_context_device(context), "cpu") == 0;
  cr_assert_leq(solve(context, for_multigrid(a)).report.iterations, is_greedy ? 12 : 18);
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

static void give_values(kr_operator *op, kr_dtype dtype, const matrix *a) {
  const kr_sparse sparse = sparse_of(dtype, a);
  OK(kr_operator_set_values(op, &sparse.values));
}

/* Random conductances would give other aggregates, and so another number of entries. */
DEVICE_TEST(multigrid, new_values_keep_the_aggregates_unless_they_are_too_different) {
  enum { SIDE = 60, N = SIDE * SIDE };
  FOR_EACH_DTYPE(dtype) {
    kr_operator *op = stored(context, dtype, sheet(SIDE, 1, 0.3, 0));
    kr_operator *m = preconditioner_for(op, "precond=amg", NULL);
    const kr_preconditioner_info first = info_of(m);
    const matrix *changes[] = {sheet(SIDE, 1e-9, 3e-10, 0.5), sheet(SIDE, -7, -2, 0.5),
                               sheet(SIDE, 1, 0.3, 0.5), sheet(SIDE, 1e-3, 1, 0)};
    for (int k = 0; k < 4; k++) {
      const number *x = random_numbers(dtype, N);
      give_values(op, dtype, changes[k]);
      task t = {changes[k], product(changes[k], 0, x), dtype, op, m};
      const result renewed = solve(context, t);
      t.preconditioner = preconditioner_for(op, "precond=amg", NULL);
      cr_assert_leq(renewed.report.iterations, solve(context, t).report.iterations + 4, "%d", k);
      cr_assert_leq(distance(N, values_of(&renewed.x), x), by_precision(dtype, 1e-5, 1e-2));
      if (k == 0) {
        cr_assert(info_of(m).entries == first.entries && info_of(m).bytes == first.bytes);
        cr_assert_neq(info_of(t.preconditioner).entries, first.entries);
      }
      if (k == 3) {
        cr_assert_eq(info_of(m).entries, info_of(t.preconditioner).entries);
      }
    }
  }
}

/* A wind of this speed along the first axis. It changes only entries that the Laplacian has. */
static matrix *breeze(int64_t side, double speed) {
  matrix *a = grid_laplacian(2, side, false, 0);
  const int64_t count = a->count;
  for (int64_t k = 0; k < count; k++) {
    const int64_t offset = a->col[k] - a->row[k];
    a->value[k] += offset == 0 ? fabs(speed) : offset == (speed > 0 ? -1 : 1) ? -fabs(speed) : 0;
  }
  return a;
}

DEVICE_TEST(multigrid, a_flow_that_turns_round_gets_a_new_hierarchy) {
  enum { SIDE = 50, N = SIDE * SIDE };
  kr_operator *op = stored(context, KR_F64, breeze(SIDE, 8));
  kr_operator *m = preconditioner_for(op, "precond=amg", NULL);
  const kr_array b = array_of(context, KR_F64, N, random_numbers(KR_F64, N));
  const kr_array y[] = {empty_array(context, KR_F64, N), empty_array(context, KR_F64, N)};
  for (int turns = 0; turns < 2; turns++) {
    give_values(op, KR_F64, breeze(SIDE, turns ? -8 : 9));
    OK(kr_preconditioner_refresh(m));
    OK(kr_operator_apply(m, &b, &y[0]));
    OK(kr_operator_apply(preconditioner_for(op, "precond=amg", NULL), &b, &y[1]));
    const double gap = distance(N, values_of(&y[0]), values_of(&y[1]));
    cr_assert(turns ? gap == 0 : gap > 0 && gap < 0.2, "%g", gap);
  }
}

/* The first level reads A's own arrays, whose constant bands here become varying ones. */
DEVICE_TEST(multigrid, one_that_is_not_refreshed_is_unchanged_by_new_values) {
  enum { SIDE = 40, N = SIDE * SIDE };
  kr_operator *op = stored(context, KR_F64, sheet(SIDE, 1, 1, 0));
  kr_operator *m[] = {preconditioner_for(op, "precond=amg", NULL),
                      preconditioner_for(op, "precond=amg", NULL)};
  const kr_array b = array_of(context, KR_F64, N, random_numbers(KR_F64, N));
  const kr_array y = empty_array(context, KR_F64, N);
  OK(kr_operator_apply(m[0], &b, &y));
  const number *expected = values_of(&y);
  for (int k = 0; k < 2; k++) {
    give_values(op, KR_F64, sheet(SIDE, 5, 1, 0.5));
    OK(kr_operator_apply(m[k], &b, &y));
    CLOSE(&y, N, expected, 0);
  }
}

/* There are enough rows for a CPU to choose the roots in several blocks. */
REAL_DEVICE_TEST(multigrid, a_large_set_up_repeats_exactly) {
  const task t = for_multigrid(sheet(370, 1, 1, 0.9));
  OK(kr_context_set_threads(context, 1));
  const result first = solve(context, t);
  OK(kr_context_set_threads(context, 3));
  const result second = solve(context, t);
  CLOSE(&second.x, t.a->rows, values_of(&first.x), 0);
  cr_assert_leq(first.report.iterations, 25);
}

/* Replaces a stored matrix with a composite that applies it. */
static void hide_entries(kr_operator **op) {
  kr_operator *stored_one = *op;
  OK(kr_operator_sum(1, &(kr_complex){1, 0}, &stored_one, op));
  kr_operator_destroy(stored_one);
  cr_assert_null((*op)->matrix);
}

CPU_TEST(multigrid, the_cycle_takes_levels_that_are_not_stored) {
  const matrix *a = grid_laplacian(2, 50, false, 0);
  kr_operator *m = preconditioner_for(stored(context, KR_F64, a), "precond=amg", NULL);
  const kr_array b = array_of(context, KR_F64, a->rows, random_numbers(KR_F64, a->rows));
  const kr_array y = empty_array(context, KR_F64, a->rows);
  OK(kr_operator_apply(m, &b, &y));
  const number *expected = values_of(&y);

  kr_hierarchy *h = kr_precond_inside(m)->op->data;
  for (kr_level *level = h->levels; level->prolongator; level++) {
    hide_entries(&level->smoother.a);
    hide_entries(&level->prolongator);
    hide_entries(&level->restrictor);
  }
  OK(kr_operator_apply(m, &b, &y));
  CLOSE(&y, a->rows, expected, 1e-13);
}
