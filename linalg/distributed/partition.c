/* Blocks of rows move to their new ranks in their old order, so a plan needs only their ranks. */
#include "linalg/distributed/partition.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/distributed/graph_partition.h"
#include "linalg/distributed/matrix.h"
#include "linalg/distributed/node_size.h"
#include "linalg/distributed/operator_rows.h"

typedef struct kr_partition {
  kr_budget budget;
  kr_arena arena;
  int64_t counts[2]; /* of this rank's blocks: before, and after */
  int32_t *ranks[2]; /* for each of those: where it goes, or where it came from */
} partition;

void kr_partition_destroy(partition *p) {
  if (p) {
    kr_arena_end(&p->arena);
    kr_context_destroy(p->budget.context);
    free(p);
  }
}

typedef struct blocks {
  const partition *p;
  int side;
  const char *items;
} blocks;

static void pack_blocks(const void *self, kr_send_buffers *buffers) {
  const blocks *b = self;
  for (int64_t k = 0; k < b->p->counts[b->side]; k++) {
    kr_send_buffers_add(buffers, b->p->ranks[b->side][k], b->items + (size_t)k * buffers->size);
  }
}

static kr_status move_blocks(const partition *p, int side, size_t size, const void *from,
                             void *to) {
  kr_budget budget = {.context = p->budget.context};
  KR_SCOPED_ARENA(scratch, &budget);
  kr_send_buffers received;
  KR_TRY(kr_alltoallv(&scratch, budget.context,
                      (kr_packer){size, pack_blocks, &(blocks){p, side, from}}, NULL, &received));
  for (int64_t k = 0; k < p->counts[!side]; k++) {
    memcpy((char *)to + (size_t)k * size,
           (char *)received.items + (size_t)received.starts[p->ranks[!side][k]]++ * size, size);
  }
  return KR_OK;
}

static kr_status move_array(const partition *p, int side, const kr_array *from,
                            const kr_array *to) {
  KR_TRY(kr_array_check(from, "from"));
  KR_TRY(kr_array_check_output(to, "to"));
  KR_REQUIRE(from->dtype == to->dtype && kr_dtype_size(to->dtype) % 4 == 0,
             "the arrays are %s and %s; they must have one dtype, of 4 bytes or more",
             kr_dtype_name(from->dtype), kr_dtype_name(to->dtype));
  double elements = p->counts[side] > 0 ? (double)(kr_element_count(from) / p->counts[side]) : 0;
  KR_TRY(kr_allreduce_max(p->budget.context, &elements, 1));
  const int64_t each = (int64_t)elements;
  KR_REQUIRE(each > 0 && kr_element_count(from) == each * p->counts[side] &&
                 kr_element_count(to) == each * p->counts[!side],
             "the arrays have shapes %s and %s, but this rank's %" PRId64
             " blocks of rows become %" PRId64,
             kr_format_shape(from).text, kr_format_shape(to).text, p->counts[side],
             p->counts[!side]);

  KR_SCOPED_TEMPORARIES(scope);
  kr_array given;
  kr_array moved;
  KR_TRY(kr_scope_copy(&scope, NULL, from, &given));
  KR_TRY(kr_scope_array(&scope, NULL, to->dtype, to->ndim, to->shape, &moved));
  KR_TRY(move_blocks(p, side, (size_t)(each * kr_dtype_size(to->dtype)), given.data, moved.data));
  KR_TRY(kr_copy(&moved, to));
  return kr_context_synchronize(to->context);
}

kr_status kr_partition_move(const partition *p, int is_backward, const kr_array *from,
                            const kr_array *to) {
  kr_enter(p->budget.context);
  return kr_sync_and_leave(p->budget.context, move_array(p, is_backward != 0, from, to));
}

static kr_status make_plan(kr_context *context, const int32_t *parts, int32_t rows, int32_t block,
                           partition **out) {
  KR_TRY(kr_host_allocate(1, sizeof **out, (void **)out));
  partition *p = *out;
  p->budget.context = kr_context_retain(context);
  p->arena.budget = &p->budget;
  p->counts[0] = rows / block;
  KR_TRY(KR_ARENA_ALLOC(&p->arena, p->ranks[0], p->counts[0]));
  for (int64_t k = 0; k < p->counts[0]; k++) {
    p->ranks[0][k] = parts[k * block];
  }

  KR_SCOPED_ARENA(scratch, &p->budget);
  kr_send_buffers received;
  const kr_packer packer = {sizeof(int32_t), pack_blocks,
                            &(blocks){p, 0, (const char *)p->ranks[0]}};
  KR_TRY(kr_alltoallv(&scratch, context, packer, NULL, &received));
  p->counts[1] = received.starts[kr_rank_count(context)];
  KR_TRY(KR_ARENA_ALLOC(&p->arena, p->ranks[1], p->counts[1]));
  for (int64_t k = 0, rank = 0; k < p->counts[1]; k++) {
    while (k == received.starts[rank + 1]) {
      rank++;
    }
    p->ranks[1][k] = (int32_t)rank;
  }
  return KR_OK;
}

typedef struct renumbered {
  const kr_par_csr *a;
  const int32_t *parts;
  int64_t *numbers; /* the new global one of each column */
} renumbered;

static void pack_entries(const void *self, kr_send_buffers *buffers) {
  const renumbered *r = self;
  const kr_host_csr a = kr_host_view(&r->a->local);
  for (int32_t row = 0; row < a.rows; row++) {
    KR_FOR_ROW(k, &a, row) {
      const double complex value = kr_value_at(&a, k);
      const kr_triple entry = {
          r->numbers[row], r->numbers[a.col_idx[k]], {creal(value), cimag(value)}};
      kr_send_buffers_add(buffers, r->parts[row], &entry);
    }
  }
}

