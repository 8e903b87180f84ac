/* Each member's b is made from a known x. */
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

typedef enum kind { DEFINITE, INDEFINITE, UNSYMMETRIC } kind;

typedef struct batch {
  kr_dtype dtype;
  int64_t count, n;
  const matrix **members; /* with one pattern */
  number *exact, *b;
  kr_member_report *reports;
  kr_report report;
  const number *x;
} batch;

/* A ring with a dominant diagonal. */
static matrix *member_of(kr_dtype dtype, int64_t n, kind k) {
  matrix *a = matrix_new(n, n);
  for (int64_t i = 0; i < n; i++) {
    const number link = random_number(dtype);
    add(a, i, i, (double)(3 + random_below(9)) * (k == INDEFINITE && i % 2 ? -1 : 1));
    if (n > 2) {
      add(a, i, (i + 1) % n, link);
      add(a, (i + 1) % n, i, k == UNSYMMETRIC ? random_number(dtype) : conj(link));
    }
  }
  return a;
}

static void set_member(batch *s, int64_t k, const matrix *a, double size) {
  s->members[k] = a;
  memcpy(s->exact + k * s->n, scaled(size, s->n, random_numbers(s->dtype, s->n)),
         s->n * sizeof(number));
  memcpy(s->b + k * s->n, product(a, 0, s->exact + k * s->n), s->n * sizeof(number));
}

/* The members take the first so many kinds in turn. */
static batch batch_of(kr_dtype dtype, int64_t count, int64_t n, int kinds) {
  batch s = {dtype,
             count,
             n,
             scratch(count, sizeof(void *)),
             scratch(count * n, sizeof(number)),
             scratch(count * n, sizeof(number)),
             .reports = scratch(count, sizeof(kr_member_report))};
  for (int64_t k = 0; k < count; k++) {
    set_member(&s, k, member_of(dtype, n, k % kinds), 1);
  }
  return s;
}

static kr_array filled(kr_array array, const number *values) {
  fill(&array, values);
  return array;
}

static kr_status run(kr_context *context, batch *s, bool is_sparse, const char *options) {
  const int64_t size = is_sparse ? s->members[0]->count : s->n * s->n;
  number *values = scratch(s->count * size, sizeof *values);
  for (int64_t k = 0; k < s->count; k++) {
    const matrix *a = s->members[k];
    for (int64_t e = 0; e < a->count; e++) {
      values[k * size + (is_sparse ? e : a->row[e] * s->n + a->col[e])] += a->value[e];
    }
  }
  const kr_array b = filled(scattered(context, s->dtype, SHAPE(s->count, s->n), NULL), s->b);
  const kr_array x = filled(scattered(context, s->dtype, SHAPE(s->count, s->n), NULL), s->exact);
  kr_sparse a = sparse_of(s->dtype, s->members[0]);
  a.values = filled(is_sparse ? scattered(context, s->dtype, SHAPE(s->count, size), NULL)
                              : scattered(context, s->dtype, SHAPE(s->count, s->n, s->n), NULL),
                    values);
  if (!strstr(options, "guess")) {
    fill(&x, scaled(NAN, s->count * s->n, s->exact));
  }
  const kr_status status = is_sparse
                               ? kr_solve_sparse_batch(&a, &b, &x, options, s->reports, &s->report)
                               : kr_solve_batch(&a.values, &b, &x, options, s->reports, &s->report);
  s->x = values_of(&x);
  return status;
}

static void assert_member(const batch *s, int64_t k, double tolerance) {
  const kr_member_report *own = &s->reports[k];
  const double error = distance(s->n, s->x + k * s->n, s->exact + k * s->n);
  cr_assert(own->outcome == KR_CONVERGED || own->outcome == KR_SOLVED_TO_ROUNDING, "member %d: %s",
            (int)k, kr_outcome_name(own->outcome));
  cr_assert_leq(error, tolerance, "dtype %d, %d rows: member %d is off by %g", s->dtype, (int)s->n,
                (int)k, error);
}

static void assert_members(const batch *s) {
  for (int64_t k = 0; k < s->count; k++) {
    assert_member(s, k, by_precision(s->dtype, 1e-7, 1e-4));
  }
  cr_assert(s->report.columns == s->count && s->report.solved_columns == s->count);
}

