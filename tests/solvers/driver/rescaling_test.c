/* Systems with a known x, whose equations are put into other units or fix their unknowns. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

enum { SIDE = 12, N = SIDE * SIDE };

typedef enum spoiling {
  IDENTITY_ROWS,
  TINY_BESIDE_IDENTITY_ROWS,
  PENALTY,
  PENALTY_AT_ZERO,
  ROWS_IN_OTHER_UNITS,
  UNKNOWNS_IN_OTHER_UNITS,
  PENALTY_IN_OTHER_UNITS,
  SPOILINGS
} spoiling;

typedef struct spoilt {
  const matrix *a;
  number *x;
  bool is_symmetric; /* if the matrix that it was made from is */
} spoilt;

static bool is_held(int64_t row) {
  return row % SIDE == 0;
}

/* From 10^-digits to 10^digits. */
static number *random_units(double digits) {
  number *units = scratch(N, sizeof *units);
  for (int k = 0; k < N; k++) {
    units[k] = pow(10, digits * creal(random_number(KR_F64)));
  }
  return units;
}

static number *ones(void) {
  return random_units(0);
}

/* The held rows keep `kept` times their entries and get `diagonal` more; the others are scaled. */
static matrix *with_held_rows(const matrix *a, double factor, double kept, double diagonal) {
  matrix *held = matrix_new(N, N);
  for (int64_t k = 0; k < a->count; k++) {
    if (!is_held(a->row[k]) || kept != 0) {
      add(held, a->row[k], a->col[k], (is_held(a->row[k]) ? kept : factor) * a->value[k]);
    }
  }
  for (int row = 0; row < N; row += SIDE) {
    add(held, row, row, diagonal);
  }
  return held;
}

static spoilt spoil(const matrix *a, spoiling how, kr_dtype dtype) {
  const double digits = by_precision(dtype, 8, 4);
  const double penalty = pow(10, by_precision(dtype, 6 + (double)random_below(25), 12));
  spoilt s = {a, random_numbers(dtype, N), how == PENALTY || how == PENALTY_AT_ZERO};
  const number *units = random_units(how == UNKNOWNS_IN_OTHER_UNITS ? digits / 2 : digits);
  if (how <= TINY_BESIDE_IDENTITY_ROWS) {
    s.a = with_held_rows(a, how == IDENTITY_ROWS ? 1 : 1e-11, 0, 1);
  } else if (s.is_symmetric || how == PENALTY_IN_OTHER_UNITS) {
    s.a = with_held_rows(a, 1, 1, penalty);
  }
  if (how >= ROWS_IN_OTHER_UNITS) {
    s.is_symmetric = how == UNKNOWNS_IN_OTHER_UNITS;
    s.a = scaled_by(units, s.a, s.is_symmetric ? units : ones());
  }
  for (int k = 0; k < N; k++) {
    s.x[k] *= how == PENALTY_AT_ZERO && is_held(k) ? 0 : 1;
    s.x[k] /= how == UNKNOWNS_IN_OTHER_UNITS ? units[k] : 1;
  }
  return s;
}

static result solve_for_x(kr_context *context, const spoilt *s, task t) {
  t.a = s->a;
  t.b = product(s->a, t.shift, s->x);
  t.may_move = true;
  const result r = solve(context, t);
  const double error = distance(N, values_of(&r.x), s->x);
  cr_assert(error <= by_precision(t.dtype, 1e-5, 1e-2) &&
                error <= fmax(100 * r.report.error_estimate, by_precision(t.dtype, 1e-12, 1e-5)),
            "%s, dtype %d: the error is %g; %s", r.report.method, t.dtype, error, r.report.message);
  return r;
}

/* A Laplacian with convection that no scaling makes symmetric. */
static matrix *general_matrix(void) {
  matrix *a = grid_laplacian(2, SIDE, false, 0);
  for (int row = 0; row + SIDE + 1 < N; row++) {
    add(a, row, row + SIDE + 1, 0.25);
  }
  return a;
}

