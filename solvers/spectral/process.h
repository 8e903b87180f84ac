/* The Lanczos process by itself, outside a solve: for eigenpairs, for functions of an operator, and
   for bounds on a spectrum. It takes the steps of methods/lanczos.h, and keeps their tridiagonal
   matrix T.

   With a positive definite *metric* G it is the process of (A - shift I) G, whose vectors are
   orthonormal in the inner product x^H G y. */
#ifndef KRAIT_SOLVERS_SPECTRAL_PROCESS_H
#define KRAIT_SOLVERS_SPECTRAL_PROCESS_H

#include "linalg/array/buffer.h"
#include "linalg/memory/list.h"
#include "solvers/methods/lanczos.h"

/* A column of T: on the diagonal, and below it. */
typedef struct kr_lanczos_column {
  double alpha, beta;
} kr_lanczos_column;

/* It starts zeroed, and must not be moved. T and `norm` are those of `scale` times the operator. */
typedef struct kr_process {
  kr_run run;
  kr_lanczos lanczos;
  kr_scope memory;
  kr_list columns;
  double scale;
  double norm; /* Gershgorin's bound on T */
} kr_process;

/* `metric` may be null. The scale starts as 1. */
kr_status kr_process_open(kr_process *p, kr_operator *a, double shift, kr_operator *metric);
void kr_process_close(kr_process *p);

/* Where the caller puts the first vector, of any length. */
static inline void *kr_process_seed(const kr_process *p) {
  return p->run.rhs;
}

/* Sets the scale from one product with the seed, whose image it leaves in `run.scratch`. */
kr_status kr_process_find_scale(kr_process *p);

/* Starts afresh from the seed, and gives its 2-norm. */
kr_status kr_process_start(kr_process *p, double *norm);

/* Adds a column to T. If it meets a NaN, or a metric that is not definite, it sets `run.stop`. */
kr_status kr_process_step(kr_process *p);

/* The unit vector that the next step will multiply, as a multiple of a stored one. */
static inline kr_term kr_process_vector(const kr_process *p) {
  return kr_times(p->lanczos.scalars.inverse_beta, p->lanczos.vectors.r);
}

/* Takes an orthonormal basis out of that vector, which shortens the last beta. */
kr_status kr_process_reorthogonalize(kr_process *p, const kr_basis *basis);

/* After a thick restart: the next step will not subtract the vector before it. */
static inline void kr_process_forget_previous(kr_process *p) {
  p->lanczos.scalars.beta_ratio = 0;
}

static inline const kr_lanczos_column *kr_columns_of(const kr_process *p) {
  return p->columns.items;
}

static inline double kr_process_rounding(const kr_process *p) {
  return kr_singular_ratio(&p->run) * p->norm;
}

/* Whether the vectors so far span an invariant subspace, to working precision. */
static inline bool kr_is_exhausted(const kr_process *p) {
  return p->lanczos.scalars.beta <= kr_process_rounding(p);
}

/* Vectors that live as long as the scope. All ranks learn of a failure. */
kr_status kr_scope_basis(kr_scope *scope, kr_context *context, kr_space space, int64_t count,
                         kr_basis *out);

/* Refuses an operator that is not Hermitian, also one that only says so. It is collective. */
kr_status kr_require_hermitian(kr_operator *a, const char *name);

#endif
