#include <fenv.h>

#include "tests/support/models.h"
#include "tests/support/solving.h"

enum { SIDE = 12, N = SIDE * SIDE };

static kr_operator *reverse(kr_context *context, kr_dtype dtype, kr_symmetry symmetry) {
  kr_operator *op = NULL;
  OK(kr_operator_reverse(context, dtype, N, N, symmetry, symmetry == KR_GENERAL, &op));
  return keep_operator(op);
}

/* A solve, and the stored operators that answer its requests. */
typedef struct dialogue {
  kr_solver *solver;
  kr_operator *a, *m;
  kr_array b, x;
  kr_request request;
  kr_report report;
  kr_status status;
  int counts[KR_REQUEST_STOP];
} dialogue;

static dialogue dialogue_for(kr_context *context, kr_dtype dtype, const matrix *a, const number *x,
                             const char *options) {
  return (dialogue){solver_for(reverse(context, dtype, KR_HERMITIAN), options),
                    stored(context, dtype, a), .b = array_of(NULL, dtype, N, product(a, 0, x)),
                    .x = empty_array(NULL, dtype, N)};
}

static bool step(dialogue *d) {
  const kr_request *r = &d->request;
  d->status = kr_solver_solve_reverse(d->solver, &d->b, &d->x, &d->request, &d->report);
  d->counts[r->kind]++;
  if (r->kind == KR_REQUEST_ADJOINT) {
    OK(kr_operator_apply_adjoint(d->a, &r->x, &r->y));
  } else if (r->kind != KR_REQUEST_NONE) {
    OK(kr_operator_apply(r->kind == KR_REQUEST_PRODUCT ? d->a : d->m, &r->x, &r->y));
  }
  return r->kind != KR_REQUEST_NONE;
}

static kr_status finish(dialogue *d) {
  while (step(d)) {
  }
  return d->status;
}

DEVICE_TEST(reverse, every_method_gives_the_bits_that_a_callback_gets) {
  const kr_dtype dtypes[] = {KR_F64, KR_C128};
  for (int k = 0; k < 2; k++) {
    const matrix *a = in_dtype(dtypes[k], grid_laplacian(2, SIDE, false, 0));
    const number *x = random_numbers(dtypes[k], N);
    FOR_EACH_METHOD(m) {
      const char *options = text_of("method=%s rtol=1e-10", m->name);
      dialogue d = dialogue_for(context, dtypes[k], a, x, options);
      kr_solver *plain = solver_for(wrapped(context, d.a), options);
      if (m->takes_preconditioner) {
        d.m = preconditioner_for(d.a, "precond=ic0", NULL);
        OK(kr_solver_set_preconditioner(d.solver, reverse(context, dtypes[k], KR_HERMITIAN)));
        OK(kr_solver_set_preconditioner(plain, wrapped(context, d.m)));
      }
      OK(finish(&d));
      CLOSE(&d.x, N, x, 1e-7);
      cr_assert_eq(d.counts[KR_REQUEST_PRECONDITIONER] > 0, m->takes_preconditioner);

      const kr_array expected = empty_array(NULL, dtypes[k], N);
      OK(kr_solver_solve(plain, &d.b, &expected, NULL));
      CLOSE(&d.x, N, values_of(&expected), 0);
    }
  }
}

DEVICE_TEST(reverse, it_asks_for_the_adjoint_and_for_the_parts_of_a_sum) {
  matrix *a = grid_laplacian(2, SIDE, false, 0);
  add(a, 0, N - 1, 0.5);
  const number *x = random_numbers(KR_F64, N);
  kr_operator *part = reverse(context, KR_F64, KR_GENERAL);
  kr_operator *shifted = NULL;
  OK(kr_operator_shift(part, (kr_complex){-1, 0}, &shifted));
  dialogue d = {solver_for(keep_operator(shifted), "method=lsmr"), stored(context, KR_F64, a),
                .b = array_of(NULL, KR_F64, N, product(a, -1, x)),
                .x = empty_array(NULL, KR_F64, N)};
  while (step(&d)) {
    cr_assert_eq(d.request.op, part);
  }
  OK(d.status);
  cr_assert_gt(d.counts[KR_REQUEST_ADJOINT], 0);
  CLOSE(&d.x, N, x, 1e-6);
}

CPU_TEST(reverse, a_false_answer_is_not_a_solution) {
  dialogue d = dialogue_for(context, KR_F64, grid_laplacian(2, SIDE, false, 0),
                            random_numbers(KR_F64, N), "max_iterations=300");
  for (int k = 0; step(&d); k++) {
    *(double *)d.request.y.data += k % 2;
  }
  cr_assert(d.status != KR_OK && d.report.outcome != KR_CONVERGED);
}

CPU_TEST(reverse, solves_may_interleave_and_the_callers_traps_stay) {
  const matrix *a = grid_laplacian(2, SIDE, false, 0);
  const number *x[] = {random_numbers(KR_F64, N), random_numbers(KR_F64, N)};
  dialogue d[] = {dialogue_for(context, KR_F64, a, x[0], "rtol=1e-6"),
                  dialogue_for(context, KR_F64, a, x[1], "rtol=1e-12")};
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_DIVBYZERO);
  const int traps = fegetexcept();
  while (step(&d[0])) {
    cr_assert(step(&d[1]));
    cr_assert_eq(fegetexcept(), traps);
  }
  fedisableexcept(FE_DIVBYZERO);
  OK(d[0].status);
  OK(finish(&d[1]));
  CLOSE(&d[0].x, N, x[0], 1e-3);
  CLOSE(&d[1].x, N, x[1], 1e-9);
}

DEVICE_TEST(reverse, a_solve_can_be_stopped_dropped_or_begun_again) {
  const number *x = random_numbers(KR_F64, N);
  dialogue d = dialogue_for(context, KR_F64, grid_laplacian(2, SIDE, false, 0), x, NULL);
  for (int k = 0; k < 10; k++) {
    cr_assert(step(&d));
  }
  REFUSED(kr_solver_set_options(d.solver, "rtol=1e-3"), "in the middle of a solve");
  d.request.kind = KR_REQUEST_STOP;
  FAILS(finish(&d), KR_CALLBACK_ERROR, "the caller stopped the solve");

  cr_assert(step(&d));
  d.request.kind = KR_REQUEST_NONE;
  OK(finish(&d));
  CLOSE(&d.x, N, x, 1e-5);
  cr_assert(step(&d)); /* which its destruction drops */
}

CPU_TEST(reverse, misuse_is_refused) {
  dialogue d = dialogue_for(context, KR_F64, grid_laplacian(2, SIDE, false, 0),
                            random_numbers(KR_F64, N), NULL);
  REFUSED(kr_solver_solve(d.solver, &d.b, &d.x, NULL), "only kr_solver_solve_reverse can apply");
  d.request.kind = KR_REQUEST_PRODUCT;
  REFUSED(finish(&d), "no solve is under way");
  cr_assert(step(&d));
  d.request.kind = KR_REQUEST_ADJOINT;
  REFUSED(finish(&d), "the request was 1, and has been changed to 2");
  d.b.shape[0]--;
  REFUSED(finish(&d), "kr_solver_solve_reverse: b has shape (143");
  cr_assert_eq(d.report.outcome, KR_FAILED);
}
