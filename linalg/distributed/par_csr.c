#include "linalg/distributed/par_csr.h"

#include "linalg/distributed/row_exchange.h"
#include "linalg/sparse/csr_transfer.h"

kr_status kr_par_csr_of_block(kr_arena *arena, const kr_device_csr *block, kr_par_csr *out) {
  *out = (kr_par_csr){.local = *block};
  return kr_ranks_of(arena->budget->context) ? kr_columns_map_create(arena, block->cols, &out->map)
                                             : KR_OK;
}

kr_status kr_par_csr_join(kr_arena *arena, const kr_device_csr *block, const kr_par_csr *coupling,
                          kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_device_csr own = *block;
  *out = (kr_par_csr){own, coupling->map};
  if (!coupling->map.starts) {
    return KR_OK;
  }
  kr_device_csr rest;
  KR_TRY(kr_device_csr_copy(&scratch, NULL, &coupling->local, &rest));
  return kr_device_csr_add(arena, &rest, (kr_complex){1, 0}, &own, (int64_t[]){0, 0}, &out->local);
}

kr_status kr_par_csr_split(kr_arena *arena, const kr_par_csr *a, kr_host_csr *block,
                           kr_par_csr *coupling) {
  const kr_host_csr whole = kr_host_view(&a->local);
  const int32_t own = kr_par_own_columns(a);
  *block = whole;
  *coupling = (kr_par_csr){0};
  if (!a->map.starts) {
    return KR_OK;
  }
  int64_t counts[2] = {0, 0};
  for (int32_t k = 0; k < a->local.nonzeros; k++) {
    counts[whole.col_idx[k] >= own]++;
  }
  kr_host_csr parts[2];
  for (int side = 0; side < 2; side++) {
    KR_TRY(kr_csr_create(arena, whole.rows, side ? whole.cols : own, whole.reals_per_entry,
                         counts[side], &parts[side]));
    counts[side] = 0;
  }
  for (int32_t row = 0; row < whole.rows; row++) {
    KR_FOR_ROW(k, &whole, row) {
      const bool side = whole.col_idx[k] >= own;
      kr_put_entry(&parts[side], counts[side]++, whole.col_idx[k], kr_value_at(&whole, k));
    }
    parts[0].row_ptr[row + 1] = (int32_t)counts[0];
    parts[1].row_ptr[row + 1] = (int32_t)counts[1];
  }
  *block = parts[0];
  coupling->local = kr_csr_view(&parts[1]);
  return kr_columns_map_copy(arena, &a->map, &coupling->map);
}

/* Drops the ghosts that no entry uses, and moves the map to the arena. */
static kr_status trim(kr_arena *arena, kr_par_csr *a) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const size_t bytes = (size_t)a->map.ghost_count * sizeof(uint64_t);
  kr_ghost_marking job = {a->local.col_idx, .own = kr_par_own_columns(a)};
  uint64_t *marks = NULL;
  kr_columns_map used;
  KR_TRY(kr_columns_map_copy(arena, &a->map, &used));
  if (bytes > 0) {
    KR_TRY(KR_ARENA_ALLOC(&scratch, job.marks, used.ghost_count));
    KR_TRY(KR_ARENA_ALLOC_ON_HOST(&scratch, marks, used.ghost_count));
    KR_TRY(KR_ON_ARENA(arena, memory.clear, job.marks, bytes));
    KR_TRY(KR_PASS(arena, mark_ghosts, kr_items(a->local.nonzeros), &job));
    KR_TRY(KR_ON_ARENA(arena, memory.download, job.marks, bytes, marks));
  }
  used.ghost_count = 0;
  for (int64_t k = 0; marks && k < a->map.ghost_count; k++) {
    used.ghosts[used.ghost_count] = a->map.ghosts[k];
    used.ghost_count += marks[k] > 0;
  }
  return kr_renumber_ghosts(arena, &used, a->local.col_idx, a);
}

