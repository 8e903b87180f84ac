/* Finding, opening and closing GPUs. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/cuda/gpu.h"

kr_status kr_cuda_check(cudaError_t error, const char *doing) {
  if (error == cudaSuccess) {
    return KR_OK;
  }
  (void)cudaGetLastError(); /* or the next launch would report it again */
  return KR_FAIL(error == cudaErrorMemoryAllocation ? KR_OUT_OF_MEMORY : KR_DEVICE_ERROR,
                 "CUDA failed %s: %s", doing, cudaGetErrorString(error));
}

/* Neither call fails unless the device is lost, which the work between them will report. */
int kr_cuda_enter(const kr_device *device) {
  int previous = device->ordinal;
  (void)cudaGetDevice(&previous);
  if (previous != device->ordinal) {
    (void)cudaSetDevice(device->ordinal);
  }
  return previous;
}

void kr_cuda_leave(const kr_device *device, int previous) {
  if (previous != device->ordinal) {
    (void)cudaSetDevice(previous);
  }
}

static kr_status check_ordinal(int ordinal) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return KR_FAIL(KR_DEVICE_ERROR, "CUDA is not available: there is no NVIDIA driver");
  }
  int count = 0;
  KR_TRY(kr_cuda_check(cudaGetDeviceCount(&count), "to find a GPU"));
  if (ordinal >= count) {
    return KR_FAIL(KR_DEVICE_ERROR, "there is no cuda:%d; this machine has %d GPU%s", ordinal,
                   count, count == 1 ? "" : "s");
  }
  return KR_OK;
}

kr_status kr_cuda_describe(int ordinal, size_t size, char *text) {
  KR_TRY(check_ordinal(ordinal));
  struct cudaDeviceProp gpu;
  KR_TRY(kr_cuda_check(cudaGetDeviceProperties(&gpu, ordinal), "to describe a GPU"));
  snprintf(text, size, "%s, %.0f GiB, compute capability %d.%d", gpu.name,
           (double)gpu.totalGlobalMem / (1 << 30), gpu.major, gpu.minor);
  return KR_OK;
}

#define OPEN(call) KR_TRY(kr_cuda_check(call, "to open the GPU"))

/* A set-up makes hundreds of allocations, which cudaMalloc would take longer over than the GPU
   takes over the work. So released memory is kept, up to a share of all that there is. */
static kr_status create_pool(int ordinal, kr_gpu *gpu) {
  const size_t share = 8;
  int has_pools = 0;
  OPEN(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal));
  if (!has_pools) {
    return KR_OK;
  }
  size_t total = 0;
  OPEN(cudaMemGetInfo(&(size_t){0}, &total));
  const struct cudaMemPoolProps where = {
      .allocType = cudaMemAllocationTypePinned,
      .location = {.type = cudaMemLocationTypeDevice, .id = ordinal}};
  OPEN(cudaMemPoolCreate(&gpu->pool, &where));
  OPEN(cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold,
                               &(uint64_t){total / share}));
  return KR_OK;
}

