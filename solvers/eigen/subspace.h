/* A subspace with its products, and the Rayleigh-Ritz projection of A x = lambda B x onto it. */
#ifndef KRAIT_SOLVERS_EIGEN_SUBSPACE_H
#define KRAIT_SOLVERS_EIGEN_SUBSPACE_H

#include "solvers/eigen/blocks.h"
#include "solvers/eigen/eigenproblem.h"

/* S, A S and B S. Without a mass the last is S itself. */
typedef struct kr_subspace {
  kr_basis vectors, images, masses;
} kr_subspace;

/* Allocates the products of `vectors`. */
kr_status kr_subspace_for(kr_scope *scope, const kr_eigenproblem *e, kr_basis vectors,
                          kr_subspace *out);

static inline kr_subspace kr_subspace_part(const kr_subspace *s, int64_t first, int64_t count) {
  return (kr_subspace){kr_basis_part(&s->vectors, first, count),
                       kr_basis_part(&s->images, first, count),
                       kr_basis_part(&s->masses, first, count)};
}

/* Computes the products. */
kr_status kr_subspace_multiply(kr_eigenproblem *e, const kr_subspace *s);

/* Makes the vectors of `fresh` B-orthonormal, and B-orthogonal to those of `kept`, which have their
   products. It drops those that depend on the others, and gives how many are left. */
kr_status kr_subspace_extend(kr_eigenproblem *e, const kr_subspace *kept, const kr_subspace *fresh,
                             int64_t *count);

/* The coefficients of the Ritz vectors, best first. The vectors have their products, and are nearly
   orthonormal. If they hold a NaN, it sets `stop` and gives no column. */
kr_status kr_rayleigh_ritz(kr_arena *arena, kr_eigenproblem *e, const kr_subspace *s,
                           kr_small *out);

#endif
