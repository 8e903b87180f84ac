/* A request for Fourier transforms, which are not scaled. */
#ifndef KRAIT_KERNELS_OPS_FFT_H
#define KRAIT_KERNELS_OPS_FFT_H

#include <stddef.h>

#include "kernels/base/dtype.h"
#include "krait/fourier.h"

enum { KR_MAX_FOURIER_RANK = 3 };

/* The arrays are not empty, and are complex but for the real side of a real transform. They do not
   overlap, except that a complex transform's may be one and the same. KR_IRFFT overwrites `from`.
   The strides of `to` are positive.

   Unless the back end transforms any strides, the batch has exactly one axis, every stride is
   positive, each transformed axis's stride is a multiple of the next, and real data is aligned as
   complex. */
typedef struct kr_fourier {
  kr_transform transform;
  int rank;
  kr_array from, to;

  /* A first call, with null `scratch`, only sets `scratch_bytes`. */
  void *scratch;
  size_t scratch_bytes;
} kr_fourier;

/* The approximate time of an FFT convolution in double precision. */
typedef struct kr_fourier_costs {
  double fixed_seconds;
  double butterfly_seconds; /* a real transform takes N log2 N times this */
} kr_fourier_costs;

/* The array whose shape is that of the transform. */
KR_INLINE const kr_array *kr_full_length_array(const kr_fourier *fourier) {
  return fourier->transform == KR_IRFFT ? &fourier->to : &fourier->from;
}

#endif
