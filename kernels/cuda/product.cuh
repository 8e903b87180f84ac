// Two ways for a pass to get (A x)[row]: from a kr_matrix, or from a vector that holds A x already.
//
// Each has `prepare`, which the whole grid calls first; `slice`, which fetches what a row's warp
// needs to know, so that the caller can do that a row ahead; and `multiply`.
#ifndef KRAIT_KERNELS_CUDA_PRODUCT_CUH
#define KRAIT_KERNELS_CUDA_PRODUCT_CUH

#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/number.cuh"

template <class V>
struct MatrixProduct {
  using Value = V;
  using Slice = kr_slice;

  // Terms whose loads are in flight together. More would spill registers.
  static constexpr int BATCH = 4;

  kr_matrix a;

  // Sums the long rows, a warp to a segment.
  __device__ void sum_segments(const Value *x) const {
    const int lane = static_cast<int>(threadIdx.x % WARP);
    for (int64_t s = thread_index() / WARP; s < a.segment_count; s += thread_count() / WARP) {
      const kr_segment segment = a.segments[s];
      Value sum = {};
#pragma unroll 4
      for (int k = segment.begin + lane; k < segment.end; k += WARP) {
        sum.add_product(Value::at(a.csr.values)[k], x[a.csr.columns[k]]);
      }
      sum = Value::each([&](int k) { return warp_sum(sum.part[k]); });
      if (lane == 0) {
        Value::at(a.segment_sums)[s] = sum;
      }
    }
  }

  __device__ void prepare(const Value *x, Grid &grid) const {
    if (a.segment_count > 0) {
      sum_segments(x);
      grid.barrier();
    }
  }

  __device__ Slice slice(int64_t row) const {
    return row < a.rows ? a.slices[static_cast<uint64_t>(row) / WARP] : Slice{};
  }

  __device__ Value multiply(Slice slice, int64_t row, const Value *x) const {
    if (slice.kind == KR_SLICE_GATHERED) {
      const bool is_long = (slice.long_rows >> lane() & 1) != 0;
      return is_long ? add_segments(row) : gather(slice, x);
    }
    return add_bands(slice, x + row);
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

  __device__ Value add_bands(Slice slice, const Value *x_at_row) const {
    const bool constant = slice.kind == KR_SLICE_CONSTANT;
    const int stride = constant ? 1 : WARP;
    const Value *values = (constant ? Value::at(a.constants) : Value::at(a.values) + lane()) +
                          int64_t{slice.values} * stride;
    const kr_band *bands = a.bands + slice.pattern;
    return add_terms(slice.width, [&](int k, Value &factor, Value &source) {
      const kr_band band = k < slice.width ? bands[k] : kr_band{};
      if ((band.lanes >> lane() & 1) != 0) {
        factor = values[int64_t{band.step} * stride];
        source = x_at_row[band.offset];
      }
    });
  }

  __device__ Value gather(Slice slice, const Value *x) const {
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
  struct Slice {};

  const void *product;

  __device__ void prepare(const Value *, Grid &) const {
  }

  __device__ Slice slice(int64_t) const {
    return {};
  }

  __device__ Value multiply(Slice, int64_t row, const Value *) const {
    return Value::at(product)[row];
  }
};

#endif
