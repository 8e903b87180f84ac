// An associative scan or fold in which a block takes a part of a lane, a tile at a time. If a lane
// has several parts, a first launch finds their totals, and the second starts each from those
// before it.
#include "kernels/cuda/jit/device/steps.cuh"

// The combination of some values, of which there may be none.
struct Prefix {
  bool exists;
  Value value;

  Value then(const Arguments &a, Value next) const {
    return exists ? combine(a, value, next) : next;
  }
};

constexpr unsigned WARP = 32;
constexpr unsigned WARPS = KR_THREADS / WARP;

// The value of the thread that is `gap` earlier in the warp.
inline Value from_earlier(Value value, unsigned gap) {
  uint32_t words[(sizeof value + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (uint32_t &word : words) {
    word = __shfl_up_sync(~0U, word, gap);
  }
  memcpy(&value, words, sizeof value);
  return value;
}

// Returns all that comes before this thread's `total`, and adds the whole block's to `carry`.
// Within a warp it is the scan of Hillis and Steele, Comm. ACM 29 (1986).
inline Prefix scan_in_block(const Arguments &a, Value total, Prefix &carry) {
  const unsigned rank = threadIdx.x % WARP;
#pragma unroll
  for (unsigned gap = 1; gap < WARP; gap *= 2) {
    const Value earlier = from_earlier(total, gap);
    total = rank >= gap ? combine(a, earlier, total) : total;
  }
  const Value in_warp = from_earlier(total, 1);

  __shared__ Value totals[WARPS];
  if (rank == WARP - 1) {
    totals[threadIdx.x / WARP] = total;
  }
  __syncthreads();
  Prefix before = carry;
#pragma unroll
  for (unsigned warp = 0; warp < WARPS; warp++) {
    before = warp == threadIdx.x / WARP ? carry : before;
    carry = {true, carry.then(a, totals[warp])};
  }
  __syncthreads();
  return rank > 0 ? Prefix{true, before.then(a, in_warp)} : before;
}

extern "C" __global__ void __launch_bounds__(KR_THREADS)
    array_kernel(const __grid_constant__ Arguments a) {
  const kr_geometry &g = a.geometry;
  const Place lane = a.lanes.advance({}, blockIdx.x);
  const int64_t begin = blockIdx.y * g.part_steps;
  const int64_t end = at_most(begin + g.part_steps, a.steps.count);
  const bool only_totals = g.parts > 1 && !g.is_second;
  Value *parts = static_cast<Value *>(g.scratch) + blockIdx.x * g.parts;

  Prefix carry = {};
  for (unsigned part = 0; g.is_second && part < blockIdx.y; part++) {
    carry = {true, carry.then(a, parts[part])};
  }

#pragma unroll 1
  for (int64_t tile = begin; tile < end; tile += KR_THREADS * DEPTH) {
    const int64_t first = tile + threadIdx.x * DEPTH;
    Value values[DEPTH];
    evaluate_steps(a, lane, first, end, values);
#pragma unroll
    for (int d = 1; d < DEPTH; d++) {
      values[d] = combine(a, values[d - 1], values[d]);
    }
    const Prefix before = scan_in_block(a, values[DEPTH - 1], carry);
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      const Value result = before.then(a, values[d]);
      if (only_totals && first + d == end - 1) {
        parts[blockIdx.y] = result;
      } else if (!only_totals && first + d < end) {
        store_step(a, lane, first + d, result);
      }
    }
  }
}
