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

// Hillis and Steele, Comm. ACM 29 (1986). Afterwards each entry has all those up to it.
inline void scan_in_block(const Arguments &a, Value total, Value *totals) {
  totals[threadIdx.x] = total;
  __syncthreads();
#pragma unroll 1
  for (unsigned gap = 1; gap < KR_THREADS; gap *= 2) {
    if (threadIdx.x >= gap) {
      total = combine(a, totals[threadIdx.x - gap], total);
    }
    __syncthreads();
    totals[threadIdx.x] = total;
    __syncthreads();
  }
}

extern "C" __global__ void __launch_bounds__(KR_THREADS) pass(const __grid_constant__ Arguments a) {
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

  __shared__ Value totals[KR_THREADS];
#pragma unroll 1
  for (int64_t tile = begin; tile < end; tile += KR_THREADS * DEPTH) {
    const int64_t first = tile + threadIdx.x * DEPTH;
    Value values[DEPTH];
    evaluate_steps(a, lane, first, end, values);
#pragma unroll
    for (int d = 1; d < DEPTH; d++) {
      values[d] = combine(a, values[d - 1], values[d]);
    }
    scan_in_block(a, values[DEPTH - 1], totals);

    const Prefix before =
        threadIdx.x > 0 ? Prefix{true, carry.then(a, totals[threadIdx.x - 1])} : carry;
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      const Value result = before.then(a, values[d]);
      if (only_totals && first + d == end - 1) {
        parts[blockIdx.y] = result;
      } else if (!only_totals && first + d < end) {
        store_step(a, lane, first + d, result);
      }
    }
    carry = {true, carry.then(a, totals[KR_THREADS - 1])};
    __syncthreads();
  }
}
