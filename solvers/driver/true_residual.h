/* Measuring a column's iterate from scratch. These overwrite the run's `d` and `scratch`. */
#ifndef KRAIT_SOLVERS_DRIVER_TRUE_RESIDUAL_H
#define KRAIT_SOLVERS_DRIVER_TRUE_RESIDUAL_H

#include "solvers/driver/problem.h"

/* Finds ||W b||, once ||b|| is known. */
kr_status kr_measure_b(kr_column *c);

/* Both fill in `now`, but for its error. They finish the column if
   they meet a NaN. `estimate` is the method's own for `rhs_norm`, or NaN. */
kr_status kr_measure_iterate(kr_column *c, double estimate);
kr_status kr_measure_zero(kr_column *c);

/* Computes the column's `residual` if that is null. */
kr_status kr_need_residual(kr_column *c);

/* Adds the residual to `scratch`. */
kr_status kr_add_residual(const kr_column *c);

/* Makes from `r`, which is like a residual, the right-hand side for the run's system: R r, without
   the rounding in the fixed rows. `*out` is `work`, or `r` itself if that serves. */
kr_status kr_rhs_from(const kr_column *c, const void *r, void *work, const void **out);

/* Runs a step of kernels/ops/row_sizes.h on the column's vectors, with its shift. */
kr_status kr_apply_row_sizes(const kr_column *c, kr_row_task task);

/* Leaves in `scratch` a vector whose elements are of the size of the rounding in the residual's. */
kr_status kr_sample_rounding(kr_column *c);

/* What `scaled` is for a residual that is as large as rounding x could make it. */
double kr_bound_scaled_rounding(const kr_column *c, const kr_measures *m);

/* Takes a vector's norm, and that of its image, as evidence of ||A|| and ||A^-1||. */
void kr_note_image(kr_column_result *result, double norm, double image_norm);

#endif
