/* The memory of a solve, in blocks that only ever grow. */
#ifndef KRAIT_SOLVERS_DRIVER_WORKSPACE_H
#define KRAIT_SOLVERS_DRIVER_WORKSPACE_H
#include "solvers/driver/problem.h"

typedef struct kr_blocks {
  void *device, *host;
  int64_t device_bytes, host_bytes;
} kr_blocks;

/* It starts zeroed. */
typedef struct kr_workspace {
  kr_blocks of_solve, of_attempt;
  kr_report *reports; /* of the last solve */
  int64_t report_count;
} kr_workspace;

/* Allocates the columns of a problem whose `count` is set, and the copies of b. `*b_copies` comes
   with its space and count, and gets its memory. */
kr_status kr_workspace_open(kr_workspace *workspace, kr_context *context, kr_problem *problem,
                            kr_basis *b_copies);

/* Gives each column the vectors and states that its methods and its preconditioner need. */
kr_status kr_workspace_assign(kr_workspace *workspace, kr_context *context, kr_problem *problem);

/* Two vectors in the block of the last attempt, which are free until the next is given its own.
   It returns false if they do not fit. */
bool kr_workspace_borrow(const kr_workspace *workspace, kr_space space, void *vectors[2]);

void kr_workspace_release(kr_context *context, kr_workspace *workspace);

#endif
