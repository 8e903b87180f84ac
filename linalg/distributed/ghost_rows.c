/* A distributed matrix's symmetry test, Jacobi weights and scaling need entries from neighbouring
   ranks. So each rank assembles this square matrix on the host, and runs the CPU's kernels on it:

     diagonal block                 off-diagonal block    0
     ghost rows in local columns    their diagonal        S
     0                              S                     0

   S is diagonal, and stands for the rest of each ghost row, of which only the scale matters. */
#include <string.h>

#include "kernels/ops/matrix_entries.h"
#include "linalg/array/buffer.h"
#include "linalg/distributed/local_entries.h"
#include "linalg/distributed/matrix.h"
#include "linalg/sparse/csr_transfer.h"

typedef struct ghost_rows {
  const kr_operator *op;
  const kr_distributed *self;
  int64_t first; /* the global index of the first local row */
  kr_sparse blocks[KR_BLOCKS];
  int32_t *sent_rows; /* a host copy of the halo's `sent_rows` */
  kr_matrix a;
} ghost_rows;

static kr_status bring_to_host(kr_scope *scope, const kr_operator *block, kr_sparse *out) {
  KR_TRY(kr_operator_get_entries(block, out));
  kr_array *const arrays[] = {&out->row_index, &out->col_index, &out->values};
  for (int k = 0; k < 3 && !block->context->backend->host_memory; k++) {
    KR_TRY(kr_scope_copy(scope, NULL, arrays[k], arrays[k]));
  }
  return KR_OK;
}

static kr_csr csr_of(const kr_sparse *block) {
  return (kr_csr){block->row_index.data, block->col_index.data, block->values.data};
}

/* Sends each entry of the off-diagonal block to its column's owner, as part of a ghost row. */
static void pack_entries(const void *self, kr_rank_buffers *buffers) {
  const ghost_rows *s = self;
  const kr_columns_map *map = &s->self->map;
  const kr_csr offdiag = csr_of(&s->blocks[KR_OFFDIAG]);
  for (int64_t i = 0; i < s->blocks[KR_OFFDIAG].rows; i++) {
    for (int32_t k = offdiag.row_ptr[i]; k < offdiag.row_ptr[i + 1]; k++) {
      const kr_triple entry = {s->first + s->self->boundary[i], map->ghosts[offdiag.col_idx[k]],
                               kr_load(offdiag.values, s->a.dtype, k)};
      kr_rank_buffers_add(buffers, kr_owner_of(map, entry.col), &entry);
    }
  }
}

typedef struct ghost_row_summary {
  kr_complex diagonal;
  double scale;
} ghost_row_summary;

/* Sends a summary of each local row to the ranks that have it as a ghost. */
static void pack_summaries(const void *self, kr_rank_buffers *buffers) {
  const ghost_rows *s = self;
  const kr_halo_buffer *out = &s->self->halo.out;
  const int32_t *rows = s->sent_rows;
  for (const kr_neighbour *n = out->neighbours; n < out->neighbours + out->neighbour_count; n++) {
    for (int64_t k = n->first; k < n->first + n->count; k++) {
      const ghost_row_summary o = {kr_entry(&s->a, rows[k], rows[k]), kr_row_scale(&s->a, rows[k])};
      kr_rank_buffers_add(buffers, n->rank, &o);
    }
  }
}

static void append(kr_matrix *a, int64_t column, kr_complex value) {
  a->csr.col_idx[a->nonzeros] = (int32_t)column;
  kr_store(a->csr.values, a->dtype, a->nonzeros++, value);
}

static void append_row(kr_matrix *a, const kr_sparse *block, int64_t row, int64_t first_column) {
  const kr_csr csr = csr_of(block);
  for (int32_t k = csr.row_ptr[row]; k < csr.row_ptr[row + 1]; k++) {
    append(a, first_column + csr.col_idx[k], kr_load(csr.values, a->dtype, k));
  }
}

static void append_own_rows(ghost_rows *s) {
  kr_matrix *a = &s->a;
  const int64_t n = s->op->info.rows;
  for (int64_t row = 0, i = 0; row < n; row++) {
    if (s->blocks[KR_DIAG].rows > 0) {
      append_row(a, &s->blocks[KR_DIAG], row, 0);
    }
    if (i < s->blocks[KR_OFFDIAG].rows && s->self->boundary[i] == row) {
      append_row(a, &s->blocks[KR_OFFDIAG], i++, n);
    }
    a->csr.row_ptr[row + 1] = (int32_t)a->nonzeros;
  }
}

