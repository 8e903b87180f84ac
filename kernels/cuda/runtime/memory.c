/* Memory on the GPU. */
#include <stdio.h>

#include "kernels/cuda/gpu.h"

/* Some CUDA-aware MPIs cannot share a pool's memory between processes. */
static cudaMemPool_t pool_of(const kr_device *device) {
  return device->shares_memory ? NULL : ((const kr_gpu *)device->state)->pool;
}

/* As with cudaMalloc and cudaFree, any stream may use the memory at once and until its release. */
static cudaError_t allocate(const kr_device *device, size_t bytes, void **out) {
  cudaStream_t stream = ((const kr_gpu *)device->state)->idle_stream;
  if (!pool_of(device)) {
    return cudaMalloc(out, bytes);
  }
  const cudaError_t error = cudaMallocFromPoolAsync(out, bytes, pool_of(device), stream);
  return error ? error : cudaStreamSynchronize(stream);
}

static cudaError_t release(const kr_device *device, void *data) {
  if (cudaDeviceSynchronize() != cudaSuccess) { /* as while the caller captures another stream */
    (void)cudaGetLastError();
    (void)cudaStreamSynchronize(device->stream);
  }
  return pool_of(device) ? cudaFreeAsync(data, ((const kr_gpu *)device->state)->idle_stream)
                         : cudaFree(data);
}

static cudaError_t trim(const kr_gpu *gpu) {
  (void)cudaStreamSynchronize(gpu->idle_stream);
  return gpu->pool ? cudaMemPoolTrimTo(gpu->pool, 0) : cudaSuccess;
}

kr_status kr_cuda_allocate(kr_device *device, size_t bytes, void **out) {
  char doing[64];
  void *data = NULL;
  snprintf(doing, sizeof doing, "to allocate %zu bytes on cuda:%d", bytes, device->ordinal);
  KR_TRY(KR_ON_DEVICE(device, doing, allocate(device, bytes, &data)));
  *out = data;
  return KR_OK;
}

void kr_cuda_release(kr_device *device, void *data) {
  (void)KR_WITH_DEVICE(device, release(device, data));
}

void kr_cuda_trim(kr_device *device) {
  if (device->state) {
    (void)KR_WITH_DEVICE(device, trim(device->state));
  }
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

kr_status kr_cuda_clear(kr_device *device, void *data, size_t bytes) {
  return KR_ON_DEVICE(device, "to clear memory", cudaMemsetAsync(data, 0, bytes, device->stream));
}
