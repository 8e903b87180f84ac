#include "linalg/csr/node_size.h"

/* Whether two rows have entries in the same nodes. Either may lack zeros that the other stores. */
static bool reach_same_nodes(const kr_host_csr *a, int size, int32_t row, int32_t other,
                             int64_t *nodes) {
  const int32_t ends[] = {a->row_ptr[row + 1], a->row_ptr[other + 1]};
  int32_t at[] = {a->row_ptr[row], a->row_ptr[other]};
  for (*nodes = 0; at[0] < ends[0] && at[1] < ends[1]; ++*nodes) {
    const int32_t node = a->col_idx[at[0]] / size;
    if (a->col_idx[at[1]] / size != node) {
      return false;
    }
    for (int k = 0; k < 2; k++) {
      while (at[k] < ends[k] && a->col_idx[at[k]] / size == node) {
        at[k]++;
      }
    }
  }
  return at[0] == ends[0] && at[1] == ends[1];
}

/* A node whose blocks are under half full, or that has no neighbour, shows nothing. */
static bool is_coupled_node(const kr_host_csr *a, int size, int32_t first) {
  int64_t blocks = 0;
  for (int32_t row = first + 1; row < first + size; row++) {
    if (!reach_same_nodes(a, size, first, row, &blocks)) {
      return false;
    }
  }
  return blocks > 1 && 2L * (a->row_ptr[first + size] - a->row_ptr[first]) > blocks * size * size;
}

/* Rows that fix an unknown break the pattern at some nodes. */
int kr_find_node_size(const kr_host_csr *a) {
  const int64_t samples = 251;
  const double least_share = 0.7;
  for (int size = 6; size > 1; size--) {
    const int64_t nodes = a->rows % size == 0 ? a->rows / size : 0;
    const int64_t count = kr_min(nodes, samples);
    int64_t coupled = 0;
    for (int64_t k = 0; k < count; k++) {
      coupled += is_coupled_node(a, size, (int32_t)(k * nodes / count * size));
    }
    if ((double)coupled > least_share * (double)count) {
      return size;
    }
  }
  return 1;
}
