#include "linalg/distributed/row_exchange.h"

#include "linalg/array/array.h"
#include "linalg/sparse/csr_transfer.h"

static kr_status upload_indices(kr_arena *arena, const int32_t *indices, int64_t count,
                                const int32_t **out) {
  int32_t *copy = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, copy, count));
  *out = copy;
  return count > 0 ? KR_ON_ARENA(arena, memory.upload, indices, (size_t)count * sizeof *copy, copy)
                   : KR_OK;
}

kr_status kr_address_ghosts(kr_arena *arena, const kr_columns_map *map, kr_rank_buffers *out) {
  int32_t *numbers = NULL;
  *out = (kr_rank_buffers){.size = sizeof *numbers};
  KR_TRY(KR_ARENA_ALLOC(arena, out->starts, map->ranks + 1));
  KR_TRY(KR_ARENA_ALLOC(arena, numbers, map->ghost_count));
  for (int64_t k = 0; k < map->ghost_count; k++) {
    numbers[k] = (int32_t)(kr_own_columns(map) + k);
    out->starts[kr_owner_of(map, map->ghosts[k]) + 1]++;
  }
  for (int rank = 0; rank < map->ranks; rank++) {
    out->starts[rank + 1] += out->starts[rank];
  }
  out->items = numbers;
  return KR_OK;
}

static kr_status bring_rows(kr_arena *arena, kr_context *device, const kr_device_csr *a,
                            kr_selection rows, kr_host_csr *out) {
  if (kr_context_resolve(device)->backend->host_memory) {
    const kr_host_csr whole = kr_host_view(a);
    return kr_csr_select(arena, &whole, rows, (kr_selection){.count = a->cols}, out);
  }
  KR_SCOPED_DEVICE_ARENA(scratch, arena->budget, device);
  kr_column_selection job = {.count = rows.count,
                             .out = kr_csr_shape(rows.count, a->rows, a->reals_per_entry)};
  kr_device_csr picked;
  KR_TRY(upload_indices(&scratch, rows.picks, rows.count, &job.picks));
  KR_TRY(KR_BUILD_CSR(&scratch, select_columns, kr_rows_of(&job.out), &job));
  KR_TRY(kr_device_spgemm(&scratch, &(kr_csr_product){2, {job.out, *a}}, INFINITY, &picked));
  KR_TRY(kr_device_csr_copy(arena, device, &picked, &picked));
  *out = kr_host_view(&picked);
  return KR_OK;
}

typedef struct picked_rows {
  const kr_columns_map *rows, *cols;
  const kr_rank_buffers *picks;
  kr_host_csr entries;
} picked_rows;

static void pack_rows(const void *self, kr_rank_buffers *buffers) {
  const picked_rows *p = self;
  const int32_t *picks = p->picks->items;
  for (int rank = 0; rank < p->rows->ranks; rank++) {
    for (int64_t i = p->picks->starts[rank]; i < p->picks->starts[rank + 1]; i++) {
      const int64_t row = kr_global_column(p->rows, picks[i]);
      KR_FOR_ROW(k, &p->entries, i) {
        const double complex value = kr_value_at(&p->entries, k);
        const kr_triple entry = {
            row, kr_global_column(p->cols, p->entries.col_idx[k]), {creal(value), cimag(value)}};
        kr_rank_buffers_add(buffers, rank, &entry);
      }
    }
  }
}

kr_status kr_send_rows(kr_arena *arena, kr_context *device, const kr_par_csr *a,
                       const kr_columns_map *rows, const kr_rank_buffers *picks, kr_triples *out) {
  picked_rows p = {rows, &a->map, .picks = picks};
  kr_rank_buffers sent;
  kr_rank_buffers received;
  KR_TRY(kr_check_csr_size(picks->starts[rows->ranks]));
  const kr_selection all = {(int32_t)picks->starts[rows->ranks], .picks = picks->items};
  KR_TRY(bring_rows(arena, device, &a->local, all, &p.entries));
  KR_TRY(kr_alltoallv(arena, arena->budget->context, (kr_packer){sizeof(kr_triple), pack_rows, &p},
                      &sent, &received));
  kr_csr_drop(arena, &p.entries);
  kr_arena_drop(arena, sent.items);

  *out = (kr_triples){received.items, received.starts[rows->ranks]};
  for (int64_t k = 0, global = -1, local = 0; k < out->count; k++) {
    local = out->items[k].row == global ? local : kr_local_column(rows, out->items[k].row);
    global = out->items[k].row;
    out->items[k].row = local;
  }
  return KR_OK;
}

kr_status kr_renumber_ghosts(kr_arena *arena, const kr_columns_map *map, int32_t *columns,
                             kr_par_csr *a) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_columns_map old = a->map;
  kr_ghost_renumbering job = {a->local.col_idx, .own = kr_par_own_columns(a)};
  a->map = *map;
  a->local.cols = job.own + (int32_t)map->ghost_count;
  if (map->ghost_count == old.ghost_count) { /* one list contains the other, so they are equal */
    return KR_OK;
  }
  int32_t *numbers = NULL;
  KR_TRY(KR_ARENA_ALLOC_ON_HOST(&scratch, numbers, old.ghost_count));
  for (int64_t k = 0; k < old.ghost_count; k++) {
    numbers[k] = (int32_t)kr_local_column(map, old.ghosts[k]);
  }
  KR_TRY(upload_indices(&scratch, numbers, old.ghost_count, &job.numbers));
  KR_TRY(columns ? KR_OK : KR_ARENA_ALLOC(arena, columns, a->local.nonzeros));
  a->local.col_idx = job.out = columns;
  return KR_PASS(arena, renumber_ghosts, kr_items(a->local.nonzeros), &job);
}

