/* The checks of a solve's arguments. */
#include "solvers/solver.h"

#include <inttypes.h>

#include "linalg/array/array.h"
#include "linalg/operator/operands.h"

static kr_status check_shifts(const kr_solver *solver, const kr_solve_call *call) {
  const kr_operator *a = solver->a;
  KR_REQUIRE(call->columns >= 0, "there are %" PRId64 " shifts", call->columns);
  KR_REQUIRE(!call->has_shifts || call->shifts || call->columns == 0, "the shifts are null");
  for (int64_t k = 0; k < call->columns; k++) {
    const double complex shift = kr_shift_for(solver, call, k);
    KR_REQUIRE(isfinite(creal(shift)) && isfinite(cimag(shift)), "the shift %g%+gi is not finite",
               creal(shift), cimag(shift));
    KR_REQUIRE(shift == 0 || a->is_square,
               "A is %" PRId64 "x%" PRId64 "; only a square one can be shifted", a->total_rows,
               a->total_cols);
    KR_REQUIRE(cimag(shift) == 0 || kr_is_complex(call->x->dtype),
               "x is real, but the shift is complex");
  }
  return KR_OK;
}

/* Ranks that were asked for different things would wait for each other for ever. */
static kr_status check_ranks_agree(const kr_solver *solver, const kr_solve_call *call) {
  const kr_settings *s = &solver->settings;
  const kr_operator *m = solver->user_preconditioner;
  double complex shifts = 0;
  for (int64_t k = 0; k < call->columns; k++) {
    shifts += kr_shift_for(solver, call, k) / (double)(k + call->columns) / (double)call->columns;
  }
  const kr_named_value asked[] = {
      {"the number of systems", (double)call->columns},
      {"x's dtype", call->x->dtype},
      {"the shifts", creal(shifts)},
      {"the shifts", cimag(shifts)},
      {"method", s->method},
      KR_SHARED_PRECOND_OPTIONS(s->precond),
      {"refresh", s->refresh},
      {"precision", s->precision},
      {"rtol", s->rtol},
      {"giving rtol", s->is_rtol_given},
      {"atol", s->atol},
      {"error_tolerance", s->error_tolerance},
      {"convergence", s->convergence},
      {"max_iterations", (double)s->max_iterations},
      {"check_interval", (double)s->check_interval},
      {"guess", s->guess},
      {"pinv", s->pinv},
      {"damping", s->damping},
      {"restart", (double)s->restart},
      {"reductions", s->reductions},
      {"the options that they have changed",
       solver->policy.memory.keeps_choice + 2 * !solver->precond.op},
      {"the operator's traits", solver->a->info.traits},
      {"the preconditioner", m ? m->info.traits + 0.5 * (m->weights != NULL) : -1}};
  return kr_check_same_on_ranks(solver->a->context, asked, sizeof asked / sizeof *asked);
}

kr_status kr_check_call(const kr_solver *solver, kr_solve_call *call) {
  const kr_operator *a = solver->a;
  KR_TRY(kr_array_check(call->b, "b"));
  KR_TRY(kr_array_check_output(call->x, "x"));
  bool has_many_b = kr_has_columns(call->b, a->info.rows);
  KR_TRY(call->is_inner ? KR_OK : kr_allreduce_and(a->context, &has_many_b));
  call->has_many_b = has_many_b;
  call->columns = call->has_shifts ? call->columns : has_many_b ? call->b->shape[1] : 1;
  KR_TRY(kr_check_vectors(a, call->b, "b", a->info.rows, has_many_b ? call->columns : -1));
  KR_TRY(kr_check_vectors(a, call->x, "x", a->info.cols, call->columns == 1 ? -1 : call->columns));
  KR_TRY(check_shifts(solver, call));
  KR_TRY(kr_ranks_of(a->context) && !call->is_inner ? check_ranks_agree(solver, call) : KR_OK);
  if (kr_is_complex(call->x->dtype)) {
    return KR_OK;
  }
  const kr_operator *m = solver->user_preconditioner;
  KR_REQUIRE(!kr_is_complex(a->info.dtype), "x is real, but A is complex");
  KR_REQUIRE(!kr_is_complex(call->b->dtype), "x is real, but b is complex");
  KR_REQUIRE(!m || !kr_is_complex(m->info.dtype), "x is real, but the preconditioner is complex");
  KR_REQUIRE(!solver->null_space.is_complex, "x is real, but the %s is complex",
             solver->projected ? "projection" : "null space");
  KR_REQUIRE(!solver->deflation.vectors.is_complex,
             "x is real, but the vectors to deflate are complex");
  return KR_OK;
}
