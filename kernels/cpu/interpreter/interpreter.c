/* The CPU's entries for array kernels and set membership. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/interpreter/machine.h"
#include "kernels/cpu/threads/parallel.h"

/* Shorter blocks spend more on the interpreter than on their loops. */
enum { SHORT_BLOCK = 16 };

/* Blocks run along the shorter strides, unless that would make them short. */
static bool runs_across_lanes(const kr_array_kernel *kernel) {
  if (kr_min(kernel->lanes.count, kernel->steps.count) < SHORT_BLOCK) {
    return kernel->lanes.count >= kernel->steps.count;
  }
  return kernel->lanes_are_closer;
}

kr_status kr_cpu_run_kernel(kr_device *device, const kr_array_kernel *kernel) {
  kr_cpu_kernel job = {
      .kernel = kernel, .isa = kr_isa_of(device), .across = runs_across_lanes(kernel)};
  switch (kernel->sink.kind) {
    case KR_REDUCE:
      kr_cpu_reduce(device, &job);
      break;
    case KR_SCAN:
    case KR_FOLD:
      kr_cpu_scan(device, &job);
      break;
    default:
      kr_cpu_map(device, &job);
  }
  return job.status;
}

void kr_cpu_apply_function(kr_device *device, kr_op op, kr_dtype dtype, int64_t count,
                           const void *const arguments[3], void *out) {
  kr_isa_of(device)->elements[dtype]->functions[op](count, out, arguments);
}

typedef struct search {
  const kr_set *set;
  const uint64_t *keys;
  uint8_t *found;
} search;

static void insert_keys(void *arguments, int64_t begin, int64_t end) {
  for (int64_t k = begin; k < end; k++) {
    kr_set_insert(((const search *)arguments)->set, k);
  }
}

static void find_keys(void *arguments, int64_t begin, int64_t end) {
  const search *s = arguments;
  for (int64_t k = begin; k < end; k++) {
    s->found[k] = kr_set_has(s->set, s->keys + k * s->set->words);
  }
}

kr_status kr_cpu_find_members(kr_device *device, const kr_set *set, const uint64_t *keys,
                              int64_t count, uint8_t *found) {
  search s = {set, keys, found};
  kr_parallel_for(device, set->count, set->count, insert_keys, &s);
  kr_parallel_for(device, count, count, find_keys, &s);
  return KR_OK;
}
