// One thread's share of the passes of kernels/krylov/fused.h. Each returns that thread's part of
// the sums.
//
// A thread has the same rows in every pass. So between passes only z, which the product reads at
// other rows, has to be published.
#ifndef KRAIT_KERNELS_CUDA_KRYLOV_FUSED_PASSES_CUH
#define KRAIT_KERNELS_CUDA_KRYLOV_FUSED_PASSES_CUH

#include "kernels/cuda/sparse/spmv.cuh"
#include "kernels/krylov/fused.h"

// Rereading the coefficients from shared memory is cheaper than the registers that they would take.
template <class Real>
__device__ void forget_coefficients() {
  if (sizeof(Real) > 4) {
    asm volatile("" ::: "memory");
  }
}

template <bool PRECONDITIONED, class Product>
__device__ kr_sums minres_pass(const Product &a, typename Product::Slice slice,
                               const kr_lanczos_scalars &s, const kr_minres_update &u,
                               const kr_fused_vectors &v) {
  using Value = typename Product::Value;
  using Real = typename Value::Real;
  using Threads = typename Product::Threads;
  const auto rows = static_cast<typename Threads::Index>(v.lanczos.space.length / Value::REALS);
  const Value *z = Value::at(v.lanczos.z);
  const bool with_x = u.phi[0] != 0;

  Real sums[2] = {0, 0};
#pragma unroll 1
  for (auto row = Threads::index(); row < rows; row += Threads::count()) {
    // All loads come before the first store, which the compiler could not move them past.
    const Value r_old = Value::at(v.lanczos.r_old)[row];
    const Value w_old = Value::at(v.w_old)[row];
    const Value w_older = Value::at(v.w_older)[row];
    const Value x = with_x ? Value::at(v.x)[row] : Value{};
    Value z_old = r_old, r = {}, residual = {};
    if constexpr (PRECONDITIONED) {
      z_old = Value::at(v.lanczos.z_old)[row];
      r = Value::at(v.lanczos.r)[row];
      residual = Value::at(v.residual)[row];
    }
    const Value z_here = z[row];
    const Value product = a.multiply(slice, row, z);
    slice = a.slice(row + Threads::count());

    forget_coefficients<Real>();
    const Real scale = Real(s.scale * s.inverse_beta);
    const Value p = scale * (product - Real(s.shift) * z_here) - Real(s.beta_ratio) * r_old;
    Value::at(v.lanczos.r_old)[row] = p;
    sums[0] += dot(z_here, p);

    const Value w = Real(u.z) * z_old - Real(u.w_older) * w_older - Real(u.w_old) * w_old;
    Value::at(v.w_older)[row] = w;
    if (with_x) {
      Value::at(v.x)[row] =
          x + (Real(u.phi[0]) * w_older + Real(u.phi[1]) * w_old + Real(u.phi[2]) * w);
    }
    if constexpr (PRECONDITIONED) {
      residual = Real(u.keep) * residual + Real(u.add) * r;
      Value::at(v.residual)[row] = residual;
      sums[1] += dot(residual, residual);
    }
  }
  return {sums[0], sums[1]};
}

template <bool PRECONDITIONED, class Product>
__device__ kr_sums cg_pass(const Product &a, typename Product::Slice slice,
                           const kr_lanczos_scalars &s, const kr_cg &cg,
                           const kr_fused_vectors &v) {
  using Value = typename Product::Value;
  using Real = typename Value::Real;
  using Threads = typename Product::Threads;
  const auto rows = static_cast<typename Threads::Index>(v.lanczos.space.length / Value::REALS);
  const Value *z = Value::at(v.lanczos.z);

  Real sums[2] = {0, 0};
#pragma unroll 1
  for (auto row = Threads::index(); row < rows; row += Threads::count()) {
    const Value x = Value::at(v.x)[row];
    const Value p_old = Value::at(v.p)[row];
    const Value q_old = Value::at(v.lanczos.r_old)[row];
    const Value r = PRECONDITIONED ? Value::at(v.lanczos.r)[row] : Value{};
    const Value z_here = z[row];
    const Value product = a.multiply(slice, row, z);
    slice = a.slice(row + Threads::count());

    forget_coefficients<Real>();
    const Value p = z_here + Real(cg.beta) * p_old;
    const Value q = Real(s.scale) * (product - Real(s.shift) * z_here) + Real(cg.beta) * q_old;
    Value::at(v.x)[row] = x + Real(s.alpha) * p_old;
    Value::at(v.p)[row] = p;
    Value::at(v.lanczos.r_old)[row] = q;
    sums[0] += dot(p, q);
    sums[1] += PRECONDITIONED ? dot(r, r) : 0;
  }
  return {sums[0], sums[1]};
}

template <kr_fused_kind KIND, bool PRECONDITIONED, class Product>
__device__ kr_sums product_pass(const Product &a, typename Product::Slice slice, const kr_fused &s,
                                const kr_fused_vectors &v) {
  if constexpr (KIND == KR_FUSED_CG) {
    return cg_pass<PRECONDITIONED>(a, slice, s.common.lanczos, s.cg, v);
  } else {
    return minres_pass<PRECONDITIONED>(a, slice, s.common.lanczos, s.minres.update, v);
  }
}

// Runs backward, to start with the rows that the product pass left in the L2 cache, and to leave
// there the rows that the next product pass starts with. Without weights it sums r . r.
template <class Value, bool WEIGHTED, class Threads = GridThreads<int64_t>>
__device__ kr_sums orthogonalize_pass(const kr_lanczos_scalars &s, const kr_lanczos_vectors &v) {
  using Real = typename Value::Real;
  constexpr int BATCH = sizeof(Value) > 8 ? 2 : 4;  // rows in flight, to keep memory busy
  const auto rows = static_cast<typename Threads::Index>(v.space.length / Value::REALS);
  const auto stride = Threads::count();
  const Real projection = Real(s.alpha * s.inverse_beta);

  auto last = Threads::index();
#pragma unroll 1
  while (last + stride < rows) {
    last += stride;
  }

  Real sum = 0;
#pragma unroll 1
  for (; last >= 0 && last < rows; last -= BATCH * stride) {
    Value r[BATCH], r_old[BATCH], weights[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      if (const auto row = last - k * stride; row >= 0) {
        r[k] = Value::at(v.r)[row];
        r_old[k] = Value::at(v.r_old)[row];
        weights[k] = WEIGHTED ? Value::at(v.weights)[row] : Value{};
      }
    }
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      if (const auto row = last - k * stride; row >= 0) {
        const Value r_new = r[k] - projection * r_old[k];
        const Value z = WEIGHTED ? weighted(weights[k], r_new) : r_new;
        Value::at(v.r)[row] = r_new;
        if (WEIGHTED) {
          Value::at(v.z)[row] = z;
        }
        sum += dot(r_new, z);
      }
    }
  }
  return {sum, 0};
}

#endif
