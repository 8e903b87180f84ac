// MINRES and CG with their scalars on the GPU. For a kr_matrix, with Jacobi or no
// preconditioner, a whole burst of iterations is one persistent kernel. With callbacks the same
// kernel runs a step at a time between them, and the host still waits only at the end of the burst.
#include "kernels/cuda/krylov/fused_launch.cuh"
#include "kernels/cuda/krylov/global_steps.cuh"
#include "kernels/cuda/sparse/compiled_rows.cuh"

namespace {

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

template <int COUNT, class Product>
using Kernel = void (*)(Grid, Product, int, Starts<COUNT>);

template <int COUNT, class Product>
kr_status find_kernel(kr_device *, const kr_fused_job &job, Kernel<COUNT, Product> *out) {
  return with_variant(*job.state, [&](auto kind, auto preconditioned) {
    *out = run_steps<Product, COUNT, decltype(kind)::value, decltype(preconditioned)::value>;
    return KR_OK;
  });
}

template <class Value>
kr_status find_kernel(kr_device *device, const kr_fused_job &job,
                      Kernel<KR_MAX_CONCURRENT, HostRowProduct<Value>> *out) {
  return find_row_kernel(device, *job.vectors.lanczos.matrix,
                         {KR_ROW_STEPS, job.state->kind, job.state->common.preconditioned}, out);
}

// Launches `work.jobs` jobs, from `jobs` on.
template <int COUNT, class Product>
kr_status launch_steps(kr_device *device, const Product &a, Work work,
                       const kr_fused_launch &launch, const kr_fused_job *jobs) {
  Kernel<COUNT, Product> kernel = nullptr;
  KR_TRY(find_kernel(device, *jobs, &kernel));
  return launch_cooperative(device, shape_for(device, work), max_reductions(launch), kernel, a,
                            launch.steps, Starts<COUNT>(launch, jobs, work.jobs));
}

template <class Product>
kr_status launch_with_matrix(kr_device *device, const kr_matrix &a, const Product &product,
                             const kr_fused_launch &launch) {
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

// Beside the caller's preconditioner, fusing a row function would not repay its compilation.
kr_status kr_cuda_iterate(kr_device *device, const kr_fused_launch *launch) {
  const kr_lanczos_vectors &v = launch->jobs->vectors.lanczos;
  const kr_matrix *a = launch->steps > 0 ? v.matrix : nullptr;
  if (a && !(a->function && kr_caller_applies_precond(&v))) {
    return with_number(a->dtype, [&](auto value) {
      using Value = decltype(value);
      return a->function ? launch_with_matrix(
                               device, *a, HostRowProduct<Value>{a->function->arguments}, *launch)
                         : launch_with_matrix(device, *a, MatrixProduct<Value>{*a}, *launch);
    });
  }
  KR_TRY(a ? kr_cuda_spmv(device, a, v.z, v.product) : KR_OK);
  return with_real(v.space.dtype, [&](auto value) {
    using Value = decltype(value);
    return launch->steps > 0
               ? launch_steps<1>(device, GivenProduct<Value>{v.product}, v.space.length, *launch,
                                 launch->jobs)
               : launch_cooperative(device, shape_for(device, v.space.length), 1,
                                    finish_step<typename Value::Real>, v, launch->jobs->log);
  });
}
