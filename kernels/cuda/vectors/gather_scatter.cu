// Gathers and scatters.
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/runtime/number.cuh"

namespace {

template <class Value>
__global__ void gather(kr_gather_scatter p) {
  for (int64_t k = thread_index(); k < p.space.length; k += thread_count()) {
    Value::at(p.part)[k] = Value::at(p.whole)[p.indices[k]];
  }
}

template <class Value>
__device__ kr_sums scatter_share(const kr_gather_scatter &p) {
  double sum = 0;
  for (int64_t k = thread_index(); k < p.space.length; k += thread_count()) {
    const int32_t place = p.indices[k];
    const Value added = typename Value::Real(p.factor) * Value::at(p.part)[k];
    Value::at(p.whole)[place] = Value::at(p.whole)[place] + added;
    sum += p.partner ? dot(Value::at(p.partner)[place], added) : 0;
  }
  return {sum, 0};
}

template <class Value>
__global__ void scatter(kr_gather_scatter p) {
  scatter_share<Value>(p);
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    scatter_and_sum(Grid grid, kr_gather_scatter p, kr_sums *out) {
  grid.report<1>(scatter_share<Value>(p), out);
}

}  // namespace

kr_status kr_cuda_gather(kr_device *device, const kr_gather_scatter *job) {
  return with_number(job->space.dtype, [&](auto value) {
    return launch_over(device, job->space.length, gather<decltype(value)>, *job);
  });
}

kr_status kr_cuda_scatter(kr_device *device, const kr_gather_scatter *job, kr_sums *sum) {
  const int64_t count = job->space.length;
  if (job->matrix) {
    KR_TRY(kr_cuda_spmv(device, job->matrix, job->source, job->part));
  }
  return with_number(job->space.dtype, [&](auto value) {
    using Value = decltype(value);
    return job->partner ? launch_for_sums(device, count, sum, scatter_and_sum<Value>, *job)
                        : launch_over(device, count, scatter<Value>, *job);
  });
}
