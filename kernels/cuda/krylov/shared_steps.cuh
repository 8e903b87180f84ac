// MINRES and CG for systems whose vectors fit in the multiprocessors' shared memory. Each block
// owns some consecutive rows for a whole burst. Only z and the sums go through the L2 cache, whose
// latency is most of an iteration's time at these sizes.
#ifndef KRAIT_KERNELS_CUDA_KRYLOV_SHARED_STEPS_CUH
#define KRAIT_KERNELS_CUDA_KRYLOV_SHARED_STEPS_CUH

#include "kernels/cuda/krylov/iterate.cuh"
#include "kernels/cuda/krylov/row_partition.cuh"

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
    for_each(given, [&](const Value *copy, auto vector) { copy_back(copy, vector); });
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

  // The weights are constant.
  __device__ void copy_back(const Value *, const void *) const {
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

#endif
