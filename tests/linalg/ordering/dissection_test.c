#include "linalg/ordering/dissection.h"

#include "linalg/ordering/elimination_tree.h"
#include "linalg/ordering/level_sets.h"
#include "linalg/ordering/minimum_degree.h"
#include "linalg/ordering/scotch.h"
#include "tests/support/graphs.h"
#include "tests/support/numbers.h"

static int32_t *natural_order(int32_t count) {
  int32_t *order = scratch(count, sizeof *order);
  for (int32_t at = 0; at < count; at++) {
    order[at] = at;
  }
  return order;
}

static void assert_separates(const kr_adjacency *g, const int32_t *order, const int32_t sizes[3]) {
  int *part_of = scratch(g->count, sizeof *part_of);
  int64_t crossing = 0;
  assert_permutation(g->count, order);
  cr_assert_eq(sizes[0] + sizes[1] + sizes[2], g->count);
  for (int32_t at = 0; at < g->count; at++) {
    part_of[order[at]] = (at >= sizes[0]) + (at >= sizes[0] + sizes[1]);
  }
  for (int32_t vertex = 0; vertex < g->count; vertex++) {
    KR_FOR_EDGES(k, g, vertex) {
      crossing += part_of[vertex] == 0 && part_of[g->neighbours[k]] == 1;
    }
  }
  cr_assert_eq(crossing, 0);
}

/* With few edges a lattice falls into many components. No cut of it needs more than a diagonal. */
CPU_TEST(dissection, no_edge_crosses_a_separator) {
  kr_budget budget = {context};
  for (int percent = 0; percent <= 100; percent += 10) {
    KR_SCOPED_ARENA(arena, &budget);
    const int32_t side = 20 + (int32_t)random_below(30);
    const kr_adjacency g = lattice(side, percent);
    int32_t *marks = scratch(g.count, sizeof *marks);
    int32_t *order = natural_order(g.count);
    int32_t sizes[3];
    OK(kr_split_at_level(&(kr_graph_part){&g, order, g.count, marks}, sizes));
    assert_separates(&g, order, sizes);
    cr_assert(sizes[2] <= side && kr_min(sizes[0], sizes[1]) >= g.count / 3, "%d%%", percent);
    cr_assert_arr_eq(marks, scratch(g.count, sizeof *marks), g.count * sizeof *marks);

    OK(kr_find_separator(&arena, &(kr_tasks){1}, &g, order, sizes));
    assert_separates(&g, order, sizes);
    cr_assert_leq(sizes[2], side);
  }
}

CPU_TEST(dissection, scotch_is_left_as_soon_as_the_set_up_is_to_stop) {
  kr_budget budget = {context};
  KR_SCOPED_ARENA(arena, &budget);
  const kr_adjacency g = lattice(30, 100);
  int32_t *order = natural_order(g.count);
  int32_t sizes[3];
  kr_interrupt interrupt = {.is_set = true};
  cr_assert_eq(kr_find_separator(&arena, &(kr_tasks){1, &interrupt}, &g, order, sizes),
               KR_NOT_SOLVED);
  OK(kr_find_separator(&arena, &(kr_tasks){1}, &g, order, sizes));
  assert_separates(&g, order, sizes);
}

static double entries_in(const kr_adjacency *g, const int32_t *order) {
  kr_budget budget = {0};
  KR_SCOPED_ARENA(arena, &budget);
  kr_elimination_tree tree;
  OK(kr_find_elimination_tree(&arena, g, order, &tree));
  return tree.entries;
}

