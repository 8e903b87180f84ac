/* What a solve promises, for every method. */
#include "tests/support/solving.h"

/* Dominant on its diagonal, and of the most general kind that the method takes. */
static matrix *easy_for(const method *m, kr_dtype dtype, int64_t n) {
  matrix *a = random_hermitian(dtype, n);
  for (int64_t k = 0; k < a->count; k++) {
    if (a->row[k] == a->col[k]) {
      a->value[k] = m->takes_indefinite && !m->takes_general ? a->value[k] : cabs(a->value[k]);
    } else if (m->takes_general && a->row[k] < a->col[k]) {
      a->value[k] = random_number(dtype) / 2 * cabs(a->value[k]);
    }
  }
  return a;
}

static kr_operator *callback_for(kr_context *context, const method *m, kr_dtype dtype,
                                 const matrix *a) {
  return (m->takes_general ? general_callback : callback)(context, dtype, a);
}

static planted plant_for(const method *m, kr_dtype dtype, int n, double condition) {
  const planting kind = m->takes_general                                    ? GENERAL
                        : strcmp(m->name, "sqmr") == 0 && is_complex(dtype) ? COMPLEX_SYMMETRIC
                                                                            : HERMITIAN;
  return plant(dtype, kind, n, n, spectrum_of(n, condition, 0, m->takes_indefinite));
}

DEVICE_TEST(promises, success_is_true_for_any_conditioning_and_tolerance) {
  enum { N = 16, TRIALS = 24 };
  FOR_EACH_METHOD(m) {
    int solved = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
      const kr_dtype dtype = KR_F32 + trial % 4;
      const double condition = pow(10, (double)random_below(is_single(dtype) ? 7 : 15));
      const planted p = plant_for(m, dtype, N, condition);
      const task t = {p.a,
                      random_numbers(dtype, N),
                      dtype,
                      .method = m->name,
                      .rtol = pow(10, -2 - (double)random_below(is_single(dtype) ? 6 : 14)),
                      .options = trial % 8 < 4 || !m->takes_preconditioner
                                     ? "precond=none max_iterations=600"
                                     : "precond=jacobi max_iterations=600"};
      const result r = attempt(context, t);
      cr_assert(
          r.status <= KR_NOT_SOLVED && r.report.residual <= 1 && r.report.outcome != KR_NOT_FINITE,
          "%s: %s", m->name, r.report.message);
      if (r.status == KR_OK) {
        solved++;
        CLOSE(&r.x, N, product(p.inverse, 0, t.b),
              condition * (t.rtol + by_precision(dtype, 1e-14, 1e-6)));
      }
    }
    cr_assert(solved >= 3 && solved < TRIALS, "%s solved %d: there should be both outcomes",
              m->name, solved);
  }
}

KERNEL_TEST(promises, every_method_finds_a_known_solution_with_a_shift_and_a_guess) {
  FOR_EACH_METHOD(m) {
    FOR_EACH_DTYPE(dtype) {
      for (int path = 0; path < (m->takes_preconditioner ? 4 : 2); path++) {
        const int64_t n = path % 3 ? 333 : 1100;
        const matrix *a = easy_for(m, dtype, n);
        const number *x = random_numbers(dtype, n);
        const number shift = path % 2 ? 0 : m->takes_general && is_complex(dtype) ? 1.5 + I : 1.5;
        const task t = {
            a,
            product(a, shift, x),
            dtype,
            path % 2 ? callback_for(context, m, dtype, a) : NULL,
            path == 3 ? stored(context, dtype, diagonal(n, spectrum_of(n, 3, 0, false))) : NULL,
            .guess = path % 3 ? NULL : random_numbers(dtype, n),
            .shift = shift,
            .options = path == 2 ? "precond=jacobi restart=5" : "precond=none restart=40",
            .method = m->name};
        const result r = solve(context, t);
        CLOSE(&r.x, n, x, by_precision(dtype, 1e-6, 1e-3));

        /* On an indefinite matrix one of SQMR's or IDR's pivots can be small, by the luck of
           rounding, and cost more digits than single precision has to spare. */
        const bool may_restart =
            (strcmp(m->name, "sqmr") == 0 || strcmp(m->name, "idr") == 0) && is_single(dtype);
        cr_assert_leq(r.report.restarts, may_restart, "%s, dtype %d, path %d", m->name, dtype,
                      path);
      }
    }
  }
}

/* Several rows for each of a GPU's threads. */
CUDA_TEST(promises, every_method_solves_a_system_that_fills_the_device) {
  enum { N = 300000 };
  FOR_EACH_METHOD(m) {
    for (kr_dtype dtype = KR_F32; dtype <= KR_C128; dtype += KR_C128 - KR_F32) {
      const task t = {easy_for(m, dtype, N), random_numbers(dtype, N), dtype, .rtol = 1e-4,
                      .method = m->name};
      cr_assert_eq(solve(context, t).report.restarts, 0);
    }
  }
}

DEVICE_TEST(promises, a_real_operator_takes_a_complex_b) {
  FOR_EACH_METHOD(m) {
    const matrix *a = easy_for(m, KR_F64, 70);
    const number *x = random_numbers(KR_C128, 70);
    const task t = {a, product(a, 0, x), KR_C128, stored(context, KR_F64, a), .method = m->name};
    const result r = solve(context, t);
    CLOSE(&r.x, 70, x, 1e-6);
  }
}

static int note_estimate(void *last, const kr_progress *progress) {
  *(double *)last = progress->residual;
  return 0;
}

