/* A loop over the items for each pass of kernels/setup/. */
#include <stddef.h>

#include "kernels/base/scalar.h"
#include "kernels/cpu/setup/typed.h"
#include "kernels/setup/passes.h"

#define KR_PASS_FN static inline

/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it */
static inline void raise_atomically(uint64_t *maximum, uint64_t value) {
  uint64_t seen = __atomic_load_n(maximum, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(maximum, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
}

#include "kernels/setup/passes.inc"

/* The arguments and the totals are copied, so that no store can be thought to change them. */
#define LOOP(name, type, call)                                                         \
  __attribute__((flatten)) static void loop_##name(const kr_pass *pass, int32_t begin, \
                                                   int32_t end, kr_totals *totals) {   \
    const type arguments = *(const type *)pass->arguments;                             \
    kr_totals own = {{0}, {0}};                                                        \
    for (int32_t item = begin; item < end; item++) {                                   \
      call;                                                                            \
    }                                                                                  \
    *totals = own;                                                                     \
  }
#define PLAIN_LOOP(name, type) LOOP(name, type, name(&arguments, item))
#define LOOP_WITH_TOTALS(name, type) LOOP(name, type, name(&arguments, item, &own))
KR_PASSES(PLAIN_LOOP, LOOP_WITH_TOTALS)

#define ENTRY(name, type) loop_##name,

void TYPED(kr_do_items)(const kr_pass *pass, int32_t begin, int32_t end, kr_totals *totals) {
  static kr_items_fn *const loops[] = {KR_PASSES(ENTRY, ENTRY)};
  loops[pass->kind](pass, begin, end, totals);
}
