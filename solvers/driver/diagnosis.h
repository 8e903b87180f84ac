/* Tests of the properties that the caller declared. Each call overwrites a column's workspace. */
#ifndef KRAIT_SOLVERS_DRIVER_DIAGNOSIS_H
#define KRAIT_SOLVERS_DRIVER_DIAGNOSIS_H

#include "solvers/driver/problem.h"

/* Before a solve, refuses a false declaration that the check would mistake for success: an adjoint
   or a symmetry that least squares relies on, or a null space. */
kr_status kr_verify_properties(const kr_problem *problem);

/* Finds whether a given null space is the adjoint's too, and leaves it in the runs' systems only if
   their right-hand sides must be orthogonal to it. */
kr_status kr_assign_null_space(kr_problem *problem);

typedef struct kr_diagnosis {
  char text[224]; /* empty if nothing was found */
} kr_diagnosis;

/* Whether a false declaration could have caused the column's outcome. */
bool kr_is_suspect(const kr_column *c);

/* After a failure, probes the operators whose entries Krait cannot see, and any null space. */
kr_status kr_diagnose(const kr_column *c, kr_diagnosis *out);

#endif
