/* The true residual of a column's iterate. These overwrite the run's `d` and `scratch`. */
#ifndef KRAIT_SOLVERS_DRIVER_TRUE_RESIDUAL_H
#define KRAIT_SOLVERS_DRIVER_TRUE_RESIDUAL_H

#include "solvers/driver/problem.h"

/* Finds ||W b|| and `unreachable`, once ||b|| is known. */
kr_status kr_measure_b(kr_column *c);

/* Both fill in `now`, except its error, and finish the column if they meet a NaN. `estimate` is the
   method's estimate of `rhs_norm`, or NaN. */
kr_status kr_measure_iterate(kr_column *c, double estimate);
kr_status kr_measure_zero(kr_column *c);

/* Computes the column's `residual` if that is null. */
kr_status kr_need_residual(kr_column *c);

kr_status kr_add_residual(const kr_column *c);

/* Makes from `r`, which is like a residual, the right-hand side for the run's system: R r, without
   the rounding in the fixed rows. `*out` is `work`, or `r` itself if that serves. */
kr_status kr_rhs_from(const kr_column *c, const void *r, void *work, const void **out);

/* Runs a step of kernels/ops/row_sizes.h on the column's vectors, with its shift. */
kr_status kr_apply_row_sizes(const kr_column *c, kr_row_task task);

/* Leaves in `scratch` a vector whose elements have the size of the residual's rounding errors. */
kr_status kr_sample_rounding(kr_column *c);

/* The actual rounding error of the iterate's residual, as a multiple of `now.rounding`, which is
   not 0. It also overwrites `rhs`. */
kr_status kr_count_roundings(kr_column *c, double *count);

/* A cheap bound on `scaled_rounding`, from ||x||. */
double kr_bound_scaled_rounding(const kr_column *c, const kr_measures *m);

/* Raises the lower bounds on ||A|| and ||A^-1||, from ||v|| and ||A v|| for any v. */
void kr_note_image(kr_column_result *result, double norm, double image_norm);

#endif
