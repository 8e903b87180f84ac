#include "linalg/sparse_factor/supernodal_operator.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/sort.h"
#include "kernels/runtime/memory.h"
#include "linalg/operator/scratch.h"

enum { MAX_COLUMNS = 16 }; /* of one solve; more would not fit in the cache beside the factors */

typedef struct inverse {
  kr_supernodal factors;
  kr_host_factors on_host; /* if they are used where they lie */
  void *copy;              /* and otherwise, of all the values and indices */
  kr_scratch work;
} inverse;

static int64_t slice_bytes(const kr_supernodal *factors, int64_t columns) {
  return kr_aligned_bytes(factors->slices * columns * kr_scalar_size(factors->dtype));
}

static kr_status solve_columns(kr_operator *op, const kr_array *x, const kr_array *y, char *work) {
  const kr_supernodal *factors = &((inverse *)op->data)->factors;
  const int64_t size = kr_scalar_size(factors->dtype);
  const int64_t columns = x->ndim == 2 ? x->shape[1] : 1;
  const int64_t steps[] = {x->ndim == 2 ? x->strides[1] : 0, x->ndim == 2 ? y->strides[1] : 0};
  for (int64_t first = 0; first < columns; first += MAX_COLUMNS) {
    const int64_t count = kr_min(MAX_COLUMNS, columns - first);
    const kr_supernodal_solve solve = {
        factors,
        (int32_t)count,
        (char *)x->data + first * steps[0],
        (char *)y->data + first * steps[1],
        {{x->strides[0] / size, steps[0] / size}, {y->strides[0] / size, steps[1] / size}},
        work,
        (int32_t *)(work + slice_bytes(factors, count))};
    KR_TRY(KR_BACKEND(op->context, sparse.supernodal_solve, &solve));
  }
  return KR_OK;
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  inverse *self = op->data;
  const int64_t columns = kr_min(x->ndim == 2 ? x->shape[1] : 1, MAX_COLUMNS);
  const int64_t bytes = slice_bytes(&self->factors, columns) +
                        kr_supernodal_counters(&self->factors, columns) * (int64_t)sizeof(int32_t);
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire(op->context, &self->work, bytes, &lease));
  return kr_scratch_release(op->context, &lease, solve_columns(op, x, y, lease.block.data));
}

static bool takes_block(const kr_operator *op, const kr_array *x, const kr_array *y) {
  const int64_t size = kr_scalar_size(op->info.dtype);
  return (x->strides[0] | x->strides[1] | y->strides[0] | y->strides[1]) % size == 0;
}

static void destroy(kr_operator *op) {
  inverse *self = op->data;
  kr_supernodal *factors = &self->factors;
  if (!self->on_host.nodes) {
    kr_release(op->context, factors->nodes);
  }
  kr_host_factors_release(&self->on_host);
  kr_release(op->context, self->copy);
  kr_release(op->context, factors->scales[0]);
  kr_release(op->context, factors->scales[1]);
  kr_release(op->context, factors->tiles);
  free(factors->schedule.runs);
  kr_pool_give(op->context, self->work.block);
}

static const kr_operator_type inverse_type = {.name = "a factorisation",
                                              .is_trusted = true,
                                              .apply = apply,
                                              .destroy = destroy,
                                              .takes_block = takes_block};

/* A node's level is its height above the leaves. In that order, tiles seldom wait. */
static kr_status list_tiles(kr_budget *budget, kr_context *context, const kr_host_factors *host,
                            kr_supernodal *out) {
  KR_SCOPED_ARENA(scratch, budget);
  kr_groups levels = {0};
  KR_TRY(KR_ARENA_ALLOC(&scratch, levels.group_of, host->count));
  for (int32_t node = 0; node < host->count; node++) {
    const int32_t parent = host->nodes[node].tree.parent;
    int32_t *above = parent >= 0 ? &levels.group_of[parent] : &levels.count;
    *above = (int32_t)kr_max(*above, levels.group_of[node] + 1);
    out->tile_count += kr_tiles_for(host->nodes[node].rows);
  }
  int32_t *starts = NULL;
  int32_t *members = NULL;
  KR_TRY(kr_list_members(&scratch, host->count, levels, &starts, &members));

  kr_supernode_tile *tiles = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, tiles, out->tile_count));
  for (int64_t k = 0, listed = 0; k < host->count; k++) {
    for (int32_t index = 0; index < kr_tiles_for(host->nodes[members[k]].rows); index++) {
      tiles[listed++] = (kr_supernode_tile){members[k], index};
    }
  }
  out->node_count = host->count;
  return kr_allocate_copy(context, tiles, out->tile_count, sizeof *tiles, (void **)&out->tiles);
}

/* The copy of the nodes is packed on the host and uploaded a window at a time. */
enum { WINDOW_BYTES = 32 << 20, NODE_ALIGNMENT = 16 };

typedef struct packing {
  const kr_supernodal *factors;
  const kr_host_factors *host;
  bool rounds;     /* the values, from doubles to floats */
  int64_t *starts; /* of each node in the copy, and of its end */
  int64_t first;   /* of the window */
  char *window;
} packing;

typedef struct node_bytes {
  int64_t values, indices, all;
} node_bytes;

