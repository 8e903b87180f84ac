// The few kernels of dense algebra that are compiled ahead of time.
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/runtime/number.cuh"

namespace {

template <class Value>
__device__ Value element(const char *address, bool conjugate) {
  return Value::at(address)->conjugate_if(conjugate);
}

template <class Value>
__device__ Value sum_terms(const kr_contraction &c, kr_addresses first) {
  const kr_axis inner = kr_first_axis(&c.axes[KR_SUMS]);
  const int64_t terms = kr_count_of(&c.axes[KR_SUMS]);
  Value sum = {};
  for (int64_t start = 0; start < terms; start += inner.extent) {
    const kr_addresses run = kr_locate(first, &c.axes[KR_SUMS], start);
#pragma unroll 4
    for (int64_t k = 0; k < inner.extent; k++) {
      const kr_addresses term = kr_step_along(run, &inner, k);
      const Value a = element<Value>(term.of[KR_A], c.conjugate[KR_A]);
      if (c.is_unary) {
        sum = sum + a;
      } else {
        sum.add_product(a, element<Value>(term.of[KR_B], c.conjugate[KR_B]));
      }
    }
  }
  return sum;
}

template <class Value>
__device__ Value scaled(kr_complex factor, Value x) {
  using Real = typename Value::Real;
  Value product = {};
  product.add_product(Value::of(factor), x);
  return factor.im == 0 ? Real(factor.re) * x : product;
}

template <class Value>
__global__ void contract(const __grid_constant__ kr_contraction c, kr_addresses first,
                         int64_t count) {
  const int64_t rows = kr_count_of(&c.axes[KR_ROWS]);
  const int64_t cols = kr_count_of(&c.axes[KR_COLS]);
  for (int64_t i = thread_index(); i < count; i += thread_count()) {
    kr_addresses at = kr_locate(first, &c.axes[KR_BATCH], i / cols / rows);
    at = kr_locate(c.is_indirect ? kr_dereference_tables(at) : at, &c.axes[KR_ROWS],
                   i / cols % rows);
    at = kr_locate(at, &c.axes[KR_COLS], i % cols);
    const Value sum = kr_equals(c.alpha, 0) ? Value{} : scaled(c.alpha, sum_terms<Value>(c, at));
    Value *out = Value::at(at.of[KR_C]);
    *out = kr_equals(c.beta, 0) ? sum : sum + scaled(c.beta, *out);
  }
}

__global__ void fill_table(char *first, int64_t stride, int64_t count, char **table) {
  for (int64_t k = thread_index(); k < count; k += thread_count()) {
    table[k] = first + k * stride;
  }
}

// Q = H_0 H_1 ..., with H_r = I - tau_r v_r v_r^H and v_r = (0, ..., 0, 1, what lies below a_rr). A
// thread takes the column Q e_j, on which the reflectors after j do nothing.
template <class Value>
__global__ void form_q(kr_factoring f, const void *scalars) {
  const int reflectors = min(f.rows, f.cols);
  for (int64_t column = thread_index(); column < f.count * f.width; column += thread_count()) {
    const int64_t member = column / f.width;
    const int j = static_cast<int>(column % f.width);
    Value *q = Value::at(f.left) + column * f.rows;
    for (int i = 0; i < f.rows; i++) {
      q[i] = Value::each([&](int k) { return k == 0 && i == j; });
    }
    for (int r = min(j, reflectors - 1); r >= 0; r--) {
      const Value *v = Value::at(f.a) + (member * f.cols + r) * f.rows;
      Value projection = q[r];
      for (int i = r + 1; i < f.rows; i++) {
        projection.add_product(v[i].conjugate_if(true), q[i]);
      }
      Value step = {};
      step.add_product(-1 * Value::at(scalars)[member * reflectors + r], projection);
      q[r] = q[r] + step;
      for (int i = r + 1; i < f.rows; i++) {
        q[i].add_product(v[i], step);
      }
    }
  }
}

}  // namespace

kr_status kr_cuda_contract_plainly(kr_device *device, const kr_contraction *c,
                                   const kr_addresses *addresses) {
  const int64_t count = kr_count_of(&c->axes[KR_BATCH]) * kr_count_of(&c->axes[KR_ROWS]) *
                        kr_count_of(&c->axes[KR_COLS]);
  return with_number(c->dtype, [&](auto value) {
    return launch_over(device, count, contract<decltype(value)>, *c, *addresses, count);
  });
}

kr_status kr_cuda_fill_table(kr_device *device, char *first, int64_t stride, int64_t count,
                             void *table) {
  return launch_over(device, count, fill_table, first, stride, count, static_cast<char **>(table));
}

kr_status kr_cuda_form_q(kr_device *device, const kr_factoring *f, const void *scalars) {
  return with_number(f->dtype, [&](auto value) {
    return launch_over(device, f->count * f->width, form_q<decltype(value)>, *f, scalars);
  });
}
