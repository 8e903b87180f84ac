/* Functions of a Hermitian operator, applied to a vector by the Lanczos process.

   b and x are as in kr_solve: one vector each, or one in each column. x must be complex if any of
   A, b and the function's values is. A call returns KR_OK only if an estimate of its relative error
   is at most rtol or, with the default rtol, if rounding alone keeps it above that and it is under
   100 rtol. Otherwise it returns KR_NOT_SOLVED with the last approximation.

   The options, which may be null, are rtol, atol, max_iterations and memory_limit. An error under
   atol passes too. `report` may be null; it has the outcome, the iterations and the error estimate,
   but no residual.

   Lanczos vectors beyond memory_limit, 1 GB by default, are computed twice. A call takes up to
   6000 steps, but the exponential divides a long time by itself. */
#ifndef KRAIT_FUNCTION_H
#define KRAIT_FUNCTION_H

#include "krait/solver.h"

/* x = exp(t A) b. With t = -i s, that evolves the state b for the time s. */
KR_API kr_status kr_operator_apply_exp(kr_operator *a, kr_complex t, const kr_array *b,
                                       const kr_array *x, const char *options, kr_report *report);

/* x = A^1/2 b for a positive semidefinite A, and x = A^-1/2 b for a definite one. If the process
   meets an eigenvalue that rules that out, the outcome is KR_INDEFINITE_OPERATOR. */
KR_API kr_status kr_operator_apply_sqrt(kr_operator *a, const kr_array *b, const kr_array *x,
                                        const char *options, kr_report *report);
KR_API kr_status kr_operator_apply_inverse_sqrt(kr_operator *a, const kr_array *b,
                                                const kr_array *x, const char *options,
                                                kr_report *report);

/* Sets *value to f(lambda). It must be finite from A's lowest eigenvalue to its highest. It is also
   called somewhat beyond those, where it may give anything.

   It is sampled at 8000 points or more, so a narrower feature can be missed. */
typedef void (*kr_scalar_fn)(void *user, double lambda, kr_complex *value);

/* x = f(A) b. */
KR_API kr_status kr_operator_apply_function(kr_operator *a, kr_scalar_fn f, void *user,
                                            const kr_array *b, const kr_array *x,
                                            const char *options, kr_report *report);

/* values[k] = b^H (A - z[k] I)^-1 b, for one vector b and `count` points on the host. All of them
   share one Lanczos process, which keeps three vectors. The spectral function of b at the
   frequency w, broadened by eta, is Im(value) / pi for z = w + i eta. */
KR_API kr_status kr_operator_resolvent(kr_operator *a, const kr_array *b, int64_t count,
                                       const kr_complex *z, const char *options, kr_complex *values,
                                       kr_report *report);

#endif
