/* y[i] = sum over j of kernel[j] x[i + shift - j], on each of the kernel's axes. The modes differ
   only in the shift, the length of y and the padding of x. The adjoint also has this form. */
#ifndef KRAIT_LINALG_FOURIER_CONVOLUTION_H
#define KRAIT_LINALG_FOURIER_CONVOLUTION_H

#include "linalg/array/buffer.h"

typedef struct kr_convolution {
  kr_context *context; /* resolved */
  kr_array kernel;
  kr_shape x, y;
  int64_t shift[KR_MAX_FOURIER_RANK];
  bool is_periodic;
  bool conjugates; /* the kernel */

  /* Set by kr_convolution_choose. */
  bool by_fft;
  int64_t lengths[KR_MAX_FOURIER_RANK]; /* of the transforms */
  kr_array spectrum;                    /* the kernel's FFT, divided by the number of points */
} kr_convolution;

/* Checks the mode and the shapes, and sets the members before `by_fft`. `kernel` is valid. */
kr_status kr_convolution_describe(kr_context *context, const kr_array *kernel,
                                  kr_convolution_mode mode, const kr_shape *x, kr_convolution *out);

/* Describes the adjoint likewise. Its kernel is a view of the same memory. */
kr_convolution kr_convolution_adjoint(const kr_convolution *c);

/* Chooses the direct or the FFT route, and allocates the spectrum for the latter. */
kr_status kr_convolution_choose(kr_convolution *c, kr_convolution_route route, kr_scope *scope);

/* Recomputes the spectrum from the kernel's values, on the FFT route. */
kr_status kr_convolution_refresh(const kr_convolution *c);

/* `y` overlaps neither `x` nor the kernel. */
kr_status kr_convolution_apply(const kr_convolution *c, const kr_array *x, const kr_array *y);

/* The work of a convolution by FFTs of so many points, in entries of a sparse matrix. */
static inline double kr_fft_work(kr_dtype dtype, double points) {
  return points * log2(points + 2) * kr_reals_per_entry(dtype);
}

/* The convolution that an operator applies, or null if it is of another kind. */
struct kr_operator;
const kr_convolution *kr_convolution_of(const struct kr_operator *op);

#endif
