// MINRES with its scalars on the GPU. For a matrix or a stencil, with Jacobi or no preconditioner,
// a whole burst of iterations is one kernel. With callbacks the same kernel runs a step at a time
// between them, and the host still waits only at the end of the burst.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/passes.cuh"

namespace {

struct Start {
  // Before and after a swap. Choosing between two arguments takes no registers; swapping would.
  kr_minres_vectors vectors[2];
  kr_minres state;
  bool from_log;
};

constexpr int STATE_WORDS = sizeof(kr_minres) / sizeof(uint64_t);
static_assert(sizeof(kr_minres) % sizeof(uint64_t) == 0 && STATE_WORDS <= 2 * WARP);

__device__ void copy_state(const kr_minres *from, kr_minres *to) {
  if (threadIdx.x < STATE_WORDS) {
    reinterpret_cast<uint64_t *>(to)[threadIdx.x] =
        reinterpret_cast<const uint64_t *>(from)[threadIdx.x];
  }
  __syncthreads();
}

// No block can still be reading the log's state, since all have taken part in a sum.
__device__ void save_state(const kr_minres *state, kr_minres_log *log) {
  if (blockIdx.x == 0) {
    copy_state(state, &log->state);
  }
}

// Each block runs the recurrence for itself, on one thread and in shared memory. They all get the
// same sums, so they stay in step.
template <class Product, bool PRECONDITIONED>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    run_steps(Grid grid, const __grid_constant__ Product a, int steps,
              const __grid_constant__ Start start, kr_minres_log *log) {
  using Value = typename Product::Value;
  constexpr Update UPDATE = PRECONDITIONED ? Update::DIRECTION_AND_RESIDUAL : Update::DIRECTION;
  __shared__ kr_minres s;
  copy_state(start.from_log ? &log->state : &start.state, &s);
  if (s.stop != KR_STOP_NONE) {
    return;
  }

  const auto first_slice = a.slice(thread_index());
  for (int step = 0; step < steps && s.stop == KR_STOP_NONE; step++) {
    const kr_minres_vectors &v = start.vectors[step % 2];
    a.prepare(Value::at(v.lanczos.z), grid);
    grid.sum<PRECONDITIONED ? 2 : 1, Writes::PRIVATE>(
        product_pass<UPDATE>(a, first_slice, s.lanczos, s.update, v), [&](kr_sums sums) {
          kr_minres_take_step(&s, sums);
          if (blockIdx.x == 0) {
            log->estimates[static_cast<uint64_t>(s.iterations) % KR_MAX_BURST] = s.estimate;
          }
        });
    if (s.stop != KR_STOP_NONE) {
      break;
    }

    const kr_lanczos_vectors &swapped = start.vectors[(step + 1) % 2].lanczos;
    if (PRECONDITIONED && !swapped.weights) {
      orthogonalize_pass<Value, false>(s.lanczos, swapped);
      break;  // the caller forms z, and finish_step goes on from there
    }
    const kr_sums squares = orthogonalize_pass<Value, PRECONDITIONED>(s.lanczos, swapped);
    grid.sum<1, Writes::PUBLISHED>(squares,
                                   [&](kr_sums sums) { kr_minres_rotate(&s, sums.first); });
  }
  save_state(&s, log);
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    finish_step(Grid grid, kr_lanczos_vectors v, kr_minres_log *log) {
  __shared__ kr_minres s;
  copy_state(&log->state, &s);
  if (s.stop != KR_STOP_NONE) {
    return;
  }
  grid.sum<1, Writes::PRIVATE>(dot_pass<Value>(v.space.length, v.r, v.z),
                               [&](kr_sums sums) { kr_minres_rotate(&s, sums.first); });
  save_state(&s, log);
}

template <class Product>
kr_status launch_steps(kr_device *device, const Product &a, int64_t threads,
                       const kr_minres_launch &launch) {
  constexpr uint32_t SUMS_PER_STEP = 3;  // with the barrier after long rows
  Start start = {
      {launch.vectors, launch.vectors}, launch.state ? *launch.state : kr_minres{}, !launch.state};
  kr_minres_swap(&start.vectors[1]);
  const auto kernel = kr_is_preconditioned(&launch.vectors.lanczos) ? run_steps<Product, true>
                                                                    : run_steps<Product, false>;
  return launch_together(device, threads, SUMS_PER_STEP * static_cast<uint32_t>(launch.steps),
                         kernel, a, launch.steps, start, launch.log);
}

}  // namespace

kr_status kr_cuda_minres_steps(kr_device *device, const kr_minres_launch *launch) {
  const kr_lanczos_vectors &v = launch->vectors.lanczos;
  if (launch->steps > 0 && v.matrix) {
    const int64_t threads = kr_max(v.matrix->rows, int64_t{v.matrix->segment_count} * WARP);
    return with_number(v.matrix->dtype, [&](auto value) {
      return launch_steps(device, MatrixProduct<decltype(value)>{*v.matrix}, threads, *launch);
    });
  }
  return with_real(v.space.dtype, [&](auto value) {
    using Value = decltype(value);
    return launch->steps > 0
               ? launch_steps(device, GivenProduct<Value>{v.product}, v.space.length, *launch)
               : launch_together(device, v.space.length, 1, finish_step<Value>, v, launch->log);
  });
}
