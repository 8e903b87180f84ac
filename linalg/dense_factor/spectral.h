/* The singular value decomposition, for the calls that build on it. */
#ifndef KRAIT_LINALG_DENSE_FACTOR_SPECTRAL_H
#define KRAIT_LINALG_DENSE_FACTOR_SPECTRAL_H

#include "linalg/dense_factor/batch.h"

/* Views of the call's temporaries. */
typedef struct kr_singular {
  kr_array u, s, vh;
} kr_singular;

kr_status kr_decompose(kr_factor_call *call, const kr_array *a, kr_factor_size size,
                       bool with_vectors, kr_singular *out);

#endif
