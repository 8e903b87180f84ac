/* f(T) e_1 for the Lanczos matrix T, which gives f(A) b in the Lanczos basis, and its error. */
#ifndef KRAIT_SOLVERS_FUNCTIONS_COEFFICIENTS_H
#define KRAIT_SOLVERS_FUNCTIONS_COEFFICIENTS_H

#include "solvers/functions/request.h"
#include "solvers/functions/tridiagonal.h"

typedef enum kr_function_kind { KR_EXP, KR_SQRT, KR_INVERSE_SQRT, KR_CALLERS } kr_function_kind;

typedef struct kr_scalar_function {
  kr_function_kind kind;
  double complex t; /* of exp(t lambda) */
  kr_scalar_fn callers;
  void *user;
  bool is_real; /* its values must be, since x is */
} kr_scalar_function;

/* It starts zeroed. */
typedef struct kr_coefficients_of_f {
  kr_tridiagonal t;
  double complex *values, *earlier; /* at this test, and at the last */
  int64_t count;                    /* 0 before the first test */
  double norm;
  kr_range ends;                 /* of the eigenvalues of T */
  bool have_ends_settled;        /* since the last test */
  double largest;                /* |f| at any of them */
  double change, earlier_change; /* of the values between two tests, over their norm */
  double rounding;               /* what rounding in A does to them, likewise */
  kr_outcome fault;              /* KR_FAILED if there is none */
} kr_coefficients_of_f;

/* Finds them for the first `count` columns of T, and compares them with the last. */
kr_status kr_update_coefficients(kr_coefficients_of_f *c, const kr_process *p, int64_t count,
                                 const kr_scalar_function *f);
void kr_release_coefficients(kr_coefficients_of_f *c);

/* The relative error that more steps would remove. */
double kr_truncation_of(const kr_coefficients_of_f *c);

/* Whether their norm is near that of the result, or both are negligible. Until the process has
   reached the ends of the spectrum, a steep function's may be too small by any factor. */
bool kr_is_norm_known(const kr_coefficients_of_f *c);

/* A function that is flat at the eigenvalues of T makes the steps look settled. So this samples it
   between and around those, and gives the largest relative error that an eigenvalue could cause. */
double kr_unseen_error(const kr_coefficients_of_f *c, const kr_process *p,
                       const kr_scalar_function *f);

#endif