kr_status kr_par_fetch_rows(kr_arena *arena, const kr_par_csr *b, const kr_columns_map *rows,
                            kr_par_csr *out) {
  if (!rows->starts) {
    *out = *b;
    return KR_OK;
  }
  KR_SCOPED_ARENA(on_host, arena->budget);
  kr_rank_buffers requested;
  kr_triples received;
  KR_TRY(kr_request_ghosts(&on_host, rows, NULL, &requested));
  KR_TRY(kr_send_rows(&on_host, arena->device, b, rows, &requested, &received));
  return kr_append_triples(arena, b, (int32_t)rows->ghost_count, received, out);
}

/* Sends the ghost rows away. `*own` gets the others, and `*received` the entries to add to them. */
static kr_status send_ghost_rows(kr_arena *on_host, kr_context *device, const kr_par_csr *a,
                                 const kr_columns_map *rows, kr_par_csr *own,
                                 kr_triples *received) {
  kr_rank_buffers ghosts;
  *own = *a;
  own->local.rows = (int32_t)kr_own_columns(rows);
  KR_TRY(kr_address_ghosts(on_host, rows, &ghosts));
  return kr_send_rows(on_host, device, a, rows, &ghosts, received);
}

kr_status kr_par_return_rows(kr_arena *arena, const kr_par_csr *a, const kr_columns_map *rows,
                             kr_par_csr *out) {
  KR_SCOPED_ARENA(on_host, arena->budget);
  kr_par_csr own;
  kr_triples received;
  KR_TRY(send_ghost_rows(&on_host, arena->device, a, rows, &own, &received));
  KR_TRY(kr_add_triples(arena, &own, received, out));
  return trim(arena, out);
}

kr_status kr_par_agree_on_product(kr_arena *arena, kr_device_csr *out) {
  bool is_made = out->row_ptr != NULL;
  KR_TRY(kr_allreduce_and(arena->budget->context, &is_made));
  if (!is_made) {
    kr_device_csr_drop(arena, out);
  }
  return KR_OK;
}

kr_status kr_par_spgemm(kr_arena *arena, const kr_par_csr *a, const kr_par_csr *b,
                        kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_par_csr rows;
  KR_TRY(kr_par_fetch_rows(&scratch, b, &a->map, &rows));
  const kr_csr_product product = {2, {a->local, rows.local}};
  out->map = rows.map;
  KR_TRY(kr_device_spgemm(arena, &product, INFINITY, &out->local));
  return out->map.starts ? trim(arena, out) : KR_OK;
}

kr_status kr_par_adjoint(kr_arena *arena, const kr_par_csr *a, kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_par_csr given = *a;
  kr_par_csr turned = {0};
  KR_TRY(kr_device_csr_adjoint(given.map.starts ? &scratch : arena, &given.local, &turned.local));
  *out = turned;
  if (!given.map.starts) {
    return KR_OK;
  }
  KR_TRY(kr_columns_map_create(&scratch, turned.local.cols, &turned.map));
  return kr_par_return_rows(arena, &turned, &given.map, out);
}

kr_status kr_par_adjoint_like(kr_arena *arena, const kr_par_csr *a, kr_device_csr *out) {
  if (!a->map.starts) {
    return kr_device_csr_adjoint(arena, &a->local, out);
  }
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  KR_SCOPED_ARENA(on_host, arena->budget);
  kr_par_csr turned = {.map = a->map};
  kr_par_csr own;
  kr_triples received;
  KR_TRY(kr_device_csr_adjoint(&scratch, &a->local, &turned.local));
  turned.local.cols = a->local.cols;
  KR_TRY(send_ghost_rows(&on_host, arena->device, &turned, &a->map, &own, &received));
  int64_t kept = 0;
  for (int64_t k = 0; k < received.count; k++) {
    received.items[kept] = received.items[k];
    kept += kr_local_column(&a->map, received.items[k].col) >= 0;
  }
  received.count = kept;
  KR_TRY(kr_add_triples(arena, &own, received, &turned));
  *out = turned.local;
  return KR_OK;
}

