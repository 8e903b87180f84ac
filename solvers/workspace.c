#include "solvers/workspace.h"

#include <stdlib.h>

#include "kernels/error.h"
#include "kernels/memory.h"

/* Vectors are a whole number of pages and a few cache lines apart, so that equal indices of
   different vectors do not compete for one set of the cache. A GPU's loads want the multiple of 256
   bytes. */
enum { PAGE = 4096, STAGGER = 256 };

/* The driver's four, the method's, a copy of b, and scratch for real operators. */
enum { MAX_VECTORS = 4 + KR_MAX_METHOD_VECTORS + 2 };

static kr_status reserve(kr_workspace *workspace, kr_context *context, int64_t device_bytes,
                         size_t host_bytes) {
  if (host_bytes > workspace->host_bytes) {
    KR_TRY(kr_host_resize(1, host_bytes, &workspace->host));
    workspace->host_bytes = host_bytes;
  }
  if (device_bytes > workspace->device_bytes) {
    kr_release(context, workspace->device);
    workspace->device = NULL;
    workspace->device_bytes = 0;
    KR_TRY(kr_allocate(context, device_bytes, 1, &workspace->device));
    workspace->device_bytes = device_bytes;
  }
  return KR_OK;
}

static bool needs_scratch(const kr_action *action) {
  return action->op && kr_action_scratch_bytes(action->op, action->dtype) > 0;
}

kr_status kr_workspace_assign(kr_workspace *workspace, kr_problem *problem, void **b_copy) {
  const kr_method *method = problem->method;
  kr_run *run = &problem->run;
  kr_system *system = &run->system;

  void **vectors[MAX_VECTORS] = {&problem->iterate, &run->rhs, &run->d, &run->scratch};
  int count = 4;
  for (int k = 0; k < (system->m.op ? method->preconditioned_vectors : method->vectors); k++) {
    vectors[count++] = &run->vectors[k];
  }
  if (b_copy) {
    vectors[count++] = b_copy;
  }
  /* Two real vectors, which one complex vector and its stagger hold. A and M take turns with it. */
  if (needs_scratch(&system->a) || needs_scratch(&system->m)) {
    vectors[count++] = &system->a.scratch;
  }

  const int64_t stride = PAGE * kr_divide_up(kr_space_bytes(system->space), PAGE) + STAGGER;
  KR_TRY(reserve(workspace, system->context, count * stride + (int64_t)method->device_state_bytes,
                 method->state_bytes));
  for (int k = 0; k < count; k++) {
    *vectors[k] = (char *)workspace->device + k * stride;
  }
  system->m.scratch = system->a.scratch;
  run->device_state = (char *)workspace->device + count * stride;
  run->state = workspace->host;
  return KR_OK;
}

void kr_workspace_release(kr_context *context, kr_workspace *workspace) {
  kr_release(context, workspace->device);
  free(workspace->host);
}
