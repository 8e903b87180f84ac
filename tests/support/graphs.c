#include "tests/support/graphs.h"

#include "tests/support/numbers.h"

/* From the ends of its edges, in pairs. */
static kr_adjacency graph_of(int32_t count, const int32_t *ends, int64_t length) {
  kr_adjacency g = {count, scratch(count + 2, sizeof(int32_t)), scratch(length, sizeof(int32_t))};
  for (int64_t k = 0; k < length; k++) {
    g.starts[ends[k] + 2]++;
  }
  for (int32_t vertex = 0; vertex < count; vertex++) {
    g.starts[vertex + 2] += g.starts[vertex + 1];
  }
  for (int64_t k = 0; k < length; k++) {
    g.neighbours[g.starts[ends[k] + 1]++] = ends[k ^ 1];
  }
  return g;
}

kr_adjacency tied_lattice(int32_t side, int percent, int ties) {
  int32_t *ends = scratch(4L * side * side + 2L * ties, sizeof *ends);
  int64_t length = 0;
  for (int32_t point = 0; point < side * side; point++) {
    for (int32_t step = 1; step <= side; step *= side) {
      if (point / step % side > 0 && random_below(100) < percent) {
        ends[length++] = point;
        ends[length++] = point - step;
      }
    }
  }
  for (int end = 0, half = side * side / 2; end < 2 * ties; end++) {
    ends[length++] = (int32_t)((end % 2 ? half + side : 0) + random_below(half - side));
  }
  return graph_of(side * side, ends, length);
}

kr_adjacency lattice(int32_t side, int percent) {
  return tied_lattice(side, percent, 0);
}

/* Each edge of a vertex spans its own range of distances, so that none is repeated. */
kr_adjacency random_graph(int32_t count, int edges) {
  const int64_t range = (count - 1) / 2 / edges;
  int32_t *ends = scratch(2L * count * edges, sizeof *ends);
  for (int64_t k = 0; k < (int64_t)count * edges; k++) {
    ends[2 * k] = (int32_t)(k / edges);
    ends[2 * k + 1] = (int32_t)((k / edges + 1 + k % edges * range + random_below(range)) % count);
  }
  return graph_of(count, ends, 2L * count * edges);
}

void assert_permutation(int32_t count, const int32_t *order) {
  bool *is_listed = scratch(count, sizeof *is_listed);
  int32_t distinct = 0;
  for (int32_t at = 0; at < count && order[at] >= 0 && order[at] < count; at++) {
    distinct += !is_listed[order[at]];
    is_listed[order[at]] = true;
  }
  cr_assert_eq(distinct, count);
}
