// Launching kernels on a context's stream.
#ifndef KRAIT_KERNELS_CUDA_RUNTIME_LAUNCH_CUH
#define KRAIT_KERNELS_CUDA_RUNTIME_LAUNCH_CUH

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/runtime/grid_reduce.cuh"

inline kr_gpu *gpu_of(const kr_device *device) {
  return static_cast<kr_gpu *>(device->state);
}

inline cudaStream_t stream_of(const kr_device *device) {
  return static_cast<cudaStream_t>(device->stream);
}

template <class... Parameters>
kr_status launch(kr_device *device, const cudaLaunchConfig_t &config, void (*kernel)(Parameters...),
                 Parameters... arguments) {
  if (kr_gpu *gpu = gpu_of(device); gpu->recording) {
    void *addresses[] = {&arguments...};
    const cudaKernelNodeParams node = {reinterpret_cast<void *>(kernel),
                                       config.gridDim,
                                       config.blockDim,
                                       static_cast<unsigned>(config.dynamicSmemBytes),
                                       addresses,
                                       nullptr};
    const cudaGraphNode_t before = gpu->last_node;
    return kr_cuda_check(
        cudaGraphAddKernelNode(&gpu->last_node, gpu->recording, &before, before ? 1 : 0, &node),
        "to record a kernel");
  }
  return KR_ON_DEVICE(device, "to launch a kernel",
                      cudaLaunchKernelEx(&config, kernel, arguments...));
}

// So many threads' worth of items, for each of several jobs. A job has a row of blocks.
struct Work {
  Work(int64_t items, int jobs = 1) : items(items), jobs(jobs) {
  }
  int64_t items;
  int jobs;
};

inline dim3 blocks_for(Work work, int64_t threads, int64_t most) {
  return {static_cast<unsigned>(kr_min(kr_divide_up(kr_max(work.items, 1), threads), most)),
          static_cast<unsigned>(work.jobs)};
}

// The most blocks that launch_cooperative starts.
inline int resident_blocks(const kr_device *device) {
  return static_cast<int>(kr_min(gpu_of(device)->multiprocessors, KR_MAX_BLOCKS));
}

// An ordinary launch.
template <class... Parameters, class... Arguments>
kr_status launch_blocks(kr_device *device, dim3 blocks, unsigned threads,
                        void (*kernel)(Parameters...), Arguments... arguments) {
  cudaLaunchConfig_t config = {};
  config.gridDim = blocks;
  config.blockDim = threads;
  config.stream = stream_of(device);
  return launch<Parameters...>(device, config, kernel, arguments...);
}

constexpr int BLOCK_THREADS = 256;

// The same, for a kernel that strides over the items.
template <class Kernel, class... Arguments>
kr_status launch_over(kr_device *device, Work work, Kernel kernel, Arguments... arguments) {
  constexpr int64_t MAX_BLOCKS = 1 << 20;
  return launch_blocks(device, blocks_for(work, BLOCK_THREADS, MAX_BLOCKS), BLOCK_THREADS, kernel,
                       arguments...);
}

// The blocks of a cooperative launch: at most one to a multiprocessor.
struct Shape {
  dim3 blocks;
  unsigned threads;
  size_t shared_bytes;  // for each, besides what the kernel declares
};

// For a grid-stride kernel. It depends only on the work and the GPU, so sums are reproducible.
inline Shape shape_for(const kr_device *device, Work work) {
  const int64_t most_blocks = resident_blocks(device) / work.jobs;
  const int64_t share = WARP * kr_divide_up(work.items, most_blocks * WARP);
  const int64_t threads = kr_min(kr_max(share, KR_MAX_BLOCKS), MAX_THREADS);
  return {blocks_for(work, threads, most_blocks), static_cast<unsigned>(threads), 0};
}

// The most shared memory that a launch may ask for. The rest is for what its kernel declares.
inline int64_t max_shared_bytes(const kr_device *device) {
  constexpr int DECLARED_BYTES = 4096;
  return gpu_of(device)->shared_bytes - DECLARED_BYTES;
}

// Contexts share this limit, so all set it to the same value.
template <class Kernel>
kr_status allow_shared_memory(kr_device *device, Kernel kernel) {
  return KR_ON_DEVICE(device, "to give a kernel its shared memory",
                      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           static_cast<int>(max_shared_bytes(device))));
}

// A cooperative launch, of a kernel with at most `reductions` grid-wide sums. It takes a Grid
// before its other arguments.
template <class... Parameters, class... Arguments>
kr_status launch_cooperative(kr_device *device, const Shape &shape, uint32_t reductions,
                             void (*kernel)(Grid, Parameters...), Arguments... arguments) {
  kr_gpu *gpu = gpu_of(device);
  if (gpu->tag > UINT32_MAX - reductions) {
    KR_TRY(kr_cuda_clear(device, gpu->reduction_slots, sizeof *gpu->reduction_slots));
    gpu->tag = 0;
  }
  const Grid grid = {gpu->reduction_slots, gpu->tag};
  gpu->tag += reductions;

  KR_TRY(shape.shared_bytes > 0 ? allow_shared_memory(device, kernel) : KR_OK);

  cudaLaunchAttribute cooperative = {};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config = {};
  config.gridDim = shape.blocks;
  config.blockDim = shape.threads;
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = stream_of(device);
  config.attrs = &cooperative;
  config.numAttrs = 1;
  return launch<Grid, Parameters...>(device, config, kernel, grid, arguments...);
}

// Launches a kernel that ends with Grid::report into its last argument, and waits for the sums.
template <class Kernel, class... Arguments>
kr_status launch_for_sums(kr_device *device, int64_t count, kr_sums *out, Kernel kernel,
                          Arguments... arguments) {
  kr_sums *sums = &gpu_of(device)->results->sums;
  KR_TRY(launch_cooperative(device, shape_for(device, count), 1, kernel, arguments..., sums));
  KR_TRY(kr_cuda_synchronize(device));
  *out = *sums;
  return KR_OK;
}

#endif
