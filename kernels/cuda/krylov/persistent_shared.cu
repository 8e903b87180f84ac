// MINRES and CG for systems whose vectors fit in the multiprocessors' shared memory. Each block
// owns some consecutive rows for a whole burst. Only z and the sums go through the L2 cache, whose
// latency is most of an iteration's time at these sizes.
#include "kernels/cuda/krylov/iterate.cuh"
#include "kernels/cuda/krylov/row_partition.cuh"
#include "kernels/cuda/runtime/launch.cuh"

namespace {

// A block's copies of its rows of the method's vectors.
template <class Value, kr_fused_kind KIND, bool PRECONDITIONED>
struct SharedVectors {
  static constexpr int COUNT =
      KIND == KR_FUSED_CG ? (PRECONDITIONED ? 6 : 4) : (PRECONDITIONED ? 9 : 5);

  __device__ SharedVectors(const Start &start, OwnRows rows, SharedArena &arena)
      : start(start), rows(rows), copies(arena.take<Value>(COUNT * rows.count)) {
    kr_fused_vectors given = start.vectors[0];
    for_each(given, [&](Value *copy, const void *vector) {
      copy_rows(Value::at(vector) + rows.first, copy);
    });
  }

  __device__ kr_fused_vectors vectors(int swaps) const {
    kr_fused_vectors v = {};
    v.lanczos.space.length = rows.count * Value::REALS;
    for_each(v, [](Value *copy, auto &vector) { vector = copy; });
    if (!PRECONDITIONED) {
      v.lanczos.z = v.lanczos.r;
      v.lanczos.z_old = v.lanczos.r_old;
    }
    if (swaps > 0) {
      kr_fused_swap(KIND, &v);
    }
    return v;
  }

  __device__ void publish(int swaps) const {
    copy_back(Value::at(vectors(swaps).lanczos.z), start.vectors[swaps].lanczos.z);
  }

  __device__ void move_out() const {
    kr_fused_vectors given = start.vectors[0];
    for_each(given, [&](const Value *copy, auto vector) {
      if constexpr (std::is_same_v<decltype(vector), void *>) {  // the weights are constant
        copy_back(copy, vector);
      }
    });
  }

 private:
  const Start &start;
  OwnRows rows;
  Value *copies;

  // Calls `f` with the shared copy of each vector that the method uses, and that member of `v`.
  template <class F>
  __device__ void for_each(kr_fused_vectors &v, F f) const {
    int k = 0;
    const auto visit = [&](auto &...vectors) { (f(copies + k++ * rows.count, vectors), ...); };
    visit(v.x, v.lanczos.r, v.lanczos.r_old);
    if constexpr (KIND == KR_FUSED_CG) {
      visit(v.p);
    } else {
      visit(v.w_old, v.w_older);
    }
    if constexpr (PRECONDITIONED) {
      visit(v.lanczos.z, v.lanczos.weights);
    }
    if constexpr (PRECONDITIONED && KIND == KR_FUSED_MINRES) {
      visit(v.lanczos.z_old, v.residual);
    }
  }

  // A thread copies the rows that it has in the passes, so it waits for no other.
  __device__ void copy_rows(const Value *from, Value *to) const {
#pragma unroll 1
    for (int row = BlockThreads::index(); row < rows.count; row += BlockThreads::count()) {
      to[row] = from[row];
    }
  }

  __device__ void copy_back(const Value *copy, void *vector) const {
    copy_rows(copy, Value::at(vector) + rows.first);
  }
};

// More threads would spill registers, and every barrier would send those back to the L2 cache.
constexpr int MOST_THREADS = MAX_THREADS / 2;

template <class Partition, kr_fused_kind KIND, bool PRECONDITIONED>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    run_shared_steps(Grid grid, const __grid_constant__ Partition partition, int shared_bytes,
                     int steps, const __grid_constant__ Starts<KR_MAX_CONCURRENT> starts) {
  extern __shared__ __align__(16) char shared[];
  __shared__ kr_fused s;
  if (!load_state(starts, &s)) {
    return;
  }
  SharedArena arena = {shared, shared_bytes};
  const OwnRows rows = partition.own_rows();
  const SharedVectors<typename Partition::Value, KIND, PRECONDITIONED> storage(starts.own(), rows,
                                                                               arena);
  auto a = partition.product(rows, arena);
  take_steps<KIND, PRECONDITIONED>(grid, a, storage, steps, starts.own(), s);
  storage.move_out();
}

template <class Value, kr_fused_kind KIND, bool PRECONDITIONED>
kr_status try_launch(kr_device *device, const kr_fused_launch &launch, const kr_fused_job *jobs,
                     int job_count, bool *launched) {
  const auto start = [&](const auto &plan) {
    // Each block is polled by a thread of every other.
    const int64_t threads = WARP * kr_divide_up(kr_max(plan.threads, plan.blocks), WARP);
    const Shape shape = {{static_cast<unsigned>(plan.blocks), static_cast<unsigned>(job_count)},
                         static_cast<unsigned>(kr_min(threads, MOST_THREADS)),
                         static_cast<size_t>(plan.bytes)};
    *launched = true;
    return launch_cooperative(device, shape, max_reductions(launch),
                              run_shared_steps<decltype(plan.partition), KIND, PRECONDITIONED>,
                              plan.partition, static_cast<int>(plan.bytes), launch.steps,
                              Starts<KR_MAX_CONCURRENT>(launch, jobs, job_count));
  };

  constexpr int VECTORS = SharedVectors<Value, KIND, PRECONDITIONED>::COUNT;
  const kr_matrix &a = *jobs->vectors.lanczos.matrix;
  const Resources most = {resident_blocks(device) / job_count, max_shared_bytes(device)};
  if (const auto plan = plan_by_entries<Value>(a, VECTORS, most); plan.blocks > 0) {
    return start(plan);
  }
  const auto plan = plan_by_slices<Value>(a, VECTORS, most);
  return plan.blocks > 0 ? start(plan) : KR_OK;
}

}  // namespace

kr_status launch_shared_steps(kr_device *device, const kr_fused_launch &launch,
                              const kr_fused_job *jobs, int job_count, bool *launched) {
  const kr_lanczos_vectors &v = jobs->vectors.lanczos;
  *launched = false;
  if (kr_caller_applies_precond(&v) || v.matrix->rows == 0) {
    return KR_OK;
  }
  return with_number(v.matrix->dtype, [&](auto value) {
    return with_variant(*jobs->state, [&](auto kind, auto preconditioned) {
      return try_launch<decltype(value), decltype(kind)::value, decltype(preconditioned)::value>(
          device, launch, jobs, job_count, launched);
    });
  });
}
