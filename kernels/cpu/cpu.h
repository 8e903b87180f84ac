/* The CPU back end. */
#ifndef KRAIT_KERNELS_CPU_CPU_H
#define KRAIT_KERNELS_CPU_CPU_H

#include "kernels/backend.h"

extern const kr_backend kr_cpu_backend;

/* The inner loops for one instruction set. */
typedef struct kr_isa {
  const char *name;
  const struct kr_loops *single_precision, *double_precision;
  const struct kr_tiles *single_tiles, *double_tiles;
  const struct kr_element_loops *elements[KR_DTYPE_END];
} kr_isa;

/* The instruction sets that this processor supports, best first; null past the last. A CPU device
   uses the one that its `state` points to, or else the best. */
const kr_isa *kr_isa_at(int index);
const kr_isa *kr_isa_of(const kr_device *device);

#endif
