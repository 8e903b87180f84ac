/* The build compiles this file once for each precision (KR_REAL) and instruction set, and names the
   table that results (KR_LOOPS). */
#include "kernels/cpu/loops.h"

#include <string.h>

#include "kernels/cpu/simd.h"

typedef KR_REAL real;

#include "kernels/cpu/pack.inc"

#include "kernels/cpu/block_product.inc"
#include "kernels/cpu/product.inc"
#include "kernels/cpu/vectors.inc"

#include "kernels/cpu/passes.inc"

const kr_loops KR_LOOPS = {
    .combine = combine,
    .dot = dot,
    .multiply = multiply,
    .multiply_rows = multiply_rows,
    .lanczos_product = lanczos_product,
    .minres_product = minres_product,
    .lanczos_orthogonalize = lanczos_orthogonalize,
};
