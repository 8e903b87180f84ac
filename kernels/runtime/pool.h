/* The memory that a context keeps for arrays, so that work which repeats allocates only once.
   Blocks are reused on the same stream, so no synchronisation is needed. The null context has no
   pool, since threads share it. */
#ifndef KRAIT_KERNELS_RUNTIME_POOL_H
#define KRAIT_KERNELS_RUNTIME_POOL_H

#include <stdint.h>

#include "krait/context.h"

enum { KR_POOL_BLOCKS = 128 };

typedef struct kr_block {
  void *data;
  int64_t bytes;
} kr_block;

typedef struct kr_pool {
  kr_block idle[KR_POOL_BLOCKS]; /* the longest idle first */
  int count;
  int64_t idle_bytes, lent_bytes, most_lent_bytes;
} kr_pool;

/* `context` is resolved. */
kr_status kr_pool_take(kr_context *context, int64_t bytes, kr_block *out);
void kr_pool_give(kr_context *context, kr_block block);

#endif
