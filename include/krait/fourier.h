/* Fourier transforms and convolutions, over the last 1 to 3 axes of an array. Any axes before those
   are a batch's. Arrays may have any strides, and are of KR_F32, KR_F64, KR_C64 or KR_C128, all in
   one precision. Devices and overlap are as in ufunc.h. */
#ifndef KRAIT_FOURIER_H
#define KRAIT_FOURIER_H

#include "krait/array.h"

/* Signs and scaling are NumPy's: an inverse divides by the number of points. */
typedef enum kr_transform {
  KR_FFT = 1,  /* real or complex to complex */
  KR_IFFT = 2, /* likewise */
  KR_RFFT = 3, /* real to complex, keeping n / 2 + 1 elements of the last axis */
  KR_IRFFT = 4 /* back, from what KR_RFFT could have given. n is that of `out`, or else even */
} kr_transform;

/* Transforms the last `rank` axes. On the CPU it gives KR_UNSUPPORTED if Krait was built without
   FFTW. */
KR_API kr_status kr_fft(kr_transform transform, int rank, const kr_array *x, const kr_array *out);
KR_API kr_status kr_fft_new(kr_transform transform, int rank, const kr_array *x, kr_array *out,
                            kr_buffer **owner);

/* On each axis, of length n in x and k in the kernel w: out[i] = sum over j of w[j] x[i + s - j].
 */
typedef enum kr_convolution_mode {
  KR_CONVOLVE_FULL = 0,    /* n + k - 1 elements; s = 0, and x is 0 beyond its ends */
  KR_CONVOLVE_SAME = 1,    /* n of them; s = (k - 1) / 2 */
  KR_CONVOLVE_VALID = 2,   /* n - k + 1 of them, for k <= n; s = k - 1 */
  KR_CONVOLVE_PERIODIC = 3 /* as KR_CONVOLVE_SAME, but x repeats */
} kr_convolution_mode;

typedef enum kr_convolution_route {
  KR_ROUTE_AUTO = 0,   /* the faster for the sizes, of those that the device has */
  KR_ROUTE_DIRECT = 1, /* each element is accurate by itself, and a NaN stays local */
  KR_ROUTE_FFT = 2     /* errors are relative to the largest elements */
} kr_convolution_route;

/* Convolves over as many axes as the kernel has. All three arrays have one dtype.

   The zeros beyond the ends of x are multiplied too, so an infinity in the kernel gives NaNs
   there. */
KR_API kr_status kr_convolve(const kr_array *x, const kr_array *kernel, kr_convolution_mode mode,
                             kr_convolution_route route, const kr_array *out);
KR_API kr_status kr_convolve_new(const kr_array *x, const kr_array *kernel,
                                 kr_convolution_mode mode, kr_convolution_route route,
                                 kr_array *out, kr_buffer **owner);

#endif
