/* The host's side of the Lanczos process, whose passes are in kernels/krylov/lanczos.h. */
#ifndef KRAIT_SOLVERS_METHODS_LANCZOS_H
#define KRAIT_SOLVERS_METHODS_LANCZOS_H

#include "solvers/methods/run.h"

/* The vectors that the process takes, three of them for pipelining. A method's own follow. */
static inline int64_t kr_lanczos_needs(const kr_run *run) {
  return (run->system.m.op ? 3 : 1) + (run->reductions == KR_REDUCTIONS_OVERLAPPED ? 3 : 0);
}

/* Starts from r = rhs, whose norm is the run's estimate, with the real part of the shift, and gives
   r . z. It requests A z, and sets the run's `stop`. */
kr_status kr_lanczos_start(kr_run *run, kr_lanczos_scalars *scalars, kr_lanczos_vectors *vectors,
                           double *r_dot_z);

static inline void kr_lanczos_request(kr_run *run, const kr_lanczos_vectors *vectors) {
  run->request = (kr_product_request){.from = vectors->z, .to = vectors->product};
}

/* The second pass, with any preconditioner. */
kr_status kr_lanczos_orthogonalize(const kr_system *system, const kr_lanczos_scalars *scalars,
                                   const kr_lanczos_vectors *vectors, double *r_dot_z);

/* For methods whose updates are not fused into the passes. */
typedef struct kr_lanczos {
  kr_lanczos_scalars scalars;
  kr_lanczos_vectors vectors;
  kr_term v; /* the unit vector of the last step */
} kr_lanczos;

/* Both passes, from the product that was requested to the request for the next. */
kr_status kr_lanczos_step(kr_run *run, kr_lanczos *lanczos);

#endif
