// One element of a linear combination.
#ifndef KRAIT_KERNELS_CUDA_VECTORS_TERMS_CUH
#define KRAIT_KERNELS_CUDA_VECTORS_TERMS_CUH

#include "kernels/cuda/runtime/number.cuh"
#include "kernels/ops/vector.h"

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

#endif
