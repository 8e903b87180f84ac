/* Giving an attempt its operator, its preconditioner, its methods and its vectors. */
#ifndef KRAIT_SOLVERS_ATTEMPT_SETUP_H
#define KRAIT_SOLVERS_ATTEMPT_SETUP_H

#include "solvers/attempts.h"
#include "solvers/solver.h"

static inline double complex kr_first_shift(const kr_attempts *self) {
  return self->call->columns > 0 ? kr_shift_for(self->solver, self->call, 0) : 0;
}

/* The shift that preconditioners are built for. A rescaled matrix has the shift in its entries. */
static inline double complex kr_working_shift(const kr_attempts *self) {
  return kr_is_rescaled(self->problem) ? 0 : kr_first_shift(self);
}

/* Finds the sizes of the rows, and makes the solver's working operator A or its rescaling. */
kr_status kr_prepare_rows(kr_attempts *self);

/* Points the methods and the preconditioners at `a`: the working operator, or its rounded copy. */
void kr_work_on(kr_attempts *self, kr_operator *a);

/* Each kr_use_ function binds one preconditioner to the problem, and describes it in `record`. */

/* `own` is null unless Krait made `m`. */
kr_status kr_use_operator(kr_attempts *self, kr_operator *m, const kr_precond *own,
                          kr_attempt *record);

/* None, or Jacobi straight from the matrix on its device. */
kr_status kr_use_plain(kr_attempts *self, int kind, kr_attempt *record);

/* The first builds a new preconditioner. The second reuses the solver's last, if that can serve. */
kr_status kr_use_new(kr_attempts *self, const kr_precond_options *options, kr_attempt *record);
kr_status kr_use_or_reuse(kr_attempts *self, const kr_precond_options *options, kr_attempt *record);

/* After a failed set-up, the preconditioner that the columns had may be gone. */
void kr_unbind_preconditioner(const kr_attempts *self);

/* The operator that a solve starts with: the solver's working one, or its rounded copy. It refuses
   a request for mixed precision that cannot be met. */
kr_status kr_working_operator(kr_solver *solver, const kr_method_query *query, kr_operator **out);

/* The attempts of a solve in least squares: without a preconditioner, or with one that cannot
   change the answer. */
kr_status kr_start_least_squares(kr_attempts *self);

/* After a failure, sets up an attempt with scaled columns and sets `moves`, if that may help. */
kr_status kr_retry_least_squares(kr_attempts *self);

#endif
