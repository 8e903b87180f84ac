/* Memory on the host and on a context's device. Sizes are a count and an element's size, whose
   product is checked. */
#ifndef KRAIT_KERNELS_RUNTIME_MEMORY_H
#define KRAIT_KERNELS_RUNTIME_MEMORY_H

#include "kernels/base/huge_pages.h"
#include "kernels/runtime/context.h"

/* Zeroed host memory, to be given to free(). */
kr_status kr_host_allocate(int64_t count, size_t size, void **out);

/* Resizes host memory. On failure `*data` is as it was. */
kr_status kr_host_resize(int64_t count, size_t size, void **data);

/* Device memory with undefined contents. `context` is resolved. */
kr_status kr_allocate(kr_context *context, int64_t count, size_t size, void **out);
void kr_release(kr_context *context, void *data);

/* Allocates a copy of host memory on the device. On failure `*out` may still need releasing. */
kr_status kr_allocate_copy(kr_context *context, const void *host, int64_t count, size_t size,
                           void **out);

#endif
