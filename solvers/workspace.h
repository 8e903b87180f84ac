/* The memory of a solve: one block on the device and one on the host, which only ever grow. */
#ifndef KRAIT_SOLVERS_WORKSPACE_H
#define KRAIT_SOLVERS_WORKSPACE_H

#include "solvers/problem.h"

/* It starts zeroed. */
typedef struct kr_workspace {
  void *device, *host;
  int64_t device_bytes, host_bytes;
  kr_report *reports; /* of the last solve, in the host's block */
  int64_t report_count;
} kr_workspace;

/* Gives the problem, whose methods and count are set, its columns: copies of `model`, each with its
   vectors and states. `*b_copies` has the count of those that are wanted, and gets their place. */
kr_status kr_workspace_assign(kr_workspace *workspace, kr_problem *problem, const kr_column *model,
                              kr_basis *b_copies);
void kr_workspace_release(kr_context *context, kr_workspace *workspace);

#endif
