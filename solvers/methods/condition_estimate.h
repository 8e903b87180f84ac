/* Estimates of ||K|| and ||K^-1|| from the triangular factor R of a method's projection of K, whose
   singular values lie within those of K.

   R grows by a column an iteration. For each of R and R^-1, a unit vector z grows with it so as to
   make the image longest: Duff and Voemel, BIT 42 (2002). With a banded R that takes a few scalars,
   as in Meurant and Tichy, Numer. Algorithms 82 (2019). */
#ifndef KRAIT_SOLVERS_METHODS_CONDITION_ESTIMATE_H
#define KRAIT_SOLVERS_METHODS_CONDITION_ESTIMATE_H

#include <stdbool.h>

/* Of the matrix so far. It starts zeroed. */
typedef struct kr_growth {
  double image_squared, image_end[2]; /* ||R z||^2, and its last two elements */

  /* u = R^-1 z, and the last two columns of R^-1, the older first. */
  double u_squared, u_dot_w[2], w_squared[2], w_dot_w;

  double inverse_norm; /* what this cycle alone has shown of ||K^-1|| */
} kr_growth;

typedef struct kr_estimates {
  double norm, inverse_norm; /* the largest of any cycle, or 0 */
  kr_growth growth;
} kr_estimates;

/* Takes the entries of the next column of R, down to the diagonal. */
void kr_estimates_grow(kr_growth *growth, const double column[3]);

/* Takes what the growth shows, where K is like R^T R if `is_squared` and otherwise like R. */
void kr_estimates_update(kr_estimates *estimates, bool is_squared);

#endif