kr_status kr_par_add(kr_arena *arena, const kr_par_csr *a, kr_complex factor, const kr_par_csr *b,
                     kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_par_csr terms[] = {*a, *b};
  out->map = terms->map;
  if (terms->map.starts) {
    const kr_column_list more = {terms[1].map.ghosts, terms[1].map.ghost_count, sizeof(int64_t)};
    KR_TRY(kr_add_ghosts(arena, more, &out->map));
    KR_TRY(kr_renumber_ghosts(&scratch, &out->map, NULL, &terms[0]));
    KR_TRY(kr_renumber_ghosts(&scratch, &out->map, NULL, &terms[1]));
  }
  return kr_device_csr_add(arena, &terms[0].local, factor, &terms[1].local, (int64_t[]){0, 0},
                           &out->local);
}

/* The matrix that takes the chosen elements from a vector of so many, or else its adjoint. */
static kr_status make_selection(kr_arena *arena, kr_selection chosen, int32_t size, int reals,
                                bool is_adjoint, kr_par_csr *out) {
  kr_host_csr m;
  KR_TRY(
      kr_csr_selection_matrix(arena, chosen.count, size, reals, chosen.picks, chosen.scales, &m));
  KR_TRY(is_adjoint ? kr_csr_adjoint(arena, (kr_host_csr[]){m}, &m) : KR_OK);
  return kr_par_csr_of_block(arena, (kr_device_csr[]){kr_csr_view(&m)}, out);
}

kr_status kr_par_select(kr_arena *arena, const kr_par_csr *a, kr_selection rows, kr_selection cols,
                        kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_host_csr whole = kr_host_view(&a->local);
  kr_host_csr part;
  if (!a->map.starts) {
    KR_TRY(kr_csr_select(arena, &whole, rows, cols, &part));
    *out = (kr_par_csr){.local = kr_csr_view(&part)};
    return KR_OK;
  }
  kr_par_csr right;
  KR_TRY(kr_csr_select(&scratch, &whole, rows, (kr_selection){.count = whole.cols}, &part));
  KR_TRY(
      make_selection(&scratch, cols, kr_par_own_columns(a), whole.reals_per_entry, true, &right));
  return kr_par_spgemm(arena, &(kr_par_csr){kr_csr_view(&part), a->map}, &right, out);
}

kr_status kr_par_spread(kr_arena *arena, const kr_par_csr *a, const kr_selection places[2],
                        const int32_t size[2], kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_par_csr sides[2];
  kr_par_csr wide;
  for (int k = 0; k < 2; k++) {
    KR_TRY(
        make_selection(&scratch, places[k], size[k], a->local.reals_per_entry, k == 0, &sides[k]));
  }
  KR_TRY(kr_par_spgemm(&scratch, a, &sides[1], &wide));
  return kr_par_spgemm(arena, &sides[0], &wide, out);
}

kr_status kr_par_spgemm_work(kr_budget *budget, const kr_par_csr *a, const kr_par_csr *b,
                             double *out) {
  KR_SCOPED_ARENA(scratch, budget);
  int32_t *lengths = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, lengths, a->local.cols));
  for (int32_t row = 0; row < b->local.rows; row++) {
    lengths[row] = b->local.row_ptr[row + 1] - b->local.row_ptr[row];
  }
  KR_TRY(kr_fetch_ghost_items(budget, &a->map, sizeof *lengths, lengths));
  *out = 0;
  for (int32_t k = 0; k < a->local.nonzeros; k++) {
    *out += lengths[a->local.col_idx[k]];
  }
  return kr_allreduce_sum(budget->context, out, sizeof *out);
}

kr_status kr_allreduce_totals(kr_context *context, kr_totals *totals) {
  KR_TRY(kr_allreduce_sum(context, totals->sums, sizeof totals->sums));
  return kr_allreduce_max(context, totals->maxima, KR_PASS_MAXIMA);
}
