/* y[i] = sum over j of kernel[j] x[i + shift - j], on each of the kernel's axes. The modes differ
   only in the shift, the length of y and how x goes on, and an adjoint has this form too. */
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
  kr_array spectrum;                    /* of the kernel, over the number of points */
} kr_convolution;

/* Checks the mode and the shapes, and fills in the first part. The kernel is sound. */
kr_status kr_convolution_describe(kr_context *context, const kr_array *kernel,
                                  kr_convolution_mode mode, const kr_shape *x, kr_convolution *out);

/* The first part of the adjoint, whose kernel is a view of the same memory. */
kr_convolution kr_convolution_adjoint(const kr_convolution *c);

/* Settles the route, and allocates the spectrum if that needs one. */
kr_status kr_convolution_choose(kr_convolution *c, kr_convolution_route route, kr_scope *scope);

/* Reads the kernel's values, if the route keeps something that depends on them. */
kr_status kr_convolution_refresh(const kr_convolution *c);

/* `y` overlaps neither `x` nor the kernel. */
kr_status kr_convolution_apply(const kr_convolution *c, const kr_array *x, const kr_array *y);

#endif
