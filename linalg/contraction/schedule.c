#include "linalg/contraction/schedule.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 }; /* what cuBLAS's fastest kernels want */

typedef struct byte_range {
  int64_t begin, end;
} byte_range;

void kr_schedule_destroy(kr_schedule *schedule) {
  free(schedule->steps.items);
  free(schedule->in_use.items);
}

/* First-fit allocation. */
kr_status kr_schedule_borrow(kr_schedule *schedule, kr_dtype dtype, double elements,
                             kr_tensor_place *out) {
  const double most_bytes = 0x1p53; /* that a double counts exactly */
  const double wanted = elements * (double)kr_dtype_size(dtype);
  if (wanted + (double)schedule->workspace_bytes > most_bytes) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "an intermediate result of %.3g bytes cannot fit in memory",
                   wanted);
  }
  const int64_t bytes = ALIGNMENT * kr_divide_up((int64_t)wanted, ALIGNMENT);
  KR_TRY(kr_list_append(&schedule->in_use, &(byte_range){INT64_MAX, INT64_MAX}, 1,
                        sizeof(byte_range)));

  byte_range *in_use = schedule->in_use.items;
  int64_t begin = 0;
  int64_t k = 0;
  for (; in_use[k].begin - begin < bytes; k++) {
    begin = in_use[k].end;
  }
  memmove(in_use + k + 1, in_use + k, (size_t)(schedule->in_use.count - 1 - k) * sizeof *in_use);
  in_use[k] = (byte_range){begin, begin + bytes};
  schedule->workspace_bytes = kr_max(schedule->workspace_bytes, in_use[k].end);
  *out = (kr_tensor_place){.slot = KR_IN_WORKSPACE, .offset = begin, .dtype = dtype};
  return KR_OK;
}

void kr_schedule_give_back(kr_schedule *schedule, kr_tensor_place place) {
  byte_range *in_use = schedule->in_use.items;
  int64_t kept = 0;
  for (int64_t k = 0; k < schedule->in_use.count; k++) {
    if (place.slot != KR_IN_WORKSPACE || in_use[k].begin != place.offset) {
      in_use[kept++] = in_use[k];
    }
  }
  schedule->in_use.count = kept;
}

static kr_status run_step(kr_context *context, const kr_step *step, const kr_addresses *addresses) {
  switch (step->kind) {
    case KR_STEP_KERNEL:
      return KR_BACKEND(context, dense.contract, &step->contraction, addresses);
    case KR_STEP_GEMM:
      return KR_BACKEND(context, dense.gemm, &step->contraction, addresses);
    default:
      return addresses ? kr_run_as_array_kernel(context, step, *addresses) : KR_OK;
  }
}

kr_status kr_schedule_warm_up(const kr_schedule *schedule) {
  const kr_step *steps = schedule->steps.items;
  for (int64_t k = 0; k < schedule->steps.count; k++) {
    KR_TRY(run_step(schedule->context, &steps[k], NULL));
  }
  return KR_OK;
}

kr_status kr_schedule_run(const kr_schedule *schedule, void *const *addresses, void *workspace) {
  const kr_step *steps = schedule->steps.items;
  for (int64_t k = 0; k < schedule->steps.count; k++) {
    kr_addresses at;
    for (int side = 0; side < KR_SIDES; side++) {
      const kr_tensor_place *place = &steps[k].places[side];
      char *base = place->slot == KR_IN_WORKSPACE ? workspace : addresses[place->slot];
      at.of[side] = base + place->offset;
    }
    KR_TRY(run_step(schedule->context, &steps[k], &at));
  }
  return KR_OK;
}

kr_status kr_schedule_run_once(const kr_schedule *schedule, void *const *addresses) {
  kr_block workspace = {0};
  if (schedule->workspace_bytes > 0) {
    KR_TRY(kr_pool_take(schedule->context, schedule->workspace_bytes, &workspace));
  }
  const kr_status status = kr_schedule_run(schedule, addresses, workspace.data);
  kr_pool_give(schedule->context, workspace);
  return status;
}
