// SpMV, SpMM, and SpMV fused into a relaxation step.
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/sparse/compiled_rows.cuh"
#include "kernels/cuda/sparse/relax.cuh"

namespace {

template <class Value>
__global__ void sum_segments(MatrixProduct<Value> a, const void *x) {
  a.begin(Value::at(x));
}

template <class Value>
__global__ void multiply(MatrixProduct<Value> a, const void *x, void *y) {
  for (int64_t row = thread_index(); row < a.a.rows; row += thread_count()) {
    Value::at(y)[row] = a.multiply(a.slice(row), row, Value::at(x));
  }
}

// A warp takes a slice for one column, and its neighbours the same slice for the others.
template <class Value>
__global__ void spmm_columns(MatrixProduct<Value> a, const __grid_constant__ kr_columns columns,
                             int64_t count) {
  for (int64_t i = thread_index(); i < count; i += thread_count()) {
    const int64_t column = i / WARP % columns.count;
    const int64_t row = i / WARP / columns.count * WARP + i % WARP;
    if (row < a.a.rows) {
      Value::at(columns.y[column])[row] =
          a.multiply(a.slice(row), row, Value::at(columns.x[column]));
    }
  }
}

// Neighbouring threads take the elements of one row, so they read each entry together.
template <class Value>
__global__ void spmm_row_major(kr_csr a, int64_t count, int64_t width, const Value *x,
                               int64_t x_stride, Value *y, int64_t y_stride) {
  for (int64_t i = thread_index(); i < count; i += thread_count()) {
    const int64_t row = i / width;
    const int64_t column = i - row * width;
    Value sum = {};
#pragma unroll 4
    for (int k = a.row_ptr[row]; k < a.row_ptr[row + 1]; k++) {
      sum.add_product(Value::at(a.values)[k], x[a.col_idx[k] * x_stride + column]);
    }
    y[row * y_stride + column] = sum;
  }
}

// From the CSR arrays, with LANES lanes to a row. A warp stays whole until its last row is done.
template <class Value, int LANES>
__global__ void relax_rowwise(kr_csr a, const __grid_constant__ kr_relaxation r) {
  const int lane = static_cast<int>(threadIdx.x % LANES);
  const int64_t threads = kr_divide_up(r.space.length * LANES, WARP) * WARP;
  for (int64_t i = thread_index(); i < threads; i += thread_count()) {
    const int64_t row = kr_min(i / LANES, r.space.length - 1);
    const int64_t begin = a.row_ptr[row];
    const int64_t end = a.row_ptr[row + 1];
    const Value result = relaxed<Value>(r, row, [&](const Value *x) {
      Value sum = {};
#pragma unroll 4
      for (int64_t k = begin + lane; k < end; k += LANES) {
        sum.add_product(Value::at(a.values)[k], x[a.col_idx[k]]);
      }
      return Value::each([&](int k) { return subwarp_sum<LANES>(sum.part[k]); });
    });
    if (i == row * LANES) {
      Value::at(r.out)[row] = result;
    }
  }
}

// A lane takes a few entries, or fewer if the matrix is too small to fill the GPU.
template <class Value>
kr_status launch_rowwise(kr_device *device, const kr_relaxation &r) {
  constexpr int64_t BUSY_THREADS = 1 << 18;
  const kr_matrix &a = *r.matrix;
  const int64_t entries_per_lane = kr_min(kr_max(a.nonzeros / BUSY_THREADS, 1), 4);
  const int64_t lanes = a.nonzeros / a.rows / entries_per_lane;
  const auto with = [&](int count, auto kernel) {
    return launch_over(device, a.rows * count, kernel, a.csr, r);
  };
  return lanes <= 1    ? with(1, relax_rowwise<Value, 1>)
         : lanes <= 5  ? with(4, relax_rowwise<Value, 4>)
         : lanes <= 15 ? with(8, relax_rowwise<Value, 8>)
                       : with(WARP, relax_rowwise<Value, WARP>);
}

template <class Value>
kr_status sum_long_rows(kr_device *device, const MatrixProduct<Value> &product, const void *x) {
  const int64_t threads = int64_t{product.a.segment_count} * WARP;
  return threads > 0 ? launch_over(device, threads, sum_segments<Value>, product, x) : KR_OK;
}

template <class Value>
kr_status launch_with_function(kr_device *device, const kr_relaxation &r) {
  using Product = HostRowProduct<Value>;
  void (*kernel)(Product, kr_relaxation) = nullptr;
  KR_TRY(find_row_kernel(device, *r.matrix, {KR_ROW_RELAX, {}, false}, &kernel));
  return launch_over(device, r.space.length, kernel, Product{r.matrix->function->arguments}, r);
}

}  // namespace

kr_status kr_cuda_spmv(kr_device *device, const kr_matrix *a, const void *x, void *y) {
  if (a->is_mostly_rowwise || a->function) {
    kr_relaxation r = {};
    r.space = {a->dtype, a->rows};
    r.matrix = a;
    r.source = x;
    r.step = -1;
    r.out = y;
    return kr_cuda_relax(device, &r);
  }
  return with_number(a->dtype, [&](auto value) {
    using Value = decltype(value);
    const MatrixProduct<Value> product = {*a};
    KR_TRY(sum_long_rows(device, product, x));
    return launch_over(device, a->rows, multiply<Value>, product, x, y);
  });
}

kr_status kr_cuda_relax(kr_device *device, const kr_relaxation *r) {
  return with_number(r->space.dtype, [&](auto value) {
    using Value = decltype(value);
    if (!r->matrix) {
      return launch_over(device, r->space.length, relax<GivenProduct<Value>>,
                         GivenProduct<Value>{r->source}, *r);
    }
    if (r->matrix->function) {
      return launch_with_function<Value>(device, *r);
    }
    if (r->matrix->is_mostly_rowwise) {
      return launch_rowwise<Value>(device, *r);
    }
    const MatrixProduct<Value> product = {*r->matrix};
    KR_TRY(sum_long_rows(device, product, r->source));
    return launch_over(device, r->space.length, relax<MatrixProduct<Value>>, product, *r);
  });
}

kr_status kr_cuda_spmm_row_major(kr_device *device, const kr_matrix *a, const kr_array *x,
                                 const kr_array *y) {
  const int64_t size = kr_scalar_size(a->dtype);
  const int64_t count = a->rows * x->shape[1];
  return with_number(a->dtype, [&](auto value) {
    using Value = decltype(value);
    return launch_over(device, count, spmm_row_major<Value>, a->csr, count, x->shape[1],
                       Value::at(x->data), x->strides[0] / size, Value::at(y->data),
                       y->strides[0] / size);
  });
}

// `segment_sums` holds only one column, so a matrix with long rows takes an SpMV for each.
kr_status kr_cuda_spmm_columns(kr_device *device, const kr_matrix *a, const kr_columns *columns) {
  if (a->segment_count > 0 || a->function) {
    for (int k = 0; k < columns->count; k++) {
      KR_TRY(kr_cuda_spmv(device, a, columns->x[k], columns->y[k]));
    }
    return KR_OK;
  }
  const int64_t count = kr_slice_count(a) * WARP * columns->count;
  return with_number(a->dtype, [&](auto value) {
    using Value = decltype(value);
    return launch_over(device, count, spmm_columns<Value>, MatrixProduct<Value>{*a}, *columns,
                       count);
  });
}
