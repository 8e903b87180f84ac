// The plain product y = A x, for one vector or for several side by side.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/product.cuh"

namespace {

template <class Value>
__global__ void sum_segments(MatrixProduct<Value> a, const void *x) {
  a.sum_segments(Value::at(x));
}

template <class Value>
__global__ void multiply(MatrixProduct<Value> a, const void *x, void *y) {
  for (int64_t row = thread_index(); row < a.a.rows; row += thread_count()) {
    Value::at(y)[row] = a.multiply(a.slice(row), row, Value::at(x));
  }
}

// A warp takes a slice for one column, and its neighbours the same slice for the others.
template <class Value>
__global__ void multiply_columns(MatrixProduct<Value> a, const __grid_constant__ kr_columns columns,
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
__global__ void multiply_rows(kr_csr a, int64_t count, int64_t width, const Value *x,
                              int64_t x_stride, Value *y, int64_t y_stride) {
  for (int64_t i = thread_index(); i < count; i += thread_count()) {
    const int64_t row = i / width;
    const int64_t column = i - row * width;
    Value sum = {};
#pragma unroll 4
    for (int k = a.starts[row]; k < a.starts[row + 1]; k++) {
      sum.add_product(Value::at(a.values)[k], x[a.columns[k] * x_stride + column]);
    }
    y[row * y_stride + column] = sum;
  }
}

}  // namespace

kr_status kr_cuda_multiply(kr_device *device, const kr_matrix *a, const void *x, void *y) {
  return with_number(a->dtype, [&](auto value) {
    using Value = decltype(value);
    const MatrixProduct<Value> product = {*a};
    if (a->segment_count > 0) {
      KR_TRY(
          launch_over(device, int64_t{a->segment_count} * WARP, sum_segments<Value>, product, x));
    }
    return launch_over(device, a->rows, multiply<Value>, product, x, y);
  });
}

kr_status kr_cuda_multiply_rows(kr_device *device, const kr_matrix *a, const kr_array *x,
                                const kr_array *y) {
  const int64_t size = kr_scalar_size(a->dtype);
  const int64_t count = a->rows * x->shape[1];
  return with_number(a->dtype, [&](auto value) {
    using Value = decltype(value);
    return launch_over(device, count, multiply_rows<Value>, a->csr, count, x->shape[1],
                       Value::at(x->data), x->strides[0] / size, Value::at(y->data),
                       y->strides[0] / size);
  });
}

// The sums of long rows have room for one column.
kr_status kr_cuda_multiply_columns(kr_device *device, const kr_matrix *a,
                                   const kr_columns *columns) {
  if (a->segment_count > 0) {
    for (int k = 0; k < columns->count; k++) {
      KR_TRY(kr_cuda_multiply(device, a, columns->x[k], columns->y[k]));
    }
    return KR_OK;
  }
  const int64_t count = kr_slice_count(a) * WARP * columns->count;
  return with_number(a->dtype, [&](auto value) {
    using Value = decltype(value);
    return launch_over(device, count, multiply_columns<Value>, MatrixProduct<Value>{*a}, *columns,
                       count);
  });
}
