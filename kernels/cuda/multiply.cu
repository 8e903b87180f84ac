// The plain product y = A x.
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