DEVICE_TEST(rescaling, a_stored_matrix_gives_the_right_x_however_it_is_scaled) {
  FOR_EACH_DTYPE(dtype) {
    for (int trial = 0; trial < 2 * SPOILINGS; trial++) {
      const matrix *clean =
          trial < SPOILINGS ? grid_laplacian(2, SIDE, false, 0) : general_matrix();
      const spoilt s = spoil(in_dtype(dtype, clean), trial % SPOILINGS, dtype);
      const result r = solve_for_x(context, &s, (task){.dtype = dtype});
      kr_attempt first;
      OK(kr_solver_get_attempt(r.solver, 0, &first));
      cr_assert_str_eq(first.method, trial < SPOILINGS ? "minres" : "gmres", "trial %d", trial);
    }
  }
}

DEVICE_TEST(rescaling, so_does_a_callback) {
  FOR_EACH_DTYPE(dtype) {
    for (spoiling how = 0; how < SPOILINGS; how++) {
      const spoilt s = spoil(in_dtype(dtype, grid_laplacian(2, SIDE, false, 0)), how, dtype);
      kr_operator *op = (s.is_symmetric ? callback : general_callback)(context, dtype, s.a);
      solve_for_x(context, &s, (task){.dtype = dtype, .op = op});
    }
  }
}

/* The held unknowns are eliminated, as a careful user would. */
static matrix *without_held_couplings(const matrix *a) {
  matrix *clean = matrix_new(N, N);
  for (int64_t k = 0; k < a->count; k++) {
    if (a->row[k] == a->col[k] || !(is_held(a->row[k]) || is_held(a->col[k]))) {
      add(clean, a->row[k], a->col[k], a->value[k]);
    }
  }
  return clean;
}

/* Without a preconditioner, no method can undo the units of the unknowns. */
DEVICE_TEST(rescaling, every_method_takes_no_more_iterations_than_on_the_clean_system) {
  const matrix *a = grid_laplacian(2, SIDE, false, 0);
  const spoilt clean = {without_held_couplings(a), random_numbers(KR_F64, N), true};
  FOR_EACH_METHOD(m) {
    const task t = {.dtype = KR_F64, .options = "precond=none", .method = m->name};
    const int64_t most = solve_for_x(context, &clean, t).report.iterations * 5 / 4;
    for (spoiling how = 0; how < SPOILINGS; how++) {
      const spoilt s = spoil(a, how, KR_F64);
      if (how != UNKNOWNS_IN_OTHER_UNITS) {
        const int64_t taken = solve_for_x(context, &s, t).report.iterations;
        cr_assert_leq(taken, most, "%s, spoiling %d: %ld for %ld", m->name, how, taken, most);
      }
    }
  }
}

DEVICE_TEST(rescaling, the_symmetric_preconditioners_serve_and_give_no_false_inertia) {
  const matrix *a = grid_laplacian(2, SIDE, false, 0);
  for (spoiling how = 0; how < SPOILINGS; how++) {
    const spoilt s = spoil(a, how, KR_F64);
    const task multigrid = {.dtype = KR_F64, .options = "precond=amg", .method = "cg"};
    cr_assert_leq(solve_for_x(context, &s, multigrid).report.iterations, 9, "spoiling %d", how);
    const result r = solve_for_x(context, &s, (task){.dtype = KR_F64, .options = "precond=ldl"});
    cr_assert_eq(r.last.precond.has_inertia, s.is_symmetric, "spoiling %d", how);
  }
}

DEVICE_TEST(rescaling, shifts_mixed_precision_and_a_given_preconditioner_meet_the_same_error) {
  const matrix *a = grid_laplacian(2, SIDE, false, 0);
  for (spoiling how = 0; how < SPOILINGS; how++) {
    const spoilt s = spoil(a, how, KR_F64);
    solve_for_x(context, &s, (task){.dtype = KR_F64, .options = "precision=mixed"});
    kr_operator *op = stored(context, KR_F64, s.a);
    kr_operator *m = preconditioner_for(op, s.is_symmetric ? "precond=ic0" : "precond=ilu0", NULL);
    solve_for_x(context, &s, (task){.dtype = KR_F64, .op = op, .preconditioner = m});
    if (how == IDENTITY_ROWS || how == PENALTY) {
      solve_for_x(context, &s, (task){.dtype = KR_F64, .shift = -0.5});
      solve_for_x(context, &s, (task){.dtype = KR_C128, .op = op, .shift = 1 + I});
    }
  }
}

