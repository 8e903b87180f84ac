/* Choosing how to run a floating-point contraction. Each call takes a step whose axes have been
   through kr_tidy_axes, and adds it, or equivalent steps, to the schedule. */
#ifndef KRAIT_LINALG_CONTRACTION_ROUTES_H
#define KRAIT_LINALG_CONTRACTION_ROUTES_H

#include "linalg/contraction/steps.h"

/* By the route that the back end expects to be fastest: its own kernel, GEMM, or GEMM on copies. */
kr_status kr_schedule_fastest(kr_schedule *schedule, const kr_step *step);

/* By the back end's own kernel, which copies nothing. Long sums with few results are split. */
kr_status kr_schedule_by_kernel(kr_schedule *schedule, const kr_step *step);

#endif