/* `like` is the matrix as it was given. */
static kr_status move_matrix(kr_arena *arena, const partition *p, int32_t block, renumbered r,
                             const kr_sparse *like, kr_operator **out) {
  kr_context *context = p->budget.context;
  const int64_t rows = p->counts[1] * block;
  kr_columns_map map;
  int64_t *own = NULL;
  KR_TRY(kr_columns_map_create(arena, rows, &map));
  KR_TRY(KR_ARENA_ALLOC(arena, own, rows));
  KR_TRY(KR_ARENA_ALLOC(arena, r.numbers, r.a->local.cols));
  for (int64_t row = 0; row < rows; row++) {
    own[row] = kr_first_column(&map) + row;
  }
  KR_TRY(move_blocks(p, 1, (size_t)block * sizeof *own, own, r.numbers));
  KR_TRY(kr_fetch_ghost_items(arena->budget, &r.a->map, sizeof *r.numbers, r.numbers));

  kr_send_buffers sent;
  kr_send_buffers received;
  KR_TRY(kr_alltoallv(arena, context, (kr_packer){sizeof(kr_triple), pack_entries, &r}, &sent,
                      &received));
  kr_arena_drop(arena, sent.items);
  kr_triple *entries = received.items;
  const int64_t count = received.starts[map.ranks];
  for (kr_triple *e = entries; e < entries + count; e++) {
    e->row -= kr_first_column(&map);
    kr_store(&e->value, like->values.dtype, 0, e->value);
  }
  kr_sparse moved = {KR_COO, like->symmetry, .rows = rows, .cols = like->cols};
  moved.row_index =
      (kr_array){&entries->row, NULL, KR_I64, 1, .shape = {count}, .strides = {sizeof *entries}};
  moved.col_index = moved.values = moved.row_index;
  moved.col_index.data = &entries->col;
  moved.values.data = &entries->value;
  moved.values.dtype = like->values.dtype;
  return kr_distributed_create(context, &moved, rows, out);
}

/* The entries that would couple the ranks, over all of them. Null `parts` are the present ranks. */
static kr_status count_cut(kr_context *context, const kr_device_csr *a, const int32_t *parts,
                           double *out) {
  *out = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      *out += parts ? parts[a->col_idx[k]] != parts[row] : a->col_idx[k] >= a->rows;
    }
  }
  return kr_allreduce_sum(context, out, sizeof *out);
}

static kr_status is_poorly_divided(const kr_operator *op, int64_t block_size, bool *out) {
  const double most_cut = 0.04;
  const int64_t least_rows = 100; /* on a rank; with fewer no division is good */
  const kr_operator *coupling = kr_distributed_of(op)->blocks[KR_OFFDIAG];
  double sums[] = {(double)coupling->info.nonzeros, (double)op->info.nonzeros,
                   block_size > 0 && op->info.rows % block_size != 0};
  KR_TRY(kr_allreduce_sum(op->context, sums, sizeof sums));
  *out = sums[0] > most_cut * sums[1] && sums[2] == 0 &&
         op->total_rows >= least_rows * kr_rank_count(op->context);
  return KR_OK;
}

static kr_status build(kr_context *context, const kr_sparse *rows, int64_t block_size,
                       kr_operator **op, partition **out) {
  const double least_gain = 1.5;
  KR_REQUIRE(rows, "the matrix is null");
  KR_REQUIRE(block_size >= 0 && block_size <= INT32_MAX, "block_size is %" PRId64, block_size);
  KR_TRY(kr_check_same_on_ranks(context, &(kr_named_value){"block_size", (double)block_size}, 1));
  KR_TRY(kr_distributed_create(context, rows, rows->rows, op));
  bool is_poor = false;
  KR_TRY(kr_ranks_of(context) ? is_poorly_divided(*op, block_size, &is_poor) : KR_OK);
  if (!is_poor) {
    return KR_OK;
  }

  kr_budget budget = {.context = context};
  KR_SCOPED_ARENA(scratch, &budget);
  kr_par_csr a;
  int block = (int)block_size;
  int32_t *parts = NULL;
  double cuts[2];
  KR_TRY(kr_list_rows(&scratch, *op, kr_reals_per_entry((*op)->info.dtype), &a));
  KR_TRY(block > 0 ? KR_OK : kr_find_node_size(&scratch, &a.local, &block));
  KR_TRY(kr_partition_rows(&scratch, &a, block, &parts));
  KR_TRY(count_cut(context, &a.local, NULL, &cuts[0]));
  KR_TRY(count_cut(context, &a.local, parts, &cuts[1]));
  if (least_gain * cuts[1] > cuts[0]) {
    return KR_OK;
  }
  kr_operator_destroy(*op);
  *op = NULL;
  KR_TRY(make_plan(context, parts, a.local.rows, block, out));
  return move_matrix(&scratch, *out, block, (renumbered){&a, .parts = parts}, rows, op);
}

kr_status kr_partitioned_create(kr_context *context, const kr_sparse *rows, int64_t block_size,
                                kr_operator **out, partition **plan) {
  *out = NULL;
  *plan = NULL;
  kr_enter(context);
  const kr_status status = kr_operator_finish(
      kr_sync_and_leave(context, build(context, rows, block_size, out, plan)), out);
  if (status != KR_OK) {
    kr_partition_destroy(*plan);
    *plan = NULL;
  }
  return status;
}
