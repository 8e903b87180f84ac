#include "linalg/ordering/adjacency.h"

#include <inttypes.h>
#include <string.h>

#include "linalg/array/shape.h"

static uint64_t hash_of(uint64_t key) {
  const uint64_t golden = 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
  const uint64_t z = (key + 1) * golden;
  return (z ^ z >> 32) * golden;
}

/* In a sorted matrix, the rows that have an entry in column j come in the order of row j's columns
   if the pattern is symmetric. */
static kr_status has_symmetric_pattern(kr_budget *budget, const kr_host_csr *a, bool *out) {
  KR_SCOPED_ARENA(scratch, budget);
  int32_t *next = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, next, a->rows));
  memcpy(next, a->row_ptr, (size_t)a->rows * sizeof *next);
  *out = false;
  for (int32_t row = 0; row < a->rows; row++) {
    for (int32_t k = next[row]; k < a->row_ptr[row + 1]; k++) {
      const int32_t column = a->col_idx[k];
      if (column < row || (column > row && (next[column] == a->row_ptr[column + 1] ||
                                            a->col_idx[next[column]++] != row))) {
        return KR_OK;
      }
    }
  }
  *out = true;
  return KR_OK;
}

/* In place; `marks` starts with no vertex's number in it. */
static void drop_repeated_edges(kr_adjacency *g, int32_t *marks) {
  int32_t kept = 0;
  for (int32_t vertex = 0; vertex < g->count; vertex++) {
    const int32_t first = kept;
    marks[vertex] = vertex;
    KR_FOR_EDGES(k, g, vertex) {
      const int32_t other = g->neighbours[k];
      g->neighbours[kept] = other;
      kept += marks[other] != vertex;
      marks[other] = vertex;
    }
    g->starts[vertex] = first;
  }
  g->starts[g->count] = kept;
}

static kr_status symmetrize(kr_arena *arena, const kr_host_csr *a, const int32_t *renumbered,
                            kr_adjacency *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int64_t edges = 2 * (int64_t)kr_csr_nnz(a);
  if (edges > KR_MAX_INDEX) {
    return KR_FAIL(KR_UNSUPPORTED, "A and its transpose have %" PRId64 " entries; the limit is %d",
                   edges, KR_MAX_INDEX);
  }
  int32_t *marks = NULL;
  KR_TRY(kr_arena_indices(&scratch, a->rows, &marks));
  KR_TRY(KR_ARENA_ALLOC(arena, out->starts, (int64_t)a->rows + 2));
  KR_TRY(KR_ARENA_ALLOC(arena, out->neighbours, edges));

  int32_t *ends = out->starts + 1;
  for (int32_t row = 0; row < a->rows; row++) {
    ends[row + 1] += kr_row_length(a, row);
    KR_FOR_ROW(k, a, row) {
      ends[(renumbered ? renumbered[a->col_idx[k]] : a->col_idx[k]) + 1]++;
    }
  }
  for (int32_t row = 0; row < a->rows; row++) {
    ends[row + 1] += ends[row];
  }
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      const int32_t column = renumbered ? renumbered[a->col_idx[k]] : a->col_idx[k];
      out->neighbours[ends[row]++] = column;
      out->neighbours[ends[column]++] = row;
    }
  }
  drop_repeated_edges(out, marks);
  return KR_OK;
}

kr_status kr_adjacency_of(kr_arena *arena, const kr_host_csr *a, const int32_t *renumbered,
                          kr_adjacency *out) {
  bool is_symmetric = false;
  *out = (kr_adjacency){a->rows, a->row_ptr, a->col_idx, NULL};
  KR_TRY(renumbered ? KR_OK : has_symmetric_pattern(arena->budget, a, &is_symmetric));
  return is_symmetric ? KR_OK : symmetrize(arena, a, renumbered, out);
}

/* Whether every neighbour of the vertex has the mark, and there are `count` besides itself. */
static bool has_only_marked(const kr_adjacency *g, int32_t vertex, const int32_t *marks,
                            int32_t mark, int32_t count) {
  KR_FOR_EDGES(k, g, vertex) {
    if (marks[g->neighbours[k]] != mark) {
      return false;
    }
    count -= g->neighbours[k] != vertex;
  }
  return count == 0;
}

/* Marks the vertex and its neighbours with its own number, and counts the neighbours. */
static int32_t mark_neighbours(const kr_adjacency *g, int32_t vertex, int32_t *marks) {
  int32_t count = 0;
  marks[vertex] = vertex;
  KR_FOR_EDGES(k, g, vertex) {
    marks[g->neighbours[k]] = vertex;
    count += g->neighbours[k] != vertex;
  }
  return count;
}

