// Sums over a whole grid from inside a kernel, which double as barriers.
//
// Every block posts its partial sum and then reads those of all the others, so a sum costs one trip
// to the L2 cache and back, and all blocks add the same numbers in the same order. A barrier
// followed by a read of the partial sums would take two trips, and atomic additions would not
// repeat.
#ifndef KRAIT_KERNELS_CUDA_GRID_CUH
#define KRAIT_KERNELS_CUDA_GRID_CUH

#include "kernels/cuda/gpu.h"

constexpr int WARP = 32;
constexpr int MAX_THREADS = 1024;
static_assert(KR_SLICE_ROWS == WARP, "a warp takes a slice");

__device__ inline int64_t thread_index() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline int64_t thread_count() {
  return int64_t{gridDim.x} * blockDim.x;
}

template <class Real>
__device__ Real warp_sum(Real value) {
  for (int distance = WARP / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

// Whether a sum also makes each block's earlier writes visible to the others. That costs about as
// much as the sum itself.
enum class Writes { PRIVATE, PUBLISHED };

// All blocks must be resident, which launch_together ensures, and all threads must take part. Each
// row of blocks, those with one blockIdx.y, is a grid to itself.
struct Grid {
  kr_mailbox *mailbox;
  uint32_t round;

  // Sums `first` and, if COUNT is 2, `second`. One thread of each block calls `take` with the
  // results, and the block sees what that wrote to shared memory.
  template <int COUNT, Writes WRITES, class Take>
  __device__ void sum(kr_sums sums, Take take) {
    __shared__ kr_sums of_warps[2][WARP];
    const unsigned warp = threadIdx.x / WARP;
    const unsigned lane = threadIdx.x % WARP;
    round++;

    sums = across_warp<COUNT>(sums);
    if (lane == 0) {
      of_warps[0][warp] = sums;
    }
    __syncthreads();
    if (warp == 0) {
      sums = across_warp<COUNT>(lane < blockDim.x / WARP ? of_warps[0][lane] : kr_sums{});
    }

    if (gridDim.x > 1) {
      if (threadIdx.x == 0) {
        post<COUNT, WRITES>(sums);
      }
      if (warp * WARP < gridDim.x) {
        sums = across_warp<COUNT>(threadIdx.x < gridDim.x ? collect<COUNT, WRITES>() : kr_sums{});
        if (lane == 0) {
          of_warps[1][warp] = sums;
        }
      }
      if (gridDim.x > WARP) {
        __syncthreads();
#pragma unroll 1
        for (unsigned other = 1; threadIdx.x == 0 && other * WARP < gridDim.x; other++) {
          sums.first += of_warps[1][other].first;
          sums.second += of_warps[1][other].second;
        }
      }
    }

    if (threadIdx.x == 0) {
      take(sums);
    }
    __syncthreads();
  }

  __device__ void barrier() {
    sum<1, Writes::PUBLISHED>(kr_sums{}, [](kr_sums) {});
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
  static __device__ unsigned first_box() {
    return blockIdx.y * gridDim.x;
  }

  template <int COUNT>
  static __device__ kr_sums across_warp(kr_sums sums) {
    return {warp_sum(sums.first), COUNT > 1 ? warp_sum(sums.second) : 0};
  }

  template <int COUNT, Writes WRITES>
  __device__ void post(kr_sums sums) const {
    if (WRITES == Writes::PUBLISHED) {
      asm volatile("fence.acq_rel.gpu;" ::: "memory");
    }
    const uint64_t stamp = uint64_t{round} << 32;
    for (int k = 0; k < COUNT; k++) {
      const double value = k == 0 ? sums.first : sums.second;
      asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
                   :
                   : "l"(&mailbox->letters[round % 2][k][first_box() + blockIdx.x]),
                     "l"(stamp | static_cast<uint32_t>(__double2loint(value))),
                     "l"(stamp | static_cast<uint32_t>(__double2hiint(value)))
                   : "memory");
    }
  }

  template <Writes WRITES>
  static __device__ kr_letter read(const kr_letter *box) {
    kr_letter letter;
    if (WRITES == Writes::PUBLISHED) {
      asm volatile("ld.acquire.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(letter.low), "=l"(letter.high)
                   : "l"(box)
                   : "memory");
    } else {
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(letter.low), "=l"(letter.high)
                   : "l"(box)
                   : "memory");
    }
    return letter;
  }

  // Waits for the sums of the block whose index is this thread's.
  template <int COUNT, Writes WRITES>
  __device__ kr_sums collect() const {
    double values[2] = {0, 0};
    for (bool arrived = false; !arrived;) {
      arrived = true;
      for (int k = 0; k < COUNT; k++) {
        const kr_letter letter =
            read<WRITES>(&mailbox->letters[round % 2][k][first_box() + threadIdx.x]);
        arrived &= letter.low >> 32 == round && letter.high >> 32 == round;
        values[k] = __hiloint2double(static_cast<int>(letter.high), static_cast<int>(letter.low));
      }
    }
    return {values[0], values[1]};
  }
};

#endif
