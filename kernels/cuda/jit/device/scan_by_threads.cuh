// A scan or a fold in which one thread takes a lane's steps in order.
#include "kernels/cuda/jit/device/steps.cuh"

extern "C" __global__ void __launch_bounds__(KR_THREADS)
    array_kernel(const __grid_constant__ Arguments a) {
  const int64_t lane = int64_t(blockIdx.x) * KR_THREADS + threadIdx.x;
  if (lane >= a.lanes.count) {
    return;
  }
  const Place place = a.lanes.advance({}, lane);
  Value carry = {};
#pragma unroll 1
  for (int64_t first = 0; first < a.steps.count; first += DEPTH) {
    Value values[DEPTH];
    evaluate_steps(a, place, first, a.steps.count, values);
#pragma unroll
    for (int d = 0; d < DEPTH; d++) {
      if (first + d < a.steps.count) {
        carry = first + d == 0 ? values[d] : combine(a, carry, values[d]);
        store_step(a, place, first + d, carry);
      }
    }
  }
}
