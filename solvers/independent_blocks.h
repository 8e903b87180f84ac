/* Holding each independent block of A to the tolerance by itself. Norms over the whole of a stack
   of systems say nothing of those whose b or x is small beside the rest. */
#ifndef KRAIT_SOLVERS_INDEPENDENT_BLOCKS_H
#define KRAIT_SOLVERS_INDEPENDENT_BLOCKS_H

#include "linalg/scaling/components.h"
#include "solvers/driver/problem.h"

/* What a solver keeps for it. It starts zeroed. */
typedef struct kr_block_checks {
  kr_components blocks;
  kr_block on_host, on_device;
} kr_block_checks;

struct kr_solve_call;

/* After a solve whose columns have their reports: tests the blocks of those that are solved, solves
   again for any that fail, and amends x and the reports. */
kr_status kr_check_blocks(kr_solver *solver, const struct kr_solve_call *call,
                          const kr_problem *problem);

void kr_block_checks_release(kr_context *context, kr_block_checks *checks);

#endif
