/* Factors as an operator on the study's device. */
#ifndef KRAIT_SOLVERS_PRECOND_FACTOR_TRIANGULAR_SOLVE_H
#define KRAIT_SOLVERS_PRECOND_FACTOR_TRIANGULAR_SOLVE_H
#include "linalg/sparse_factor/elimination.h"
#include "solvers/precond/precond.h"

/* Makes `out` apply A^-1 as the factors have it, for the study's scales and ordering. It lets go of
   the triangles, which lie in `arena`, as it places them. */
kr_status kr_upload_factors(const kr_matrix_analysis *analysis, kr_arena *arena,
                            kr_factors *factors, kr_precond *out);

#endif
