/* An order's cost is its multiply-adds. Up to 10 tensors, dynamic programming over subsets finds
   the optimum. Beyond that, a greedy order competes with the best order that contracts only
   adjacent tensors, which is optimal for a chain of matrices. */
#include "linalg/contraction/order.h"

#include <stdlib.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"

enum {
  MOST_FOR_SUBSETS = 10, /* 3^n splits: under a millisecond */
  MOST_FOR_RANGES = 200  /* n^3 / 6 splits */
};

double kr_size_of(const int64_t *extents, kr_label_set labels) {
  double size = 1;
  for (int first = 0; first < KR_MAX_LABELS; first += 64) {
    for (uint64_t bits = (uint64_t)(labels >> first); bits; bits &= bits - 1) {
      size *= (double)extents[first + __builtin_ctzll(bits)];
    }
  }
  return size;
}

/* An intermediate result's extra cost: a tie-break by size, or prohibitive beyond KR_MAX_NDIM
   axes. */
static double penalty_of(const kr_order_problem *p, kr_label_set labels) {
  const int axes =
      __builtin_popcountll((uint64_t)labels) + __builtin_popcountll((uint64_t)(labels >> 64));
  return axes > KR_MAX_NDIM ? 1e300 : 1e-6 * kr_size_of(p->extents, labels);
}

/* A set of tensors, with the cheapest known way to contract them. */
typedef struct group {
  kr_label_set labels; /* that the other tensors, or the result, still need */
  double cost;
  int halves[2]; /* the two subgroups; for a single tensor, -1 and its index */
} group;

static void consider(const kr_order_problem *p, group *groups, int whole, int first, int second) {
  group *g = &groups[whole];
  const double so_far = groups[first].cost + groups[second].cost;
  if (g->halves[0] < 0 || so_far < g->cost) {
    const double cost =
        so_far + kr_size_of(p->extents, groups[first].labels | groups[second].labels);
    if (g->halves[0] < 0 || cost < g->cost) {
      *g = (group){g->labels, cost, {first, second}};
    }
  }
}

/* Appends a group's pairs to the order, and returns its tensor's number. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than there are tensors.
static int32_t write_out(const group *groups, int index, int count, int32_t *order, int *pairs) {
  const int *halves = groups[index].halves;
  if (halves[0] < 0) {
    return halves[1];
  }
  const int32_t first = write_out(groups, halves[0], count, order, pairs);
  const int32_t second = write_out(groups, halves[1], count, order, pairs);
  order[2 * (ptrdiff_t)*pairs] = first;
  order[2 * (ptrdiff_t)*pairs + 1] = second;
  return count + (*pairs)++;
}

/* A group's index is the bit set of its tensors. Returns the index of the group of all tensors. */
static int search_subsets(const kr_order_problem *p, group *groups) {
  const int all = (1 << p->count) - 1;
  for (int set = 1; set <= all; set++) {
    kr_label_set sides[2] = {p->result, 0};
    for (int k = 0; k < p->count; k++) {
      sides[set >> k & 1] |= p->tensors[k];
    }
    const int lowest = set & -set;
    groups[set] = (group){sides[0] & sides[1], 0, {-1, __builtin_ctz((unsigned)set)}};
    for (int rest = set - lowest; rest > 0; rest = (rest - 1) & (set - lowest)) {
      consider(p, groups, set, set - rest, rest);
    }
    groups[set].cost += penalty_of(p, groups[set].labels);
  }
  return all;
}

/* Tensors i to j form group i * count + j. Returns the index of the group of all tensors. */
static int search_ranges(const kr_order_problem *p, group *groups) {
  const int n = p->count;
  for (int i = n - 1; i >= 0; i--) {
    for (int j = i; j < n; j++) {
      kr_label_set sides[2] = {p->result, 0};
      for (int k = 0; k < n; k++) {
        sides[k >= i && k <= j] |= p->tensors[k];
      }
      groups[i * n + j] = (group){sides[0] & sides[1], 0, {-1, i}};
      for (int k = i; k < j; k++) {
        consider(p, groups, i * n + j, i * n + k, (k + 1) * n + j);
      }
      groups[i * n + j].cost += penalty_of(p, groups[i * n + j].labels);
    }
  }
  return n - 1;
}

