// SpMV fused into a relaxation step.
#ifndef KRAIT_KERNELS_CUDA_SPARSE_RELAX_CUH
#define KRAIT_KERNELS_CUDA_SPARSE_RELAX_CUH

#include "kernels/cuda/sparse/spmv.cuh"
#include "kernels/ops/relaxation.h"

// One element of a relaxation. Its vectors are loaded first, to be in flight during the product.
template <class Value, class Multiply>
__device__ Value relaxed(const kr_relaxation &r, int64_t row, Multiply multiply) {
  using Real = typename Value::Real;
  const auto load = [&](const void *vector) { return vector ? Value::at(vector)[row] : Value{}; };
  const Value x = load(r.x);
  const Value weights = load(r.weights);
  const Value kept = Real(r.keep) * x + Real(r.keep_older) * load(r.older);
  Value residual = load(r.b) + Real(r.shift) * x;
  if (r.source) {
    residual = residual - multiply(Value::at(r.source));
  }
  return kept + Real(r.step) * (r.weights ? weighted(weights, residual) : residual);
}

template <class Product>
__global__ void relax(const __grid_constant__ Product a, const __grid_constant__ kr_relaxation r) {
  using Value = typename Product::Value;
  for (int64_t row = thread_index(); row < r.space.length; row += thread_count()) {
    const auto slice = a.slice(row);
    Value::at(r.out)[row] =
        relaxed<Value>(r, row, [&](const Value *x) { return a.multiply(slice, row, x); });
  }
}

#endif
