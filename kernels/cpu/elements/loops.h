/* Vector loops over n contiguous elements of one dtype. An element's result never depends on its
   place in the block. */
#ifndef KRAIT_KERNELS_CPU_ELEMENTS_LOOPS_H
#define KRAIT_KERNELS_CPU_ELEMENTS_LOOPS_H

#include <stddef.h>

#include "kernels/base/dtype.h"
#include "kernels/ops/operations.h"

/* out = f(a, b, c), with as many arguments as f takes. `out` may be one of them. */
typedef void (*kr_element_loop)(int64_t n, void *out, const void *const *arguments);

/* out[i] = f(out[i - 1], x[i]), where `before` is out[-1]. */
typedef void (*kr_running_loop)(int64_t n, void *out, const void *before, const void *x);

/* Elements for a reducer. */
typedef struct kr_feed {
  int64_t n;
  const void *x;
  const uint8_t *mask; /* or null */
  int64_t step;        /* of the first element; of every element, for `across` */

  /* If this is not 0, `across` takes KR_FEED_ROWS steps at once, this many bytes apart. */
  int64_t row_stride;
} kr_feed;

enum { KR_FEED_ROWS = 4, KR_MAX_STATE_BYTES = 24 };

/* Whether the reducer takes KR_FEED_ROWS steps at once. For the others, the compiler does not
   vectorise the chain of comparisons. */
static inline bool kr_takes_rows(kr_reducer reducer, bool is_complex) {
  return reducer == KR_REDUCER_add || reducer == KR_REDUCER_multiply ||
         reducer == KR_REDUCER_norm || (reducer < KR_REDUCER_argmin && !is_complex);
}

/* The functions of elements/states.h, over arrays of states. */
typedef struct kr_reducer_loops {
  int64_t state_bytes;
  void (*start)(int64_t n, void *states);
  void (*across)(void *states, const kr_feed *feed); /* one element into each state */
  void (*along)(void *state, const kr_feed *feed);   /* all of them into one */
  void (*merge)(int64_t n, void *states, const void *others);
  void (*finish)(int64_t n, void *out, const void *states);
} kr_reducer_loops;

/* A loop is null if the dtype lacks that function. */
typedef struct kr_element_loops {
  kr_element_loop functions[KR_OP_NORMAL + 1];
  kr_running_loop running[KR_FUNCTION_COUNT];
  kr_element_loop casts[KR_DTYPE_END]; /* by the dtype that they give */
  kr_reducer_loops reducers[KR_REDUCER_COUNT];

  /* Between a block and memory. Strides and offsets are in bytes; `mask` may be null. */
  void (*load)(int64_t n, void *out, const char *from, int64_t stride);
  void (*store)(int64_t n, const void *x, char *to, int64_t stride);
  void (*load_at)(int64_t n, void *out, const char *from, const int64_t *offsets);
  void (*store_at)(int64_t n, const void *x, char *to, const int64_t *offsets, const uint8_t *mask);
  void (*add_at)(int64_t n, const void *x, char *to, const int64_t *offsets);
} kr_element_loops;

#endif
