/* After a failure, looking for a false claim of the caller's. */
#ifndef KRAIT_SOLVERS_DIAGNOSIS_H
#define KRAIT_SOLVERS_DIAGNOSIS_H

#include "solvers/problem.h"

typedef struct kr_diagnosis {
  char text[224]; /* empty if nothing was found */
} kr_diagnosis;

/* Whether a false claim could have led to the column's outcome. */
bool kr_is_suspect(const kr_column *c);

/* Probes the operators whose entries Krait cannot see, and any null space. It overwrites the
   column's workspace. */
kr_status kr_diagnose(kr_column *c, kr_diagnosis *out);

#endif
