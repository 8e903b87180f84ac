/* Blocks of rows move to their new ranks in their old order, so a plan needs only their ranks. */
#include "linalg/distributed/partition.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/ops/matrix_packing.h"
#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/distributed/graph_partition.h"
#include "linalg/distributed/matrix.h"
#include "linalg/distributed/node_size.h"
#include "linalg/sparse/coordinates.h"
#include "linalg/sparse/pattern.h"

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

static void pack_blocks(const void *self, kr_rank_buffers *buffers) {
  const blocks *b = self;
  for (int64_t k = 0; k < b->p->counts[b->side]; k++) {
    kr_rank_buffers_add(buffers, b->p->ranks[b->side][k], b->items + (size_t)k * buffers->size);
  }
}

static kr_status move_blocks(const partition *p, int side, size_t size, const void *from,
                             void *to) {
  kr_budget budget = {.context = p->budget.context};
  KR_SCOPED_ARENA(scratch, &budget);
  kr_rank_buffers received;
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
  double elements = (double)kr_element_count(from) / fmax(1, (double)p->counts[side]);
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
  kr_rank_buffers received;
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

/* The rows as they were given, on the host. */
typedef struct given_rows {
  kr_par_csr a;         /* with no values */
  kr_arena *of_pattern; /* a device's, as kr_pattern_of asks */
  kr_assembly assembly;
  kr_array values;
  int32_t *parts;
  int64_t *numbers; /* the new global one of each column */
} given_rows;

/* A real entry is sent without its last member. */
typedef struct moved_entry {
  int64_t col;
  kr_complex value;
} moved_entry;

static void pack_entries(const void *self, kr_rank_buffers *buffers) {
  const given_rows *r = self;
  const kr_device_csr *a = &r->a.local;
  for (int32_t row = 0; row < a->rows; row++) {
    if (kr_only_counts(buffers, r->parts[row], a->row_ptr[row + 1] - a->row_ptr[row])) {
      continue;
    }
    KR_FOR_ROW(k, a, row) {
      moved_entry entry = {.col = r->numbers[a->col_idx[k]]};
      kr_store(&entry.value, r->values.dtype, 0, kr_load(r->values.data, r->values.dtype, k));
      kr_rank_buffers_add(buffers, r->parts[row], &entry);
    }
  }
}

/* Numbers the columns anew, and finds the starts of the rows that this rank gets. */
static kr_status renumber(kr_arena *arena, const partition *p, int32_t block, given_rows *r,
                          int32_t **starts) {
  const int64_t rows = p->counts[1] * block;
  const kr_device_csr *a = &r->a.local;
  kr_columns_map map;
  int64_t *own = NULL;
  int32_t *lengths = NULL;
  KR_TRY(kr_columns_map_create(arena, rows, &map));
  KR_TRY(KR_ARENA_ALLOC(arena, own, rows));
  KR_TRY(KR_ARENA_ALLOC(arena, r->numbers, a->cols));
  KR_TRY(KR_ARENA_ALLOC(arena, lengths, a->rows));
  KR_TRY(KR_ARENA_ALLOC(arena, *starts, rows + 1));
  for (int64_t row = 0; row < rows; row++) {
    own[row] = kr_first_column(&map) + row;
  }
  KR_TRY(move_blocks(p, 1, (size_t)block * sizeof *own, own, r->numbers));
  KR_TRY(kr_fetch_ghost_items(arena->budget, &r->a.map, sizeof *r->numbers, r->numbers));

  for (int32_t row = 0; row < a->rows; row++) {
    lengths[row] = a->row_ptr[row + 1] - a->row_ptr[row];
  }
  KR_TRY(move_blocks(p, 0, (size_t)block * sizeof *lengths, lengths, *starts + 1));
  for (int64_t row = 0, total = 0; row < rows; row++) {
    total += (*starts)[row + 1];
    KR_TRY(kr_check_csr_size(total));
    (*starts)[row + 1] = (int32_t)total;
  }
  return KR_OK;
}

static const kr_operator_type partitioned_type = {
    .name = "a partitioned matrix",
    .without_values = "; make it again",
    .destroy = kr_distributed_destroy,
    KR_DISTRIBUTED_METHODS,
};

/* `like` is the matrix as it was given. The arenas of `r` are emptied on the way. */
static kr_status move_matrix(kr_arena *arena, const partition *p, int32_t block, given_rows *r,
                             const kr_sparse *like, kr_operator **out) {
  kr_context *context = p->budget.context;
  const int64_t rows = p->counts[1] * block;
  const kr_dtype dtype = like->values.dtype;
  const size_t size = sizeof(int64_t) + (dtype == KR_C128 ? 2 : 1) * sizeof(double);
  KR_SCOPED_ARENA(scratch, arena->budget);
  int32_t *starts = NULL;
  kr_rank_buffers received;
  KR_TRY(renumber(&scratch, p, block, r, &starts));
  KR_TRY(kr_alltoallv(&scratch, context, (kr_packer){size, pack_entries, r}, NULL, &received));
  kr_arena_end(arena);
  kr_arena_end(r->of_pattern);

  kr_sparse moved = {KR_CSR, like->symmetry, .rows = rows, .cols = like->cols};
  moved.row_index = kr_array_vector(NULL, starts, KR_I32, rows + 1);
  moved.col_index = kr_array_vector(NULL, received.items, KR_I64, starts[rows]);
  moved.values = kr_array_vector(NULL, (int64_t *)received.items + 1, dtype, starts[rows]);
  moved.col_index.strides[0] = moved.values.strides[0] = (int64_t)size;
  KR_TRY(kr_distributed_create(context, &moved, rows, out));
  (*out)->type = &partitioned_type;
  return KR_OK;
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

/* By a sample of the entries. A bad index is left for the constructor to name. */
static kr_status is_poorly_divided(kr_context *context, const kr_sparse *rows,
                                   const kr_columns_map *map, int64_t block_size, bool *out) {
  const double most_cut = 0.04;
  const int64_t least_rows = 100; /* on a rank; with fewer no division is good */
  const int64_t step = 61;        /* a prime, so that it keeps step with no row's length */
  KR_SCOPED_TEMPORARIES(scope);
  kr_array sample = rows->col_index;
  double sums[] = {0, 0, block_size > 0 && rows->rows % block_size != 0};
  if (kr_array_check(&sample, "") == KR_OK && sample.ndim == 1 &&
      (sample.dtype == KR_I32 || sample.dtype == KR_I64)) {
    sample.shape[0] /= step;
    sample.strides[0] *= step;
    KR_TRY(kr_scope_copy(&scope, NULL, &sample, &sample));
    for (int64_t k = 0; k < sample.shape[0]; k++) {
      sums[0] += !kr_is_own_column(map, kr_index_at(&sample, k) - rows->index_base);
    }
    sums[1] = (double)sample.shape[0];
  }
  KR_TRY(kr_allreduce_sum(context, sums, sizeof sums));
  *out = sums[0] > most_cut * sums[1] && sums[2] == 0 && rows->cols >= least_rows * map->ranks;
  return KR_OK;
}

/* `*is_better` says whether the parts cut far fewer entries than the given order. */
static kr_status find_parts(kr_arena *arena, const kr_sparse *rows, int *block, given_rows *r,
                            bool *is_better) {
  const double least_gain = 1.5;
  kr_context *context = arena->budget->context;
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_sparse local;
  kr_pattern pattern;
  double cuts[2];
  KR_TRY(kr_number_locally(arena, &scratch, rows, &r->a.map, &local));
  KR_TRY(kr_pattern_of(r->of_pattern, &local, &pattern));
  kr_arena_end(&scratch);
  r->a.local = pattern.csr;
  r->assembly = pattern.assembly;
  KR_TRY(*block > 0 ? KR_OK : kr_find_node_size(arena, &r->a.local, block));
  KR_TRY(kr_partition_rows(arena, &r->a, *block, &r->parts));
  KR_TRY(count_cut(context, &r->a.local, NULL, &cuts[0]));
  KR_TRY(count_cut(context, &r->a.local, r->parts, &cuts[1]));
  *is_better = least_gain * cuts[1] <= cuts[0];
  return KR_OK;
}

/* Puts them on the host, in the order of the pattern. */
static kr_status assemble_values(kr_arena *arena, kr_scope *scope, given_rows *r) {
  if (!kr_is_local(&r->values, kr_context_resolve(NULL)) || !kr_is_contiguous(&r->values)) {
    KR_TRY(kr_scope_copy(scope, NULL, &r->values, &r->values));
  }
  if (r->assembly.sources) {
    kr_matrix sums = {.dtype = r->values.dtype};
    KR_TRY(kr_arena_resize(arena, r->a.local.nonzeros, (size_t)kr_dtype_size(sums.dtype),
                           &sums.csr.values));
    for (int32_t k = 0; k < r->a.local.nonzeros; k++) {
      kr_assemble_entry(&sums, &r->assembly, r->values.data, k);
    }
    r->values.data = sums.csr.values;
  }
  return KR_OK;
}

static kr_status build(kr_context *context, const kr_sparse *rows, int64_t block_size,
                       kr_operator **op, partition **out) {
  KR_TRY(kr_check_distributed_rows(context, rows, rows ? rows->rows : 0));
  KR_REQUIRE(block_size >= 0 && block_size <= INT32_MAX, "block_size is %" PRId64, block_size);
  KR_TRY(kr_check_same_on_ranks(context, &(kr_named_value){"block_size", (double)block_size}, 1));
  kr_budget budget = {.context = context};
  KR_SCOPED_ARENA(scratch, &budget);
  KR_SCOPED_TEMPORARIES(scope);
  KR_SCOPED_DEVICE_ARENA(of_pattern, &budget, kr_context_resolve(NULL));
  given_rows r = {.of_pattern = &of_pattern, .values = rows->values};
  int block = (int)block_size;
  bool moves = false;
  KR_TRY(kr_columns_map_create(&scratch, rows->rows, &r.a.map));
  KR_TRY(kr_ranks_of(context) ? is_poorly_divided(context, rows, &r.a.map, block_size, &moves)
                              : KR_OK);
  KR_TRY(moves ? find_parts(&scratch, rows, &block, &r, &moves) : KR_OK);
  if (!moves) {
    kr_arena_end(&scratch);
    kr_arena_end(&of_pattern);
    return kr_distributed_create(context, rows, rows->rows, op);
  }

  KR_TRY(assemble_values(&scratch, &scope, &r));
  KR_TRY(make_plan(context, r.parts, r.a.local.rows, block, out));
  return move_matrix(&scratch, *out, block, &r, rows, op);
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
