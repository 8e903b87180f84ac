/* Copies between the host and the GPU.

   The driver moves pageable memory through a pinned buffer on one thread, at a fifth of the link's
   speed or less. So a large copy goes through two buffers of Krait's own: the host's threads work
   on one while the link works on the other. */
#include "kernels/cuda/gpu.h"

enum {
  BUFFER_BYTES = 4 << 20,
  LEAST_STAGED = 2 * BUFFER_BYTES /* a smaller copy would not repay allocating the buffers */
};

static kr_status enqueue(kr_device *device, const void *from, size_t bytes, void *to,
                         enum cudaMemcpyKind direction) {
  return KR_ON_DEVICE(device, "in a copy between host and GPU",
                      cudaMemcpyAsync(to, from, bytes, direction, device->stream));
}

/* Sets `*is_staged` if the copy is to go through the buffers, which then exist. */
static kr_status prepare_staging(kr_device *device, const void *host, size_t bytes,
                                 bool *is_staged) {
  kr_gpu *gpu = device->state;
  struct cudaPointerAttributes memory = {.type = cudaMemoryTypeHost};
  KR_TRY(bytes < LEAST_STAGED ? KR_OK
                              : KR_ON_DEVICE(device, "to look up an address",
                                             cudaPointerGetAttributes(&memory, host)));
  *is_staged = memory.type == cudaMemoryTypeUnregistered;
  return !*is_staged || gpu->staging
             ? KR_OK
             : KR_ON_DEVICE(device, "to allocate pinned memory",
                            cudaMallocHost((void **)&gpu->staging, 2 * (size_t)BUFFER_BYTES));
}

static char *buffer_for(const kr_device *device, size_t at) {
  return ((const kr_gpu *)device->state)->staging + at % (2 * (size_t)BUFFER_BYTES);
}

static size_t piece_at(size_t at, size_t bytes) {
  return bytes - at < BUFFER_BYTES ? bytes - at : BUFFER_BYTES;
}

kr_status kr_cuda_upload(kr_device *device, const void *host, size_t bytes, void *data) {
  bool is_staged = false;
  KR_TRY(prepare_staging(device, host, bytes, &is_staged));
  KR_TRY(is_staged ? kr_cuda_synchronize(device)
                   : enqueue(device, host, bytes, data, cudaMemcpyHostToDevice));
  for (size_t at = 0; is_staged && at < bytes; at += BUFFER_BYTES) {
    char *buffer = buffer_for(device, at);
    KR_TRY(device->copy_on_host(device, (const char *)host + at, piece_at(at, bytes), buffer));
    KR_TRY(kr_cuda_synchronize(device));
    KR_TRY(enqueue(device, buffer, piece_at(at, bytes), (char *)data + at, cudaMemcpyHostToDevice));
  }
  return kr_cuda_synchronize(device);
}

kr_status kr_cuda_download(kr_device *device, const void *data, size_t bytes, void *host) {
  bool is_staged = false;
  KR_TRY(prepare_staging(device, host, bytes, &is_staged));
  KR_TRY(enqueue(device, data, is_staged ? BUFFER_BYTES : bytes,
                 is_staged ? buffer_for(device, 0) : host, cudaMemcpyDeviceToHost));
  for (size_t at = 0; is_staged && at < bytes; at += BUFFER_BYTES) {
    const size_t next = at + BUFFER_BYTES;
    KR_TRY(kr_cuda_synchronize(device));
    KR_TRY(next < bytes ? enqueue(device, (const char *)data + next, piece_at(next, bytes),
                                  buffer_for(device, next), cudaMemcpyDeviceToHost)
                        : KR_OK);
    KR_TRY(device->copy_on_host(device, buffer_for(device, at), piece_at(at, bytes),
                                (char *)host + at));
  }
  return kr_cuda_synchronize(device);
}
