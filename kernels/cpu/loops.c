/* The build compiles this file once for each precision (KR_REAL) and instruction set, and names the
   table that results (KR_LOOPS). */
#include "kernels/cpu/loops.h"

#include <string.h>

#include "kernels/cpu/simd.h"

typedef KR_REAL real;

#include "kernels/cpu/pack.inc"

#include "kernels/cpu/block_product.inc"
#include "kernels/cpu/group_product.inc"
#include "kernels/cpu/product.inc"
#include "kernels/cpu/vectors.inc"

#include "kernels/cpu/column_product.inc"
#include "kernels/cpu/passes.inc"
#include "kernels/cpu/picking.inc"
#include "kernels/cpu/precond.inc"
#include "kernels/cpu/sweep.inc"

#include "kernels/cpu/basis.inc"

const kr_loops KR_LOOPS = {
    .combine = combine,
    .convert = convert,
    .sweep = sweep,
    .sweep_strands = sweep_strands,
    .project = project,
    .expand = expand,
    .gather = gather,
    .scatter = scatter,
    .multiply = multiply,
    .interleave = interleave,
    .multiply_columns = multiply_columns,
    .multiply_rows = multiply_rows,
    .relax = relax,
    .solve_triangle = solve_triangle,
    .minres_product = minres_product,
    .cg_product = cg_product,
    .lanczos_orthogonalize = lanczos_orthogonalize,
};
