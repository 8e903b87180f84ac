// MINRES and CG with their scalars on the GPU. For a matrix or a stencil, with Jacobi or no
// preconditioner, a whole burst of iterations is one persistent kernel. With callbacks the same
// kernel runs a step at a time between them, and the host still waits only at the end of the burst.
#include "kernels/cuda/krylov/iterate.cuh"
#include "kernels/cuda/runtime/launch.cuh"

namespace {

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

template <class Real>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    finish_step(Grid grid, kr_lanczos_vectors v, kr_fused_log *log) {
  __shared__ kr_fused s;
  copy_state(&log->state, &s);
  if (s.common.stop != KR_STOP_NONE) {
    return;
  }
  Real sum = 0;
#pragma unroll 4
  for (int64_t i = thread_index(); i < v.space.length; i += thread_count()) {
    sum += static_cast<const Real *>(v.r)[i] * static_cast<const Real *>(v.z)[i];
  }
  grid.sum<1, Writes::PRIVATE>(
      {sum, 0}, [&](kr_sums sums) { kr_fused_prepare_step(s.kind, &s, sums.first); });
  save_state(&s, log);
}

// Launches `work.jobs` jobs, from `jobs` on.
template <int COUNT, class Product>
kr_status launch_steps(kr_device *device, const Product &a, Work work,
                       const kr_fused_launch &launch, const kr_fused_job *jobs) {
  return with_variant(*jobs->state, [&](auto kind, auto preconditioned) {
    const auto kernel =
        run_steps<Product, COUNT, decltype(kind)::value, decltype(preconditioned)::value>;
    return launch_cooperative(device, shape_for(device, work), max_reductions(launch), kernel, a,
                              launch.steps, Starts<COUNT>(launch, jobs, work.jobs));
  });
}

template <class Value>
kr_status launch_with_matrix(kr_device *device, const kr_matrix &a, const kr_fused_launch &launch) {
  const MatrixProduct<Value> product = {a};
  const int64_t threads = kr_max(a.rows, int64_t{a.segment_count} * WARP);
  for (int first = 0; first < launch.count; first += resident_blocks(device)) {
    const int job_count = static_cast<int>(kr_min(launch.count - first, resident_blocks(device)));
    const kr_fused_job *jobs = launch.jobs + first;
    bool launched = false;
    KR_TRY(launch_shared_steps(device, launch, jobs, job_count, &launched));
    KR_TRY(launched ? KR_OK
                    : launch_steps<KR_MAX_CONCURRENT>(device, product, {threads, job_count}, launch,
                                                      jobs));
  }
  return KR_OK;
}

}  // namespace

kr_status kr_cuda_iterate(kr_device *device, const kr_fused_launch *launch) {
  const kr_lanczos_vectors &v = launch->jobs->vectors.lanczos;
  if (launch->steps > 0 && v.matrix) {
    return with_number(v.matrix->dtype, [&](auto value) {
      return launch_with_matrix<decltype(value)>(device, *v.matrix, *launch);
    });
  }
  return with_real(v.space.dtype, [&](auto value) {
    using Value = decltype(value);
    return launch->steps > 0
               ? launch_steps<1>(device, GivenProduct<Value>{v.product}, v.space.length, *launch,
                                 launch->jobs)
               : launch_cooperative(device, shape_for(device, v.space.length), 1,
                                    finish_step<typename Value::Real>, v, launch->jobs->log);
  });
}
