#include "linalg/sparse_factor/supernodal_operator.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/operator/scratch.h"

enum { MAX_COLUMNS = 16 }; /* of one solve; more would not fit in the cache beside the factors */

typedef struct inverse {
  kr_supernodal factors;
  kr_host_factors on_host; /* if they are used where they lie */
  void *copy;              /* and otherwise, of all the values and links */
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
  const int64_t bytes =
      slice_bytes(&self->factors, kr_min(x->ndim == 2 ? x->shape[1] : 1, MAX_COLUMNS)) +
      self->factors.schedule.count * (int64_t)sizeof(int32_t);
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
  kr_release(op->context, factors->by_level);
  free(factors->levels);
  free(factors->schedule.runs);
  kr_pool_give(op->context, self->work.block);
}

static const kr_operator_type inverse_type = {.name = "a factorisation",
                                              .is_trusted = true,
                                              .apply = apply,
                                              .destroy = destroy,
                                              .takes_block = takes_block};

/* A node's level is its height above the leaves. */
static kr_status sort_by_level(kr_budget *budget, kr_context *context, const kr_host_factors *host,
                               kr_supernodal *out) {
  KR_SCOPED_ARENA(scratch, budget);
  kr_groups levels = {0};
  KR_TRY(KR_ARENA_ALLOC(&scratch, levels.group_of, host->count));
  for (int32_t node = 0; node < host->count; node++) {
    const int32_t parent = host->nodes[node].tree.parent;
    int32_t *above = parent >= 0 ? &levels.group_of[parent] : &levels.count;
    *above = (int32_t)kr_max(*above, levels.group_of[node] + 1);
  }
  int32_t *starts = NULL;
  int32_t *members = NULL;
  KR_TRY(kr_list_members(&scratch, host->count, levels, &starts, &members));
  KR_TRY(kr_host_allocate(levels.count, sizeof *out->levels, (void **)&out->levels));
  out->level_count = levels.count;
  for (int32_t node = 0; node < host->count; node++) {
    const int32_t at = levels.group_of[node];
    out->levels[at] =
        (kr_supernode_level){starts[at], starts[at + 1] - starts[at],
                             (int32_t)kr_max(out->levels[at].max_rows, host->nodes[node].rows)};
  }
  return kr_allocate_copy(context, members, host->count, sizeof *members, (void **)&out->by_level);
}

/* Collects small pieces on the host, so that they go to the device in few transfers. */
typedef struct staging {
  kr_context *context;
  char *buffer, *destination;
  int64_t used;
} staging;

enum { STAGING_BYTES = 1 << 20, NODE_ALIGNMENT = 16 };

static kr_status flush(staging *s) {
  KR_TRY(s->used > 0
             ? KR_BACKEND(s->context, memory.upload, s->buffer, (size_t)s->used, s->destination)
             : KR_OK);
  s->destination += s->used;
  s->used = 0;
  return KR_OK;
}

/* Appends `bytes`, a multiple of 4. If it `rounds`, they are floats that are made from doubles. */
static kr_status append(staging *s, const void *source, int64_t bytes, bool rounds) {
  for (int64_t done = 0; done < bytes;) {
    const int64_t piece = kr_min(bytes - done, STAGING_BYTES - s->used);
    if (rounds) {
      const double *from = (const double *)source + done / (int64_t)sizeof(float);
      float *to = (float *)(s->buffer + s->used);
      for (int64_t k = 0; k < piece / (int64_t)sizeof(float); k++) {
        to[k] = (float)from[k];
      }
    } else {
      memcpy(s->buffer + s->used, (const char *)source + done, (size_t)piece);
    }
    s->used += piece;
    done += piece;
    KR_TRY(s->used == STAGING_BYTES ? flush(s) : KR_OK);
  }
  return KR_OK;
}

typedef struct node_bytes {
  int64_t values, links, all;
} node_bytes;

static node_bytes bytes_of(const kr_supernodal *factors, const kr_supernode *node) {
  const int sides = kr_sides_of(factors->form);
  node_bytes bytes = {kr_supernode_values(node, sides) * kr_scalar_size(factors->dtype),
                      (int64_t)sizeof *node->links * sides * node->rows, 0};
  bytes.all = NODE_ALIGNMENT * kr_divide_up(bytes.values + bytes.links, NODE_ALIGNMENT);
  return bytes;
}

/* It leaves the host's nodes pointing to the copy. */
static kr_status copy_nodes(kr_context *context, bool rounds, kr_host_factors *host,
                            inverse *self) {
  static const char zeros[NODE_ALIGNMENT];
  kr_budget uncounted = {0};
  KR_SCOPED_ARENA(scratch, &uncounted);
  int64_t total = 0;
  for (int32_t node = 0; node < host->count; node++) {
    total += bytes_of(&self->factors, &host->nodes[node]).all;
  }
  KR_TRY(kr_allocate(context, total, 1, &self->copy));
  staging s = {context, .destination = self->copy};
  KR_TRY(KR_ARENA_ALLOC(&scratch, s.buffer, kr_min(total, STAGING_BYTES)));
  for (kr_supernode *node = host->nodes; node < host->nodes + host->count; node++) {
    const node_bytes bytes = bytes_of(&self->factors, node);
    char *place = s.destination + s.used;
    KR_TRY(append(&s, node->values, bytes.values, rounds));
    KR_TRY(append(&s, node->links, bytes.links, false));
    KR_TRY(append(&s, zeros, bytes.all - bytes.values - bytes.links, false));
    node->values = place;
    node->links = (int32_t *)(place + bytes.values);
  }
  KR_TRY(flush(&s));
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
  KR_TRY(is_host ? KR_OK : sort_by_level(arena->budget, context, factors, own));
  if (!is_host || dtype != job->dtype || context->allocate) {
    return copy_nodes(context, dtype != job->dtype, factors, self);
  }
  self->on_host = *factors;
  own->nodes = factors->nodes;
  factors->nodes = NULL;
  factors->region = (kr_region){0};
  return KR_OK;
}
