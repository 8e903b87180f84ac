// SpGEMM of two factors. A group of lanes finds a row's columns with a hash table in shared memory,
// or a block finds those of a long row with a bitmap. The values are then summed in the order of
// A's entries, with no atomic additions, so they repeat exactly.
#include <cooperative_groups.h>

#include <cub/block/block_scan.cuh>

#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/runtime/number.cuh"

namespace {

namespace cg = cooperative_groups;

constexpr int THREADS = 128;
constexpr int COLUMNS_PER_LANE = 16;     // a row with more is long
constexpr int32_t LONG_ROW = INT32_MAX;  // stands for its length until that is counted

struct Product {
  kr_device_csr a, b, out;
  bool is_counting;
};

__device__ int32_t length_of(const kr_device_csr &a, int64_t row) {
  return a.row_ptr[row + 1] - a.row_ptr[row];
}

// A set of columns, in a table that is at most half full when a lane starts to add one.
template <int LANES>
struct ColumnSet {
  static constexpr int MOST = LANES * COLUMNS_PER_LANE;
  int32_t slots[2 * MOST];
  int32_t list[MOST];
  int32_t count;

  __device__ bool is_full() const {
    return *static_cast<const volatile int32_t *>(&count) > MOST;
  }

  __device__ void add(int32_t column, int bits) {
    constexpr uint32_t GOLDEN = 0x9e3779b9;  // 2^32 / golden ratio, for Fibonacci hashing
    for (uint32_t at = static_cast<uint32_t>(column) * GOLDEN >> (32 - bits);;
         at = (at + 1) & ((1U << bits) - 1)) {
      const int32_t found = atomicCAS(&slots[at], -1, column);
      if (found == -1) {
        if (const int32_t place = atomicAdd(&count, 1); place < MOST) {
          list[place] = column;
        }
      }
      if (found == -1 || found == column) {
        return;
      }
    }
  }
};

template <int LANES>
__global__ void __launch_bounds__(THREADS) find_short_rows(Product p) {
  using Set = ColumnSet<LANES>;
  __shared__ Set sets[THREADS / LANES];
  const auto group = cg::tiled_partition<LANES>(cg::this_thread_block());
  const int lane = static_cast<int>(group.thread_rank());
  const int64_t row = thread_index() / LANES;
  Set &set = sets[threadIdx.x / LANES];
  if (row >= p.a.rows || (!p.is_counting && length_of(p.out, row) > Set::MOST)) {
    return;
  }

  const int32_t most = p.is_counting ? Set::MOST : max(length_of(p.out, row), 1);
  const int bits = 32 - __clz(2 * most - 1);
  for (int k = lane; k < 1 << bits; k += LANES) {
    set.slots[k] = -1;
  }
  if (lane == 0) {
    set.count = 0;
  }
  group.sync();
  for (int64_t i = int64_t{p.a.row_ptr[row]} + lane; i < p.a.row_ptr[row + 1]; i += LANES) {
    const int32_t inner = p.a.col_idx[i];
    for (int32_t j = p.b.row_ptr[inner]; j < p.b.row_ptr[inner + 1] && !set.is_full(); j++) {
      set.add(p.b.col_idx[j], bits);
    }
  }
  group.sync();

  if (p.is_counting && lane == 0) {
    p.out.row_ptr[row] = set.is_full() ? LONG_ROW : set.count;
  }
  for (int k = lane; !p.is_counting && k < set.count; k += LANES) {
    int32_t rank = 0;
    for (int other = 0; other < set.count; other++) {
      rank += set.list[other] < set.list[k];
    }
    p.out.col_idx[p.out.row_ptr[row] + rank] = set.list[k];
  }
}

__host__ __device__ int64_t bitmap_words(const kr_device_csr &out) {
  return kr_divide_up(out.cols, 32);
}

__device__ void find_long_row(const Product &p, int64_t row, uint32_t *bitmap) {
  const int64_t words = bitmap_words(p.out);
  for (int64_t word = threadIdx.x; word < words; word += THREADS) {
    bitmap[word] = 0;
  }
  __syncthreads();
  for (int64_t i = int64_t{p.a.row_ptr[row]} + threadIdx.x; i < p.a.row_ptr[row + 1];
       i += THREADS) {
    KR_FOR_ROW(j, &p.b, p.a.col_idx[i]) {
      atomicOr(&bitmap[p.b.col_idx[j] / 32], 1U << p.b.col_idx[j] % 32);
    }
  }
  __syncthreads();

  const int64_t first = words * threadIdx.x / THREADS;
  const int64_t end = words * (threadIdx.x + 1) / THREADS;
  int32_t place = 0;
  int32_t count = 0;
  for (int64_t word = first; word < end; word++) {
    place += __popc(__ldcg(&bitmap[word]));
  }
  cub::BlockScan<int32_t, THREADS>().ExclusiveSum(place, place, count);
  if (p.is_counting && threadIdx.x == 0) {
    p.out.row_ptr[row] = count;
  }
  for (int64_t word = first; !p.is_counting && word < end; word++) {
    for (uint32_t bits = __ldcg(&bitmap[word]); bits != 0; bits &= bits - 1) {
      p.out.col_idx[p.out.row_ptr[row] + place++] =
          static_cast<int32_t>(32 * word) + __ffs(static_cast<int>(bits)) - 1;
    }
  }
  __syncthreads();
}

// A block takes every so many rows, since long ones come together, and looks at THREADS at a time.
__global__ void __launch_bounds__(THREADS)
    find_long_rows(Product p, int32_t longest_short, uint32_t *bitmaps) {
  __shared__ bool are_long[THREADS];
  for (int64_t first = blockIdx.x; first < p.a.rows; first += thread_count()) {
    const int64_t row = first + int64_t{threadIdx.x} * gridDim.x;
    const bool is_long = row < p.a.rows && (p.is_counting ? p.out.row_ptr[row]
                                                          : length_of(p.out, row)) > longest_short;
    are_long[threadIdx.x] = is_long;
    if (__syncthreads_or(is_long)) {
      for (int k = 0; k < THREADS; k++) {
        if (are_long[k]) {
          find_long_row(p, first + int64_t{k} * gridDim.x,
                        bitmaps + blockIdx.x * bitmap_words(p.out));
        }
      }
      __syncthreads();
    }
  }
}

// The lanes load a batch of A's entries together, and then share each of those rows of B in turn.
template <class Value, int LANES>
__global__ void __launch_bounds__(THREADS) sum_rows(Product p) {
  const auto group = cg::tiled_partition<LANES>(cg::this_thread_block());
  const int lane = static_cast<int>(group.thread_rank());
  const int64_t row = thread_index() / LANES;
  if (row >= p.a.rows) {
    return;
  }
  const int32_t length = length_of(p.out, row);
  const int32_t *columns = p.out.col_idx + p.out.row_ptr[row];
  Value *sums = Value::at(p.out.values) + p.out.row_ptr[row];
  for (int32_t k = lane; k < length; k += LANES) {
    sums[k] = {};
  }

  const int64_t end = p.a.row_ptr[row + 1];
  for (int64_t first = p.a.row_ptr[row]; first < end; first += LANES) {
    const int64_t own = kr_min(first + lane, end - 1);
    const Value own_factor = Value::at(p.a.values)[own];
    const int32_t own_begin = p.b.row_ptr[p.a.col_idx[own]];
    const int32_t own_end = p.b.row_ptr[p.a.col_idx[own] + 1];
    for (int i = 0; i < kr_min(LANES, end - first); i++) {
      const Value factor = Value::each([&](int k) { return group.shfl(own_factor.part[k], i); });
      const int32_t b_end = group.shfl(own_end, i);
      group.sync();
      for (int64_t j = int64_t{group.shfl(own_begin, i)} + lane; j < b_end; j += LANES) {
        sums[kr_count_below(columns, length, p.b.col_idx[j])].add_product(factor,
                                                                          Value::at(p.b.values)[j]);
      }
    }
  }
}

double mean_length(const kr_device_csr &a) {
  return a.nonzeros / static_cast<double>(kr_max(a.rows, 1));
}

// The bitmaps take no more memory than A's columns, beyond a first few.
int64_t count_bitmaps(const kr_device *device, const kr_spgemm_job &job) {
  const int64_t few = 8;
  const int64_t per_multiprocessor = 8;
  return kr_min(few + job.factors[0].nonzeros / (bitmap_words(job.out) + 1),
                per_multiprocessor * gpu_of(device)->multiprocessors);
}

template <int LANES>
kr_status find_columns(kr_device *device, kr_spgemm_job &job) {
  const int64_t count = count_bitmaps(device, job);
  void *bitmaps = nullptr;
  KR_TRY(job.scratch.allocate(job.scratch.owner,
                              static_cast<size_t>(count * bitmap_words(job.out)) * sizeof(uint32_t),
                              &bitmaps));
  const auto run = [&](bool is_counting) {
    const Product p = {job.factors[0], job.factors[1], job.out, is_counting};
    KR_TRY(launch_blocks(device, blocks_for(p.a.rows, THREADS / LANES, INT32_MAX), THREADS,
                         find_short_rows<LANES>, p));
    return launch_blocks(device, static_cast<unsigned>(count), THREADS, find_long_rows, p,
                         ColumnSet<LANES>::MOST, static_cast<uint32_t *>(bitmaps));
  };
  int64_t nonzeros = 0;
  KR_TRY(run(true));
  KR_TRY(kr_cuda_scan(device, job.out.row_ptr, job.out.rows, &nonzeros));
  KR_TRY(job.allocate_entries(job.owner, nonzeros, &job.out));
  return run(false);
}

template <int LANES>
kr_status find_values(kr_device *device, const Product &p) {
  return launch_blocks(device, blocks_for(p.a.rows, THREADS / LANES, INT32_MAX), THREADS,
                       p.out.reals_per_entry == 2 ? sum_rows<Number<double, 2>, LANES>
                                                  : sum_rows<Number<double, 1>, LANES>,
                       p);
}

}  // namespace

// The lanes for a row suit the mean lengths of the factors' rows.
kr_status kr_cuda_spgemm(kr_device *device, kr_spgemm_job *job) {
  const double b_length = mean_length(job->factors[1]);
  const double products = mean_length(job->factors[0]) * b_length;
  if (!job->out.col_idx) {
    KR_TRY(products <= ColumnSet<4>::MOST        ? find_columns<4>(device, *job)
           : products <= 4 * ColumnSet<16>::MOST ? find_columns<16>(device, *job)
                                                 : find_columns<WARP>(device, *job));
  }
  const Product p = {job->factors[0], job->factors[1], job->out, false};
  return b_length <= 1    ? find_values<1>(device, p)
         : b_length <= 5  ? find_values<4>(device, p)
         : b_length <= 12 ? find_values<8>(device, p)
                          : find_values<WARP>(device, p);
}