/* Ashcraft, SIAM J. Sci. Comput. 16 (1995): only neighbours with equal checksums are compared. */
kr_status kr_find_indistinguishable(kr_arena *arena, const kr_adjacency *g, kr_groups *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  uint32_t *checksums = NULL;
  int32_t *marks = NULL;
  out->count = 0;
  KR_TRY(kr_arena_indices(arena, g->count, &out->group_of));
  KR_TRY(kr_arena_indices(&scratch, g->count, &marks));
  KR_TRY(KR_ARENA_ALLOC(&scratch, checksums, g->count));
  for (int32_t vertex = 0; vertex < g->count; vertex++) {
    uint64_t sum = hash_of((uint64_t)vertex);
    KR_FOR_EDGES(k, g, vertex) {
      sum += g->neighbours[k] != vertex ? hash_of((uint64_t)g->neighbours[k]) : 0;
    }
    checksums[vertex] = (uint32_t)(sum >> 32);
  }

  for (int32_t vertex = 0; vertex < g->count; vertex++) {
    if (out->group_of[vertex] >= 0) {
      continue;
    }
    int32_t degree = -1;
    out->group_of[vertex] = out->count++;
    KR_FOR_EDGES(k, g, vertex) {
      const int32_t other = g->neighbours[k];
      if (checksums[other] == checksums[vertex] && out->group_of[other] < 0) {
        degree = degree < 0 ? mark_neighbours(g, vertex, marks) : degree;
        out->group_of[other] =
            has_only_marked(g, other, marks, vertex, degree) ? out->count - 1 : -1;
      }
    }
  }
  return KR_OK;
}

kr_status kr_list_members(kr_arena *arena, int32_t vertices, kr_groups groups, int32_t **starts,
                          int32_t **members) {
  KR_TRY(KR_ARENA_ALLOC(arena, *starts, (int64_t)groups.count + 2));
  KR_TRY(KR_ARENA_ALLOC(arena, *members, vertices));
  int32_t *ends = *starts + 1;
  for (int32_t vertex = 0; vertex < vertices; vertex++) {
    ends[groups.group_of[vertex] + 1]++;
  }
  for (int32_t group = 0; group < groups.count; group++) {
    ends[group + 1] += ends[group];
  }
  for (int32_t vertex = 0; vertex < vertices; vertex++) {
    (*members)[ends[groups.group_of[vertex]]++] = vertex;
  }
  return KR_OK;
}

kr_status kr_merge_vertices(kr_arena *arena, const kr_adjacency *g, kr_groups groups,
                            bool are_alike, kr_adjacency *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  int32_t *starts = NULL;
  int32_t *members = NULL;
  int32_t *marks = NULL;
  KR_TRY(kr_list_members(&scratch, g->count, groups, &starts, &members));
  KR_TRY(kr_arena_indices(&scratch, groups.count, &marks));
  int64_t max_edges = are_alike ? 0 : g->starts[g->count];
  for (int32_t group = 0; are_alike && group < groups.count; group++) {
    max_edges += kr_degree(g, members[starts[group]]);
  }
  out->count = groups.count;
  KR_TRY(KR_ARENA_ALLOC(arena, out->starts, (int64_t)groups.count + 1));
  KR_TRY(KR_ARENA_ALLOC(arena, out->weights, groups.count));
  KR_TRY(KR_ARENA_ALLOC(arena, out->neighbours, max_edges));

  for (int32_t group = 0, edges = 0; group < groups.count; group++) {
    marks[group] = group;
    for (int32_t at = starts[group]; at < starts[group + 1]; at++) {
      out->weights[group] += kr_weight(g, members[at]);
      if (are_alike && at > starts[group]) {
        continue;
      }
      KR_FOR_EDGES(k, g, members[at]) {
        const int32_t other = groups.group_of[g->neighbours[k]];
        out->neighbours[edges] = other;
        edges += marks[other] != group;
        marks[other] = group;
      }
    }
    out->starts[group + 1] = edges;
  }
  return KR_OK;
}

/* AMD's rule is 10 sqrt(n). But its time grows with the squares of the degrees, so hubs below that
   are dense too, if they are few and would cost it many times what the rest does. */
int32_t kr_dense_degree(const kr_adjacency *g) {
  const double most_hubs = 3 * sqrt(g->count);
  const double edges = g->starts[g->count];
  const double usual = kr_usual_dense_degree(g);
  const double hub = fmax(100, 5 * edges / fmax(g->count, 1));
  const double max_work_per_edge = 50;
  double hubs = 0;
  double work = 0;
  for (int32_t vertex = 0; vertex < g->count; vertex++) {
    const double degree = kr_degree(g, vertex);
    hubs += degree > hub;
    work += degree > hub && degree <= usual ? degree * degree : 0;
  }
  return (int32_t)(hubs <= most_hubs && work > max_work_per_edge * edges ? hub : usual);
}
