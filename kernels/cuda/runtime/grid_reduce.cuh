// Grid-wide all-reduces inside a kernel, which double as barriers.
//
// Every block posts its partial sum and then reads those of all the others, so a sum costs one trip
// to the L2 cache and back, and all blocks add the same numbers in the same order. A barrier
// followed by a read of the partial sums would take two trips, and atomic additions would not be
// reproducible.
#ifndef KRAIT_KERNELS_CUDA_RUNTIME_GRID_REDUCE_CUH
#define KRAIT_KERNELS_CUDA_RUNTIME_GRID_REDUCE_CUH

#include "kernels/cuda/reduction_slots.h"

constexpr int WARP = 32;
constexpr int MAX_THREADS = 1024;
static_assert(KR_SLICE_ROWS == WARP, "a warp takes a slice");

__device__ inline int64_t thread_index() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline int64_t thread_count() {
  return int64_t{gridDim.x} * blockDim.x;
}

// The threads that share out a vector's rows: those of the grid, or those of one block.
template <class I>
struct GridThreads {
  using Index = I;
  static __device__ Index index() {
    return static_cast<Index>(thread_index());
  }
  static __device__ Index count() {
    return static_cast<Index>(thread_count());
  }
};

struct BlockThreads {
  using Index = int;
  static __device__ Index index() {
    return static_cast<int>(threadIdx.x);
  }
  static __device__ Index count() {
    return static_cast<int>(blockDim.x);
  }
};

