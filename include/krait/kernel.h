/* A CUDA kernel of the caller's, compiled from source at run time. */
#ifndef KRAIT_KERNEL_H
#define KRAIT_KERNEL_H

#include "krait/array.h"

typedef struct kr_kernel kr_kernel;

/* Compiles the __global__ function `name` of `source` for a CUDA context. The name may have a
   namespace or template arguments. If the source is wrong, the error has the compiler's words.

   The source can include the toolkit's headers, but not the standard library's. */
KR_API kr_status kr_kernel_create(kr_context *context, const char *source, const char *name,
                                  kr_kernel **out);
KR_API void kr_kernel_destroy(kr_kernel *kernel);

/* In x, y and z. A 0 for y or z means 1, and no blocks in x launch nothing. */
typedef struct kr_launch {
  int64_t blocks[3], threads[3];
  int64_t shared_bytes;
  int64_t reserved[5];
} kr_launch;

/* Checks the arguments against the kernel's declaration, and enqueues it.

   A pointer takes an array of the kernel's context, contiguous in C or Fortran order, and a value
   takes a scalar on the host. Each has the declared dtype exactly. A void pointer takes any, and a
   struct takes the float16 or complex dtype of its size, as __half and double2 do. */
KR_API kr_status kr_kernel_launch(const kr_kernel *kernel, const kr_launch *launch, int count,
                                  const kr_array *arguments);

#endif
