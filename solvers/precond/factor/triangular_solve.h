/* Triangular factors as an operator on the device. */
#ifndef KRAIT_SOLVERS_PRECOND_FACTOR_TRIANGULAR_SOLVE_H
#define KRAIT_SOLVERS_PRECOND_FACTOR_TRIANGULAR_SOLVE_H
#include "linalg/sparse_factor/elimination.h"
#include "solvers/precond/precond.h"

/* Makes `out` apply the inverse of the factors, with the scales and the ordering of `analysis`. It
   frees each triangle from `arena` once that is uploaded. */
kr_status kr_upload_factors(const kr_analysis *analysis, kr_arena *arena, kr_factors *factors,
                            kr_precond *out);

#endif
