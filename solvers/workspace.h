/* The memory of a solve: one block on the device and one on the host, which only ever grow. */
#ifndef KRAIT_SOLVERS_WORKSPACE_H
#define KRAIT_SOLVERS_WORKSPACE_H

#include "solvers/driver.h"

/* It starts zeroed. */
typedef struct kr_workspace {
  void *device, *host;
  int64_t device_bytes;
  size_t host_bytes;
} kr_workspace;

/* Gives the problem, whose system and method are set, all its vectors and states. If `b_copy` is
   not null, it receives one more vector. */
kr_status kr_workspace_assign(kr_workspace *workspace, kr_problem *problem, void **b_copy);
void kr_workspace_release(kr_context *context, kr_workspace *workspace);

#endif
