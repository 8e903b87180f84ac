// mdot and maxpy.
#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/cuda/runtime/number.cuh"

namespace {

static_assert(KR_MAX_BASIS * WARP <= MAX_THREADS, "each vector has a warp");

constexpr int BATCH = 4;  // loads in flight for each thread

template <class Value>
__device__ const Value *vector_of(const kr_basis &basis, int64_t k) {
  return Value::at(kr_basis_at(&basis, k));
}

// The warps of a block take different basis vectors, so that they share x and y in the L1 cache.
// The host adds the blocks' sums: there are too many for Grid, which takes two at a time.
template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    mdot(const __grid_constant__ kr_basis basis, const Value *x, const Value *y,
         kr_complex (*out)[2]) {
  __shared__ double of_warps[WARP][4];
  const int count = static_cast<int>(basis.count);
  const int warp = static_cast<int>(threadIdx.x / WARP);
  const int lane = static_cast<int>(threadIdx.x % WARP);
  const int warps_per_vector = WARP / count;
  const Value *v = vector_of<Value>(basis, warp % count);

  double sums[4] = {};
  const int64_t stride = int64_t{gridDim.x} * warps_per_vector * BATCH * WARP;
  int64_t first = (int64_t{blockIdx.x} * warps_per_vector + warp / count) * BATCH * WARP + lane;
  for (; warp < warps_per_vector * count && first < basis.space.length; first += stride) {
    Value products[2] = {};
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      if (const int64_t i = first + k * WARP; i < basis.space.length) {
        const Value conjugate = v[i].conjugate_if(true);
        products[0].add_product(conjugate, x[i]);
        products[1].add_product(conjugate, y[i]);
      }
    }
    for (int part = 0; part < Value::REALS; part++) {
      sums[part] += products[0].part[part];
      sums[2 + part] += products[1].part[part];
    }
  }
  for (int k = 0; k < 4; k++) {
    const double sum = warp_sum(sums[k]);
    if (lane == 0) {
      of_warps[warp][k] = sum;
    }
  }
  __syncthreads();

  if (const int own = static_cast<int>(threadIdx.x); own < 4 * count) {
    double sum = 0;
    for (int k = 0; k < warps_per_vector; k++) {
      sum += of_warps[k * count + own / 4][own % 4];
    }
    reinterpret_cast<double *>(out + blockIdx.x * count)[own] = sum;
  }
}

template <class Value>
__device__ kr_sums maxpy_share(const kr_maxpy &e) {
  double squares = 0;
  for (int64_t i = thread_index(); i < e.basis.space.length; i += thread_count()) {
    Value sum = {};
    if (e.term.vector) {
      sum.add_product(Value::of(e.term.factor), Value::at(e.term.vector)[i]);
    }
#pragma unroll BATCH
    for (int k = 0; k < e.basis.count; k++) {
      sum.add_product(Value::of(e.factors[k]), vector_of<Value>(e.basis, k)[i]);
    }
    Value::at(e.out)[i] = sum;
    squares += dot(sum, sum);
  }
  return {squares, 0};
}

template <class Value>
__global__ void maxpy(const __grid_constant__ kr_maxpy e) {
  maxpy_share<Value>(e);
}

template <class Value>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    maxpy_and_sum(Grid grid, const __grid_constant__ kr_maxpy e, kr_sums *out) {
  grid.report<1>(maxpy_share<Value>(e), out);
}

}  // namespace

kr_status kr_cuda_mdot(kr_device *device, const kr_basis *basis, const void *x, const void *y,
                       kr_complex (*out)[2]) {
  const int64_t rows_per_block = WARP / basis->count * BATCH * WARP;
  cudaLaunchConfig_t config = {};
  config.gridDim = blocks_for(basis->space.length, rows_per_block, resident_blocks(device));
  config.blockDim = MAX_THREADS;
  config.stream = stream_of(device);
  kr_complex(*sums)[2] = gpu_of(device)->results->mdots;
  KR_TRY(with_number(basis->space.dtype, [&](auto value) {
    using Value = decltype(value);
    return launch(device, config, mdot<Value>, *basis, Value::at(x), Value::at(y), sums);
  }));
  KR_TRY(kr_cuda_synchronize(device));

  for (int64_t k = 0; k < 2 * basis->count; k++) {
    kr_complex total = {0, 0};
    for (int64_t block = 0; block < config.gridDim.x; block++) {
      const kr_complex part = sums[block * basis->count + k / 2][k % 2];
      total = {total.re + part.re, total.im + part.im};
    }
    out[k / 2][k % 2] = total;
  }
  return KR_OK;
}

kr_status kr_cuda_maxpy(kr_device *device, const kr_maxpy *e, kr_sums *squares) {
  const kr_space space = e->basis.space;
  return with_number(space.dtype, [&](auto value) {
    using Value = decltype(value);
    return squares ? launch_for_sums(device, space.length, squares, maxpy_and_sum<Value>, *e)
                   : launch_over(device, space.length, maxpy<Value>, *e);
  });
}
