/* A matrix or a stencil in double precision, rounded to single. */
#ifndef KRAIT_LINALG_SPARSE_SINGLE_COPY_H
#define KRAIT_LINALG_SPARSE_SINGLE_COPY_H

#include "linalg/operator/operator.h"

/* Makes `*rounded` if it is null, and gives it the present values and claims of `a`, which has a
   `matrix`. It shares a's pattern, and has no adjoint. */
kr_status kr_rounded_refresh(kr_operator *a, kr_operator **rounded);

#endif
