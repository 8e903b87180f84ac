/* Running the passes of kernels/setup/ where an arena's memory is. */
#ifndef KRAIT_LINALG_CSR_PASSES_H
#define KRAIT_LINALG_CSR_PASSES_H

#include "kernels/setup/passes.h"
#include "linalg/memory/arena.h"

/* The items of a pass. */
typedef struct kr_extent {
  int32_t count;
  int64_t work;
  bool is_complex;
} kr_extent;

/* For a pass that reads each row's entries. */
static inline kr_extent kr_rows_of(const kr_device_csr *a) {
  return (kr_extent){a->rows, (int64_t)a->rows + a->nonzeros, a->reals_per_entry == 2};
}

/* For one that does little for an item, and reads no complex values. */
static inline kr_extent kr_items(int64_t count) {
  return (kr_extent){(int32_t)count, count, false};
}

static inline kr_pass kr_pass_over(kr_extent extent, int kind, const void *arguments) {
  return (kr_pass){kind, extent.is_complex, extent.count, extent.work, arguments};
}

/* The kr_pass of the function `name`. The compiler checks the type of its arguments. */
#define KR_PASS_OF(name, extent, arguments)                                           \
  (kr_pass[]) {                                                                       \
    kr_pass_over(extent, KR_PASS_##name, (const kr_arguments_of_##name *){arguments}) \
  }

#define KR_PASS(arena, name, extent, arguments) \
  KR_ON_ARENA(arena, setup.pass, KR_PASS_OF(name, extent, arguments), NULL)

#define KR_PASS_WITH_TOTALS(arena, name, extent, arguments, totals) \
  KR_ON_ARENA(arena, setup.pass, KR_PASS_OF(name, extent, arguments), totals)

/* Turns `count` lengths into their starts, with their sum after them. It refuses a sum that is too
   large for an index. */
kr_status kr_prefix_sum(const kr_arena *arena, int32_t *lengths, int32_t count, int32_t *sum);

#endif