static kr_status create_resources(int ordinal, kr_gpu *gpu) {
  int major = 0;
  int minor = 0;
  int is_cooperative = 0;
  OPEN(cudaDeviceGetAttribute(&is_cooperative, cudaDevAttrCooperativeLaunch, ordinal));
  if (!is_cooperative) {
    return KR_FAIL(KR_DEVICE_ERROR, "cuda:%d has no cooperative launches, which Krait's sums need",
                   ordinal);
  }
  OPEN(cudaDeviceGetAttribute(&gpu->multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
  OPEN(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
  OPEN(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
  OPEN(
      cudaDeviceGetAttribute(&gpu->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal));
  gpu->architecture = 10 * major + minor;

  OPEN(cudaStreamCreateWithFlags(&gpu->own_stream, cudaStreamNonBlocking));
  OPEN(cudaStreamCreateWithFlags(&gpu->idle_stream, cudaStreamNonBlocking));
  OPEN(cudaMalloc((void **)&gpu->block_sums, KR_MAX_PASS_BLOCKS * sizeof *gpu->block_sums));
  OPEN(cudaMalloc((void **)&gpu->reduction_slots, sizeof *gpu->reduction_slots));
  OPEN(cudaMalloc((void **)&gpu->extremes, KR_ROW_EXTREMES * sizeof *gpu->extremes));
  OPEN(cudaMallocHost((void **)&gpu->results, sizeof *gpu->results));
  OPEN(cudaMemsetAsync(gpu->reduction_slots, 0, sizeof *gpu->reduction_slots, gpu->own_stream));
  return create_pool(ordinal, gpu);
}

kr_status kr_cuda_open(kr_device *device) {
  KR_TRY(check_ordinal(device->ordinal));
  kr_gpu *gpu = calloc(1, sizeof *gpu);
  if (!gpu) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host");
  }
  device->state = gpu;
  KR_TRY(KR_WITH_DEVICE(device, create_resources(device->ordinal, gpu)));
  device->stream = gpu->own_stream;
  return KR_OK;
}

static kr_status find_driver_function(const char *name, void *out) {
  enum { FIRST_WITH_GREEN_CONTEXTS = 12040 };
  return kr_cuda_check(cudaGetDriverEntryPointByVersion(name, out, FIRST_WITH_GREEN_CONTEXTS,
                                                        cudaEnableDefault, NULL),
                       "to look at the stream");
}

/* A green context's stream has only some multiprocessors, and a cooperative launch must fit. */
static kr_status count_multiprocessors(int ordinal, CUstream stream, int *out) {
  __typeof__(cuStreamGetGreenCtx) *get_context = NULL;
  __typeof__(cuGreenCtxGetDevResource) *get_resource = NULL;
  KR_TRY(find_driver_function("cuStreamGetGreenCtx", &get_context));
  KR_TRY(find_driver_function("cuGreenCtxGetDevResource", &get_resource));
  CUgreenCtx green = NULL;
  CUdevResource share;
  if (get_context && get_context(stream, &green) == CUDA_SUCCESS && green &&
      get_resource(green, &share, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS) {
    *out = (int)share.sm.smCount;
    return KR_OK;
  }
  return kr_cuda_check(cudaDeviceGetAttribute(out, cudaDevAttrMultiProcessorCount, ordinal),
                       "to look at the stream");
}

kr_status kr_cuda_set_stream(kr_device *device, void *stream) {
  kr_gpu *gpu = device->state;
  KR_TRY(KR_WITH_DEVICE(device,
                        count_multiprocessors(device->ordinal, stream, &gpu->multiprocessors)));
  device->stream = stream;
  return KR_OK;
}

/* Errors are dropped: there is no one to tell, and the last message may be of more use. */
void kr_cuda_close(kr_device *device) {
  kr_gpu *gpu = device->state;
  if (!gpu) {
    return;
  }
  kr_cuda_forget_kernels(device);
  const int previous = kr_cuda_enter(device);
  (void)cudaFree(gpu->reduction_slots); /* this waits for the kernels that use it */
  (void)cudaFree(gpu->extremes);
  (void)cudaFree(gpu->block_sums);
  kr_cuda_close_cublas(gpu);
  kr_cuda_close_cusparse(gpu);
  kr_cuda_close_cusolver(gpu);
  kr_cuda_close_cufft(gpu);
  (void)cudaFreeHost(gpu->results);
  (void)cudaFreeHost(gpu->staging);
  if (gpu->own_stream) {
    (void)cudaStreamDestroy(gpu->own_stream);
  }
  if (gpu->idle_stream) {
    (void)cudaStreamDestroy(gpu->idle_stream);
  }
  if (gpu->pool) {
    (void)cudaMemPoolDestroy(gpu->pool);
  }
  kr_cuda_leave(device, previous);
  free(gpu);
}

kr_status kr_cuda_synchronize(kr_device *device) {
  return KR_ON_DEVICE(device, "in enqueued work", cudaStreamSynchronize(device->stream));
}
