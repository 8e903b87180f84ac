// One element of a linear combination, and of a sweep.
#ifndef KRAIT_KERNELS_CUDA_VECTORS_TERMS_CUH
#define KRAIT_KERNELS_CUDA_VECTORS_TERMS_CUH

#include "kernels/cuda/runtime/number.cuh"
#include "kernels/ops/sweep.h"

template <class Sum, class Value>
__device__ Sum convert(Value x) {
  return Sum::each([&](int k) { return x.part[k]; });
}

// The vectors hold Values, and the arithmetic is in Sums. All loads come first, to overlap.
template <class Sum, class Value>
__device__ Sum sum_of_terms(const kr_term (&terms)[KR_MAX_TERMS], int64_t i) {
  Value values[KR_MAX_TERMS] = {};
#pragma unroll
  for (int t = 0; t < KR_MAX_TERMS; t++) {
    values[t] = terms[t].vector ? Value::at(terms[t].vector)[i] : values[t];
  }
  Sum sum = {};
#pragma unroll
  for (int t = 0; t < KR_MAX_TERMS; t++) {
    sum.add_product(Sum::of(terms[t].factor), convert<Sum>(values[t]));
  }
  return sum;
}

template <class Value>
__device__ __forceinline__ void run_lincomb(const kr_lincomb &lincomb, int64_t i) {
  Value::at(lincomb.out)[i] = sum_of_terms<Value, Value>(lincomb.terms, i);
}

template <class Value>
__device__ __forceinline__ void run_lincombs(const kr_sweep &s, int64_t i) {
#pragma unroll
  for (int k = 0; k < KR_MAX_LINCOMBS; k++) {
    if (s.lincombs[k].out) {
      run_lincomb<Value>(s.lincombs[k], i);
    }
  }
}

template <class Value>
__device__ __forceinline__ void add_dots(const kr_sweep &s, int64_t i, Value (&sums)[KR_MAX_DOTS]) {
#pragma unroll
  for (int k = 0; k < KR_MAX_DOTS; k++) {
    if (const kr_dot_pair &pair = s.dots[k]; pair.x) {
      sums[k].add_product(Value::at(pair.x)[i].conjugate_if(pair.pairing != KR_BILINEAR),
                          Value::at(pair.y)[i]);
    }
  }
}

#endif
