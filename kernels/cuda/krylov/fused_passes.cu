// The fused passes as separate kernels, for iterations that the host drives.
#include "kernels/cuda/krylov/fused_passes.cuh"

#include "kernels/cuda/krylov/fused_launch.cuh"

namespace {

template <class Value, kr_fused_kind KIND, bool PRECONDITIONED>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    product(Grid grid, kr_fused s, kr_fused_vectors v, kr_sums *out) {
  const GivenProduct<Value> a = {v.lanczos.product};
  grid.report<2>(product_pass<KIND, PRECONDITIONED>(a, {}, s, v), out);
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    orthogonalize(Grid grid, kr_lanczos_scalars s, kr_lanczos_vectors v, kr_sums *out) {
  grid.report<1>(
      v.weights ? orthogonalize_pass<Value, true>(s, v) : orthogonalize_pass<Value, false>(s, v),
      out);
}

}  // namespace

kr_status kr_cuda_product_pass(kr_device *device, const kr_fused *state,
                               const kr_fused_vectors *vectors, kr_sums *out) {
  const kr_lanczos_vectors &v = vectors->lanczos;
  if (v.matrix) {
    KR_TRY(kr_cuda_spmv(device, v.matrix, v.z, v.product));
  }
  return with_real(v.space.dtype, [&](auto value) {
    return with_variant(*state, [&](auto kind, auto preconditioned) {
      const auto kernel =
          product<decltype(value), decltype(kind)::value, decltype(preconditioned)::value>;
      return launch_for_sums(device, v.space.length, out, kernel, *state, *vectors);
    });
  });
}

kr_status kr_cuda_orthogonalize_pass(kr_device *device, const kr_lanczos_scalars *scalars,
                                     const kr_lanczos_vectors *vectors, kr_sums *out) {
  return with_real(vectors->space.dtype, [&](auto value) {
    return launch_for_sums(device, vectors->space.length, out, orthogonalize<decltype(value)>,
                           *scalars, *vectors);
  });
}
