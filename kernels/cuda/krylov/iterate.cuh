// The iteration of kernels/krylov/fused.h, for both persistent kernels.
#ifndef KRAIT_KERNELS_CUDA_KRYLOV_ITERATE_CUH
#define KRAIT_KERNELS_CUDA_KRYLOV_ITERATE_CUH

#include "kernels/cuda/krylov/fused_passes.cuh"

struct Start {
  // Before and after a swap. Choosing between two arguments takes no registers; swapping would.
  kr_fused_vectors vectors[2];
  kr_fused state;  // at the start of the burst
  kr_fused_log *log;
};

// One Start for each job, which is a row of blocks (blockIdx.y).
template <int COUNT>
struct Starts {
  Start of[COUNT];
  bool from_log;

  Starts(const kr_fused_launch &launch, const kr_fused_job *jobs, int job_count)
      : of{}, from_log(!launch.starts_burst) {
    for (int k = 0; k < job_count; k++) {
      of[k] = {{jobs[k].vectors, jobs[k].vectors}, *jobs[k].state, jobs[k].log};
      kr_fused_swap(jobs[k].state->kind, &of[k].vectors[1]);
    }
  }

  __device__ const Start &own() const {
    return of[COUNT > 1 ? blockIdx.y : 0];
  }
};

__device__ inline void copy_state(const kr_fused *from, kr_fused *to) {
  constexpr int WORDS = sizeof(kr_fused) / sizeof(uint64_t);
  static_assert(sizeof(kr_fused) % sizeof(uint64_t) == 0 && WORDS <= 2 * WARP);
  if (threadIdx.x < WORDS) {
    reinterpret_cast<uint64_t *>(to)[threadIdx.x] =
        reinterpret_cast<const uint64_t *>(from)[threadIdx.x];
  }
  __syncthreads();
}

// Returns false if the job stopped in an earlier launch of this burst.
template <int COUNT>
__device__ bool load_state(const Starts<COUNT> &starts, kr_fused *state) {
  copy_state(starts.from_log ? &starts.own().log->state : &starts.own().state, state);
  return state->common.stop == KR_STOP_NONE || !starts.from_log;
}

// No block can still be reading the log's state, since all have taken part in a sum.
__device__ inline void save_state(const kr_fused *state, kr_fused_log *log) {
  if (blockIdx.x == 0) {
    copy_state(state, &log->state);
  }
}

// Each block runs the recurrence for itself, on one thread and in shared memory. They all get the
// same sums, so they stay in step. The loop is that of solvers/methods/minres.c, or of cg.c.
//
// `storage.vectors(swaps)` are the vectors that the passes work on, after 0 swaps or 1.
// `storage.publish(swaps)` puts z where the other blocks read it: in the start's vectors.
template <kr_fused_kind KIND, bool PRECONDITIONED, class Product, class VectorStorage>
__device__ void take_steps(Grid &grid, Product &a, const VectorStorage &storage, int steps,
                           const Start &start, kr_fused &s) {
  using Value = typename Product::Value;
  using Threads = typename Product::Threads;
  const auto swaps_before = [](int step) { return KIND == KR_FUSED_CG ? 0 : step % 2; };

  // The first thread has the recurrence to run, and the last is the likeliest to have no rows.
  const bool keeps_records = thread_index() == thread_count() - 1;
  typename Product::Slice first_slice = {};
  const auto begin_product = [&](int step) {
    first_slice = a.slice(Threads::index());
    if (step < steps) {
      a.begin(Value::at(start.vectors[swaps_before(step)].lanczos.z));
    }
  };
  begin_product(0);
  __syncthreads();
  for (int step = 0; step < steps && s.common.stop == KR_STOP_NONE; step++) {
    a.complete(grid);  // the parts of A z that blocks share, such as long rows
    grid.sum<PRECONDITIONED ? 2 : 1, Writes::PRIVATE>(
        product_pass<KIND, PRECONDITIONED>(a, first_slice, s, storage.vectors(swaps_before(step))),
        [&](kr_sums sums) { kr_fused_take_step(KIND, &s, sums); });
    if (keeps_records && s.common.pending) {
      start.log->records[s.common.iterations - start.state.common.iterations - 1] = s.common.latest;
    }
    if (s.common.stop != KR_STOP_NONE) {
      break;
    }

    const kr_fused_vectors &swapped = storage.vectors(swaps_before(step + 1));
    if (PRECONDITIONED && !swapped.lanczos.weights) {
      orthogonalize_pass<Value, false, Threads>(s.common.lanczos, swapped.lanczos);
      break;  // the caller forms z, and a launch with no steps goes on from there
    }
    const kr_sums squares =
        orthogonalize_pass<Value, PRECONDITIONED, Threads>(s.common.lanczos, swapped.lanczos);
    storage.publish(swaps_before(step + 1));
    grid.sum<1, Writes::PUBLISHED>(
        squares, [&](kr_sums sums) { kr_fused_prepare_step(KIND, &s, sums.first); },
        [&] { begin_product(step + 1); });
  }
  save_state(&s, start.log);
}

#endif
