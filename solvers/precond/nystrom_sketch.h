/* A randomised Nystrom approximation A V (V^H A V)^-1 (A V)^H of a definite operator: Frangella,
   Tropp and Udell, SIAM J. Matrix Anal. Appl. 44 (2023).

   V is a block Krylov space from random vectors, as in Tropp and Webber, arXiv:2306.12418. So every
   product adds to its rank, and a multiple of I within A, such as a Gaussian process's noise, does
   not blur it. The space grows until what is left of A is nearly a multiple of I, the floor.

   With W = [V, the next block], the approximation is W T W^H for a band matrix T, whose Cholesky
   factor has no pivots in the last block. Setting those to the floor gives the preconditioner

     M = W L L^H W^H + floor (I - W W^H). */
#ifndef KRAIT_SOLVERS_PRECOND_NYSTROM_SKETCH_H
#define KRAIT_SOLVERS_PRECOND_NYSTROM_SKETCH_H

#include "solvers/precond/analysis.h"

/* The block's size, which is also the half-width of the band. */
enum { KR_SKETCH_BLOCK = 16 };

typedef struct kr_sketch {
  kr_basis basis; /* W */
  int64_t rank;   /* the columns of V */
  double floor;
  int64_t outliers; /* the pivots that are well above the floor */

  /* L(j + k, j) is factor[j][k]. It is on the host. */
  double complex (*factor)[KR_SKETCH_BLOCK + 1];
} kr_sketch;

/* Sketches A - shift I, or its negative if that is definite. `out` has a basis with no vectors yet,
   and zeroed room for `capacity` of them in that and in `factor`. It is collective. */
kr_status kr_take_sketch(const kr_analysis *analysis, int64_t capacity, kr_sketch *out);

#endif
