/* MINRES and CG on threads that stay together, against the same loop driven a pass at a time. */
#include <fenv.h>
#include <omp.h>

#include "tests/support/models.h"
#include "tests/support/solving.h"

enum { N = 20000 };

static void assert_same(const result *r, const result *expected) {
  cr_assert_eq(r->report.iterations, expected->report.iterations);
  cr_assert(r->report.residual == expected->report.residual && r->residual < 1);
  CLOSE(&r->x, N, values_of(&expected->x), 0);
}

/* 150 iterations outlast the trials of the team and of one thread, so teams end and start. */
CPU_TEST(persistent_team, gives_the_bits_of_the_loop_that_the_host_drives) {
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  OK(kr_context_set_threads(host_driven, 1));
  const int threads[] = {1, 2, 3, 7};
  for (int k = 0; k < 16; k++) {
    const kr_dtype dtype = k % 3 == 0 ? KR_C128 : KR_F64;
    const matrix *a = second_difference(N, false);
    const task t = {
        a, product(a, 0, random_numbers(dtype, N)), dtype, .method = k / 4 % 2 ? "cg" : "minres",
        .options = text_of("precond=%s max_iterations=%d", k / 8 ? "jacobi" : "none", 150 + k)};
    OK(kr_context_set_threads(context, threads[k % 4]));
    const result expected = attempt(host_driven, t);
    const result r = attempt(context, t);
    assert_same(&r, &expected);
  }
}

CPU_TEST(persistent_team, stops_at_the_same_iteration_on_irregular_rows) {
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  OK(kr_context_set_threads(context, 4));
  const task t = {random_hermitian(KR_F64, N), random_numbers(KR_F64, N), KR_F64,
                  .options = "method=minres precond=none"};
  const result expected = solve(host_driven, t);
  const result r = solve(context, t);
  assert_same(&r, &expected);
}

CPU_TEST(persistent_team, rounds_as_the_caller_does_and_leaves_its_threads_as_they_were) {
  enum { THREADS = 3 };
  omp_set_num_threads(THREADS); /* a new thread would inherit the rounding */
  int others = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : others)
  others += fegetround() != FE_TONEAREST; /* this starts them */

  const task t = {random_hermitian(KR_F64, N), random_numbers(KR_F64, N), KR_F64,
                  .options = "method=minres precond=none max_iterations=5"};
  fesetround(FE_UPWARD);
  OK(kr_context_set_threads(context, THREADS));
  const result r = attempt(context, t);
  OK(kr_context_set_threads(context, 1));
  const result expected = attempt(context, t);
  fesetround(FE_TONEAREST);
  assert_same(&r, &expected);

#pragma omp parallel num_threads(THREADS) reduction(+ : others)
  others += fegetround() != FE_TONEAREST;
  cr_assert_eq(others, 0);
}

CPU_TEST(persistent_team, the_traps_of_its_threads_do_not_fire) {
  enum { THREADS = 2 };
  if (feenableexcept(FE_INVALID) < 0) {
    cr_skip_test("this processor has no traps");
  }
  fedisableexcept(FE_INVALID);
  omp_set_num_threads(THREADS);
  matrix *a = second_difference(N, false);
  add(a, 0, 2, 0); /* so that its symmetry takes a search */
  add(a, N - 1, N - 2, INFINITY);
  add(a, N - 2, N - 1, INFINITY);
  kr_operator *op = stored(context, KR_F64, a);
  const kr_array b = array_of(context, KR_F64, N, random_numbers(KR_F64, N));
  const kr_array x = empty_array(context, KR_F64, N);
#pragma omp parallel
  {
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  }

  const kr_status status = kr_solve(op, &b, &x, "precond=none", NULL);
  cr_assert(fedisableexcept(FE_ALL_EXCEPT) & FE_INVALID);
  cr_assert_eq(status, KR_NOT_SOLVED, "%s", kr_last_error());
}

typedef struct listener {
  int64_t calls;
  double residuals;
} listener;

static int listen_to(void *user, const kr_progress *now) {
  listener *self = user;
  cr_assert_eq(now->iteration, self->calls++);
  self->residuals += now->residual;
  return 0;
}

CPU_TEST(persistent_team, shows_a_monitor_every_iteration_when_bursts_are_asked_for) {
  OK(kr_context_set_threads(context, 3));
  listener heard[2] = {0};
  const matrix *a = second_difference(N, false);
  task t = {a, product(a, 0, random_numbers(KR_F64, N)), KR_F64, .monitor = listen_to};
  for (int k = 0; k < 2; k++) {
    t.options = text_of("precond=none max_iterations=100 burst=%d", 7 * k);
    t.user = &heard[k];
    attempt(context, t);
  }
  cr_assert(heard[0].calls == 101 && heard[1].calls == 101);
  cr_assert(heard[0].residuals == heard[1].residuals);
}
