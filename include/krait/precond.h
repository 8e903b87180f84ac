/* Krait's preconditioners, as operators that apply M^-1. A solver makes its own from the precond
   option; these are for sharing one among solvers, and for building on it. */
#ifndef KRAIT_PRECOND_H
#define KRAIT_PRECOND_H

#include "krait/operator.h"

/* Information for a preconditioner that A's entries do not give. Any member may be null. Arrays may
   lie on any device, and are copied. */
typedef struct kr_hints {
  /* For multigrid: vectors that A nearly annihilates, such as rigid-body modes. It is one vector,
     or has up to 32 in its columns. */
  const kr_array *near_null;

  /* For a saddle point [[F, B^H], [B, -C]]: an integer or a boolean for each unknown, 0 if it is
     F's and 1 if it is C's. Without it, a matrix of 2 x 2 blocks is split between them, and any
     other by the signs and the zeros of its diagonal. */
  const kr_array *fields;

  /* Operators of any kind that approximate the inverses of F and of the Schur complement
     C + B F^-1 B^H, in place of Krait's. MINRES needs them positive definite. */
  kr_operator *first_inverse, *schur_inverse;

  /* For multigrid, in place of `near_null`: a row for each node of the mesh, with its 1 to 3 real
     coordinates. Each node has as many consecutive unknowns, and its displacements come first.
     Krait derives the rigid-body modes. */
  const kr_array *coordinates;
  int64_t reserved[11];
} kr_hints;

/* Makes the preconditioner that `options` name, such as "precond=ildl drop_tolerance=1e-4", for
   A - shift I. They are a solver's options, of which those for the iteration have no effect, except
   that method=minres or cg implies definite=true. `hints` may be null.

   The result runs on A's device. It keeps `a` alive. */
KR_API kr_status kr_operator_preconditioner(kr_operator *a, const char *options,
                                            const kr_hints *hints, kr_operator **out);

/* Computes it again from A's present values, with the ordering that it has, or multigrid's
   aggregates if they still suit. A solver that was given it does so by itself, as its refresh
   option says. After a failure it cannot be applied until a refresh succeeds.

   Multigrid coarsens afresh if diagonal entries have changed against each other by over a factor
   of 8, or a flow has turned. Otherwise its bits are not those of a new one. */
KR_API kr_status kr_preconditioner_refresh(kr_operator *m);

typedef struct kr_preconditioner_info {
  char name[32];   /* as in the precond option */
  int64_t entries; /* the numbers that it stores */
  int64_t bytes;
  int64_t levels; /* of multigrid, or 0 */

  /* Of a factorisation: */
  int32_t is_complete; /* it dropped nothing */
  int32_t has_inertia; /* it is also of a Hermitian matrix, which has so many eigenvalues: */
  int64_t positive, negative, zero;
  int64_t perturbed;           /* pivots that were replaced, the zero ones among them */
  double diagonal_shift;       /* the part of the diagonal that incomplete Cholesky had to add */
  double drop_tolerance, fill; /* those used; 0 for none */
  int64_t reserved[17];
} kr_preconditioner_info;

/* An eigenvalue counts as zero if it is within an estimate of the rounding: about 1e-14 after
   scaling, or more if pivots were small. A stale factorisation has no inertia, nor has one of a
   matrix that was rescaled. */
KR_API kr_status kr_preconditioner_describe(const kr_operator *m, kr_preconditioner_info *out);

/* The rows of A, from 0, whose pivots were replaced: a read-only KR_I32 vector on the host, valid
   until `m` is refreshed or destroyed. */
KR_API kr_status kr_preconditioner_perturbed_rows(const kr_operator *m, kr_array *out);

#endif