CPU_TEST(dissection, the_counts_are_those_of_eliminating_a_dense_pattern) {
  enum { N = 90 };
  for (int edges = 1; edges <= 3; edges++) {
    const kr_adjacency g = random_graph(N, edges);
    bool pattern[N][N] = {0};
    double entries = 0;
    for (int32_t vertex = 0; vertex < N; vertex++) {
      KR_FOR_EDGES(k, &g, vertex) {
        pattern[vertex][g.neighbours[k]] = true;
      }
    }
    for (int pivot = 0; pivot < N; pivot++) {
      for (int row = pivot + 1; row < N; row++) {
        entries += pattern[row][pivot];
        for (int column = pivot + 1; column < N; column++) {
          pattern[row][column] |= pattern[row][pivot] && pattern[pivot][column];
        }
      }
    }
    cr_assert_eq(entries_in(&g, natural_order(N)), entries);
  }
}

enum { LARGE_SIDE = 320, LARGE = LARGE_SIDE * LARGE_SIDE };

CPU_TEST(dissection, a_large_mesh_fills_in_no_more_in_parts_for_any_number_of_threads) {
  kr_budget budget = {context};
  const kr_adjacency g = lattice(LARGE_SIDE, 100);
  int32_t *orders[] = {natural_order(LARGE), natural_order(LARGE)};
  for (int k = 0; k < 2; k++) {
    int64_t separator = 0;
    OK(kr_context_set_threads(context, 1 + 3 * k));
    OK(kr_order_large_mesh(&budget, &g, orders[k], &separator));
    cr_assert(separator > 0 && separator <= LARGE_SIDE);
  }
  assert_permutation(LARGE, orders[0]);
  cr_assert_arr_eq(orders[0], orders[1], LARGE * sizeof(int32_t));

  kr_amd_counts by_amd;
  OK(kr_order_by_amd(&budget, &g, orders[1], &by_amd));
  cr_assert_leq(entries_in(&g, orders[0]), by_amd.entries);
}

/* They bring distant points into one level, as ties and periodic boundaries do. */
CPU_TEST(dissection, a_few_long_edges_do_not_make_a_mesh_fill_in_more_than_by_amd) {
  kr_budget budget = {context};
  for (int ties = 3; ties < 100; ties *= 3) {
    const kr_adjacency g = tied_lattice(LARGE_SIDE, 100, ties);
    int32_t *order = natural_order(LARGE);
    int64_t separator = 0;
    kr_amd_counts by_amd;
    OK(kr_order_by_amd(&budget, &g, order, &by_amd));
    OK(kr_order_large_mesh(&budget, &g, order, &separator));
    cr_assert(separator == 0 || entries_in(&g, order) <= 1.25 * by_amd.entries, "%d ties", ties);
  }
}

/* The first is like a map of roads, and the second has no small separator. */
CPU_TEST(dissection, a_large_graph_that_is_no_mesh_is_left_to_amd) {
  kr_budget budget = {context};
  const kr_adjacency graphs[] = {lattice(LARGE_SIDE, 60), random_graph(LARGE, 5)};
  for (int k = 0; k < 2; k++) {
    int64_t separator = -1;
    OK(kr_order_large_mesh(&budget, &graphs[k], natural_order(LARGE), &separator));
    cr_assert_eq(separator, 0, "graph %d", k);
  }
}

/* In the middle of a lattice, level r of a ball has 4 r vertices, and 2 r (r + 1) + 1 lie within.
 */
Test(level_sets, a_ball_has_a_small_surface_on_a_mesh_and_a_large_one_on_an_expander) {
  kr_budget budget = {0};
  kr_ball ball;
  const kr_adjacency square = lattice(101, 100);
  OK(kr_sample_ball(&budget, &square, &ball));
  cr_assert(ball.surface == 4 * 24 && ball.volume == 2 * 24 * 25 + 1, "%g of %g", ball.surface,
            ball.volume);

  const kr_adjacency expander = random_graph(10000, 3);
  OK(kr_sample_ball(&budget, &expander, &ball));
  cr_assert_gt(ball.surface, ball.volume / 2);

  const kr_adjacency tiny = lattice(2, 100);
  OK(kr_sample_ball(&budget, &tiny, &ball));
  cr_assert_eq(ball.volume, 0);
}
