// A kernel for each pass of kernels/setup/, with a thread for each item.
#include <cuda/std/complex>

#include "kernels/cuda/runtime/launch.cuh"
#include "kernels/setup/passes.h"

namespace {

using Complex = cuda::std::complex<double>;

template <class scalar>
struct Passes {
#define KR_PASS_FN static __device__

  KR_PASS_FN scalar scalar_of(double re, [[maybe_unused]] double im) {
    if constexpr (cuda::std::is_same_v<scalar, Complex>) {
      return {re, im};
    } else {
      return re;
    }
  }

  KR_PASS_FN double real_part(scalar z) {
    return cuda::std::real(z);
  }

  KR_PASS_FN double imaginary_part(scalar z) {
    return cuda::std::imag(z);
  }

  KR_PASS_FN scalar conjugate(scalar z) {
    return scalar_of(real_part(z), -imaginary_part(z));
  }

  KR_PASS_FN double magnitude(scalar z) {
    return kr_abs({real_part(z), imaginary_part(z)});
  }

  KR_PASS_FN void raise_atomically(uint64_t *maximum, uint64_t value) {
    if (value > *static_cast<volatile uint64_t *>(maximum)) {
      atomicMax(reinterpret_cast<unsigned long long *>(maximum), value);
    }
  }

#include "kernels/setup/passes.inc"
};

constexpr int THREADS = 256;

#define NAME_PASS(name, type)                            \
  template <class Scalar>                                \
  struct name {                                          \
    template <class... Arguments>                        \
    static __device__ void run(Arguments... arguments) { \
      Passes<Scalar>::name(arguments...);                \
    }                                                    \
  };
KR_PASSES(NAME_PASS, NAME_PASS)

template <class Pass, class Arguments>
__global__ void do_items(const __grid_constant__ Arguments arguments, int32_t count) {
  for (int64_t item = thread_index(); item < count; item += thread_count()) {
    Pass::run(&arguments, static_cast<int32_t>(item));
  }
}

// Each block leaves its own totals.
template <class Pass, class Arguments>
__global__ void __launch_bounds__(THREADS)
    total_items(const __grid_constant__ Arguments arguments, int32_t count, kr_totals *out) {
  __shared__ kr_totals of_warps[THREADS / WARP];
  kr_totals own = {};
  for (int64_t item = thread_index(); item < count; item += thread_count()) {
    Pass::run(&arguments, static_cast<int32_t>(item), &own);
  }
  for (double &sum : own.sums) {
    sum = subwarp_sum<WARP>(sum);
  }
  for (double &maximum : own.maxima) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
      maximum = kr_larger(maximum, __shfl_xor_sync(~0U, maximum, distance));
    }
  }
  if (threadIdx.x % WARP == 0) {
    of_warps[threadIdx.x / WARP] = own;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < THREADS / WARP; warp++) {
      kr_add_totals(&own, &of_warps[warp]);
    }
    out[blockIdx.x] = own;
  }
}

template <template <class> class Pass, class Arguments>
kr_status run_plain(kr_device *device, const kr_pass &pass) {
  return launch_over(
      device, pass.count,
      pass.is_complex ? do_items<Pass<Complex>, Arguments> : do_items<Pass<double>, Arguments>,
      *static_cast<const Arguments *>(pass.arguments), pass.count);
}

template <template <class> class Pass, class Arguments>
kr_status run_with_totals(kr_device *device, const kr_pass &pass, kr_totals *out) {
  kr_totals *of_blocks = gpu_of(device)->results->totals;
  const dim3 blocks = blocks_for(pass.count, THREADS, KR_MAX_PASS_BLOCKS);
  KR_TRY(launch_blocks(device, blocks, THREADS,
                       pass.is_complex ? total_items<Pass<Complex>, Arguments>
                                       : total_items<Pass<double>, Arguments>,
                       *static_cast<const Arguments *>(pass.arguments), pass.count, of_blocks));
  KR_TRY(kr_cuda_synchronize(device));
  *out = {};
  for (unsigned block = 0; block < blocks.x; block++) {
    kr_add_totals(out, &of_blocks[block]);
  }
  return KR_OK;
}

}  // namespace

#define PLAIN_CASE(name, type) \
  case KR_PASS_##name:         \
    return run_plain<name, type>(device, *pass);
#define CASE_WITH_TOTALS(name, type) \
  case KR_PASS_##name:               \
    return run_with_totals<name, type>(device, *pass, out);

kr_status kr_cuda_pass(kr_device *device, const kr_pass *pass, kr_totals *out) {
  switch (pass->kind) {
    KR_PASSES(PLAIN_CASE, CASE_WITH_TOTALS)
    default:
      return KR_FAIL(KR_UNSUPPORTED, "the plug-in has no pass %d", pass->kind);
  }
}
