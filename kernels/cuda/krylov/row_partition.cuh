// Two ways to partition a matrix's rows among the blocks of persistent_shared.cu. A block calls
// `own_rows`, and then `product` with the shared memory that its vectors leave.
#ifndef KRAIT_KERNELS_CUDA_KRYLOV_ROW_PARTITION_CUH
#define KRAIT_KERNELS_CUDA_KRYLOV_ROW_PARTITION_CUH

#include "kernels/cuda/sparse/spmv.cuh"
#include "kernels/cuda/sparse/spmv_shared.cuh"

// Each block takes the rows that begin within its share of the load. An entry weighs 1.
template <class V>
struct ByEntries {
  using Value = V;
  kr_csr csr;
  int rows;
  int row_weight, share;

  __device__ OwnRows own_rows() const {
    __shared__ int bounds[2];
    if (threadIdx.x < 2) {
      bounds[threadIdx.x] = first_row_from(static_cast<int>(blockIdx.x + threadIdx.x) * share);
    }
    __syncthreads();
    return {bounds[0], bounds[1] - bounds[0]};
  }

  __device__ BlockProduct<Value> product(OwnRows own, SharedArena arena) const {
    return {csr, own, arena};
  }

  __device__ int first_row_from(int load) const {
    int low = 0;
    for (int high = rows; low < high;) {
      const int middle = (low + high) / 2;
      if (middle * row_weight + csr.row_ptr[middle] < load) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

// Each block takes `share` rows, in whole slices, and uses MatrixProduct. No row may be long.
template <class V>
struct BySlices {
  using Value = V;
  using Whole = MatrixProduct<Value, 8>;
  Whole whole;
  int share;

  struct Product {
    using Value = V;
    using Threads = BlockThreads;
    using Slice = typename Whole::Slice;
    const Whole &whole;
    OwnRows own;
    const Value *x;

    __device__ void begin(const Value *published) {
      x = published;
    }

    __device__ void complete(Grid &) const {
    }

    __device__ Slice slice(int row) const {
      return row < own.count ? whole.slice(own.first + row) : Slice{};
    }

    __device__ Value multiply(Slice slice, int row, const Value *) const {
      return whole.multiply(slice, own.first + row, x);
    }
  };

  __device__ OwnRows own_rows() const {
    const int first = static_cast<int>(blockIdx.x) * share;
    return {first, min(share, static_cast<int>(whole.a.rows) - first)};
  }

  __device__ Product product(OwnRows own, SharedArena) const {
    return {whole, own, nullptr};
  }
};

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
// the reductions as much as they gain. Above MOST_SHARE, BySlices is faster, unless a row is long.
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

template <class Value>
Plan<BySlices<Value>> plan_by_slices(const kr_matrix &a, int vectors, Resources most) {
  constexpr int64_t LEAST_SHARE = 256;
  const int64_t share = kr_max(LEAST_SHARE, WARP * kr_divide_up(kr_slice_count(&a), most.blocks));
  const int64_t bytes = share * vectors * int64_t{sizeof(Value)};
  if (bytes > most.bytes || a.segment_count > 0) {
    return {};
  }
  return {{{a}, static_cast<int>(share)}, kr_divide_up(a.rows, share), share, bytes};
}

#endif
