// Two ways to partition a matrix's rows among the blocks of shared_steps.cuh. A block calls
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

// Each block takes `share` rows, in whole slices, and multiplies them as the grid would. No row may
// be long.
template <class Whole>
struct ByRows {
  using Value = typename Whole::Value;
  Whole whole;
  int rows, share;

  struct Product {
    using Value = typename Whole::Value;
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
    return {first, min(share, rows - first)};
  }

  __device__ Product product(OwnRows own, SharedArena) const {
    return {whole, own, nullptr};
  }
};

#endif
