/* Assembles a composite operator's CSR matrix from those of its parts. */
#include "linalg/algebra/composite.h"
#include "linalg/probing/callback_entries.h"
#include "linalg/sparse/csr_transfer.h"

/* Adds the part to `*whole`, or multiplies `*whole` by it, or replaces `*whole` with its
   adjoint. */
static kr_status take_part(kr_operator *op, const kr_part *part, kr_arena *arena,
                           kr_host_csr *whole) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr before = *whole;
  kr_host_csr own;
  KR_TRY(kr_csr_of(&scratch, part->op, before.reals_per_entry, &own));
  if (kr_is_of_kind(op, &kr_sum_kind)) {
    KR_TRY(kr_csr_add(arena, &before, part->factor, &own, part->offset, whole));
  } else if (kr_is_of_kind(op, &kr_adjoint_kind)) {
    KR_TRY(kr_csr_adjoint(arena, &own, whole));
  } else {
    KR_TRY(kr_spgemm(arena, &before, &own, whole));
  }
  kr_csr_drop(arena, &before);
  return KR_OK;
}

/* A sum starts from zero, and the others from the identity. */
kr_status kr_composite_list_entries(kr_operator *op, kr_arena *arena, int parts, kr_host_csr *out) {
  const kr_composite *self = kr_composite_of(op);
  KR_TRY(kr_csr_create(arena, op->info.rows, op->info.cols, parts, 0, out));
  if (!kr_is_of_kind(op, &kr_sum_kind)) {
    const int32_t n = out->rows; /* which is now known to fit */
    kr_csr_drop(arena, out);
    KR_TRY(kr_csr_selection_matrix(arena, n, n, parts, NULL, NULL, out));
  }
  for (int k = 0; k < self->count; k++) {
    KR_TRY(take_part(op, &self->parts[k], arena, out));
  }
  return KR_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): composites nest at most 128 deep.
kr_status kr_update_entries(kr_operator *op) {
  if (op->type->apply != kr_composite_apply) {
    return op->type->is_callback ? kr_callback_update_entries(op) : KR_OK;
  }
  const kr_composite *self = kr_composite_of(op);
  for (int k = 0; k < self->count; k++) {
    KR_TRY(kr_update_entries(self->parts[k].op));
  }
  return KR_OK;
}
