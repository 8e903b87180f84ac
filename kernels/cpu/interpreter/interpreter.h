/* The CPU's entries for arrays; kernels/backend.h says what each does. */
#ifndef KRAIT_KERNELS_CPU_INTERPRETER_INTERPRETER_H
#define KRAIT_KERNELS_CPU_INTERPRETER_INTERPRETER_H

#include "kernels/backend.h"

kr_status kr_cpu_run_kernel(kr_device *device, const kr_array_kernel *kernel);
void kr_cpu_apply_function(kr_device *device, kr_op op, kr_dtype dtype, int64_t count,
                           const void *const arguments[3], void *out);
kr_status kr_cpu_find_members(kr_device *device, const kr_set *set, const uint64_t *keys,
                              int64_t count, uint8_t *found);

#endif
