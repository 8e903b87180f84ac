/* Building a step axis by axis, and choosing the route that runs it. */
#ifndef KRAIT_LINALG_CONTRACTION_STEPS_H
#define KRAIT_LINALG_CONTRACTION_STEPS_H

#include "linalg/contraction/schedule.h"

/* C = A B, with no axes yet, for the kernel. Null `b` makes it unary. */
void kr_step_start(kr_step *step, kr_dtype dtype, const kr_tensor_place *a,
                   const kr_tensor_place *b, const kr_tensor_place *c);

/* Gives an axis the role that its strides imply. So a batch over which B is repeated becomes more
   rows of one product. An axis of length 1 is left out. */
void kr_add_axis(kr_contraction *c, kr_axis axis);

/* Sorts axes by one side's strides; merges adjacent axes that are contiguous on every side. */
void kr_sort_axes(kr_axes *axes, int side);
void kr_merge_axes(kr_axes *axes);

/* Sorts and merges the axes of each role. A step needs this before it is scheduled. */
void kr_tidy_axes(kr_contraction *c);

/* By the route that the back end expects to be fastest: its own kernel, GEMM, or GEMM on copies. */
kr_status kr_schedule_fastest(kr_schedule *schedule, const kr_step *step);

/* By the back end's own kernel, which copies nothing. Long sums with few results are split. */
kr_status kr_schedule_by_kernel(kr_schedule *schedule, const kr_step *step);

#endif
