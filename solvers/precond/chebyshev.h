/* The preconditioner that takes a fixed number of steps of Chebyshev's iteration, from zero. */
#ifndef KRAIT_SOLVERS_PRECOND_CHEBYSHEV_H
#define KRAIT_SOLVERS_PRECOND_CHEBYSHEV_H
#include "solvers/precond/precond.h"

/* The Lanczos steps that find its interval. */
enum { KR_CHEBYSHEV_PROBES = 24 };

/* The recipe's, or the default. */
int64_t kr_chebyshev_degree(const kr_precond_options *options);

/* Of one application, apart from its weights. */
kr_work kr_chebyshev_work(const kr_matrix_analysis *analysis, int64_t degree);

#endif
