/* The extreme eigenvalues of a Hermitian operator. */
#ifndef KRAIT_SOLVERS_SPECTRAL_EXTREME_EIGENVALUES_H
#define KRAIT_SOLVERS_SPECTRAL_EXTREME_EIGENVALUES_H
#include "krait/solver.h"

/* kr_operator_estimate_spectrum for W (A - shift I), where A is Hermitian and not empty. `weights`
   is W, a diagonal preconditioner of A's dtype, or null. */
kr_status kr_spectrum_of(kr_operator *a, double shift, kr_operator *weights, int64_t max_iterations,
                         kr_spectrum *out);

#endif
