#include "linalg/distributed/operator_rows.h"

#include "linalg/algebra/composite.h"
#include "linalg/distributed/matrix.h"
#include "linalg/sparse/csr_transfer.h"

bool kr_is_distributed_composite(const kr_operator *op) {
  return op->communicates && op->type->apply == kr_composite_apply;
}

static kr_status make_zero(kr_arena *arena, const kr_operator *op, int reals, kr_par_csr *out) {
  kr_host_csr zero;
  KR_TRY(kr_csr_create(arena, op->info.rows, op->info.cols, reals, 0, &zero));
  return kr_par_csr_of_block(arena, (kr_device_csr[]){kr_csr_view(&zero)}, out);
}

kr_status kr_list_coupling(kr_arena *arena, const kr_operator *op, int reals, kr_par_csr *out) {
  if (!op->diag_block) {
    return make_zero(arena, op, reals, out);
  }
  const kr_distributed *self = kr_distributed_of(op);
  const int32_t own = (int32_t)op->info.cols;
  kr_host_csr b;
  int32_t *starts = NULL;
  KR_TRY(kr_csr_download(arena, self->blocks[KR_OFFDIAG], reals, &b));
  KR_TRY(KR_ARENA_ALLOC(arena, starts, op->info.rows + 1));
  for (int32_t row = 0, next = 0; row < op->info.rows; row++) {
    next += next < b.rows && self->boundary[next] == row;
    starts[row + 1] = b.row_ptr[next];
  }
  for (int32_t k = 0; k < kr_csr_nnz(&b); k++) {
    b.col_idx[k] += own;
  }
  out->local = (kr_device_csr){
      (int32_t)op->info.rows, own + b.cols, kr_csr_nnz(&b), reals, starts, b.col_idx, b.values};
  return kr_columns_map_copy(arena, &self->map, &out->map);
}

/* Moves a term of a sum to its block. */
static kr_status place_term(kr_arena *arena, const kr_operator *op, const kr_part *part,
                            kr_par_csr *term) {
  const int32_t size[] = {(int32_t)op->info.rows, (int32_t)op->info.cols};
  kr_selection places[] = {{.count = term->local.rows}, {.count = kr_par_own_columns(term)}};
  bool fills_it = places[0].count == size[0] && places[1].count == size[1];
  KR_TRY(kr_allreduce_and(arena->budget->context, &fills_it));
  for (int side = 0; side < 2 && !fills_it; side++) {
    int32_t *picks = NULL;
    KR_TRY(KR_ARENA_ALLOC(arena, picks, places[side].count));
    for (int32_t k = 0; k < places[side].count; k++) {
      picks[k] = (int32_t)part->offset[side] + k;
    }
    places[side].picks = picks;
  }
  return fills_it ? KR_OK : kr_par_spread(arena, (kr_par_csr[]){*term}, places, size, term);
}

/* As in linalg/algebra/entries.c. */
// NOLINTNEXTLINE(misc-no-recursion): composites nest at most 128 deep.
static kr_status list_composite(kr_arena *arena, kr_operator *op, int reals, kr_par_csr *out) {
  const kr_composite *self = kr_composite_of(op);
  const bool is_sum = kr_is_of_kind(op, &kr_sum_kind);
  KR_TRY(is_sum ? make_zero(arena, op, reals, out)
                : kr_list_rows(arena, self->parts->op, reals, out));
  for (const kr_part *part = self->parts + !is_sum; part < self->parts + self->count; part++) {
    KR_SCOPED_ARENA(scratch, arena->budget);
    kr_par_csr before = *out;
    const kr_complex factor = {creal(part->factor), cimag(part->factor)};
    kr_par_csr own;
    KR_TRY(kr_list_rows(&scratch, part->op, reals, &own));
    KR_TRY(is_sum ? place_term(&scratch, op, part, &own) : KR_OK);
    KR_TRY(is_sum ? kr_par_add(arena, &before, factor, &own, out)
                  : kr_par_spgemm(arena, &before, &own, out));
    kr_device_csr_drop(arena, &before.local);
  }
  return kr_is_of_kind(op, &kr_adjoint_kind) ? kr_par_adjoint(arena, out, out) : KR_OK;
}

// NOLINTNEXTLINE(misc-no-recursion)
kr_status kr_list_rows(kr_arena *arena, kr_operator *op, int reals, kr_par_csr *out) {
  if (kr_is_distributed_composite(op)) {
    return list_composite(arena, op, reals, out);
  }
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr block;
  kr_par_csr coupling;
  KR_TRY(KR_RANK_LOCAL(op->context, kr_csr_of(&scratch, op, reals, &block)));
  KR_TRY(kr_list_coupling(&scratch, op, reals, &coupling));
  KR_TRY(kr_par_csr_join(arena, (kr_device_csr[]){kr_csr_view(&block)}, &coupling, out));
  return kr_columns_map_copy(arena, &coupling.map, &out->map);
}
