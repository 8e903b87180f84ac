/* What each method for eigenpairs is expected to cost, in the unit of kr_unit_costs. */
#ifndef KRAIT_SOLVERS_EIGEN_COSTS_H
#define KRAIT_SOLVERS_EIGEN_COSTS_H

#include "solvers/eigen/pencil.h"

/* Of one product with A, and of all else in a step of thick-restart Lanczos. They are the same on
   all ranks. */
double kr_product_cost(const kr_eigenproblem *e);
double kr_orthogonalization_cost(const kr_eigenproblem *e);

/* For an end of the spectrum: the cheaper of shift-and-invert and LOBPCG with multigrid, if that
   costs less than `bar`, and otherwise KR_EIGEN_AUTO. It analyses A only as far as could pay. */
kr_status kr_find_cheaper_method(kr_pencil *p, double bar, int *method);

#endif
