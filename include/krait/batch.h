/* Many small, independent systems A[k] x[k] = b[k], in one call. They are the batch's *members*.

   Each member stops by itself and passes the three tests of solver.h by itself, so one that is
   singular, badly scaled or full of NaNs affects no other. A call returns KR_OK if all are solved.
   Otherwise it returns KR_NOT_SOLVED, and x has the solved members and the best iterates of the
   rest. A call that is refused leaves x untouched.

   b and x have shape (count, n) and A's dtype. They have any strides, lie on any device, and may be
   the same array. The work is done on the device of A's values, and has finished on return.

   Of a solver's options it takes method (auto, cg, minres or bicgstab), precond (auto, jacobi or
   none), rtol, atol, error_tolerance, convergence, max_iterations and guess. "auto" chooses a
   method for each member, with Jacobi, and gives any member that this does not solve to kr_solve.

   `members` is null, or a host array with room for `count`. `report` may be null; it describes the
   worst member, and counts the members as its `columns`. */
#ifndef KRAIT_BATCH_H
#define KRAIT_BATCH_H

#include "krait/solver.h"
#include "krait/sparse.h"

typedef enum kr_member_method {
  KR_MEMBER_CG = 1,
  KR_MEMBER_MINRES = 2,
  KR_MEMBER_BICGSTAB = 3,
  KR_MEMBER_KR_SOLVE = 4
} kr_member_method;

typedef struct kr_member_report {
  kr_outcome outcome; /* KR_FAILED if CG or MINRES was named, and the member is not Hermitian */
  kr_member_method method;
  int64_t iterations;
  double residual, error_estimate; /* as in kr_report */
  int64_t reserved[2];
} kr_member_report;

/* `a` has shape (count, n, n). */
KR_API kr_status kr_solve_batch(const kr_array *a, const kr_array *b, const kr_array *x,
                                const char *options, kr_member_report *members, kr_report *report);

/* The members share the pattern of `a`, whose `values` have shape (count, entries). */
KR_API kr_status kr_solve_sparse_batch(const kr_sparse *a, const kr_array *b, const kr_array *x,
                                       const char *options, kr_member_report *members,
                                       kr_report *report);

#endif
