/* Estimates of ||K|| and ||K^-1|| from the triangular factor R of a method's projection of K. The
   singular values of R lie within the range of K's.

   This is incremental condition estimation: as R gains a column, a unit vector z is extended so as
   to maximise ||R z||, and another for R^-1 (Duff and Voemel, BIT 42, 2002). A banded R needs only
   a few scalars (Meurant and Tichy, Numer. Algorithms 82, 2019). */
#ifndef KRAIT_SOLVERS_METHODS_CONDITION_ESTIMATE_H
#define KRAIT_SOLVERS_METHODS_CONDITION_ESTIMATE_H

#include <stdbool.h>

/* The incremental estimator's state for the current cycle's R. It starts zeroed. */
typedef struct kr_growth {
  double image_squared, image_end[2]; /* ||R z||^2, and its last two elements */

  /* u = R^-1 z, and the last two columns of R^-1, the older first. */
  double u_squared, u_dot_w[2], w_squared[2], w_dot_w;

  double inverse_norm; /* this cycle's own estimate of ||K^-1|| */
} kr_growth;

typedef struct kr_estimates {
  double norm, inverse_norm; /* the largest of any cycle, or 0 */
  kr_growth growth;
} kr_estimates;

/* Appends a column to R: its two entries above the diagonal, and then the diagonal. */
void kr_estimates_grow(kr_growth *growth, const double column[3]);

/* Raises the estimates from `growth`. K is like R^T R if `is_squared`, and otherwise like R. */
void kr_estimates_update(kr_estimates *estimates, bool is_squared);

#endif