/* Of the `count` groups in `open`, chooses the two whose contraction frees the most memory. Pairs
   that share no label come last. */
static void choose_pair(const kr_order_problem *p, const group *groups, const int *open, int count,
                        int pair[2], kr_label_set *labels) {
  kr_label_set held[3] = {p->result, p->result, p->result}; /* by at least 1, 2 and 3 tensors */
  for (int k = 0; k < count; k++) {
    held[2] |= held[1] & groups[open[k]].labels;
    held[1] |= held[0] & groups[open[k]].labels;
    held[0] |= groups[open[k]].labels;
  }
  double best = INFINITY;
  bool best_shares = false;
  for (int j = 1; j < count; j++) {
    for (int i = 0; i < j; i++) {
      const kr_label_set a = groups[open[i]].labels;
      const kr_label_set b = groups[open[j]].labels;
      const bool shares = (a & b) != 0;
      if (best_shares && !shares) {
        continue;
      }
      const kr_label_set kept = (a ^ b) | (a & b & held[2]);
      const double growth = kr_size_of(p->extents, kept) + penalty_of(p, kept) -
                            kr_size_of(p->extents, a) - kr_size_of(p->extents, b);
      if (j == 1 || shares > best_shares || growth < best) {
        best = growth;
        best_shares = shares;
        pair[0] = i;
        pair[1] = j;
        *labels = kept;
      }
    }
  }
}

/* Group k is tensor k, and the contractions follow. Returns the cost. */
static double search_greedily(const kr_order_problem *p, group *groups, int *open, int32_t *order) {
  for (int k = 0; k < p->count; k++) {
    groups[k] = (group){p->tensors[k], 0, {-1, k}};
    open[k] = k;
  }
  int made = p->count;
  for (int count = p->count; count > 1; count--, made++) {
    int pair[2] = {0, 1};
    groups[made] = (group){.halves = {-1}};
    choose_pair(p, groups, open, count, pair, &groups[made].labels);
    consider(p, groups, made, open[pair[0]], open[pair[1]]);
    groups[made].cost += penalty_of(p, groups[made].labels);
    *order++ = open[pair[0]];
    *order++ = open[pair[1]];
    open[pair[0]] = made;
    open[pair[1]] = open[count - 1];
  }
  return groups[made - 1].cost;
}

static kr_status search(const kr_order_problem *p, group *groups, int32_t *order) {
  if (p->count <= MOST_FOR_SUBSETS) {
    write_out(groups, search_subsets(p, groups), p->count, order, &(int){0});
    return KR_OK;
  }
  int *open = NULL;
  KR_TRY(kr_host_allocate(p->count, sizeof *open, (void **)&open));
  const double greedy_cost = search_greedily(p, groups, open, order);
  free(open);
  if (p->count <= MOST_FOR_RANGES) {
    const int all = search_ranges(p, groups);
    if (groups[all].cost <= greedy_cost) {
      write_out(groups, all, p->count, order, &(int){0});
    }
  }
  return KR_OK;
}

kr_status kr_find_order(const kr_order_problem *problem, int32_t *order) {
  const int64_t n = problem->count;
  if (n <= 2) {
    for (int32_t k = 0; k < 2 * (n - 1); k++) {
      order[k] = k;
    }
    return KR_OK;
  }
  group *groups = NULL;
  const int64_t capacity = n <= MOST_FOR_SUBSETS ? 1 << n : n <= MOST_FOR_RANGES ? n * n : 2 * n;
  KR_TRY(kr_host_allocate(capacity, sizeof *groups, (void **)&groups));
  const kr_status status = search(problem, groups, order);
  free(groups);
  return status;
}
