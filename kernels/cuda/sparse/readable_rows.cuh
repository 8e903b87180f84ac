// Two ways for a kernel to read a matrix's entries: `visit(row, f)` calls f with a kr_matrix in
// which that row can be read.
#ifndef KRAIT_KERNELS_CUDA_SPARSE_READABLE_ROWS_CUH
#define KRAIT_KERNELS_CUDA_SPARSE_READABLE_ROWS_CUH

#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/ops/term_entries.h"

struct StoredRows {
  kr_matrix a;

  template <class F>
  __device__ void visit(int64_t, F f) const {
    f(&a);
  }
};

// Each thread writes one row at a time into a room of its own, so the matrix is never stored.
struct TermRows {
  kr_matrix a;  // its `csr` has the rooms
  kr_linear_terms terms;
  int64_t rooms;  // a whole number of blocks, and the most threads that a launch may have

  __device__ kr_sorted_row write(int64_t row, const kr_csr &to, int64_t first) const {
    kr_sorted_row out = {a.dtype, to.col_idx + first,
                         static_cast<char *>(to.values) + first * kr_scalar_size(a.dtype), 0};
    kr_write_term_row(&terms, static_cast<int32_t>(row), &out);
    return out;
  }

  __device__ kr_sorted_row write_in_room(int64_t row) const {
    return write(row, a.csr, thread_index() * a.longest_row);
  }

  template <class F>
  __device__ void visit(int64_t row, F f) const {
    const kr_sorted_row written = write_in_room(row);
    int32_t bounds[] = {0, written.length};
    kr_matrix one = a;
    one.csr = {bounds, written.columns, written.values};
    one.first_row = row;
    f(&one);
  }
};

// Memory for the length of a call.
struct Scratch {
  kr_device *device;
  void *data = nullptr;

  kr_status allocate(int64_t bytes) {
    return kr_cuda_allocate(device, static_cast<size_t>(kr_max(bytes, 1)), &data);
  }

  ~Scratch() {
    if (data) {
      kr_cuda_release(device, data);
    }
  }
};

// Calls `f` with the TermRows of a matrix that has terms.
template <class F>
kr_status with_term_rows(kr_device *device, const kr_matrix &a, F f) {
  constexpr int64_t BUSY_THREADS = 1 << 17;
  constexpr int64_t MOST_ENTRIES = 1 << 22;
  const int64_t wanted = kr_min(kr_min(a.rows, BUSY_THREADS), MOST_ENTRIES / (a.longest_row + 1));
  const int64_t rooms = BLOCK_THREADS * kr_divide_up(kr_max(wanted, 1), BLOCK_THREADS);
  const int64_t value_bytes = rooms * a.longest_row * kr_scalar_size(a.dtype);
  const int64_t column_bytes = rooms * a.longest_row * int64_t{sizeof(int32_t)};
  const int64_t term_bytes = a.terms->count * int64_t{sizeof(kr_linear_term)};

  Scratch scratch = {device};
  KR_TRY(scratch.allocate(value_bytes + column_bytes + term_bytes));
  char *values = static_cast<char *>(scratch.data);
  TermRows rows = {a, *a.terms, rooms};
  rows.a.csr = {nullptr, reinterpret_cast<int32_t *>(values + value_bytes), values};
  rows.terms.terms = reinterpret_cast<kr_linear_term *>(values + value_bytes + column_bytes);
  KR_TRY(kr_cuda_upload(device, a.terms->terms, static_cast<size_t>(term_bytes), rows.terms.terms));
  return f(rows);
}

#endif
