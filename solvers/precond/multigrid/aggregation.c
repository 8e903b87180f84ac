/* The passes are in kernels/setup/strength.inc and aggregation.inc. */
#include "solvers/precond/multigrid/aggregation.h"

enum {
  MAX_ROUNDS = 50,       /* of choosing roots, which as a rule takes about a dozen */
  LEAST_BLOCK = 1 << 16, /* nodes; aggregates are less regular where blocks meet */
  /* Where the coefficient grows steadily, the nodes that are left would join in a long chain. */
  JOINING_ROUNDS = 3
};

/* Replaces the connections between unknowns with their sums between nodes. Each ghost counts as a
   node. */
static kr_status condense(kr_arena *arena, const kr_setup_level *level, kr_device_csr *graph) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_column_selection nodes = {
      level->node_of, graph->rows,
      kr_csr_shape(graph->cols, level->nodes + graph->cols - graph->rows, 1)};
  kr_device_csr members;
  KR_TRY(KR_BUILD_CSR(&scratch, select_columns, kr_items(graph->cols), &nodes));
  KR_TRY(kr_device_csr_adjoint(&scratch, &nodes.out, &members));
  members.rows = level->nodes;
  members.cols = members.nonzeros = graph->rows;
  const kr_csr_product sums = {3, {members, *graph, nodes.out}};
  KR_TRY(kr_device_spgemm(arena, &sums, INFINITY, graph));
  kr_arena_drop(arena, sums.factors[1].values);
  return KR_OK;
}

static kr_status find_connections(kr_arena *arena, const kr_setup_level *level,
                                  const kr_device_csr *adjoint, kr_connections *out) {
  kr_strength s = {*level, .a = level->a};
  KR_TRY(level->is_hermitian ? KR_OK
                             : kr_device_csr_add(arena, &level->a, (kr_complex){1, 0}, adjoint,
                                                 (int64_t[]){0, 0}, &s.a));
  kr_device_csr *graph = &s.out.graph;
  *graph = s.a;
  graph->reals_per_entry = 1;
  KR_TRY(KR_ARENA_ALLOC(arena, graph->values, graph->nonzeros));
  KR_TRY(KR_PASS(arena, weigh_entries, kr_rows_of(&s.a), &s));
  KR_TRY(level->node_of ? condense(arena, level, graph) : KR_OK);

  kr_extent nodes = kr_rows_of(graph);
  nodes.is_complex = s.a.reals_per_entry == 2;
  KR_TRY(KR_ARENA_ALLOC(arena, s.out.thresholds, graph->rows));
  *out = s.out;
  return KR_PASS(arena, find_thresholds, nodes, &s);
}

static kr_status run_rounds(const kr_arena *arena, kr_extent blocks, kr_aggregation *job) {
  kr_totals losers = {.sums = {1}};
  for (int round = 0; round < MAX_ROUNDS && losers.sums[0] > 0; round++) {
    job->round++;
    KR_TRY(KR_PASS(arena, propose_roots, blocks, job));
    KR_TRY(KR_PASS_WITH_TOTALS(arena, confirm_roots, kr_rows_of(&job->connections.graph), job,
                               &losers));
  }
  return KR_OK;
}

/* Filling the gaps spares a scalar problem a quarter of its iterations, if its roots were chosen at
   random. After a greedy search, or in a system, it costs more than it spares. */
static kr_status choose_roots(kr_arena *arena, bool is_scalar, kr_aggregation *job) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_extent nodes = kr_rows_of(&job->connections.graph);
  const int32_t most_blocks = arena->device->backend->most_serial_blocks;
  const int64_t blocks = most_blocks > 0 ? kr_max(1, kr_min(most_blocks, nodes.count / LEAST_BLOCK))
                                         : kr_max(1, nodes.count);
  job->block_nodes = (int32_t)kr_divide_up(nodes.count, blocks);
  KR_TRY(KR_ARENA_ALLOC(arena, job->root_of, nodes.count));
  const int32_t with_ghosts = job->connections.graph.cols;
  KR_TRY(KR_ARENA_ALLOC(&scratch, job->claims, with_ghosts));
  KR_TRY(with_ghosts > nodes.count
             ? KR_ON_ARENA(arena, memory.clear, job->claims + nodes.count,
                           (size_t)(with_ghosts - nodes.count) * sizeof *job->claims)
             : KR_OK);
  KR_TRY(KR_ARENA_ALLOC(&scratch, job->states, 2L * nodes.count));
  job->covered_in = job->states + nodes.count;
  KR_TRY(KR_PASS(arena, start_aggregation, kr_items(nodes.count), job));

  const kr_extent each_block = {(int32_t)blocks, .work = nodes.work};
  KR_TRY(run_rounds(arena, each_block, job));
  job->fills_gaps = is_scalar && most_blocks == 0;
  return job->fills_gaps ? run_rounds(arena, each_block, job) : KR_OK;
}

kr_status kr_aggregate(kr_arena *arena, const kr_setup_level *level, const kr_device_csr *adjoint,
                       kr_aggregates *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_aggregation job = {.node_of = level->node_of};
  KR_TRY(find_connections(&scratch, level, adjoint, &job.connections));
  KR_TRY(choose_roots(&scratch, kr_is_scalar_level(level), &job));

  const int32_t nodes = job.connections.graph.rows;
  KR_TRY(KR_ARENA_ALLOC(&scratch, job.joined, nodes));
  for (int round = 0; round < JOINING_ROUNDS; round++) {
    KR_TRY(KR_PASS(arena, join_neighbours, kr_items(nodes), &job));
    int32_t *const before = job.root_of;
    job.root_of = job.joined;
    job.joined = before;
  }

  KR_TRY(KR_ARENA_ALLOC(&scratch, job.numbers, (int64_t)nodes + 1));
  KR_TRY(KR_PASS(arena, mark_roots, kr_items(nodes), &job));
  KR_TRY(kr_prefix_sum(arena, job.numbers, nodes, &out->count));
  KR_TRY(KR_ARENA_ALLOC(arena, out->of_row, level->a.rows));
  job.aggregate_of = out->of_row;
  return KR_PASS(arena, number_aggregates, kr_items(level->a.rows), &job);
}
