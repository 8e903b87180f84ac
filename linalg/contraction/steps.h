/* Building a step, axis by axis. */
#ifndef KRAIT_LINALG_CONTRACTION_STEPS_H
#define KRAIT_LINALG_CONTRACTION_STEPS_H

#include "linalg/contraction/schedule.h"

/* C = A B, with no axes yet, for the kernel. Null `b` makes it unary. */
void kr_step_start(kr_step *step, kr_dtype dtype, const kr_place *a, const kr_place *b,
                   const kr_place *c);

/* Gives an axis the role that its strides imply. So a batch over which B is repeated becomes more
   rows of one product. An axis of length 1 is left out. */
void kr_add_axis(kr_contraction *c, kr_axis axis);

/* Sorts axes by one side's strides, and joins neighbours that all sides can take as one. */
void kr_sort_axes(kr_axes *axes, int side);
void kr_join_axes(kr_axes *axes);

/* Does both for each role. A step is ready after this. */
void kr_tidy_axes(kr_contraction *c);

#endif
