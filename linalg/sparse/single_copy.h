/* A matrix or a stencil in double precision, rounded to single. */
#ifndef KRAIT_LINALG_SPARSE_SINGLE_COPY_H
#define KRAIT_LINALG_SPARSE_SINGLE_COPY_H

#include "linalg/operator/operator.h"

/* Creates `*rounded` if it is null, and copies the current values and declared properties of `a`,
   which must have a `matrix`. The copy shares the pattern of `a`, and has no adjoint. */
kr_status kr_single_copy_refresh(kr_operator *a, kr_operator **rounded);

#endif
