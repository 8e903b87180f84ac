#include "linalg/operator/scratch.h"

kr_status kr_scratch_acquire(kr_context *context, kr_scratch *scratch, int64_t bytes,
                             kr_scratch_lease *out) {
  *out = (kr_scratch_lease){0};
  if (atomic_flag_test_and_set(&scratch->is_taken)) {
    return kr_pool_take(context, bytes, &out->block);
  }
  out->scratch = scratch;
  if (bytes > scratch->block.bytes) {
    kr_pool_give(context, scratch->block);
    const kr_status status = kr_pool_take(context, bytes, &scratch->block);
    if (status != KR_OK) {
      scratch->block = (kr_block){0};
      return kr_scratch_release(context, out, status);
    }
  }
  out->block = scratch->block;
  return KR_OK;
}

kr_status kr_scratch_acquire_for(const kr_operator *op, kr_scratch *scratch, int64_t bytes,
                                 kr_scratch_lease *out) {
  const kr_status own =
      kr_scratch_acquire(op->context, scratch, kr_max(bytes, op->communicates), out);
  if (!op->communicates || scratch->is_on_all_ranks) {
    return own;
  }
  const kr_status status = kr_sync_status(op->context, own);
  scratch->is_on_all_ranks = status == KR_OK;
  return own == KR_OK && status != KR_OK ? kr_scratch_release(op->context, out, status) : status;
}

kr_status kr_scratch_release(kr_context *context, const kr_scratch_lease *lease, kr_status status) {
  if (lease->scratch) {
    atomic_flag_clear(&lease->scratch->is_taken);
  } else {
    kr_pool_give(context, lease->block);
  }
  return status;
}
