// What the host needs to launch the fused passes and the persistent kernels.
#ifndef KRAIT_KERNELS_CUDA_KRYLOV_FUSED_LAUNCH_CUH
#define KRAIT_KERNELS_CUDA_KRYLOV_FUSED_LAUNCH_CUH

#include <type_traits>

#include "kernels/cuda/runtime/launch.cuh"

// Calls `f` with the method's kind, and whether it is preconditioned, as constants.
template <class F>
kr_status with_variant(const kr_fused &s, F f) {
  const auto with_kind = [&](auto kind) {
    return s.common.preconditioned ? f(kind, std::true_type{}) : f(kind, std::false_type{});
  };
  return s.kind == KR_FUSED_CG
             ? with_kind(std::integral_constant<kr_fused_kind, KR_FUSED_CG>{})
             : with_kind(std::integral_constant<kr_fused_kind, KR_FUSED_MINRES>{});
}

inline uint32_t max_reductions(const kr_fused_launch &launch) {
  constexpr uint32_t SUMS_PER_STEP = 3;  // with the barrier after long rows
  return SUMS_PER_STEP * static_cast<uint32_t>(launch.steps);
}

// Launches with the jobs' vectors in shared memory and sets `*launched`, if they fit there.
kr_status launch_shared_steps(kr_device *device, const kr_fused_launch &launch,
                              const kr_fused_job *jobs, int job_count, bool *launched);

#endif
