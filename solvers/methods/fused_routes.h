/* The routes that can take the place of the loop in minres.c or cg.c. All run the same scalar
   recurrences, those of kernels/krylov/.

   | when, in order of precedence       | route              | whose loop is in                |
   |------------------------------------|--------------------|---------------------------------|
   | `reductions` is one, or overlapped | single_reduction.c | single_reduction.c              |
   | on a GPU, with one rank            | fused_bursts.c     | kernels/cuda/krylov/iterate.cuh |
   | on a CPU, with one stored system   | fused_bursts.c     | kernels/cpu/krylov/fused.c      |
 */
#ifndef KRAIT_SOLVERS_METHODS_FUSED_ROUTES_H
#define KRAIT_SOLVERS_METHODS_FUSED_ROUTES_H

#include "solvers/methods/fused_run.h"

/* Advances the batch until its runs stop. */
typedef kr_status kr_route_fn(kr_batch batch);
kr_route_fn kr_fused_run_bursts, kr_fused_single_reduction;

/* Gives the runs their targets. Returns their route, or null if the method's own loop is to run. */
kr_route_fn *kr_fused_choose_route(kr_batch batch);

/* The `resume` of both methods. */
kr_status kr_fused_resume(kr_run *run);

bool kr_can_run_in_bursts(const kr_batch *batch);

/* Whether the run is pipelined, and has reached the attainable accuracy of that recurrence. */
bool kr_has_exhausted_pipelining(const kr_run *run);

#endif
