#include "linalg/operator/scratch.h"

kr_status kr_scratch_acquire(kr_context *context, kr_scratch *room, int64_t bytes,
                             kr_scratch_lease *out) {
  *out = (kr_scratch_lease){0};
  if (atomic_flag_test_and_set(&room->is_taken)) {
    return kr_pool_take(context, bytes, &out->block);
  }
  out->room = room;
  if (bytes > room->block.bytes) {
    kr_pool_give(context, room->block);
    const kr_status status = kr_pool_take(context, bytes, &room->block);
    if (status != KR_OK) {
      room->block = (kr_block){0};
      return kr_scratch_release(context, out, status);
    }
  }
  out->block = room->block;
  return KR_OK;
}

kr_status kr_scratch_acquire_for(const kr_operator *op, kr_scratch *room, int64_t bytes,
                                 kr_scratch_lease *out) {
  const kr_status own = kr_scratch_acquire(op->context, room, kr_max(bytes, op->communicates), out);
  if (!op->communicates || room->is_everywhere) {
    return own;
  }
  const kr_status status = kr_sync_status(op->context, own);
  room->is_everywhere = status == KR_OK;
  return own == KR_OK && status != KR_OK ? kr_scratch_release(op->context, out, status) : status;
}

kr_status kr_scratch_release(kr_context *context, const kr_scratch_lease *lease, kr_status status) {
  if (lease->room) {
    atomic_flag_clear(&lease->room->is_taken);
  } else {
    kr_pool_give(context, lease->block);
  }
  return status;
}