/* The driver checks after 256 and 512 iterations, so each method is resumed twice. */
DEVICE_TEST(promises, a_method_goes_on_through_checks_and_its_estimate_is_the_residual) {
  enum { N = 2000 };
  FOR_EACH_METHOD(m) {
    for (int preconditioned = 0; preconditioned <= m->takes_preconditioner; preconditioned++) {
      double estimate = 0;
      const matrix *a = second_difference(N, false);
      const task t = {
          a,
          product(a, 0, random_numbers(KR_F64, N)),
          KR_F64,
          .rtol = 1e-13,
          .preconditioner = preconditioned
                                ? stored(context, KR_F64, diagonal(N, spectrum_of(N, 2, 0, false)))
                                : NULL,
          .options = "max_iterations=520 restart=7 precond=none",
          .monitor = note_estimate,
          .user = &estimate,
          .method = m->name};
      const result r = fall_short(context, t, KR_MAX_ITERATIONS, "after 520 iterations");
      const bool may_break_down = strcmp(m->name, "bicgstab") == 0;
      cr_assert(r.report.restarts == 0 || may_break_down, "%s", m->name);
      const bool is_monotone = strcmp(m->name, "cg") != 0 && strcmp(m->name, "bicgstab") != 0;
      cr_assert(r.residual <= 1.001 * estimate && (!is_monotone || estimate <= 1.001 * r.residual),
                "%s estimates %g for %g", m->name, estimate, r.residual);
      cr_assert_lt(r.residual, 1e-2);
    }
  }
}

DEVICE_TEST(promises, scale_does_not_matter) {
  enum { N = 20 };
  FOR_EACH_METHOD(m) {
    FOR_EACH_DTYPE(dtype) {
      const double extreme = by_precision(dtype, 1e150, 1e15);
      const matrix *a = easy_for(m, dtype, N);
      const number *x = random_numbers(dtype, N);
      for (int k = 0; k < 9 * (m->takes_preconditioner ? 3 : 1); k++) {
        const double of_a = pow(extreme, k % 3 - 1);
        const double of_b = pow(extreme, (int)(k / 3) % 3 - 1);
        task t = {matrix_scaled(of_a, a),
                  scaled(of_b, N, product(a, 0.5, x)),
                  dtype,
                  .shift = 0.5 * of_a,
                  .options = k / 9 == 1 ? "precond=jacobi" : "precond=none",
                  .method = m->name};
        if (k / 9 == 2) {
          t.op = callback_for(context, m, dtype, t.a);
          t.preconditioner = stored(
              context, dtype,
              matrix_scaled(of_b == 1 ? 1 : 1 / of_a, diagonal(N, spectrum_of(N, 3, 0, false))));
        }
        const result r = solve(context, t);
        CLOSE(&r.x, N, scaled(of_b / of_a, N, x), by_precision(dtype, 1e-6, 1e-3));
      }
    }
  }
}

DEVICE_TEST(promises, a_nan_is_traced_to_its_source) {
  enum { N = 50 };
  const number *b = random_numbers(KR_F64, N);
  FOR_EACH_METHOD(m) {
    matrix *a = second_difference(N, false);
    const task sound = {a, b, KR_F64, .options = "restart=3", .method = m->name};
    number *spoilt = scaled(1, N, b);
    task t = sound;
    t.b = spoilt;
    spoilt[7] = NAN;
    fall_short(context, t, KR_NOT_FINITE, "b holds a NaN");
    spoilt[7] = INFINITY;
    fall_short(context, t, KR_NOT_FINITE, "b holds a NaN");
    t = sound;
    t.guess = spoilt;
    fall_short(context, t, KR_NOT_FINITE, "the guess holds a NaN");

    for (int64_t call = 1; call < 8; call++) {
      host_callback user = {a, KR_F64, .nan_at = call};
      t = sound;
      t.op = callback_with(context, &user, KR_SYMMETRIC);
      fall_short(context, t, KR_NOT_FINITE, "the operator produced");
      if (m->takes_preconditioner) {
        user = (host_callback){diagonal(N, spectrum_of(N, 2, 0, false)), KR_F64, .nan_at = call};
        t.preconditioner = t.op;
        t.op = NULL;
        fall_short(context, t, KR_NOT_FINITE, "the preconditioner produced");
      }
    }
    a->value[0] = NAN;
    fall_short(context, sound, KR_NOT_FINITE, "the operator produced");
  }
}

DEVICE_TEST(promises, a_callbacks_error_ends_the_solve_with_its_message) {
  FOR_EACH_METHOD(m) {
    for (int64_t call = 1; call < 5; call++) {
      host_callback user = {second_difference(50, false), KR_F64, .fail_at = call};
      const result r =
          attempt(context, (task){user.a, random_numbers(KR_F64, 50), KR_F64,
                                  callback_with(context, &user, KR_SYMMETRIC), .method = m->name});
      cr_assert(r.status == KR_CALLBACK_ERROR && r.report.outcome == KR_FAILED && r.residual <= 1);
      cr_assert_str_eq(r.report.message, "the mesh has no cells");
    }
  }
}

REAL_DEVICE_TEST(promises, the_same_input_gives_the_same_bits_with_any_number_of_threads) {
  enum { N = 30000 };
  FOR_EACH_METHOD(m) {
    for (kr_dtype dtype = KR_F64; dtype <= KR_C64; dtype++) {
      task t = {easy_for(m, dtype, N), random_numbers(dtype, N), dtype, .method = m->name,
                .options = dtype == KR_F64 ? "precond=none max_iterations=12 restart=5"
                                           : "max_iterations=4"};
      t.op = stored(context, dtype, t.a);
      OK(kr_context_set_threads(context, 1));
      const result first = attempt(context, t);
      OK(kr_context_set_threads(context, dtype == KR_F64 ? 2 : 5));
      const result r = attempt(context, t);
      cr_assert(r.report.residual == first.report.residual && r.residual < 1);
      CLOSE(&r.x, N, values_of(&first.x), 0);
    }
  }
}
