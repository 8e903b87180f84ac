// The sweeps of kernels/ops/sweep.h. A thread computes all the linear combinations for an element,
// so what one wrote is in the cache for the next.
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/vectors/terms.cuh"

namespace {

template <class Value>
__global__ void sweep(const __grid_constant__ kr_sweep s) {
  for (int64_t i = thread_index(); i < s.space.length; i += thread_count()) {
    run_lincombs<Value>(s, i);
  }
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    sweep_and_sum(Grid grid, const __grid_constant__ kr_sweep s, kr_sums *out) {
  Value sums[KR_MAX_DOTS] = {};
  for (int64_t i = thread_index(); i < s.space.length; i += thread_count()) {
    run_lincombs<Value>(s, i);
    add_dots(s, i, sums);
  }
#pragma unroll
  for (int k = 0; k < KR_MAX_DOTS; k++) {
    if (s.dots[k].x) {
      grid.report<Value::REALS>({sums[k].part[0], sums[k].part[Value::REALS - 1]}, out + k);
    }
  }
}

template <class Value>
__global__ void sweep_batch(const __grid_constant__ kr_sweep_batch s) {
  for (int64_t i = thread_index(); i < s.space.length; i += thread_count()) {
    run_lincomb<Value>(s.lincombs[blockIdx.y][0], i);
    run_lincomb<Value>(s.lincombs[blockIdx.y][1], i);
  }
}

}  // namespace

kr_status kr_cuda_sweep(kr_device *device, const kr_sweep *s, kr_complex dots[KR_MAX_DOTS]) {
  if (s->matrix) {
    KR_TRY(kr_cuda_spmv(device, s->matrix, s->source, s->product));
  }
  const int count = kr_count_dots(s);
  kr_sums *sums = gpu_of(device)->results->dots;
  KR_TRY(with_number(s->space.dtype, [&](auto value) {
    using Value = decltype(value);
    return count == 0 ? launch_over(device, s->space.length, sweep<Value>, *s)
                      : launch_cooperative(device, shape_for(device, s->space.length), KR_MAX_DOTS,
                                           sweep_and_sum<Value>, *s, sums);
  }));
  KR_TRY(count > 0 ? kr_cuda_synchronize(device) : KR_OK);
  for (int k = 0; k < count; k++) {
    dots[k] = {sums[k].first, s->dots[k].pairing == KR_REAL_PART ? 0 : sums[k].second};
  }
  return KR_OK;
}

kr_status kr_cuda_sweep_batch(kr_device *device, const kr_sweep_batch *s) {
  return with_number(s->space.dtype, [&](auto value) {
    return launch_over(device, {s->space.length, s->count}, sweep_batch<decltype(value)>, *s);
  });
}
