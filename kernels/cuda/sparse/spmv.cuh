// Two ways for a pass to get (A x)[row]: from a kr_matrix, or from a vector that holds A x already.
//
// The whole grid calls `begin` as soon as x can be read, and `complete` after a barrier of each
// block. `slice` fetches what a row's warp needs to know, which the caller can do ahead of time,
// and `multiply` gives the row.
#ifndef KRAIT_KERNELS_CUDA_SPARSE_SPMV_CUH
#define KRAIT_KERNELS_CUDA_SPARSE_SPMV_CUH

#include "kernels/cuda/runtime/grid_reduce.cuh"
#include "kernels/cuda/runtime/number.cuh"

// A struct of 16 bytes that is loaded at once. Taking its fields apart waits for the load, so that
// is left until they are needed.
template <class T>
struct Packed {
  static_assert(sizeof(T) == sizeof(uint4) && alignof(T) == alignof(uint4));
  uint4 words;

  static __device__ Packed load(const T *from) {
    return {*reinterpret_cast<const uint4 *>(from)};
  }

  __device__ T unpack() const {
    T fields;
    memcpy(&fields, &words, sizeof fields);
    return fields;
  }
};

// The loads of BATCH terms are in flight together; more would make a full block spill registers.
template <class V, int BATCH = 4>
struct MatrixProduct {
  using Value = V;
  using Threads = GridThreads<int>;  // see KR_MAX_FUSED_LENGTH
  using Slice = Packed<kr_slice>;

  kr_matrix a;

  // Sums the long rows, a warp to a segment.
  __device__ void begin(const Value *x) const {
    const int lane = static_cast<int>(threadIdx.x % WARP);
    for (int64_t s = thread_index() / WARP; s < a.segment_count; s += thread_count() / WARP) {
      const kr_segment segment = a.segments[s];
      Value sum = {};
#pragma unroll 4
      for (int k = segment.begin + lane; k < segment.end; k += WARP) {
        sum.add_product(Value::at(a.csr.values)[k], x[a.csr.col_idx[k]]);
      }
      sum = Value::each([&](int k) { return warp_sum(sum.part[k]); });
      if (lane == 0) {
        Value::at(a.segment_sums)[s] = sum;
      }
    }
  }

  __device__ void complete(Grid &grid) const {
    if (a.segment_count > 0) {
      grid.barrier();
    }
  }

  __device__ Slice slice(int64_t row) const {
    return row < a.rows ? Slice::load(&a.slices[static_cast<uint64_t>(row) / WARP]) : Slice{};
  }

  __device__ Value multiply(Slice packed, int64_t row, const Value *x) const {
    const kr_slice slice = packed.unpack();
    if (slice.kind == KR_SLICE_GATHERED) {
      const bool is_long = (slice.long_rows >> lane() & 1) != 0;
      return is_long ? add_segments(row) : gather(slice, x);
    }
    return slice.kind == KR_SLICE_CONSTANT
               ? add_bands<1>(slice, Value::at(a.constants), x + row)
               : add_bands<WARP>(slice, Value::at(a.values) + lane(), x + row);
  }

 private:
  static __device__ unsigned lane() {
    return threadIdx.x % WARP;
  }

  // Sums `width` terms. `fetch(k, factor, source)` loads term k, unless this lane has none.
  template <class Fetch>
  static __device__ Value add_terms(int width, Fetch fetch) {
    Value sum = {};
#pragma unroll 1
    for (int first = 0; first < width; first += BATCH) {
      Value factors[BATCH] = {};
      Value sources[BATCH] = {};
#pragma unroll
      for (int k = 0; k < BATCH; k++) {
        fetch(first + k, factors[k], sources[k]);
      }
#pragma unroll
      for (int k = 0; k < BATCH; k++) {
        sum.add_product(factors[k], sources[k]);
      }
    }
    return sum;
  }

  // A step has STRIDE values, of which `first` is this lane's in the matrix's first step.
  template <int STRIDE>
  __device__ Value add_bands(kr_slice slice, const Value *first, const Value *x_at_row) const {
    const Value *values = first + int64_t{slice.values} * STRIDE;
    const kr_band *bands = a.bands + slice.pattern;
    return add_terms(slice.width, [&](int k, Value &factor, Value &source) {
      const kr_band band =
          (k < slice.width ? Packed<kr_band>::load(bands + k) : Packed<kr_band>{}).unpack();
      if ((band.lanes >> lane() & 1) != 0) {
        factor = values[int64_t{band.step} * STRIDE];
        source = x_at_row[band.offset];
      }
    });
  }

  __device__ Value gather(kr_slice slice, const Value *x) const {
    const int32_t *columns = a.columns + int64_t{slice.pattern} * WARP + lane();
    const Value *values = Value::at(a.values) + int64_t{slice.values} * WARP + lane();
    return add_terms(slice.width, [&](int k, Value &factor, Value &source) {
      const int32_t column = k < slice.width ? columns[k * WARP] : -1;
      if (column >= 0) {
        factor = values[k * WARP];
        source = x[column];
      }
    });
  }

  __device__ Value add_segments(int64_t row) const {
    const int end = a.first_segment[row + 1];
    Value sum = {};
#pragma unroll 4
    for (int s = a.first_segment[row]; s < end; s++) {
      sum = sum + Value::at(a.segment_sums)[s];
    }
    return sum;
  }
};

template <class V>
struct GivenProduct {
  using Value = V;
  using Threads = GridThreads<int64_t>;
  struct Slice {};

  const void *product;

  __device__ void begin(const Value *) const {
  }

  __device__ void complete(Grid &) const {
  }

  __device__ Slice slice(int64_t) const {
    return {};
  }

  __device__ Value multiply(Slice, int64_t row, const Value *) const {
    return Value::at(product)[row];
  }
};

#endif
