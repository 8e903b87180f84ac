// Launching the kernel of shared_steps.cuh, if the system suits it.
#include "kernels/cuda/krylov/fused_launch.cuh"
#include "kernels/cuda/krylov/shared_steps.cuh"
#include "kernels/cuda/sparse/compiled_rows.cuh"

namespace {

// A launch, with the threads and the shared memory of each block. It has no blocks if the system
// does not suit it.
template <class Partition>
struct Plan {
  Partition partition;
  int64_t blocks, threads, bytes;
};

// What the GPU has for each job.
struct Resources {
  int64_t blocks, bytes;
};

// A row weighs `vectors` + 1 entries, which is its shared memory, so a block's load bounds its
// memory. The constants were measured on an H100 and an H200. Below LEAST_SHARE, more blocks slow
// the reductions as much as they gain. Above MOST_SHARE, ByRows is faster, unless a row is long.
template <class Value>
Plan<ByEntries<Value>> plan_by_entries(const kr_matrix &a, int vectors, Resources most) {
  constexpr int64_t LEAST_SHARE = 2048;
  constexpr int64_t MOST_SHARE = 8192;
  constexpr int64_t LOAD_PER_THREAD = 8;

  const int row_weight = vectors + 1;
  const int64_t load = a.rows * row_weight + a.nonzeros;
  const int64_t blocks = kr_min(kr_divide_up(load, LEAST_SHARE), most.blocks);
  const int64_t share = kr_divide_up(load, blocks);
  const int64_t heaviest = share + row_weight + a.longest_row;
  const int64_t needed = BlockProduct<Value>::bytes_for(heaviest);
  if (!a.csr.row_ptr || needed > most.bytes || (share > MOST_SHARE && a.segment_count == 0)) {
    return {};
  }
  return {{a.csr, static_cast<int>(a.rows), row_weight, static_cast<int>(share)},
          blocks,
          WARP + kr_divide_up(heaviest, LOAD_PER_THREAD),
          kr_min(needed + heaviest * BlockProduct<Value>::ENTRY_BYTES, most.bytes)};
}

template <class Whole>
Plan<ByRows<Whole>> plan_by_rows(const kr_matrix &a, const Whole &whole, int vectors,
                                 Resources most) {
  constexpr int64_t LEAST_SHARE = 256;
  const int64_t share = kr_max(LEAST_SHARE, WARP * kr_divide_up(kr_slice_count(&a), most.blocks));
  const int64_t bytes = share * vectors * int64_t{sizeof(typename Whole::Value)};
  if (bytes > most.bytes || a.segment_count > 0) {
    return {};
  }
  return {{whole, static_cast<int>(a.rows), static_cast<int>(share)},
          kr_divide_up(a.rows, share),
          share,
          bytes};
}

template <class Partition>
using Kernel = void (*)(Grid, Partition, int, int, Starts<KR_MAX_CONCURRENT>);

template <kr_fused_kind KIND, bool PRECONDITIONED, class Partition>
kr_status find_kernel(kr_device *, const kr_matrix &, Kernel<Partition> *out) {
  *out = run_shared_steps<Partition, KIND, PRECONDITIONED>;
  return KR_OK;
}

template <kr_fused_kind KIND, bool PRECONDITIONED, class Value>
kr_status find_kernel(kr_device *device, const kr_matrix &a,
                      Kernel<ByRows<HostRowProduct<Value>>> *out) {
  return find_row_kernel(device, a, {KR_ROW_SHARED_STEPS, KIND, PRECONDITIONED}, out);
}

template <class Value, kr_fused_kind KIND, bool PRECONDITIONED>
kr_status try_launch(kr_device *device, const kr_fused_launch &launch, const kr_fused_job *jobs,
                     int job_count, bool *launched) {
  const kr_matrix &a = *jobs->vectors.lanczos.matrix;
  const auto start = [&](const auto &plan) {
    *launched = plan.blocks > 0;
    if (!*launched) {
      return KR_OK;
    }
    Kernel<decltype(plan.partition)> kernel = nullptr;
    KR_TRY((find_kernel<KIND, PRECONDITIONED>(device, a, &kernel)));
    // Each block is polled by a thread of every other.
    const int64_t threads = WARP * kr_divide_up(kr_max(plan.threads, plan.blocks), WARP);
    const Shape shape = {{static_cast<unsigned>(plan.blocks), static_cast<unsigned>(job_count)},
                         static_cast<unsigned>(kr_min(threads, MOST_THREADS)),
                         static_cast<size_t>(plan.bytes)};
    return launch_cooperative(device, shape, max_reductions(launch), kernel, plan.partition,
                              static_cast<int>(plan.bytes), launch.steps,
                              Starts<KR_MAX_CONCURRENT>(launch, jobs, job_count));
  };

  constexpr int VECTORS = SharedVectors<Value, KIND, PRECONDITIONED>::COUNT;
  const Resources most = {resident_blocks(device) / job_count, max_shared_bytes(device)};
  if (a.function) {
    return start(plan_by_rows(a, HostRowProduct<Value>{a.function->arguments}, VECTORS, most));
  }
  KR_TRY(start(plan_by_entries<Value>(a, VECTORS, most)));
  return *launched ? KR_OK : start(plan_by_rows(a, MatrixProduct<Value, 8>{a}, VECTORS, most));
}

}  // namespace

kr_status launch_shared_steps(kr_device *device, const kr_fused_launch &launch,
                              const kr_fused_job *jobs, int job_count, bool *launched) {
  const kr_lanczos_vectors &v = jobs->vectors.lanczos;
  *launched = false;
  if (kr_caller_applies_precond(&v) || v.matrix->rows == 0) {
    return KR_OK;
  }
  return with_number(v.matrix->dtype, [&](auto value) {
    return with_variant(*jobs->state, [&](auto kind, auto preconditioned) {
      return try_launch<decltype(value), decltype(kind)::value, decltype(preconditioned)::value>(
          device, launch, jobs, job_count, launched);
    });
  });
}
