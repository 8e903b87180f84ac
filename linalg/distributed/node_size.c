#include "linalg/distributed/node_size.h"

#include "kernels/runtime/collectives.h"

/* Rows that fix an unknown break the pattern at some nodes. */
kr_status kr_find_node_size(const kr_arena *arena, const kr_device_csr *a, int *out) {
  const double least_share = 0.7;
  kr_totals coupled;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, sample_nodes, kr_items(KR_NODE_SAMPLES), a, &coupled));
  double samples[KR_LARGEST_NODE + 1] = {0};
  for (int size = 2; size <= KR_LARGEST_NODE; size++) {
    samples[size] = a->rows % size == 0 ? (double)kr_count_node_samples(a->rows, size) : INFINITY;
  }
  KR_TRY(kr_allreduce_sum(arena->budget->context, coupled.sums, sizeof coupled.sums));
  KR_TRY(kr_allreduce_sum(arena->budget->context, samples, sizeof samples));
  *out = KR_LARGEST_NODE;
  while (*out > 1 && coupled.sums[*out] <= least_share * samples[*out]) {
    --*out;
  }
  return KR_OK;
}
