/* The build compiles this file once for each precision (KR_REAL) and instruction set, and names the
   table that results (KR_LOOPS). */
#include "kernels/cpu/loops.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/simd.h"

typedef KR_REAL real;

/* Each part uses those before it. */
// clang-format off
#include "kernels/cpu/pack.inc"
#include "kernels/cpu/sparse/spmm_rows.inc"
#include "kernels/cpu/sparse/spmv_groups.inc"
#include "kernels/cpu/sparse/term_lines.inc"
#include "kernels/cpu/sparse/term_batch.inc"
#include "kernels/cpu/sparse/term_product.inc"
#include "kernels/cpu/sparse/term_rows.inc"
#include "kernels/cpu/sparse/spmv.inc"
#include "kernels/cpu/sparse/spmm_columns.inc"
#include "kernels/cpu/sparse/relax.inc"
#include "kernels/cpu/sparse/trsv.inc"
#include "kernels/cpu/vectors/vectors.inc"
#include "kernels/cpu/vectors/gather_scatter.inc"
#include "kernels/cpu/vectors/sweep.inc"
#include "kernels/cpu/vectors/basis.inc"
#include "kernels/cpu/krylov/fused_passes.inc"
// clang-format on

const kr_loops KR_LOOPS = {
    .combine = combine,
    .convert = convert,
    .sweep = sweep,
    .sweep_batch = sweep_batch,
    .mdot = mdot,
    .maxpy = maxpy,
    .gather = gather,
    .scatter = scatter,
    .spmv = spmv,
    .interleave = interleave,
    .spmm_columns = spmm_columns,
    .spmm_row_major = spmm_row_major,
    .relax = relax,
    .sptrsv = sptrsv,
    .write_rows = write_rows,
    .minres_product = minres_product,
    .cg_product = cg_product,
    .lanczos_orthogonalize = lanczos_orthogonalize,
};