/* The received entries are sorted by row. Entries whose row is not a ghost here are skipped. */
static void append_ghosts(ghost_rows *s, const kr_triple *entry, int64_t count,
                          const ghost_row_summary *summaries) {
  kr_matrix *a = &s->a;
  const kr_columns_map *map = &s->self->map;
  const kr_triple *end = entry + count;
  const int64_t n = s->op->info.rows;
  for (int64_t k = 0; k < map->ghost_count; k++) {
    for (; entry < end && entry->row <= map->ghosts[k]; entry++) {
      if (entry->row == map->ghosts[k]) {
        append(a, entry->col - s->first, entry->value);
      }
    }
    append(a, n + k, summaries[k].diagonal);
    append(a, n + map->ghost_count + k, (kr_complex){summaries[k].scale, 0});
    a->csr.row_ptr[n + k + 1] = (int32_t)a->nonzeros;
  }
  for (int64_t k = 0; k < map->ghost_count; k++) {
    append(a, n + k, (kr_complex){summaries[k].scale, 0});
    a->csr.row_ptr[n + map->ghost_count + k + 1] = (int32_t)a->nonzeros;
  }
}

static kr_status allocate_matrix(kr_arena *arena, int64_t entries, kr_matrix *a) {
  if (kr_max(entries, a->rows) > INT32_MAX) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "a rank has over 2^31 entries with its neighbours'; use more ranks");
  }
  KR_TRY(KR_ARENA_ALLOC(arena, a->slices, kr_slice_count(a))); /* unread, given CSR arrays */
  KR_TRY(KR_ARENA_ALLOC(arena, a->csr.row_ptr, a->rows + 1));
  KR_TRY(KR_ARENA_ALLOC(arena, a->csr.col_idx, entries));
  return kr_arena_resize(arena, entries, (size_t)kr_scalar_size(a->dtype), &a->csr.values);
}

typedef enum extent { WHOLE_ROWS, COUPLING_ALONE } extent;

static kr_status gather_ghost_rows(kr_arena *arena, const kr_operator *op, extent taken,
                                   ghost_rows *s) {
  kr_context *context = op->context;
  const kr_distributed *self = kr_distributed_of(op);
  const int64_t side = op->info.rows + 2 * self->map.ghost_count;
  *s = (ghost_rows){op, self, self->map.starts[kr_rank(context)],
                    .a = {op->info.dtype, .rows = side, .cols = side}};

  KR_SCOPED_TEMPORARIES(scope);
  const kr_halo *halo = &self->halo;
  const int64_t sent = halo->out.space.length;
  KR_TRY(KR_ARENA_ALLOC(arena, s->sent_rows, sent));
  KR_TRY(sent > 0 ? KR_BACKEND(context, memory.download, halo->sent_rows,
                               (size_t)sent * sizeof *s->sent_rows, s->sent_rows)
                  : KR_OK);
  KR_TRY(taken == WHOLE_ROWS ? bring_to_host(&scope, self->blocks[KR_DIAG], &s->blocks[KR_DIAG])
                             : KR_OK);
  KR_TRY(bring_to_host(&scope, self->blocks[KR_OFFDIAG], &s->blocks[KR_OFFDIAG]));

  kr_rank_buffers entries;
  kr_rank_buffers summaries;
  KR_TRY(kr_alltoallv(arena, context, (kr_packer){sizeof(kr_triple), pack_entries, s}, NULL,
                      &entries));
  const int64_t count = entries.starts[kr_rank_count(context)];
  const int64_t on_diagonals = 3 * self->map.ghost_count; /* the ghosts' diagonal, and S twice */
  const int64_t own = (taken == WHOLE_ROWS ? op : self->blocks[KR_OFFDIAG])->info.nonzeros;
  KR_TRY(allocate_matrix(arena, own + count + on_diagonals, &s->a));
  append_own_rows(s);
  KR_TRY(kr_alltoallv(arena, context, (kr_packer){sizeof(ghost_row_summary), pack_summaries, s},
                      NULL, &summaries));
  append_ghosts(s, entries.items, count, summaries.items);
  return KR_OK;
}

static int64_t global_number(const ghost_rows *s, int64_t local) {
  const int64_t n = s->op->info.rows;
  return local < 0 ? -1 : local < n ? s->first + local : s->self->map.ghosts[local - n];
}

static kr_status find_first_asymmetry(const ghost_rows *s, bool conjugate, kr_asymmetry *out) {
  kr_context *context = s->op->context;
  KR_TRY(KR_BACKEND(kr_context_resolve(NULL), sparse.find_asymmetry, &s->a, conjugate, out));
  out->row = global_number(s, out->row);
  out->col = out->row < 0 ? -1 : global_number(s, out->col);
  int finder = 0;
  KR_TRY(kr_allreduce_maxloc(context, out->row >= 0, &finder));
  return kr_bcast(context, finder, out, sizeof *out);
}

