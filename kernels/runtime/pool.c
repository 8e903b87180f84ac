#include "kernels/runtime/pool.h"

#include <string.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"

/* A block is reused only for its own size, rounded up to GRAIN. So repeated work finds exactly the
   blocks that it left, and sizes that never come again are bounded by what the pool may keep
   idle. */
enum { GRAIN = 256, IDLE_PER_LENT = 4, IDLE_ALLOWANCE = 64 << 20 };

static bool has_pool(const kr_context *context) {
  return context != kr_context_resolve(NULL);
}

static kr_block remove_idle(kr_pool *pool, int index) {
  const kr_block block = pool->idle[index];
  pool->count--;
  pool->idle_bytes -= block.bytes;
  memmove(pool->idle + index, pool->idle + index + 1, (size_t)(pool->count - index) * sizeof block);
  return block;
}

kr_status kr_pool_take(kr_context *context, int64_t bytes, kr_block *out) {
  kr_pool *pool = &context->pool;
  *out = (kr_block){NULL, kr_divide_up(bytes, GRAIN) * GRAIN};
  for (int k = pool->count - 1; k >= 0 && !out->data; k--) {
    if (pool->idle[k].bytes == out->bytes) {
      *out = remove_idle(pool, k);
    }
  }
  if (!out->data) {
    KR_TRY(kr_allocate(context, out->bytes, 1, &out->data));
  }
  if (has_pool(context)) {
    pool->lent_bytes += out->bytes;
    pool->most_lent_bytes = kr_max(pool->most_lent_bytes, pool->lent_bytes);
  }
  return KR_OK;
}

void kr_pool_give(kr_context *context, kr_block block) {
  if (!block.data || !has_pool(context)) {
    kr_release(context, block.data);
    return;
  }
  kr_pool *pool = &context->pool;
  const int64_t max_idle_bytes =
      IDLE_ALLOWANCE + IDLE_PER_LENT * pool->most_lent_bytes - block.bytes;
  while (pool->count == KR_POOL_BLOCKS || pool->idle_bytes > max_idle_bytes) {
    kr_release(context, remove_idle(pool, 0).data);
  }
  pool->idle[pool->count++] = block;
  pool->idle_bytes += block.bytes;
  pool->lent_bytes -= block.bytes;
}

void kr_context_trim(kr_context *context) {
  while (context && context->pool.count > 0) {
    kr_release(context, remove_idle(&context->pool, context->pool.count - 1).data);
  }
  if (context && context->backend->memory.trim) {
    context->backend->memory.trim(&context->device);
  }
}
