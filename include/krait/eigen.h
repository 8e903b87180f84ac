/* A few eigenpairs of a Hermitian operator: A x = lambda B x, where the mass B is positive definite
   or, if it is null, the identity.

   A call returns KR_OK only if, for each pair, a recomputed ||A x - lambda B x|| is at most
   rtol |lambda| ||B x||. Where rounding in A x prevents that, it may be as large as that rounding:
   for a value that it cannot tell from zero and, with the default rtol, up to 1% for any. Repeated
   eigenvalues come as often as they occur. Otherwise it returns KR_NOT_SOLVED, with the best pairs
   that it has, and NaNs for any values that it lacks. A call that is refused leaves its outputs
   untouched.

   Options are words such as "which=nearest target=0.5". kr_eigen_option_at lists them. */
#ifndef KRAIT_EIGEN_H
#define KRAIT_EIGEN_H

#include "krait/solver.h"

/* Finds as many pairs as the 1-D `values` has elements, in ascending order. `values` has A's real
   dtype. `vectors` is null, or has A's dtype and gets a vector in each column, with X^H B X = I.
   Both have any strides, and lie on any device. `mass`, `options` and `report` may be null.

   In the report, `columns` counts the pairs, and `residual` is the largest relative one. */
KR_API kr_status kr_eigs(kr_operator *a, kr_operator *mass, const char *options,
                         const kr_array *values, const kr_array *vectors, kr_report *report);

/* The same with a preconditioner, hints or a monitor. It serves one thread at a time. */
typedef struct kr_eigensolver kr_eigensolver;

KR_API kr_status kr_eigensolver_create(kr_operator *a, kr_operator *mass, const char *options,
                                       kr_eigensolver **out);
KR_API void kr_eigensolver_destroy(kr_eigensolver *solver);

/* As kr_eigs, for the operators' present values. */
KR_API kr_status kr_eigensolver_solve(kr_eigensolver *solver, const kr_array *values,
                                      const kr_array *vectors, kr_report *report);

/* For LOBPCG, which it selects: `m` approximates the inverse of A - s B for some s just outside the
   end of the spectrum that is wanted. It has A's context and size. Null removes it. */
KR_API kr_status kr_eigensolver_set_preconditioner(kr_eigensolver *solver, kr_operator *m);

/* As for a kr_solver. The monitor's `residual` is the largest of any pair that is wanted. */
KR_API kr_status kr_eigensolver_set_hints(kr_eigensolver *solver, const kr_hints *hints);
KR_API kr_status kr_eigensolver_set_monitor(kr_eigensolver *solver, kr_monitor_fn monitor,
                                            void *user);

/* The options, for front ends: index 0, 1, ... until it returns null. */
KR_API const kr_option *kr_eigen_option_at(int index);

/* Checks their names and values, before there is an operator. */
KR_API kr_status kr_eigen_options_check(const char *options);

#endif
