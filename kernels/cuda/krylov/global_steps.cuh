// The persistent kernel for systems of any size.
#ifndef KRAIT_KERNELS_CUDA_KRYLOV_GLOBAL_STEPS_CUH
#define KRAIT_KERNELS_CUDA_KRYLOV_GLOBAL_STEPS_CUH

#include "kernels/cuda/krylov/iterate.cuh"

// The vectors stay where the caller has them.
struct GlobalVectors {
  const Start &start;

  __device__ const kr_fused_vectors &vectors(int swaps) const {
    return start.vectors[swaps];
  }

  __device__ void publish(int) const {
  }
};

template <class Product, int COUNT, kr_fused_kind KIND, bool PRECONDITIONED>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    run_steps(Grid grid, const __grid_constant__ Product a, int steps,
              const __grid_constant__ Starts<COUNT> starts) {
  __shared__ kr_fused s;
  if (load_state(starts, &s)) {
    take_steps<KIND, PRECONDITIONED>(grid, a, GlobalVectors{starts.own()}, steps, starts.own(), s);
  }
}

#endif
