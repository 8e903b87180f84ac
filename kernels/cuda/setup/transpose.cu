// Prefix sums, and the transposition of a sparse matrix by a radix sort of its columns.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/runtime/launch.cuh"

namespace {

constexpr int THREADS = 256;

__device__ int64_t first_of(unsigned block, int32_t count) {
  return int64_t{count} * block / gridDim.x;
}

// The first thread gets the sum of values[begin, end).
template <class T>
__device__ int64_t block_sum(const T *values, int64_t begin, int64_t end) {
  int64_t sum = 0;
  for (int64_t k = begin + threadIdx.x; k < end; k += THREADS) {
    sum += values[k];
  }
  return cub::BlockReduce<int64_t, THREADS>().Sum(sum);
}

__global__ void sum_parts(const int32_t *lengths, int32_t count, int64_t *sums) {
  const int64_t sum =
      block_sum(lengths, first_of(blockIdx.x, count), first_of(blockIdx.x + 1, count));
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
  }
}

__global__ void scan_parts(int32_t *lengths, int32_t count, const int64_t *sums, int64_t *total) {
  __shared__ int64_t before;
  const int64_t sum = block_sum(sums, 0, blockIdx.x);
  if (threadIdx.x == 0) {
    before = sum;
  }
  __syncthreads();

  int64_t start = before;
  const int64_t end = first_of(blockIdx.x + 1, count);
  for (int64_t first = first_of(blockIdx.x, count); first < end; first += THREADS) {
    const int64_t k = first + threadIdx.x;
    int64_t own = k < end ? lengths[k] : 0;
    int64_t of_tile = 0;
    cub::BlockScan<int64_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>().ExclusiveSum(own, own, of_tile);
    if (k < end) {
      lengths[k] = static_cast<int32_t>(start + own);
    }
    start += of_tile;
    __syncthreads();
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
    lengths[count] = static_cast<int32_t>(start);
    *total = start;
  }
}

__global__ void number_entries(int32_t count, int32_t *out) {
  for (int64_t k = thread_index(); k < count; k += thread_count()) {
    out[k] = static_cast<int32_t>(k);
  }
}

// Entry e of the result is entry positions[e] of A, which is in column sorted[e].
__global__ void move_entries(kr_transposition job, const int32_t *sorted,
                             const int32_t *positions) {
  const kr_device_csr &a = job.a;
  const int reals = job.out.reals_per_entry;
  for (int64_t e = thread_index(); e < a.nonzeros; e += thread_count()) {
    const int32_t k = positions[e];
    job.out.col_idx[e] = a.row_ptr ? kr_count_below(a.row_ptr, a.rows, k + 1) - 1 : k;
    for (int part = 0; part < reals; part++) {
      job.out.values[e * reals + part] = (part ? -1 : 1) * a.values[int64_t{k} * reals + part];
    }
    if (job.out_labels) {
      job.out_labels[e] = job.labels ? job.labels[k] : static_cast<uint32_t>(k);
    }
  }
  for (int64_t column = thread_index(); column <= a.cols; column += thread_count()) {
    job.out.row_ptr[column] = kr_count_below(sorted, a.nonzeros, static_cast<int32_t>(column));
  }
}

}  // namespace

kr_status kr_cuda_scan(kr_device *device, int32_t *lengths, int32_t count, int64_t *sum) {
  const kr_gpu *gpu = gpu_of(device);
  const dim3 blocks = blocks_for(count, THREADS, KR_MAX_PASS_BLOCKS);
  KR_TRY(launch_blocks(device, blocks, THREADS, sum_parts, lengths, count, gpu->block_sums));
  KR_TRY(launch_blocks(device, blocks, THREADS, scan_parts, lengths, count, gpu->block_sums,
                       &gpu->results->scanned));
  KR_TRY(kr_cuda_synchronize(device));
  *sum = gpu->results->scanned;
  return KR_OK;
}

kr_status kr_cuda_transpose(kr_device *device, const kr_transposition *job) {
  const kr_device_csr &a = job->a;
  const int bits = 32 - __builtin_clz(static_cast<unsigned>(a.cols) | 1);
  const size_t index_bytes = static_cast<size_t>(a.nonzeros) * sizeof(int32_t);
  void *sorted = nullptr;
  void *positions = nullptr;
  void *work = nullptr;
  size_t work_bytes = 0;
  const auto sort = [&] {
    return KR_ON_DEVICE(
        device, "to sort",
        cub::DeviceRadixSort::SortPairs(
            work, work_bytes, reinterpret_cast<const uint32_t *>(a.col_idx),
            static_cast<uint32_t *>(sorted), job->out.col_idx, static_cast<int32_t *>(positions),
            a.nonzeros, 0, bits, stream_of(device)));
  };
  KR_TRY(sort());  // which only sets `work_bytes`
  KR_TRY(job->scratch.allocate(job->scratch.owner, index_bytes, &sorted));
  KR_TRY(job->scratch.allocate(job->scratch.owner, index_bytes, &positions));
  KR_TRY(job->scratch.allocate(job->scratch.owner, work_bytes, &work));

  KR_TRY(launch_over(device, a.nonzeros, number_entries, a.nonzeros, job->out.col_idx));
  KR_TRY(sort());
  return launch_over(device, kr_max(a.nonzeros, a.cols), move_entries, *job,
                     static_cast<int32_t *>(sorted), static_cast<int32_t *>(positions));
}
