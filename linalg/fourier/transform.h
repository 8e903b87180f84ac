/* Fourier transforms of arrays with any layout. */
#ifndef KRAIT_LINALG_FOURIER_TRANSFORM_H
#define KRAIT_LINALG_FOURIER_TRANSFORM_H

#include "linalg/array/buffer.h"

kr_status kr_check_can_transform(const kr_context *context);

/* An unnormalised transform. The arrays are checked and not empty, with the dtypes and shapes that
   kr_fourier needs. KR_IRFFT may overwrite `from`. */
kr_status kr_run_transform(kr_context *context, kr_transform transform, int rank,
                           const kr_array *from, const kr_array *to);

#endif
