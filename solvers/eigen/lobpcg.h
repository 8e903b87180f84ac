#ifndef KRAIT_SOLVERS_EIGEN_LOBPCG_H
#define KRAIT_SOLVERS_EIGEN_LOBPCG_H

#include "solvers/eigen/eigenproblem.h"

/* Improves the pairs that were found, and finds the rest, at an end of the spectrum. It ends when
   they pass, when it stalls, or after so many iterations, and then checks them. `m` may be null. */
kr_status kr_lobpcg(kr_eigenproblem *e, kr_operator *m, int64_t most_iterations);

#endif
