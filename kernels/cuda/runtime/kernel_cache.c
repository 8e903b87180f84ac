/* A kernel is compiled once for a context, and then found by what its source depends on. */
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/compiler.h"

/* Beyond this many, the least recently used kernels are evicted. */
enum { MOST_KERNELS = 1024 };

struct kr_cached_kernel {
  kr_compiled compiled;
  kr_cached_kernel *next;
  size_t sizes[2];
  char key[];
};

static void forget_from(kr_device *device, kr_cached_kernel **link) {
  while (*link) {
    kr_cached_kernel *kernel = *link;
    *link = kernel->next;
    kr_cuda_unload(device, &kernel->compiled);
    free(kernel);
  }
}

void kr_cuda_forget_kernels(kr_device *device) {
  forget_from(device, &((kr_gpu *)device->state)->kernels);
}

static kr_status compile(kr_device *device, const kr_kernel_request *request,
                         kr_cached_kernel **out) {
  const kr_gpu *gpu = device->state;
  kr_binary binary = {0};
  kr_status status = request->compile(request, gpu->architecture, &binary);
  kr_compiled compiled = request->declaration ? *request->declaration : (kr_compiled){0};
  status = kr_cuda_load(device, status, &binary, &compiled);
  const size_t *sizes = request->sizes;
  kr_cached_kernel *kernel = status == KR_OK ? malloc(sizeof *kernel + sizes[0] + sizes[1]) : NULL;
  if (!kernel) {
    kr_cuda_unload(device, &compiled);
    return status == KR_OK ? KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host") : status;
  }
  *kernel = (kr_cached_kernel){compiled, NULL, {sizes[0], sizes[1]}};
  memcpy(mempcpy(kernel->key, request->key[0], sizes[0]), request->key[1], sizes[1]);
  *out = kernel;
  return KR_OK;
}

static bool serves(const kr_cached_kernel *kernel, const kr_kernel_request *request) {
  return memcmp(kernel->sizes, request->sizes, sizeof request->sizes) == 0 &&
         memcmp(kernel->key, request->key[0], request->sizes[0]) == 0 &&
         memcmp(kernel->key + request->sizes[0], request->key[1], request->sizes[1]) == 0;
}

kr_status kr_cuda_find_kernel(kr_device *device, const kr_kernel_request *request,
                              kr_compiled **out) {
  kr_gpu *gpu = device->state;
  kr_cached_kernel **link = &gpu->kernels;
  for (int rank = 1; *link && !serves(*link, request); rank++) {
    link = &(*link)->next;
    if (rank == MOST_KERNELS) {
      forget_from(device, link);
    }
  }
  kr_cached_kernel *kernel = *link;
  if (kernel) {
    *link = kernel->next;
  } else {
    KR_TRY(compile(device, request, &kernel));
  }
  kernel->next = gpu->kernels;
  gpu->kernels = kernel;
  *out = &kernel->compiled;
  return KR_OK;
}