/* The block and the coupling are each judged by their own scale, which is stricter. That spares
   most symmetric matrices a copy of their rows. */
static kr_status has_symmetric_parts(kr_operator *op, bool conjugate, bool *out) {
  kr_operator *block = kr_distributed_of(op)->blocks[KR_DIAG];
  KR_SCOPED_ARENA(scratch, &kr_distributed_of(op)->budget);
  kr_asymmetry found = {.row = -1};
  KR_TRY(block->info.rows > 0 ? block->type->find_asymmetry(block, conjugate, &found) : KR_OK);
  *out = found.row < 0;
  KR_TRY(kr_allreduce_and(op->context, out));
  if (*out) {
    ghost_rows s;
    KR_TRY(gather_ghost_rows(&scratch, op, COUPLING_ALONE, &s));
    KR_TRY(find_first_asymmetry(&s, conjugate, &found));
    *out = found.row < 0;
  }
  return KR_OK;
}

kr_status kr_distributed_update_symmetry(kr_operator *op) {
  kr_distributed *self = kr_distributed_of(op);
  KR_SCOPED_ARENA(scratch, &self->budget);
  const bool is_complex = kr_is_complex(op->info.dtype);
  ghost_rows s = {0};
  kr_asymmetry found[2] = {{.row = -1, .col = -1}, {.row = -1, .col = -1}};
  for (int conjugate = !is_complex; op->is_square && conjugate < 2; conjugate++) {
    bool is_symmetric = false;
    KR_TRY(has_symmetric_parts(op, conjugate, &is_symmetric));
    KR_TRY(is_symmetric || s.op ? KR_OK : gather_ghost_rows(&scratch, op, WHOLE_ROWS, &s));
    KR_TRY(is_symmetric ? KR_OK : find_first_asymmetry(&s, conjugate, &found[conjugate]));
  }
  if (op->is_square) {
    self->asymmetries[false] = found[!is_complex];
    self->asymmetries[true] = found[true];
  }
  return KR_OK;
}

kr_status kr_distributed_jacobi(kr_operator *op, const kr_jacobi *jacobi, kr_range *out) {
  KR_SCOPED_ARENA(scratch, &kr_distributed_of(op)->budget);
  const size_t size = (size_t)kr_dtype_size(jacobi->dtype);
  ghost_rows s;
  kr_jacobi on_host = {jacobi->shift, jacobi->dtype, .weights = NULL};
  KR_TRY(gather_ghost_rows(&scratch, op, WHOLE_ROWS, &s));
  KR_TRY(kr_arena_resize(&scratch, s.a.rows, size, &on_host.weights));
  KR_TRY(KR_BACKEND(kr_context_resolve(NULL), sparse.jacobi, &s.a, &on_host, out));

  *out = (kr_range){INFINITY, 0}; /* recomputed without the ghost rows */
  for (int64_t row = 0; row < op->info.rows; row++) {
    const double weight = kr_load(on_host.weights, jacobi->dtype, row).re;
    *out = (kr_range){fmin(out->low, weight), fmax(out->high, weight)};
  }
  return op->info.rows > 0 ? KR_BACKEND(op->context, memory.upload, on_host.weights,
                                        (size_t)op->info.rows * size, jacobi->weights)
                           : KR_OK;
}

kr_status kr_local_entries_of(kr_arena *arena, kr_operator *op, kr_local_entries *out) {
  const int reals = kr_reals_per_entry(op->info.dtype);
  *out = (kr_local_entries){op, .own = (int32_t)op->info.rows};
  if (!op->diag_block) {
    return kr_csr_of(arena, op, reals, &out->a);
  }
  ghost_rows s;
  KR_TRY(gather_ghost_rows(arena, op, WHOLE_ROWS, &s));
  out->ghosts = (int32_t)s.self->map.ghost_count;
  out->map = s.self->map;

  const int32_t side = (int32_t)s.a.rows;
  out->a = (kr_host_csr){side, side, reals, s.a.csr.row_ptr, s.a.csr.col_idx, NULL, s.a.nonzeros};
  KR_TRY(KR_ARENA_ALLOC(arena, out->a.values, s.a.nonzeros * reals));
  for (int64_t k = 0; k < s.a.nonzeros; k++) {
    kr_store(out->a.values, kr_widest_of_kind(s.a.dtype), k, kr_load(s.a.csr.values, s.a.dtype, k));
  }
  kr_arena_drop(arena, s.a.csr.values);
  return KR_OK;
}
