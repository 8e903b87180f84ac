/* Chebyshev's iteration for W (A - shift I), as a preconditioner and as a smoother. */
#ifndef KRAIT_SOLVERS_PRECOND_POLYNOMIAL_H
#define KRAIT_SOLVERS_PRECOND_POLYNOMIAL_H
#include "linalg/operator/operator.h"

typedef struct kr_polynomial {
  kr_operator *a, *weights; /* `weights` is the diagonal W, or null */
  double shift;
  double low, high; /* the error shrinks between these, and grows beyond their sum */
  int64_t degree;
} kr_polynomial;

/* The vectors of one run. */
typedef struct kr_iterates {
  const void *b;
  void *x, *other; /* swapped at each step */
  void *product;   /* only for an `a` that has no matrix */
} kr_iterates;

/* The upper bound on the spectrum is this times Lanczos's estimate of the largest eigenvalue. */
static const double kr_spectral_margin = 1.1;

/* A relaxation with `a` for its matrix. `product` is work space, if that is not stored. If it is
   ghosted, the source has room for its ghosts. */
kr_status kr_relax(kr_operator *a, kr_relaxation r, void *product);

/* Takes `degree` steps, from `x` or from zero. The last leaves its iterate, times `factor`, in
   `out`; or in `x`, if that is null. */
kr_status kr_polynomial_run(const kr_polynomial *p, bool is_from_zero, double factor,
                            kr_iterates *v, void *out);
void kr_polynomial_release(kr_polynomial *p);

#endif
