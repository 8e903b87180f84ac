// The passes one at a time, for loops that the host drives.
#include "kernels/cuda/passes.cuh"

#include "kernels/cuda/launch.cuh"

namespace {

template <class Value, Update UPDATE>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    product(Grid grid, kr_lanczos_scalars s, kr_minres_update u, kr_minres_vectors v,
            kr_sums *out) {
  const GivenProduct<Value> a = {v.lanczos.product};
  grid.report<2>(product_pass<UPDATE>(a, {}, s, u, v), out);
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    orthogonalize(Grid grid, kr_lanczos_scalars s, kr_lanczos_vectors v, kr_sums *out) {
  grid.report<1>(
      v.weights ? orthogonalize_pass<Value, true>(s, v) : orthogonalize_pass<Value, false>(s, v),
      out);
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    inner_product(Grid grid, int64_t length, const void *x, const void *y, kr_sums *out) {
  grid.report<1>(dot_pass<Value>(length, x, y), out);
}

template <Update UPDATE>
kr_status run_product(kr_device *device, const kr_lanczos_scalars &s, const kr_minres_update &u,
                      const kr_minres_vectors &v, kr_sums *out) {
  if (v.lanczos.matrix) {
    KR_TRY(kr_cuda_multiply(device, v.lanczos.matrix, v.lanczos.z, v.lanczos.product));
  }
  return with_real(v.lanczos.space.dtype, [&](auto value) {
    return launch_for_sums(device, v.lanczos.space.length, out, product<decltype(value), UPDATE>, s,
                           u, v);
  });
}

}  // namespace

kr_status kr_cuda_lanczos_product(kr_device *device, const kr_lanczos_scalars *scalars,
                                  const kr_lanczos_vectors *vectors, kr_sums *out) {
  kr_minres_vectors v = {};
  v.lanczos = *vectors;
  return run_product<Update::NONE>(device, *scalars, {}, v, out);
}

kr_status kr_cuda_minres_product(kr_device *device, const kr_minres *state,
                                 const kr_minres_vectors *vectors, kr_sums *out) {
  const auto run = vectors->residual ? run_product<Update::DIRECTION_AND_RESIDUAL>
                                     : run_product<Update::DIRECTION>;
  return run(device, state->lanczos, state->update, *vectors, out);
}

kr_status kr_cuda_lanczos_orthogonalize(kr_device *device, const kr_lanczos_scalars *scalars,
                                        const kr_lanczos_vectors *vectors, kr_sums *out) {
  return with_real(vectors->space.dtype, [&](auto value) {
    return launch_for_sums(device, vectors->space.length, out, orthogonalize<decltype(value)>,
                           *scalars, *vectors);
  });
}

kr_status kr_cuda_dot(kr_device *device, kr_space real, const void *x, const void *y,
                      kr_sums *out) {
  return with_real(real.dtype, [&](auto value) {
    return launch_for_sums(device, real.length, out, inner_product<decltype(value)>, real.length, x,
                           y);
  });
}
