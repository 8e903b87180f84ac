// SpMV on the consecutive rows that a block owns, with the interface of spmv.cuh.
//
// A thread for each entry of the CSR arrays makes a term, and then a thread for each row adds up
// its terms (as in CSR-Stream: Greathouse and Daga, SC14). So x is one trip to the L2 cache away,
// and no block waits for another, whatever the rows' lengths.
#ifndef KRAIT_KERNELS_CUDA_SPARSE_SPMV_SHARED_CUH
#define KRAIT_KERNELS_CUDA_SPARSE_SPMV_SHARED_CUH

#include "kernels/cuda/runtime/grid_reduce.cuh"
#include "kernels/cuda/runtime/number.cuh"

struct OwnRows {
  int first, count;
};

// What is left of a block's shared memory. The larger types must be taken first, to stay aligned.
struct SharedArena {
  char *next;
  int bytes;

  template <class T>
  __device__ T *take(int count) {
    T *taken = reinterpret_cast<T *>(next);
    next += count * sizeof(T);
    bytes -= count * static_cast<int>(sizeof(T));
    return taken;
  }
};

template <class V>
struct BlockProduct {
  using Value = V;
  using Threads = BlockThreads;
  struct Slice {
    int begin, end;  // of some terms
  };

  // bytes_for gives the shared memory needed for `count` entries or rows. With ENTRY_BYTES more for
  // each entry, the values and column indices are kept in shared memory too.
  static constexpr int ENTRY_BYTES = sizeof(Value) + sizeof(int32_t);
  static int64_t bytes_for(int64_t count) {
    return (count + 1) * int64_t{sizeof(Value)} + count / SHORT_ROW * int64_t{sizeof(Slice)};
  }

  __device__ BlockProduct(const kr_csr &a, OwnRows rows, SharedArena arena)
      : row_count(rows.count) {
    const int32_t *given_starts = a.row_ptr + rows.first;
    entries = given_starts[row_count] - given_starts[0];
    values = Value::at(a.values) + given_starts[0];
    columns = a.col_idx + given_starts[0];

    terms = arena.take<Value>(entries);
    const int spare = arena.bytes - (row_count + 1) * static_cast<int>(sizeof *starts) -
                      entries / SHORT_ROW * static_cast<int>(sizeof *pieces);
    values = entries * ENTRY_BYTES <= spare ? keep(values, arena) : values;
    columns = entries * static_cast<int>(sizeof *columns) <= spare ? keep(columns, arena) : columns;

    starts = arena.take<int>(row_count + 1);
    for (int row = Threads::index(); row <= row_count; row += Threads::count()) {
      starts[row] = given_starts[row] - given_starts[0];
    }
    pieces = arena.take<Slice>(entries / SHORT_ROW);
    cut_long_rows();
  }

  // Makes the terms. The first warp is left to the recurrence.
  __device__ void begin(const Value *x) const {
    constexpr int BATCH = 8;  // loads in flight
    const int stride = Threads::count() - WARP;
#pragma unroll 1
    for (int first = Threads::index() - WARP; first >= 0 && first < entries;
         first += BATCH * stride) {
      Value factors[BATCH] = {};
      Value sources[BATCH] = {};
#pragma unroll
      for (int k = 0; k < BATCH; k++) {
        if (const int entry = first + k * stride; entry < entries) {
          sources[k] = x[columns[entry]];
          factors[k] = values[entry];
        }
      }
#pragma unroll
      for (int k = 0; k < BATCH; k++) {
        if (const int entry = first + k * stride; entry < entries) {
          Value term = {};
          term.add_product(factors[k], sources[k]);
          terms[entry] = term;
        }
      }
    }
  }

  // Leaves each piece's sum in place of its first term.
  __device__ void complete(Grid &) const {
    if (piece_count == 0) {
      return;
    }
    const int lane = Threads::index() % SUBWARP;
    for (int first = 0; first < piece_count; first += Threads::count() / SUBWARP) {
      const int k = first + Threads::index() / SUBWARP;
      const Slice piece = k < piece_count ? pieces[k] : Slice{};
      const Value part = add_up({piece.begin + lane, piece.end}, SUBWARP);
      const Value sum = Value::each([&](int j) { return subwarp_sum<SUBWARP>(part.part[j]); });
      if (lane == 0 && k < piece_count) {
        terms[piece.begin] = sum;
      }
    }
    __syncthreads();
  }

  __device__ Slice slice(int row) const {
    return row < row_count ? Slice{starts[row], starts[row + 1]} : Slice{};
  }

  __device__ Value multiply(Slice row, int, const Value *) const {
    return add_up(row, is_long(row) ? PIECE : 1);
  }

 private:
  // A row longer than SHORT_ROW is cut into pieces of PIECE terms, each of which a subwarp sums
  // first. For the longest row that fits, that takes about as long as adding up the pieces' sums.
  static constexpr int SHORT_ROW = 16;
  static constexpr int PIECE = 256;
  static constexpr int SUBWARP = 8;

  int row_count, entries, piece_count;
  const Value *values;
  const int32_t *columns;
  Value *terms;
  int *starts;
  Slice *pieces;

  static __device__ bool is_long(Slice row) {
    return row.end - row.begin > SHORT_ROW;
  }

  template <class T>
  __device__ const T *keep(const T *given, SharedArena &arena) const {
    T *kept = arena.take<T>(entries);
    for (int k = Threads::index(); k < entries; k += Threads::count()) {
      kept[k] = given[k];
    }
    return kept;
  }

  // The order of the pieces varies, but decides only which subwarp takes which.
  __device__ void cut_long_rows() {
    __shared__ int count;
    if (threadIdx.x == 0) {
      count = 0;
    }
    __syncthreads();
    for (int k = Threads::index(); k < row_count; k += Threads::count()) {
      const Slice row = slice(k);
      for (int first = row.begin; is_long(row) && first < row.end; first += PIECE) {
        pieces[atomicAdd(&count, 1)] = {first, min(first + PIECE, row.end)};
      }
    }
    __syncthreads();
    piece_count = count;
  }

  __device__ Value add_up(Slice range, int stride) const {
    constexpr int CHAINS = 4;
    Value sums[CHAINS] = {};
#pragma unroll 1
    for (int first = range.begin; first < range.end; first += CHAINS * stride) {
#pragma unroll
      for (int k = 0; k < CHAINS; k++) {
        const int entry = first + k * stride;
        sums[k] = sums[k] + (entry < range.end ? terms[entry] : Value{});
      }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
};

#endif
