/* A spectral transformation: an operator with the problem's eigenvectors, for which those that are
   wanted have the outermost eigenvalues theta. */
#ifndef KRAIT_SOLVERS_EIGEN_TRANSFORMATION_H
#define KRAIT_SOLVERS_EIGEN_TRANSFORMATION_H

#include "solvers/eigen/eigenproblem.h"

typedef enum kr_transformation_kind {
  KR_UNTRANSFORMED, /* theta = lambda */
  KR_FILTERED,      /* theta = T_degree((shift - lambda) / radius), a Chebyshev polynomial */
  KR_INVERTED       /* theta = 1 / (lambda - shift) */
} kr_transformation_kind;

typedef struct kr_transformation {
  kr_transformation_kind kind;
  kr_operator *op; /* which is applied after the mass */
  double shift, radius;
  int64_t degree; /* the products with A that it takes */
} kr_transformation;

/* It is NaN for a theta that belongs to no eigenvalue that could be wanted. */
double kr_eigenvalue_for(const kr_eigenproblem *e, const kr_transformation *t, double theta);
double kr_theta_for(const kr_transformation *t, double lambda);

/* The residual for the transformed operator with which the pair should pass its check. */
double kr_allowed_residual(const kr_eigenproblem *e, const kr_transformation *t, double theta);

/* The filter that stays within [-1, 1] from `near` to `far`, and grows beyond `near`. The degree is
   odd. The caller destroys `out->op`. */
kr_status kr_chebyshev_filter(const kr_eigenproblem *e, double near, double far, int64_t degree,
                              kr_transformation *out);

#endif
