// MINRES and CG for systems whose vectors fit in the multiprocessors' shared memory. Each block
// owns some consecutive rows for a whole burst. Only z and the sums go through the L2 cache, whose
// latency is most of an iteration's time at these sizes.
#include "kernels/cuda/block_product.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/steps.cuh"

namespace {

// A block's copies of its rows of the loop's vectors.
template <class Value, kr_loop_kind KIND, bool PRECONDITIONED>
struct SharedVectors {
  static constexpr int COUNT =
      KIND == KR_LOOP_CG ? (PRECONDITIONED ? 6 : 4) : (PRECONDITIONED ? 9 : 5);

  __device__ SharedVectors(const Start &start, OwnRows rows, Room &room)
      : start(start), rows(rows), copies(room.take<Value>(COUNT * rows.count)) {
    kr_loop_vectors given = start.vectors[0];
    for_each(given, [&](Value *copy, const void *vector) {
      copy_rows(Value::at(vector) + rows.first, copy);
    });
  }

  __device__ kr_loop_vectors vectors(int swaps) const {
    kr_loop_vectors v = {};
    v.lanczos.space.length = rows.count * Value::PARTS;
    for_each(v, [](Value *copy, auto &vector) { vector = copy; });
    if (!PRECONDITIONED) {
      v.lanczos.z = v.lanczos.r;
      v.lanczos.z_old = v.lanczos.r_old;
    }
    if (swaps > 0) {
      kr_loop_swap(KIND, &v);
    }
    return v;
  }

  __device__ void publish(int swaps) const {
    copy_back(Value::at(vectors(swaps).lanczos.z), start.vectors[swaps].lanczos.z);
  }

  __device__ void move_out() const {
    kr_loop_vectors given = start.vectors[0];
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

  // Calls `f` with the room for each vector that the loop uses, and that member of `v`.
  template <class F>
  __device__ void for_each(kr_loop_vectors &v, F f) const {
    int k = 0;
    const auto visit = [&](auto &...vectors) { (f(copies + k++ * rows.count, vectors), ...); };
    visit(v.x, v.lanczos.r, v.lanczos.r_old);
    if constexpr (KIND == KR_LOOP_CG) {
      visit(v.p);
    } else {
      visit(v.w_old, v.w_older);
    }
    if constexpr (PRECONDITIONED) {
      visit(v.lanczos.z, v.lanczos.weights);
    }
    if constexpr (PRECONDITIONED && KIND == KR_LOOP_MINRES) {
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

// Each block takes the rows that begin within its share of the load. An entry weighs 1.
struct Division {
  kr_csr csr;
  int rows;
  int row_weight, share;

  __device__ OwnRows own_rows() const {
    __shared__ int bounds[2];
    if (threadIdx.x < 2) {
      bounds[threadIdx.x] = first_row_from(static_cast<int>(blockIdx.x + threadIdx.x) * share);
    }
    __syncthreads();
    return {bounds[0], bounds[1] - bounds[0]};
  }

  __device__ int first_row_from(int load) const {
    int low = 0;
    for (int high = rows; low < high;) {
      const int middle = (low + high) / 2;
      if (middle * row_weight + csr.starts[middle] < load) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

// More would spill registers, and every barrier would send those back to the L2 cache.
constexpr int MOST_THREADS = MAX_THREADS / 2;

template <class Value, kr_loop_kind KIND, bool PRECONDITIONED>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    run_resident_steps(Grid grid, Division division, int shared_bytes, int steps,
                       const __grid_constant__ Starts<KR_MAX_ABREAST> starts) {
  extern __shared__ __align__(16) char shared[];
  __shared__ kr_loop s;
  if (!load_state(starts, &s)) {
    return;
  }
  Room room = {shared, shared_bytes};
  const OwnRows rows = division.own_rows();
  const SharedVectors<Value, KIND, PRECONDITIONED> home(starts.own(), rows, room);
  const BlockProduct<Value> a(division.csr, rows, room);
  take_steps<KIND, PRECONDITIONED>(grid, a, home, steps, starts.own(), s);
  home.move_out();
}

// These were measured on an H200. Smaller shares gain no more than their blocks add to each sum.
// Larger ones are quicker to read from the matrix's slices, unless those leave long rows.
constexpr int64_t LEAST_SHARE = 2048;
constexpr int64_t MOST_SHARE = 12288;
constexpr int64_t LOAD_PER_THREAD = 8;

// One warp is for the recurrence, and each block is polled by a thread of every other.
unsigned threads_for(int64_t load, int64_t blocks) {
  const int64_t warps =
      kr_max(1 + kr_divide_up(load, LOAD_PER_THREAD * WARP), kr_divide_up(blocks, WARP));
  return static_cast<unsigned>(kr_min(warps * WARP, MOST_THREADS));
}

// A row weighs as many terms as would take its room, so a block's load bounds its memory.
template <class Value, kr_loop_kind KIND, bool PRECONDITIONED>
kr_status try_launch(kr_device *device, const kr_loop_launch &launch, const kr_loop_order *orders,
                     int jobs, bool *launched) {
  using Product = BlockProduct<Value>;
  constexpr int ROW_WEIGHT = SharedVectors<Value, KIND, PRECONDITIONED>::COUNT + 1;
  const kr_matrix &a = *orders->vectors.lanczos.matrix;
  const int64_t load = a.rows * ROW_WEIGHT + a.nonzeros;
  const int64_t blocks = kr_min(kr_divide_up(load, LEAST_SHARE), resident_blocks(device) / jobs);
  const int64_t share = kr_divide_up(load, blocks);
  const int64_t heaviest = share + ROW_WEIGHT + a.longest_row;
  const int64_t needed = Product::bytes_for(heaviest);
  *launched = needed <= shared_room(device) && (share <= MOST_SHARE || a.segment_count > 0);
  if (!*launched) {
    return KR_OK;
  }

  const int64_t bytes = kr_min(needed + heaviest * Product::ENTRY_BYTES, shared_room(device));
  const Shape shape = {{static_cast<unsigned>(blocks), static_cast<unsigned>(jobs)},
                       threads_for(heaviest, blocks),
                       static_cast<size_t>(bytes)};
  const Division division = {a.csr, static_cast<int>(a.rows), ROW_WEIGHT, static_cast<int>(share)};
  return launch_together(
      device, shape, most_sums(launch), run_resident_steps<Value, KIND, PRECONDITIONED>, division,
      static_cast<int>(bytes), launch.steps, Starts<KR_MAX_ABREAST>(launch, orders, jobs));
}

}  // namespace

kr_status launch_resident_steps(kr_device *device, const kr_loop_launch &launch,
                                const kr_loop_order *orders, int jobs, bool *launched) {
  const kr_lanczos_vectors &v = orders->vectors.lanczos;
  *launched = false;
  if (kr_preconditions_outside(&v) || !v.matrix->csr.starts || v.matrix->rows == 0) {
    return KR_OK;
  }
  return with_number(v.matrix->dtype, [&](auto value) {
    return with_variant(*orders->state, [&](auto kind, auto preconditioned) {
      return try_launch<decltype(value), decltype(kind)::value, decltype(preconditioned)::value>(
          device, launch, orders, jobs, launched);
    });
  });
}
