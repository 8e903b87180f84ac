/* Loading and launching kernels that were compiled at run time. */
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/compiler.h"

static cudaError_t load(const kr_binary *binary, kr_compiled *out) {
  const cudaError_t error = cudaLibraryLoadData((cudaLibrary_t *)&out->module, binary->image, NULL,
                                                NULL, 0, NULL, NULL, 0);
  return error
             ? error
             : cudaLibraryGetKernel((cudaKernel_t *)&out->function, out->module, binary->names[0]);
}

kr_status kr_cuda_load(kr_device *device, kr_status status, kr_binary *binary, kr_compiled *out) {
  if (status == KR_OK) {
    status = KR_ON_DEVICE(device, "to load a kernel", load(binary, out));
  }
  kr_binary_free(binary);
  return status;
}

static kr_status compile_declaration(const kr_kernel_request *request, int architecture,
                                     kr_binary *out) {
  return kr_compile_source(request->subject, architecture, out, request->declaration);
}

/* Compiling it again for each operator would take ten times as long as a small solve. */
static kr_status find_declaration(kr_device *device, const kr_source *source, kr_compiled *out) {
  const kr_kernel_request request = {.key = {source->name, source->text},
                                     .sizes = {strlen(source->name), strlen(source->text)},
                                     .compile = compile_declaration,
                                     .subject = source,
                                     .declaration = out};
  kr_compiled *cached = NULL;
  KR_TRY(kr_cuda_find_kernel(device, &request, &cached));
  *out = *cached;
  out->module = out->function = NULL; /* which the cache owns */
  return KR_OK;
}

kr_status kr_cuda_compile(kr_device *device, const kr_source *source, kr_compiled *out) {
  if (source->is_row) {
    return find_declaration(device, source, out);
  }
  const kr_gpu *gpu = device->state;
  kr_binary binary = {0};
  return kr_cuda_load(device, kr_compile_source(source, gpu->architecture, &binary, out), &binary,
                      out);
}

void kr_cuda_unload(kr_device *device, kr_compiled *kernel) {
  if (kernel->module) {
    const int previous = kr_cuda_enter(device);
    (void)cudaStreamSynchronize(device->stream);
    (void)cudaLibraryUnload(kernel->module);
    kr_cuda_leave(device, previous);
  }
}

static dim3 dimensions(const int64_t extents[3]) {
  return (dim3){(unsigned)extents[0], (unsigned)kr_max(extents[1], 1),
                (unsigned)kr_max(extents[2], 1)};
}

static cudaError_t launch_function(const kr_device *device, void *function, const kr_launch *launch,
                                   void **arguments) {
  enum { SHARED_WITHOUT_ASKING = 48 << 10 };
  const cudaError_t error =
      launch->shared_bytes > SHARED_WITHOUT_ASKING
          ? cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 (int)launch->shared_bytes)
          : cudaSuccess;
  return error ? error
               : cudaLaunchKernel(function, dimensions(launch->blocks), dimensions(launch->threads),
                                  arguments, (size_t)launch->shared_bytes, device->stream);
}

kr_status kr_cuda_launch(kr_device *device, const kr_compiled *kernel, const kr_launch *launch,
                         void **arguments) {
  if (launch->blocks[0] > INT32_MAX) {
    return KR_FAIL(KR_UNSUPPORTED, "the work needs more blocks than a GPU can launch");
  }
  return KR_ON_DEVICE(device, "to launch a kernel",
                      launch_function(device, kernel->function, launch, arguments));
}
