// kernels/batch/solve.inc for a block, which is a single warp for a small member. The member stays
// in shared memory if it fits. Each block takes members until none is left.
#include <cuda/std/complex>

#include "kernels/base/random.h"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/runtime/number.cuh"

// Structs are begun with their first members, in a way that C takes too.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace {

constexpr int MOST_WARPS = 8;
constexpr int ROWS_OF_A_THREAD = 4;  // fewer would leave it mostly the scalar recurrences
constexpr int MOST_VALUES = 6;       // in one reduction

#define UNROLL _Pragma("unroll")
#define OWN_ROWS(i, count) \
  for (int i = static_cast<int>(threadIdx.x); i < (count); i += static_cast<int>(blockDim.x))

// Reductions use the two tables in turn, so each needs only one barrier.
struct team {
  double (*tables)[MOST_VALUES][MOST_WARPS];
  int turn;
};

__device__ void team_wait(team *) {
  __syncthreads();
}

template <int COUNT, class OverWarp, class Merge>
__device__ __forceinline__ void reduce(team *t, double (&values)[COUNT], OverWarp over_warp,
                                       Merge merge) {
  static_assert(COUNT <= MOST_VALUES, "the tables are too small");
  const int warps = static_cast<int>(blockDim.x / WARP);
  auto table = t->tables[t->turn ^= 1];
  UNROLL for (int k = 0; k < COUNT; k++) {
    values[k] = over_warp(values[k]);
    if (warps > 1 && threadIdx.x % WARP == 0) {
      table[k][threadIdx.x / WARP] = values[k];
    }
  }
  __syncthreads();
  UNROLL for (int k = 0; k < COUNT; k++) {
    values[k] = warps > 1 ? table[k][0] : values[k];
    for (int warp = 1; warp < warps; warp++) {
      values[k] = merge(values[k], table[k][warp]);
    }
  }
}

template <int COUNT>
__device__ __forceinline__ void team_sums(team *t, double (&values)[COUNT], int) {
  reduce(
      t, values, [](double own) { return warp_sum(own); },
      [](double a, double b) { return a + b; });
}

__device__ __forceinline__ double team_sum(team *t, double own) {
  double values[] = {own};
  team_sums(t, values, 1);
  return values[0];
}

template <int COUNT>
__device__ __forceinline__ void team_maxima(team *t, double (&values)[COUNT], int) {
  const auto over_warp = [](double own) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
      own = fmax(own, __shfl_xor_sync(~0U, own, distance));
    }
    return own;
  };
  reduce(t, values, over_warp, [](double a, double b) { return fmax(a, b); });
}

template <class Value>
struct Members {
  using chunk = Value;
  using real = typename Value::Real;
  using partial = real;
  static constexpr int REALS = Value::REALS;
  static constexpr int CHUNK_ROWS = 1;

#include "kernels/cuda/krylov/step_numbers.inc"

  KR_STEP_FN chunk times_number(kr_complex a, chunk x) {
    return Value::of(a) * x;
  }

  KR_STEP_FN chunk multiply_chunk(const kr_member_pattern *p, const real *k, int row,
                                  const chunk *x) {
    const int first = __ldg(p->starts + row / KR_SLICE_ROWS) + row % KR_SLICE_ROWS;
    const int end = __ldg(p->starts + row / KR_SLICE_ROWS + 1);
    Value sum = {};
#pragma unroll 4
    for (int slot = first, step = 0; slot < end; slot += KR_SLICE_ROWS, step++) {
      sum.add_product(Value::at(k)[slot], x[p->is_dense ? step : __ldg(p->columns + slot)]);
    }
    return sum;
  }

#include "kernels/batch/solve.inc"
};

// The work begins with the count of the members that have been taken.
constexpr int64_t COUNTER_BYTES = 256;

__host__ __device__ int64_t global_bytes(const kr_member_solves &job, bool is_shared) {
  return kr_cold_bytes(&job) + (is_shared ? 0 : kr_hot_bytes(&job));
}

template <class Value, bool IS_SHARED>
__global__ void __launch_bounds__(MOST_WARPS *WARP, 2)
    solve_members(const __grid_constant__ kr_member_solves job) {
  extern __shared__ uint4 shared[];
  __shared__ double tables[2][MOST_VALUES][MOST_WARPS];
  __shared__ int64_t index;
  team threads = {tables, 0};
  char *cold = job.work + COUNTER_BYTES + blockIdx.x * global_bytes(job, IS_SHARED);
  char *hot = IS_SHARED ? reinterpret_cast<char *>(shared) : cold + kr_cold_bytes(&job);
  auto m = Members<Value>::open_member(&threads, &job, hot, cold);
  for (int64_t own = blockIdx.x; own < job.count; own = index) {
    const kr_member_report report = Members<Value>::solve_member(&m, own);
    if (threadIdx.x == 0) {
      job.reports[own] = report;
      index = gridDim.x + atomicAdd(reinterpret_cast<unsigned long long *>(job.work), 1);
    }
    __syncthreads();
  }
}

}  // namespace

kr_status kr_cuda_solve_members(kr_device *device, kr_member_solves *job) {
  const bool is_shared = kr_hot_bytes(job) <= max_shared_bytes(device);
  void (*kernel)(kr_member_solves) = nullptr;
  with_number(job->dtype, [&](auto value) {
    using Value = decltype(value);
    kernel = is_shared ? solve_members<Value, true> : solve_members<Value, false>;
    return KR_OK;
  });

  // A dense row is work enough for a thread.
  const int64_t rows_of_a_warp = WARP * (job->pattern.is_dense ? 1 : ROWS_OF_A_THREAD);
  cudaLaunchConfig_t config = {};
  config.blockDim = static_cast<unsigned>(
      WARP * kr_min(kr_divide_up(job->pattern.rows, rows_of_a_warp), MOST_WARPS));
  config.dynamicSmemBytes = is_shared ? static_cast<size_t>(kr_hot_bytes(job)) : 0;
  config.stream = stream_of(device);
  int resident = 0;
  KR_TRY(allow_shared_memory(device, kernel));
  KR_TRY(KR_ON_DEVICE(
      device, "to size a launch",
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(
          &resident, kernel, static_cast<int>(config.blockDim.x), config.dynamicSmemBytes)));
  const int64_t blocks = kr_min(job->count, int64_t{resident} * gpu_of(device)->multiprocessors);
  job->work_bytes = COUNTER_BYTES + blocks * global_bytes(*job, is_shared);
  if (!job->work) {
    return KR_OK;
  }
  config.gridDim = static_cast<unsigned>(blocks);
  KR_TRY(kr_cuda_clear(device, job->work, COUNTER_BYTES));
  return launch(device, config, kernel, *job);
}
