// MINRES and CG with their scalars on the GPU. For a matrix or a stencil, with Jacobi or no
// preconditioner, a whole burst of iterations is one kernel. With callbacks the same kernel runs a
// step at a time between them, and the host still waits only at the end of the burst.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/passes.cuh"

namespace {

struct Start {
  // Before and after a swap. Choosing between two arguments takes no registers; swapping would.
  kr_loop_vectors vectors[2];
  kr_loop state;  // at the start of the burst
  kr_loop_log *log;
};

// One for each row of blocks.
template <int COUNT>
struct Starts {
  Start of[COUNT];
  bool from_log;
};

constexpr int STATE_WORDS = sizeof(kr_loop) / sizeof(uint64_t);
static_assert(sizeof(kr_loop) % sizeof(uint64_t) == 0 && STATE_WORDS <= 2 * WARP);

__device__ void copy_state(const kr_loop *from, kr_loop *to) {
  if (threadIdx.x < STATE_WORDS) {
    reinterpret_cast<uint64_t *>(to)[threadIdx.x] =
        reinterpret_cast<const uint64_t *>(from)[threadIdx.x];
  }
  __syncthreads();
}

// No block can still be reading the log's state, since all have taken part in a sum.
__device__ void save_state(const kr_loop *state, kr_loop_log *log) {
  if (blockIdx.x == 0) {
    copy_state(state, &log->state);
  }
}

// Each block runs the recurrence for itself, on one thread and in shared memory. They all get the
// same sums, so they stay in step.
template <class Product, int COUNT, kr_loop_kind KIND, bool PRECONDITIONED>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    run_steps(Grid grid, const __grid_constant__ Product a, int steps,
              const __grid_constant__ Starts<COUNT> starts) {
  using Value = typename Product::Value;
  const Start &start = starts.of[COUNT > 1 ? blockIdx.y : 0];
  __shared__ kr_loop s;
  copy_state(starts.from_log ? &start.log->state : &start.state, &s);
  if (s.course.stop != KR_STOP_NONE && starts.from_log) {
    return;
  }

  // The first thread has the recurrence to run, and the last is the likeliest to have no rows.
  const bool keeps_records = thread_index() == thread_count() - 1;
  const auto first_slice = a.slice(thread_index());
  for (int step = 0; step < steps && s.course.stop == KR_STOP_NONE; step++) {
    const kr_loop_vectors &v = start.vectors[KIND == KR_LOOP_CG ? 0 : step % 2];
    a.prepare(Value::at(v.lanczos.z), grid);
    grid.sum<PRECONDITIONED ? 2 : 1, Writes::PRIVATE>(
        product_pass<KIND, PRECONDITIONED>(a, first_slice, s, v),
        [&](kr_sums sums) { kr_loop_take_step(KIND, &s, sums); });
    if (keeps_records && s.course.pending) {
      start.log->records[s.course.iterations - start.state.course.iterations - 1] = s.course.latest;
    }
    if (s.course.stop != KR_STOP_NONE) {
      break;
    }

    const kr_lanczos_vectors &swapped =
        start.vectors[KIND == KR_LOOP_CG ? 0 : (step + 1) % 2].lanczos;
    if (PRECONDITIONED && !swapped.weights) {
      orthogonalize_pass<Value, false>(s.course.lanczos, swapped);
      break;  // the caller forms z, and finish_step goes on from there
    }
    const kr_sums squares = orthogonalize_pass<Value, PRECONDITIONED>(s.course.lanczos, swapped);
    grid.sum<1, Writes::PUBLISHED>(
        squares, [&](kr_sums sums) { kr_loop_prepare_step(KIND, &s, sums.first); });
  }
  save_state(&s, start.log);
}

template <class Real>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    finish_step(Grid grid, kr_lanczos_vectors v, kr_loop_log *log) {
  __shared__ kr_loop s;
  copy_state(&log->state, &s);
  if (s.course.stop != KR_STOP_NONE) {
    return;
  }
  Real sum = 0;
#pragma unroll 4
  for (int64_t i = thread_index(); i < v.space.length; i += thread_count()) {
    sum += static_cast<const Real *>(v.r)[i] * static_cast<const Real *>(v.z)[i];
  }
  grid.sum<1, Writes::PRIVATE>({sum, 0},
                               [&](kr_sums sums) { kr_loop_prepare_step(s.kind, &s, sums.first); });
  save_state(&s, log);
}

// Launches an order for each job, from `orders` on.
template <int COUNT, class Product>
kr_status launch_steps(kr_device *device, const Product &a, Work work, const kr_loop_launch &launch,
                       const kr_loop_order *orders) {
  constexpr uint32_t SUMS_PER_STEP = 3;  // with the barrier after long rows
  Starts<COUNT> starts = {};
  starts.from_log = !launch.starts_burst;
  for (int k = 0; k < work.jobs; k++) {
    starts.of[k] = {{orders[k].vectors, orders[k].vectors}, *orders[k].state, orders[k].log};
    kr_loop_swap(orders[k].state->kind, &starts.of[k].vectors[1]);
  }
  return with_variant(*orders->state, [&](auto kind, auto preconditioned) {
    const auto kernel =
        run_steps<Product, COUNT, decltype(kind)::value, decltype(preconditioned)::value>;
    return launch_together(device, work, SUMS_PER_STEP * static_cast<uint32_t>(launch.steps),
                           kernel, a, launch.steps, starts);
  });
}

template <class Value>
kr_status launch_with_matrix(kr_device *device, const kr_matrix &a, const kr_loop_launch &launch) {
  const MatrixProduct<Value> product = {a};
  const int64_t threads = kr_max(a.rows, int64_t{a.segment_count} * WARP);
  for (int first = 0; first < launch.count; first += resident_blocks(device)) {
    const int jobs = static_cast<int>(kr_min(launch.count - first, resident_blocks(device)));
    KR_TRY(launch_steps<KR_MAX_ABREAST>(device, product, {threads, jobs}, launch,
                                        launch.orders + first));
  }
  return KR_OK;
}

}  // namespace

kr_status kr_cuda_loop_steps(kr_device *device, const kr_loop_launch *launch) {
  const kr_lanczos_vectors &v = launch->orders->vectors.lanczos;
  if (launch->steps > 0 && v.matrix) {
    return with_number(v.matrix->dtype, [&](auto value) {
      return launch_with_matrix<decltype(value)>(device, *v.matrix, *launch);
    });
  }
  return with_real(v.space.dtype, [&](auto value) {
    using Value = decltype(value);
    return launch->steps > 0
               ? launch_steps<1>(device, GivenProduct<Value>{v.product}, v.space.length, *launch,
                                 launch->orders)
               : launch_together(device, v.space.length, 1, finish_step<typename Value::Real>, v,
                                 launch->orders->log);
  });
}
