/* A schedule is a list of contractions, each with a route and the locations of its tensors. It
   holds no addresses, so it can run on any arrays with the layouts that it was planned for. */
#ifndef KRAIT_LINALG_CONTRACTION_SCHEDULE_H
#define KRAIT_LINALG_CONTRACTION_SCHEDULE_H

#include "linalg/memory/list.h"

enum { KR_IN_WORKSPACE = -1 };

/* The location of a tensor's first element, relative to the addresses given at run time. */
typedef struct kr_tensor_place {
  int slot; /* an index into those addresses, or KR_IN_WORKSPACE */
  int64_t offset;
  kr_dtype dtype;
  bool is_host_scalar; /* on another device, only an array kernel can use it */
} kr_tensor_place;

typedef enum kr_step_kind {
  KR_STEP_KERNEL,
  KR_STEP_GEMM,

  /* These two run as array kernels, which cast any dtypes to the contraction's. */
  KR_STEP_REDUCTION,  /* C = sum A B, with no alpha or beta */
  KR_STEP_ELEMENTWISE /* C = alpha A + beta B, with no sums. A factor of 0 means no operand */
} kr_step_kind;

typedef struct kr_step {
  kr_step_kind kind;
  kr_tensor_place places[KR_SIDES];
  kr_contraction contraction;
} kr_step;

/* The caller zeroes it and sets `context`. */
typedef struct kr_schedule {
  kr_context *context; /* resolved */
  kr_list steps;
  kr_list in_use; /* the byte ranges of the workspace that are in use, sorted */
  int64_t workspace_bytes;
} kr_schedule;

void kr_schedule_destroy(kr_schedule *schedule);

static inline kr_status kr_schedule_add(kr_schedule *schedule, const kr_step *step) {
  return kr_list_append(&schedule->steps, step, 1, sizeof *step);
}

/* Reserves workspace for the steps that are added until it is given back. Giving back a place
   outside the workspace does nothing. */
kr_status kr_schedule_borrow(kr_schedule *schedule, kr_dtype dtype, double elements,
                             kr_tensor_place *out);
void kr_schedule_give_back(kr_schedule *schedule, kr_tensor_place place);

/* Has the device load and compile what the steps need. */
kr_status kr_schedule_warm_up(const kr_schedule *schedule);

kr_status kr_schedule_run(const kr_schedule *schedule, void *const *addresses, void *workspace);

/* The same, with a workspace from the context's pool. */
kr_status kr_schedule_run_once(const kr_schedule *schedule, void *const *addresses);

/* Steps that run as array kernels: integer products, casts, and sums without products. */
kr_status kr_run_as_array_kernel(kr_context *context, const kr_step *step, kr_addresses addresses);

#endif
