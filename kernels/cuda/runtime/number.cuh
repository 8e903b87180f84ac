// The element that one thread works on: a real number, or a complex one seen as two reals.
#ifndef KRAIT_KERNELS_CUDA_RUNTIME_NUMBER_CUH
#define KRAIT_KERNELS_CUDA_RUNTIME_NUMBER_CUH

#include "kernels/base/dtype.h"

template <class R, int N>
struct alignas(N * sizeof(R)) Number {
  using Real = R;
  static constexpr int REALS = N;
  Real part[N];

  // The real embedding: only products of two and conjugate_if relate the parts.
  template <class F>
  static __device__ Number each(F f) {
    Number result;
    for (int k = 0; k < N; k++) {
      result.part[k] = f(k);
    }
    return result;
  }

  static __device__ Number of(kr_complex z) {
    return each([&](int k) { return Real(k == 0 ? z.re : z.im); });
  }

  friend __device__ Number operator+(Number x, Number y) {
    return each([&](int k) { return x.part[k] + y.part[k]; });
  }

  friend __device__ Number operator-(Number x, Number y) {
    return each([&](int k) { return x.part[k] - y.part[k]; });
  }

  friend __device__ Number operator*(Real a, Number x) {
    return each([&](int k) { return a * x.part[k]; });
  }

  friend __device__ Number weighted(Number weights, Number x) {
    return each([&](int k) { return weights.part[k] * x.part[k]; });
  }

  friend __device__ Real dot(Number x, Number y) {
    return N == 1 ? x.part[0] * y.part[0] : x.part[0] * y.part[0] + x.part[N - 1] * y.part[N - 1];
  }

  // *this += a x
  __device__ void add_product(Number a, Number x) {
    part[0] += a.part[0] * x.part[0];
    if constexpr (N == 2) {
      part[0] -= a.part[1] * x.part[1];
      part[1] += a.part[0] * x.part[1];
      part[1] += a.part[1] * x.part[0];
    }
  }

  friend __device__ Number operator*(Number a, Number x) {
    if constexpr (N == 1) {
      return a.part[0] * x;
    } else {
      return {a.part[0] * x.part[0] - a.part[1] * x.part[1],
              a.part[0] * x.part[1] + a.part[1] * x.part[0]};
    }
  }

  __device__ Number conjugate_if(bool condition) const {
    return each([&](int k) { return k == 1 && condition ? -part[k] : part[k]; });
  }

  // Views of untyped vectors.
  static __host__ __device__ Number *at(void *vector) {
    return static_cast<Number *>(vector);
  }

  static __host__ __device__ const Number *at(const void *vector) {
    return static_cast<const Number *>(vector);
  }
};

// Calls `f` with a real Number of the dtype's precision.
template <class F>
kr_status with_real(kr_dtype dtype, F f) {
  return kr_is_single(dtype) ? f(Number<float, 1>{}) : f(Number<double, 1>{});
}

// Calls `f` with the Number that matches the dtype.
template <class F>
kr_status with_number(kr_dtype dtype, F f) {
  if (!kr_is_complex(dtype)) {
    return with_real(dtype, f);
  }
  return kr_is_single(dtype) ? f(Number<float, 2>{}) : f(Number<double, 2>{});
}

#endif
