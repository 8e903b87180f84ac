/* Mixed precision: iterative refinement, as in Carson and Higham, SIAM J. Sci. Comput. 40 (2018).

   The driver's cycles are refinement already, since each solves for the last one's true residual.
   So it is enough to give the methods and the preconditioner a rounded matrix, while x and the
   check stay with the caller's. */
#include "solvers/attempt_setup.h"

#include "linalg/sparse/single_copy.h"

/* What rules out mixed precision, for the message; or null. */
static const char *obstacle(const kr_solver *solver, const kr_method_query *query) {
  kr_operator *const *inverses = solver->analysis.hints.inverses;
  if (kr_ranks_of(solver->a->context)) {
    return "several ranks";
  }
  if (!solver->a->matrix || solver->a->matrix->terms || solver->a->matrix->function) {
    return solver->a->type->name;
  }
  const kr_method *method = kr_method_of(solver->settings.method);
  if (query->least_squares || method->is_least_squares) {
    return query->least_squares ? query->least_squares : method->title;
  }
  if (solver->user_preconditioner || inverses[0] || inverses[1]) {
    return "a preconditioner that was given as an operator";
  }
  if (solver->projected || kr_deflates(&solver->deflation)) {
    return solver->projected ? "a projection" : "deflation";
  }
  return solver->null_space.bases[solver->null_space.is_complex].count > 0 ? "a given null space"
                                                                           : NULL;
}

kr_status kr_working_operator(kr_solver *solver, const kr_method_query *query, kr_operator **out) {
  *out = solver->working;
  const int asked = solver->settings.precision;
  const kr_dtype dtype = solver->a->info.dtype;
  KR_REQUIRE(asked == KR_PRECISION_AUTO || (asked == KR_PRECISION_SINGLE) == kr_is_single(dtype),
             "the precision that was asked for needs an A in %s, but A is %s",
             kr_is_single(dtype) ? "double precision" : "single precision (mixed rounds it)",
             kr_dtype_name(dtype));
  if (asked != KR_PRECISION_MIXED) {
    return KR_OK;
  }
  const char *found = obstacle(solver, query);
  if (found) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "mixed precision does not work with %s; solve in double precision", found);
  }
  if (solver->policy.memory.needs_double_at != solver->a->version && solver->working->matrix) {
    KR_TRY(kr_single_copy_refresh(solver->working, &solver->rounded));
    *out = solver->rounded;
  }
  return KR_OK;
}