/* A product with the identity sorts the rows, and adds up the entries that share a place. */
static kr_status assemble(kr_arena *arena, kr_triples entries, const kr_columns_map *map,
                          kr_device_csr *out) {
  kr_host_csr loose;
  kr_host_csr identity;
  KR_TRY(
      kr_csr_create(arena, out->rows + 1L, out->cols, out->reals_per_entry, entries.count, &loose));
  for (int64_t k = 0; k < entries.count; k++) {
    loose.row_ptr[entries.items[k].row + 2]++;
  }
  loose.rows--;
  for (int32_t row = 0; row < loose.rows; row++) {
    loose.row_ptr[row + 2] += loose.row_ptr[row + 1];
  }
  bool is_sorted = true;
  for (const kr_triple *e = entries.items; e < entries.items + entries.count; e++) {
    kr_put_entry(&loose, loose.row_ptr[e->row + 1]++, (int32_t)kr_local_column(map, e->col),
                 __builtin_complex(e->value.re, e->value.im));
  }
  for (int32_t row = 0; is_sorted && row < loose.rows; row++) {
    for (int32_t k = loose.row_ptr[row] + 1; k < loose.row_ptr[row + 1]; k++) {
      is_sorted &= loose.col_idx[k - 1] < loose.col_idx[k];
    }
  }
  if (!is_sorted) {
    KR_TRY(kr_csr_selection_matrix(arena, loose.rows, loose.rows, loose.reals_per_entry, NULL, NULL,
                                   &identity));
    KR_TRY(kr_spgemm(arena, &identity, (kr_host_csr[]){loose}, &loose));
  }
  *out = kr_csr_view(&loose);
  return KR_OK;
}

kr_status kr_add_triples(kr_arena *arena, const kr_par_csr *a, kr_triples entries,
                         kr_par_csr *out) {
  KR_SCOPED_ARENA(on_host, arena->budget);
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_par_csr own = *a;
  out->map = own.map;
  KR_TRY(kr_add_ghosts(
      arena, (kr_column_list){&entries.items->col, entries.count, sizeof(kr_triple)}, &out->map));
  KR_TRY(kr_renumber_ghosts(&scratch, &out->map, NULL, &own));

  kr_device_csr more = kr_csr_shape(own.local.rows, own.local.cols, own.local.reals_per_entry);
  KR_TRY(assemble(&on_host, entries, &out->map, &more));
  KR_TRY(kr_context_resolve(arena->device)->backend->host_memory
             ? KR_OK
             : kr_device_csr_copy(&scratch, NULL, &more, &more));
  return kr_device_csr_add(arena, &more, (kr_complex){1, 0}, &own.local, (int64_t[]){0, 0},
                           &out->local);
}

static kr_status copy_within(const kr_arena *arena, const void *from, int64_t words, void *to) {
  const kr_array ends[] = {kr_array_vector(arena->device, (void *)from, KR_I32, words),
                           kr_array_vector(arena->device, to, KR_I32, words)};
  return kr_copy(&ends[0], &ends[1]);
}

static kr_status upload(kr_arena *arena, const void *from, int64_t words, void *to) {
  return words > 0 ? KR_ON_ARENA(arena, memory.upload, from, (size_t)words * sizeof(int32_t), to)
                   : KR_OK;
}

kr_status kr_append_triples(kr_arena *arena, const kr_par_csr *a, int32_t added, kr_triples entries,
                            kr_par_csr *out) {
  KR_SCOPED_ARENA(on_host, arena->budget);
  kr_par_csr own = *a;
  const kr_device_csr top = own.local;
  const int64_t words = 2L * top.reals_per_entry; /* in a value */
  out->map = own.map;
  KR_TRY(kr_add_ghosts(
      arena, (kr_column_list){&entries.items->col, entries.count, sizeof(kr_triple)}, &out->map));
  for (int64_t k = 0; k < entries.count; k++) {
    entries.items[k].row -= top.rows;
  }
  kr_device_csr more = kr_csr_shape(added, kr_par_own_columns(a) + (int32_t)out->map.ghost_count,
                                    top.reals_per_entry);
  KR_TRY(assemble(&on_host, entries, &out->map, &more));
  KR_TRY(kr_check_csr_size((int64_t)top.nonzeros + more.nonzeros));
  for (int32_t row = 0; row <= added; row++) {
    more.row_ptr[row] += top.nonzeros;
  }

  kr_device_csr *all = &out->local;
  *all = (kr_device_csr){top.rows + added, more.cols, top.nonzeros + more.nonzeros,
                         .reals_per_entry = top.reals_per_entry};
  KR_TRY(KR_ARENA_ALLOC(arena, all->row_ptr, all->rows + 1L));
  KR_TRY(KR_ARENA_ALLOC(arena, all->col_idx, all->nonzeros));
  KR_TRY(KR_ARENA_ALLOC(arena, all->values, (int64_t)all->nonzeros * all->reals_per_entry));
  KR_TRY(kr_renumber_ghosts(arena, &out->map, all->col_idx, &own));
  KR_TRY(own.local.col_idx == all->col_idx
             ? KR_OK
             : copy_within(arena, top.col_idx, top.nonzeros, all->col_idx));
  KR_TRY(copy_within(arena, top.row_ptr, top.rows, all->row_ptr));
  KR_TRY(copy_within(arena, top.values, words * top.nonzeros, all->values));
  KR_TRY(upload(arena, more.row_ptr, added + 1L, all->row_ptr + top.rows));
  KR_TRY(upload(arena, more.col_idx, more.nonzeros, all->col_idx + top.nonzeros));
  return upload(arena, more.values, words * more.nonzeros,
                all->values + (int64_t)top.nonzeros * top.reals_per_entry);
}
