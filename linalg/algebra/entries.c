/* The entries of an operator that is made of others, from theirs. */
#include "linalg/algebra/composite.h"
#include "linalg/sparse/csr_transfer.h"

/* Takes one more part into `*whole`. */
static kr_status take_part(kr_operator *op, const kr_part *part, kr_arena *arena, kr_rows *whole) {
  KR_SCRATCH(scratch, arena->budget);
  kr_rows before = *whole;
  kr_rows own;
  KR_TRY(kr_rows_of(&scratch, part->op, before.parts, &own));
  if (kr_is_of_kind(op, &kr_sum_kind)) {
    KR_TRY(kr_rows_add(arena, &before, part->factor, &own, part->place, whole));
  } else if (kr_is_of_kind(op, &kr_adjoint_kind)) {
    KR_TRY(kr_rows_adjoint(arena, &own, whole));
  } else {
    KR_TRY(kr_rows_multiply(arena, &before, &own, whole));
  }
  kr_rows_drop(arena, &before);
  return KR_OK;
}

/* A sum starts from zero, and the others from the identity. */
kr_status kr_composite_list_entries(kr_operator *op, kr_arena *arena, int parts, kr_rows *out) {
  const kr_composite *self = kr_composite_of(op);
  KR_TRY(kr_rows_create(arena, op->info.rows, op->info.cols, parts, 0, out));
  if (!kr_is_of_kind(op, &kr_sum_kind)) {
    const int32_t n = out->rows; /* which is now known to fit */
    kr_rows_drop(arena, out);
    KR_TRY(kr_rows_picker(arena, n, n, parts, NULL, NULL, out));
  }
  for (int k = 0; k < self->count; k++) {
    KR_TRY(take_part(op, &self->parts[k], arena, out));
  }
  return KR_OK;
}
