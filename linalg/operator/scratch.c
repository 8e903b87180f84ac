#include "linalg/operator/scratch.h"

kr_status kr_room_enter(kr_context *context, kr_room *room, int64_t bytes, kr_stay *out) {
  *out = (kr_stay){0};
  if (atomic_flag_test_and_set(&room->is_taken)) {
    return kr_pool_take(context, bytes, &out->block);
  }
  out->room = room;
  if (bytes > room->block.bytes) {
    kr_pool_give(context, room->block);
    const kr_status status = kr_pool_take(context, bytes, &room->block);
    if (status != KR_OK) {
      room->block = (kr_block){0};
      return kr_room_leave(context, out, status);
    }
  }
  out->block = room->block;
  return KR_OK;
}

kr_status kr_room_enter_for(const kr_operator *op, kr_room *room, int64_t bytes, kr_stay *out) {
  const kr_status own = kr_room_enter(op->context, room, kr_max(bytes, op->communicates), out);
  if (!op->communicates || room->is_everywhere) {
    return own;
  }
  const kr_status status = kr_agree(op->context, own);
  room->is_everywhere = status == KR_OK;
  return own == KR_OK && status != KR_OK ? kr_room_leave(op->context, out, status) : status;
}

kr_status kr_room_leave(kr_context *context, const kr_stay *stay, kr_status status) {
  if (stay->room) {
    atomic_flag_clear(&stay->room->is_taken);
  } else {
    kr_pool_give(context, stay->block);
  }
  return status;
}