KERNEL_TEST(batch, each_member_gets_the_method_that_suits_it) {
  const int64_t sizes[] = {1, 3, 20, 33, 130};
  const kr_member_method suited[] = {KR_MEMBER_CG, KR_MEMBER_MINRES, KR_MEMBER_BICGSTAB};
  FOR_EACH_DTYPE(dtype) {
    for (int k = 0; k < 10; k++) {
      batch s = batch_of(dtype, k < 8 ? 37 : 5, sizes[k / 2], 3);
      OK(run(context, &s, k % 2, ""));
      assert_members(&s);
      for (int64_t m = 0; m < s.count && s.n > 3; m++) {
        cr_assert_eq(s.reports[m].method, suited[m % 3], "member %d of %d rows", (int)m, (int)s.n);
        const double residual =
            distance(s.n, product(s.members[m], 0, s.x + m * s.n), s.b + m * s.n);
        cr_assert_float_eq(s.reports[m].residual, residual, by_precision(dtype, 1e-15, 5e-7));
      }
    }
  }
}

REAL_DEVICE_TEST(batch, members_too_large_for_a_gpus_shared_memory_are_solved) {
  for (int64_t n = 700; n < 10000; n *= 12) {
    batch s = batch_of(KR_C128, 4, n, 3);
    OK(run(context, &s, true, "precond=jacobi"));
    assert_members(&s);
  }
}

DEVICE_TEST(batch, a_named_method_is_used_with_or_without_jacobi) {
  const char *const names[] = {"cg", "minres", "bicgstab"};
  for (int k = 0; k < 6; k++) {
    batch s = batch_of(KR_C128, 11, 40, k / 2 + 1);
    OK(run(context, &s, true,
           text_of("method=%s precond=%s", names[k / 2], k % 2 ? "none" : "jacobi")));
    assert_members(&s);
    cr_assert_eq(s.reports[10].method, KR_MEMBER_CG + k / 2);
  }
  batch s = batch_of(KR_F64, 3, 9, 3);
  cr_assert_eq(run(context, &s, false, "method=minres"), KR_NOT_SOLVED);
  cr_assert(s.report.solved_columns == 2 && s.reports[2].outcome == KR_FAILED, "%s",
            s.report.message);
}

DEVICE_TEST(batch, a_bad_member_affects_no_other) {
  enum { N = 12 };
  for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
    batch s = batch_of(KR_F64, 20, N, 1);
    OK(run(context, &s, is_sparse, ""));
    const number *before = s.x;
    s.members[2] = matrix_scaled(0, s.members[2]);
    s.members[4] = matrix_scaled(NAN, s.members[4]);
    s.b[6L * N] = INFINITY;
    set_member(&s, 8, matrix_scaled(1e150, s.members[8]), 1e-100);
    set_member(&s, 10, matrix_scaled(1e-150, s.members[10]), 1e140);
    set_member(&s, 12, s.members[12], 0);
    FAILS(run(context, &s, is_sparse, ""), KR_NOT_SOLVED, "17 of 20");
    cr_assert_eq(s.reports[2].outcome, KR_INCONSISTENT, "%s",
                 kr_outcome_name(s.reports[2].outcome));
    cr_assert(s.reports[4].outcome == KR_NOT_FINITE && s.reports[6].outcome == KR_NOT_FINITE);
    for (int64_t k = 8; k < 20; k++) {
      assert_member(&s, k, 1e-7);
    }
    for (int64_t k = 1; k < 20; k += 2) {
      cr_assert_eq(distance(N, s.x + k * N, before + k * N), 0);
    }
  }
}

/* A residual of 1e-8 would allow an error of 1e-1. */
DEVICE_TEST(batch, ill_conditioned_members_have_small_errors_too) {
  enum { N = 16 };
  batch s = batch_of(KR_F64, 18, N, 1);
  for (int k = 0; k < 18; k++) {
    const number *values = spectrum_of(N, 1e7, 0, k % 3 == 1);
    set_member(&s, k, plant(KR_F64, k % 3 == 2 ? GENERAL : HERMITIAN, N, N, values).a, 1);
  }
  OK(run(context, &s, false, ""));
  for (int k = 0; k < 18; k++) {
    assert_member(&s, k, 1e-5);
  }
}

DEVICE_TEST(batch, equations_in_any_units_are_solved) {
  enum { N = 30 };
  batch s = batch_of(KR_F64, 9, N, 3);
  for (int k = 0; k < 9; k++) {
    number units[N];
    number ones[N];
    for (int i = 0; i < N; i++) {
      units[i] = pow(10, (double)random_below(20));
      ones[i] = 1;
    }
    set_member(&s, k, scaled_by(units, s.members[k], ones), 1);
  }
  OK(run(context, &s, true, ""));
  assert_members(&s);
}