// The sum over each aligned group of LANES lanes. The whole warp takes part.
template <int LANES, class Real>
__device__ Real subwarp_sum(Real value) {
  for (int distance = LANES / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

template <class Real>
__device__ Real warp_sum(Real value) {
  return subwarp_sum<WARP>(value);
}

#if __CUDA_ARCH__ == 900
// The tensor cores multiply an 8x4 matrix by a 4x8 one, and each lane holds an element of both. Two
// products with ones add up a warp in far less time than five shuffles, which spares a small system
// a sixth of each iteration. The other generations include GPUs with few units for doubles.
template <>
__device__ inline double warp_sum(double value) {
  const auto multiply = [](double a, double b) {
    double2 product;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
                 : "=d"(product.x), "=d"(product.y)
                 : "d"(a), "d"(b), "d"(0.0));
    return product;
  };
  __syncwarp();
  const double2 fours = multiply(1, value);
  return multiply(fours.x + fours.y, 1).x;
}
#endif

// Whether a sum also makes each block's earlier writes visible to the others. That costs about as
// much as the sum itself.
enum class Writes { PRIVATE, PUBLISHED };

// All blocks must be resident, which launch_cooperative ensures, and all threads must take part.
// Each row of blocks, those with one blockIdx.y, is a grid to itself.
struct Grid {
  kr_reduction_slots *reduction_slots;
  uint32_t tag;

  // Sums `first` and, if COUNT is 2, `second`. One thread of each block calls `take` with the
  // results, and the block sees what that wrote to shared memory. All call `overlapped`, which can
  // read what was published; the other warps do so while the first is still in `take`.
  template <int COUNT, Writes WRITES, class Take, class Meanwhile>
  __device__ void sum(kr_sums sums, Take take, Meanwhile overlapped) {
    tag++;
    sums = across_block<COUNT>(sums);
    if (gridDim.x > 1) {
      sums = across_blocks<COUNT, WRITES>(sums);
    }
    if (threadIdx.x == 0) {
      take(sums);
    }
    overlapped();
    __syncthreads();
  }

  template <int COUNT, Writes WRITES, class Take>
  __device__ void sum(kr_sums sums, Take take) {
    sum<COUNT, WRITES>(sums, take, [] {});
  }

  __device__ void barrier() {
    sum<1, Writes::PUBLISHED>(kr_sums{}, [](kr_sums) {});
  }

  // Replaces each block's `count` numbers, which are in shared memory, with their sums. It begins
  // and ends with a barrier of the block, and publishes nothing. One warp posts and collects
  // each sum, so no other touches its place in `values`.
  __device__ void sum_shared(double *values, int count) {
    constexpr int ROUNDS = KR_MAX_BLOCKS / WARP;
    const int lane = static_cast<int>(threadIdx.x % WARP);
    const unsigned warp = threadIdx.x / WARP;
    const unsigned warps = blockDim.x / WARP;
    tag++;
    __syncthreads();
    if (const unsigned k = warp + lane * warps; k < count) {
      write(&reduction_slots->sums[tag % 2][k][blockIdx.x], values[k]);
    }
    __syncwarp();
    for (unsigned k = warp; k < count; k += warps) {
      double sum = 0;
      for (bool arrived = false; !arrived;) {
        arrived = true;
        sum = 0;
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
          if (const unsigned block = round * WARP + lane; block < gridDim.x) {
            sum +=
                unpack(read<Writes::PRIVATE>(&reduction_slots->sums[tag % 2][k][block]), arrived);
          }
        }
      }
      sum = warp_sum(sum);
      if (lane == 0) {
        values[k] = sum;
      }
    }
    __syncthreads();
  }

  // Leaves the sums in `out`, for a kernel whose last act this is.
  template <int COUNT>
  __device__ void report(kr_sums sums, kr_sums *out) {
    sum<COUNT, Writes::PRIVATE>(sums, [=](kr_sums total) {
      if (blockIdx.x == 0) {
        *out = total;
      }
    });
  }

 private:
  static __device__ unsigned first_slot() {
    return blockIdx.y * gridDim.x;
  }

  template <int COUNT>
  static __device__ kr_sums across_warp(kr_sums sums) {
    return {warp_sum(sums.first), COUNT > 1 ? warp_sum(sums.second) : 0};
  }

  // These two leave the sums with the block's first thread.
  template <int COUNT>
  static __device__ kr_sums across_block(kr_sums sums) {
    __shared__ kr_sums of_warps[WARP];
    sums = across_warp<COUNT>(sums);
    if (threadIdx.x % WARP == 0) {
      of_warps[threadIdx.x / WARP] = sums;
    }
    __syncthreads();
    if (threadIdx.x < WARP) {
      sums =
          across_warp<COUNT>(threadIdx.x < blockDim.x / WARP ? of_warps[threadIdx.x] : kr_sums{});
    }
    return sums;
  }

  template <int COUNT, Writes WRITES>
  __device__ kr_sums across_blocks(kr_sums sums) const {
    constexpr unsigned MOST_WARPS = KR_MAX_BLOCKS / WARP;
    __shared__ kr_sums of_warps[MOST_WARPS];
    const unsigned warp = threadIdx.x / WARP;
    if (threadIdx.x == 0) {
      post<COUNT, WRITES>(sums);
    }
    if (warp * WARP < gridDim.x) {
      sums = across_warp<COUNT>(threadIdx.x < gridDim.x ? collect<COUNT, WRITES>() : kr_sums{});
      if (threadIdx.x % WARP == 0) {
        of_warps[warp] = sums;
      }
    }
    __syncthreads();
    if (threadIdx.x == 0) {
#pragma unroll
      for (unsigned other = 1; other < MOST_WARPS; other++) {
        const kr_sums part = other * WARP < gridDim.x ? of_warps[other] : kr_sums{};
        sums = {sums.first + part.first, COUNT > 1 ? sums.second + part.second : 0};
      }
    }
    return sums;
  }

  template <int COUNT, Writes WRITES>
  __device__ void post(kr_sums sums) const {
    if (WRITES == Writes::PUBLISHED) {
      asm volatile("fence.acq_rel.gpu;" ::: "memory");
    }
    for (int k = 0; k < COUNT; k++) {
      write(&reduction_slots->sums[tag % 2][k][first_slot() + blockIdx.x],
            k == 0 ? sums.first : sums.second);
    }
  }

  __device__ void write(kr_tagged_sum *slot, double value) const {
    const uint64_t stamp = uint64_t{tag} << 32;
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
                 :
                 : "l"(slot), "l"(stamp | static_cast<uint32_t>(__double2loint(value))),
                   "l"(stamp | static_cast<uint32_t>(__double2hiint(value)))
                 : "memory");
  }

  // Clears `arrived` unless the sum is this reduction's.
  __device__ double unpack(kr_tagged_sum tagged, bool &arrived) const {
    arrived &= tagged.low >> 32 == tag && tagged.high >> 32 == tag;
    return __hiloint2double(static_cast<int>(tagged.high), static_cast<int>(tagged.low));
  }

  template <Writes WRITES>
  static __device__ kr_tagged_sum read(const kr_tagged_sum *slot) {
    kr_tagged_sum tagged;
    if (WRITES == Writes::PUBLISHED) {
      asm volatile("ld.acquire.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(tagged.low), "=l"(tagged.high)
                   : "l"(slot)
                   : "memory");
    } else {
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(tagged.low), "=l"(tagged.high)
                   : "l"(slot)
                   : "memory");
    }
    return tagged;
  }

  // Waits for the sums of the block whose index is this thread's.
  template <int COUNT, Writes WRITES>
  __device__ kr_sums collect() const {
    double values[2] = {0, 0};
    for (bool arrived = false; !arrived;) {
      arrived = true;
      for (int k = 0; k < COUNT; k++) {
        values[k] = unpack(
            read<WRITES>(&reduction_slots->sums[tag % 2][k][first_slot() + threadIdx.x]), arrived);
      }
    }
    return {values[0], values[1]};
  }
};

#endif
