/* Memory on the GPU, and transfers to and from it. */
#include <stdio.h>

#include "kernels/cuda/gpu.h"

kr_status kr_cuda_allocate(kr_device *device, size_t bytes, void **out) {
  char doing[64];
  snprintf(doing, sizeof doing, "to allocate %zu bytes on cuda:%d", bytes, device->ordinal);
  return KR_ON_DEVICE(device, doing, cudaMalloc(out, bytes));
}

void kr_cuda_release(kr_device *device, void *data) {
  (void)KR_WITH_DEVICE(device, cudaFree(data)); /* it waits for the device first */
}

/* A kernel that touched unreachable memory would end all CUDA work in the process. */
kr_status kr_cuda_check_address(kr_device *device, const void *data) {
  struct cudaPointerAttributes memory;
  KR_TRY(KR_ON_DEVICE(device, "to look up an address", cudaPointerGetAttributes(&memory, data)));
  KR_REQUIRE(
      memory.devicePointer,
      "its context is cuda:%d, which cannot reach its memory; give host memory a null context",
      device->ordinal);
  KR_REQUIRE(memory.type != cudaMemoryTypeDevice || memory.device == device->ordinal,
             "its context is cuda:%d, but its memory is on cuda:%d", device->ordinal,
             memory.device);
  return KR_OK;
}

static kr_status transfer(kr_device *device, const void *from, size_t bytes, void *to,
                          enum cudaMemcpyKind direction) {
  KR_TRY(KR_ON_DEVICE(device, "in a copy between host and GPU",
                      cudaMemcpyAsync(to, from, bytes, direction, device->stream)));
  return kr_cuda_synchronize(device);
}

kr_status kr_cuda_upload(kr_device *device, const void *host, size_t bytes, void *data) {
  return transfer(device, host, bytes, data, cudaMemcpyHostToDevice);
}

kr_status kr_cuda_download(kr_device *device, const void *data, size_t bytes, void *host) {
  return transfer(device, data, bytes, host, cudaMemcpyDeviceToHost);
}

kr_status kr_cuda_clear(kr_device *device, void *data, size_t bytes) {
  return KR_ON_DEVICE(device, "to clear memory", cudaMemsetAsync(data, 0, bytes, device->stream));
}