/* The residual of each row is held to its own size. */
DEVICE_TEST(rescaling, each_of_many_shifts_is_right_beside_a_penalty) {
  const spoilt s = {with_held_rows(grid_laplacian(2, SIDE, false, 0), 1, 1, 1e30),
                    random_numbers(KR_F64, N), true};
  const kr_complex shifts[] = {{0, 0}, {-1, 0}, {2, 1}};
  const number *b = product(s.a, 0, s.x);
  const kr_array source = array_of(context, KR_C128, N, b);
  const kr_array x = block_of(context, KR_C128, N, 3, NULL);
  kr_operator *a = stored(context, KR_F64, s.a);
  OK(kr_solver_solve_shifts(solver_for(a, NULL), 3, shifts, &source, &x, NULL));
  for (int k = 0; k < 3; k++) {
    const number shift = shifts[k].re + shifts[k].im * I;
    const number *image = product(s.a, shift, column_of(&x, k));
    for (int row = 0; row < N; row++) {
      cr_assert_leq(cabs(image[row] - b[row]), is_held(row) ? 1e23 : 1e-6, "shift %d", k);
    }
  }
}

DEVICE_TEST(rescaling, new_values_are_rescaled_anew_and_can_keep_a_preconditioner) {
  const matrix *a = grid_laplacian(2, SIDE, false, 0);
  kr_operator *op = stored(context, KR_F64, scaled_by(random_units(8), a, ones()));
  kr_solver *solver = solver_for(op, "precond=ic refresh=never");
  for (int step = 0; step < 4; step++) {
    const matrix *now = step == 3 ? a : scaled_by(random_units(8), a, ones());
    const kr_array values = array_of(context, KR_F64, now->count, now->value);
    const number *expected = random_numbers(KR_F64, N);
    const kr_array b = array_of(context, KR_F64, N, product(now, 0, expected));
    const kr_array x = empty_array(context, KR_F64, N);
    kr_attempt last;
    OK(kr_operator_set_values(op, &values));
    OK(kr_solver_solve(solver, &b, &x, NULL));
    OK(kr_solver_get_attempt(solver, -1, &last));
    CLOSE(&x, N, expected, 1e-6);
    cr_assert_eq(last.is_stale, step == 1 || step == 2, "step %d", step);
  }
}

/* Its scaling would grow by a factor of 3 from each row to the next. */
CPU_TEST(rescaling, convection_is_not_taken_for_a_change_of_units) {
  matrix *a = matrix_new(N, N);
  add(a, 0, 0, 1);
  for (int row = 1; row < N; row++) {
    add(a, row, row - 1, -1.5);
    add(a, row, row, 2);
    add(a, row, (row + 1) % N, row + 1 < N ? -0.5 : 0);
  }
  const task t = {a, random_numbers(KR_F64, N), KR_F64, .method = "minres"};
  const result r = attempt(context, t);
  cr_assert(r.status == KR_INVALID_ARGUMENT && strstr(r.report.message, "A(2,1) = -1.5"), "%s",
            r.report.message);
}

/* The rows are those of a Neumann problem over the cells' sizes, as finite volumes give them. */
DEVICE_TEST(rescaling, a_null_space_need_not_be_the_adjoints) {
  const number *constant = ones();
  for (int trial = 0; trial < 4; trial++) {
    const matrix *a =
        scaled_by(random_units(trial % 2 ? 2 : 0.1), grid_laplacian(2, SIDE, true, 0), constant);
    const number *expected =
        product(grid_laplacian(2, SIDE, true, 0), 0, random_numbers(KR_F64, N));
    number *b = product(a, 0, expected);
    const kr_array null_space = array_of(context, KR_F64, N, constant);
    kr_solver *solver =
        solver_for((trial < 2 ? stored : general_callback)(context, KR_F64, a), NULL);
    const kr_array consistent = array_of(context, KR_F64, N, b);
    const kr_array x = empty_array(context, KR_F64, N);
    kr_report report;
    OK(kr_solver_set_null_space(solver, &null_space));
    OK(kr_solver_solve(solver, &consistent, &x, &report));
    CLOSE(&x, N, expected, 1e-5);
    cr_assert_eq(report.removed, 0);

    b[0] += norm_of(N, b);
    const kr_array inconsistent = array_of(context, KR_F64, N, b);
    cr_assert_eq(kr_solver_solve(solver, &inconsistent, &x, &report), KR_NOT_SOLVED);
    cr_assert(strstr(report.message, "pinv"), "%s", report.message);
  }
}