static node_bytes bytes_of(const kr_supernodal *factors, const kr_supernode *node) {
  const int sides = kr_sides_of(factors->form);
  node_bytes bytes = {kr_supernode_values(node, sides) * kr_scalar_size(factors->dtype),
                      (int64_t)sizeof *node->indices * sides * node->rows, 0};
  bytes.all = NODE_ALIGNMENT * kr_divide_up(bytes.values + bytes.indices, NODE_ALIGNMENT);
  return bytes;
}

/* Packs the bytes [begin, end) of a node into `to`. */
static void pack_node(const packing *p, const kr_supernode *node, int64_t begin, int64_t end,
                      char *to) {
  const node_bytes bytes = bytes_of(p->factors, node);
  const int64_t indices = kr_min(kr_max(begin, bytes.values), end);
  const int64_t padding = kr_min(kr_max(begin, bytes.values + bytes.indices), end);
  const int64_t size = sizeof(float);
  for (int64_t k = 0; p->rounds && k < (indices - begin) / size; k++) {
    ((float *)to)[k] = (float)((const double *)node->values)[begin / size + k];
  }
  if (!p->rounds && indices > begin) {
    memcpy(to, (const char *)node->values + begin, (size_t)(indices - begin));
  }
  if (padding > indices) {
    memcpy(to + (indices - begin), (const char *)node->indices + (indices - bytes.values),
           (size_t)(padding - indices));
  }
  memset(to + (padding - begin), 0, (size_t)(end - padding));
}

/* An item is NODE_ALIGNMENT bytes of the window. */
static void pack_items(void *arguments, int64_t first_item, int64_t end_item) {
  const packing *p = arguments;
  const int64_t begin = p->first + first_item * NODE_ALIGNMENT;
  const int64_t end = p->first + end_item * NODE_ALIGNMENT;
  int64_t node = kr_search_sorted(p->starts, p->host->count, begin);
  for (; p->starts[node] < end; node++) {
    const int64_t start = p->starts[node];
    pack_node(p, &p->host->nodes[node], kr_max(begin, start) - start,
              kr_min(end, p->starts[node + 1]) - start,
              p->window + (kr_max(begin, start) - p->first));
  }
}

/* It leaves the host's nodes pointing to the copy. */
static kr_status copy_nodes(kr_context *context, bool rounds, kr_host_factors *host,
                            inverse *self) {
  kr_budget uncounted = {0};
  KR_SCOPED_ARENA(scratch, &uncounted);
  packing p = {&self->factors, host, .rounds = rounds};
  KR_TRY(KR_ARENA_ALLOC(&scratch, p.starts, host->count + 1L));
  for (int32_t node = 0; node < host->count; node++) {
    p.starts[node + 1] = p.starts[node] + bytes_of(p.factors, &host->nodes[node]).all;
  }
  const int64_t total = p.starts[host->count];
  KR_TRY(kr_allocate(context, total, 1, &self->copy));
  KR_TRY(KR_ARENA_ALLOC(&scratch, p.window, kr_min(total, WINDOW_BYTES)));
  for (; p.first < total; p.first += WINDOW_BYTES) {
    const int64_t bytes = kr_min(total - p.first, WINDOW_BYTES);
    kr_host_parallel_for(context, bytes / NODE_ALIGNMENT, bytes / NODE_ALIGNMENT, pack_items, &p);
    KR_TRY(
        KR_BACKEND(context, memory.upload, p.window, (size_t)bytes, (char *)self->copy + p.first));
  }

  for (int32_t k = 0; k < host->count; k++) {
    kr_supernode *node = &host->nodes[k];
    node->values = (char *)self->copy + p.starts[k];
    node->indices = (int32_t *)((char *)node->values + bytes_of(p.factors, node).values);
  }
  return kr_allocate_copy(context, host->nodes, host->count, sizeof *host->nodes,
                          (void **)&self->factors.nodes);
}

kr_status kr_supernodal_operator(kr_arena *arena, kr_context *context, kr_dtype dtype,
                                 const kr_multifrontal_job *job, kr_host_factors *factors,
                                 kr_operator **out) {
  const int64_t n = job->matrix.a->rows;
  const kr_tree_schedule *schedule = &job->tree->schedule;
  const kr_operator_info info = {.rows = n, .cols = n, .nonzeros = -1, .dtype = dtype};
  KR_TRY(kr_operator_create(&inverse_type, context, &info, sizeof(inverse), out));
  inverse *self = (*out)->data;
  kr_supernodal *own = &self->factors;
  *own = (kr_supernodal){dtype, job->form, factors->entries, factors->slices,
                         .schedule.count = schedule->count};
  KR_TRY(kr_arena_charge(arena, (double)slice_bytes(own, 1) + 2.0 * (double)n * sizeof(double)));
  KR_TRY(kr_host_allocate(schedule->count, sizeof *schedule->runs, (void **)&own->schedule.runs));
  memcpy(own->schedule.runs, schedule->runs, (size_t)schedule->count * sizeof *schedule->runs);
  for (int side = 0; side < 2; side++) {
    KR_TRY(kr_allocate_copy(context, job->matrix.scales[side], n, sizeof(double),
                            (void **)&own->scales[side]));
  }

  const bool is_host = context->backend->host_memory;
  KR_TRY(is_host ? KR_OK : list_tiles(arena->budget, context, factors, own));
  if (!is_host || dtype != job->dtype || context->allocate) {
    return copy_nodes(context, dtype != job->dtype, factors, self);
  }
  self->on_host = *factors;
  own->nodes = factors->nodes;
  factors->nodes = NULL;
  factors->region = (kr_region){0};
  return KR_OK;
}
