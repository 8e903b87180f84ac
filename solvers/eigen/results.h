/* Handing the pairs, and the report on them, to the caller. */
#ifndef KRAIT_SOLVERS_EIGEN_RESULTS_H
#define KRAIT_SOLVERS_EIGEN_RESULTS_H

#include "solvers/eigen/eigenproblem.h"

/* In ascending order. `vectors` may be null. */
kr_status kr_write_eigenpairs(const kr_eigenproblem *e, const kr_array *values,
                              const kr_array *vectors);

void kr_report_eigenpairs(const kr_eigenproblem *e, kr_report *report);

#endif
