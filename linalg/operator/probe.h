/* Tests an operator's linearity, adjoint and declared properties on random vectors. */
#ifndef KRAIT_LINALG_OPERATOR_PROBE_H
#define KRAIT_LINALG_OPERATOR_PROBE_H

#include "linalg/operator/matvec.h"

enum { KR_PROBE_VECTORS = 4 };

/* A correct operator is off by a few rounding errors, or by many if it has cancellation inside. */
static inline double kr_probe_tolerance(kr_dtype dtype) {
  return kr_is_single(dtype) ? 1e-4 : 1e-11;
}

/* kr_operator_check, without the call's name in its message and with no allocation. vectors[0] is
   as long as x, and the others as the longer of x and y. The tolerance is the larger of `allowance`
   and that for rounding. If a test fails, `*is_sound` is false and the last error says why. */
kr_status kr_probe(const kr_matvec *matvec, void *const vectors[KR_PROBE_VECTORS], double allowance,
                   kr_defects *defects, bool *is_sound);

#endif
