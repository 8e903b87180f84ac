/* The CPU's entries for memory; kernels/backend.h says what each does. */
#ifndef KRAIT_KERNELS_CPU_MEMORY_H
#define KRAIT_KERNELS_CPU_MEMORY_H

#include "kernels/backend.h"

kr_status kr_cpu_allocate(kr_device *device, size_t bytes, void **out);
void kr_cpu_release(kr_device *device, void *data);
kr_status kr_cpu_check_address(kr_device *device, const void *data);
kr_status kr_cpu_transfer(kr_device *device, const void *from, size_t bytes, void *to);
kr_status kr_cpu_clear(kr_device *device, void *data, size_t bytes);
kr_status kr_cpu_copy(kr_device *device, const kr_array *from, const kr_array *to);

#endif
