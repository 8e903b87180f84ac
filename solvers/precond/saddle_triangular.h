/* The form of precond=saddle for a matrix [[F, G], [B, D]] that is not Hermitian, as of Oseen's
   equations: the inverse of [[F, G], [0, -S]], with S = B F^-1 G - D. If both inverses were exact,
   GMRES would take two iterations. */
#ifndef KRAIT_SOLVERS_PRECOND_SADDLE_TRIANGULAR_H
#define KRAIT_SOLVERS_PRECOND_SADDLE_TRIANGULAR_H

#include "solvers/precond/precond.h"

/* `fields` and `parts` are from kr_split_saddle. */
kr_status kr_build_triangular_saddle(kr_analysis *analysis, const int32_t *fields,
                                     const kr_selection parts[2], kr_precond *out);

#endif
