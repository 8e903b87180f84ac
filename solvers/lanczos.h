/* The host's side of the Lanczos process of kernels/lanczos.h: what happens between the passes. */
#ifndef KRAIT_SOLVERS_LANCZOS_H
#define KRAIT_SOLVERS_LANCZOS_H

#include "solvers/method.h"

/* The run's vectors that the process takes; a method's own come after them. */
enum { KR_LANCZOS_VECTORS = 1, KR_PRECONDITIONED_LANCZOS_VECTORS = 3 };

/* Starts from r = rhs, with the real part of the shift, and sets the run's `stop`. */
kr_status kr_lanczos_start(kr_run *run, kr_lanczos_scalars *scalars, kr_lanczos_vectors *vectors);

/* Form A z and z = M^-1 r, unless the passes do that themselves. */
kr_status kr_lanczos_apply(const kr_system *system, const kr_lanczos_vectors *vectors);
kr_status kr_lanczos_precondition(const kr_system *system, const kr_lanczos_vectors *vectors);

/* The second pass, with any preconditioner. */
kr_status kr_lanczos_orthogonalize(const kr_system *system, const kr_lanczos_scalars *scalars,
                                   const kr_lanczos_vectors *vectors, double *beta_squared);

#endif