/* Rounding in b leaves about 1e-4 of the unknown with the smallest column. */
DEVICE_TEST(batch, unknowns_in_any_units_are_not_passed_with_a_wrong_value) {
  enum { N = 6, COUNT = 200 };
  batch s = batch_of(KR_F64, COUNT, N, 1);
  for (int k = 0; k < COUNT; k++) {
    number units[N];
    for (int i = 0; i < N; i++) {
      units[i] = pow(10, (double)random_below(11));
    }
    const matrix *a = plant(KR_F64, GENERAL, N, N, spectrum_of(N, 10, 0, false)).a;
    set_member(&s, k, scaled_by(NUMBERS(1, 1, 1, 1, 1, 1), a, units), 1);
  }
  OK(run(context, &s, false, ""));
  for (int k = 0; k < COUNT; k++) {
    assert_member(&s, k, 1e-4);
  }
}

DEVICE_TEST(batch, constants_that_are_nearly_a_null_vector_are_resolved) {
  enum { N = 40, COUNT = 60 };
  batch s = batch_of(KR_F64, COUNT, N, 1);
  matrix *a = second_difference(N, true);
  for (int i = 0; i < N; i++) {
    add(a, i, i, 0x1p-32);
  }
  for (int k = 0; k < COUNT; k++) {
    set_member(&s, k, a, 1);
  }
  OK(run(context, &s, true, ""));
  for (int k = 0; k < COUNT; k++) {
    assert_member(&s, k, 1e-5);
  }
}

DEVICE_TEST(batch, guesses_tolerances_and_limits_apply_to_each_member) {
  batch s = batch_of(KR_F64, 9, 60, 3);
  OK(run(context, &s, true, ""));
  const int64_t usual = s.report.iterations;
  OK(run(context, &s, true, "guess=true"));
  assert_members(&s);
  cr_assert_lt(s.report.iterations, usual / 2);
  OK(run(context, &s, true, "rtol=1e-2"));
  cr_assert(s.report.iterations < usual && s.report.residual <= 1e-2 && s.report.residual > 1e-8);
  cr_assert_eq(run(context, &s, true, "max_iterations=2"), KR_NOT_SOLVED);
  for (int k = 0; k < 9; k++) {
    cr_assert(s.reports[k].outcome == KR_MAX_ITERATIONS && s.reports[k].iterations == 2 &&
              s.reports[k].residual < 1);
  }
}

/* T and 2 T, by their lower triangles in CSR form from 1, with b and x in one array on the host. */
DEVICE_TEST(batch, one_triangle_is_solved_in_place) {
  const kr_sparse a = {
      KR_CSR,
      KR_SYMMETRIC,
      .one_triangle = 1,
      .index_base = 1,
      .rows = 3,
      .cols = 3,
      .row_index = indices_of(context, KR_I32, 4, (int64_t[]){1, 2, 4, 6}),
      .col_index = indices_of(context, KR_I32, 5, (int64_t[]){1, 2, 1, 2, 3}),
      .values = block_of(context, KR_F64, 2, 5, NUMBERS(4, 3, 1, 1, 2, 8, 6, 2, 2, 4))};
  const kr_array x = block_of(NULL, KR_F64, 2, 3, NUMBERS(6, 10, 8, 6, 10, 8));
  OK(kr_solve_sparse_batch(&a, &x, &x, NULL, NULL, NULL));
  CLOSE(&x, 6, NUMBERS(1, 2, 3, 0.5, 1, 1.5), 1e-12);
}

CPU_TEST(batch, the_number_of_threads_changes_no_bit) {
  batch s = batch_of(KR_F64, 500, 20, 3);
  OK(kr_context_set_threads(context, 1));
  OK(run(context, &s, true, ""));
  const number *alone = s.x;
  OK(kr_context_set_threads(context, 3));
  OK(run(context, &s, true, ""));
  cr_assert_eq(distance(s.count * s.n, s.x, alone), 0);
}

DEVICE_TEST(batch, mismatches_are_refused_and_an_empty_batch_is_not) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 3, 3), NULL);
  const kr_array x = tensor(context, KR_F64, SHAPE(2, 3), NULL);
  REFUSED(kr_solve_batch(&x, &x, &x, NULL, NULL, NULL), "(count, n, n)");
  REFUSED(kr_solve_batch(&a, (kr_array[]){view(x, ":1")}, &x, NULL, NULL, NULL),
          "a row for each member");
  REFUSED(kr_solve_batch(&a, &x, &x, "method=gmres", NULL, NULL), "auto, cg, minres or bicgstab");
  REFUSED(kr_solve_batch(&a, &x, &x, "shift=1", NULL, NULL), "shift");
  HOLDS(x, 1, 2, 3, 4, 5, 6);
  const kr_array none = view(x, ":0");
  OK(kr_solve_batch((kr_array[]){view(a, ":0")}, &none, &none, NULL, NULL, NULL));
}
