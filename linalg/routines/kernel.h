/* A CUDA kernel compiled from the caller's source. */
#ifndef KRAIT_LINALG_ROUTINES_KERNEL_H
#define KRAIT_LINALG_ROUTINES_KERNEL_H

#include "kernels/runtime/context.h"

struct kr_kernel {
  kr_context *context; /* resolved */
  kr_compiled compiled;
  char name[128];
  char parameter_names[KR_MAX_PARAMETERS][32]; /* for messages; empty where they were not found */
};

/* kr_kernel_create, for any source. */
kr_status kr_compile_kernel(kr_context *context, const kr_source *source, kr_kernel **out);

bool kr_takes_dtype(const kr_parameter *parameter, kr_dtype dtype);

/* Checks the arguments against the parameters from `first` on, and points to each one's value. */
kr_status kr_bind_arguments(const kr_kernel *kernel, int first, int count,
                            const kr_array *arguments, void **values);

#endif
