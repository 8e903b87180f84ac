/* Krait's own kernels for contractions, and when they beat cuBLAS. */
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/compiler.h"
#include "kernels/ops/gemm.h"

/* Up to here the plain kernel takes little longer than a launch, so the JIT does not pay. */
static const double plain_multiply_adds = 1 << 19;

/* These were measured on an H200, and need only rank the routes. */
static const double launch_seconds = 4e-6;
static const double bytes_per_second = 4e12;

static double real_multiply_adds(const kr_contraction *c) {
  return kr_multiply_adds(c) * kr_reals_per_entry(c->dtype) * kr_reals_per_entry(c->dtype);
}

/* Shared memory bounds the arithmetic. Sums longer than a tile wait for each tile's loads. */
static double kernel_seconds(const kr_contraction *c) {
  const double per_second = kr_is_single(c->dtype) ? 9e12 : 6e12;
  const double cached_bytes_per_second = 8e12;
  const double long_slowness = kr_count_of(&c->axes[KR_SUMS]) > KR_MOST_TILED_TERMS ? 1.35 : 1;
  /* With no columns, or no rows, each element of the other side is fetched for a single use. */
  const bool reuses = c->axes[KR_ROWS].count > 0 && c->axes[KR_COLS].count > 0;
  const double fetching =
      reuses ? 0 : kr_multiply_adds(c) * (double)kr_dtype_size(c->dtype) / cached_bytes_per_second;
  const double work = fmax(fetching, real_multiply_adds(c) / per_second);
  return launch_seconds + long_slowness * fmax(kr_bytes_moved(c) / bytes_per_second, work);
}

static double round_up(int count, int multiple) {
  return (double)(multiple * kr_divide_up(count, multiple));
}

/* cuBLAS works in whole tiles, and gives each member of a batch a block or more. */
static double gemm_seconds(const kr_contraction *c) {
  const double per_second = 28e12;
  const double member_seconds = 3.3e-9;
  enum { TILE = 32, DEPTH = 16 };

  kr_gemm_call call = {0};
  kr_as_gemm(c, &call);
  const kr_axes *batch = &c->axes[KR_BATCH];
  const double members = (double)kr_count_of(batch);
  const double launches =
      batch->count > 0 ? members / (double)batch->at[kr_longest_axis(batch)].extent : 1;
  const bool is_vector =
      kr_min(call.m, call.n) == 1 && kr_max(call.m, call.n) >= TILE && call.k >= 8 * TILE;
  const int64_t thinnest = is_vector ? TILE : kr_min(kr_min(call.m, call.n), call.k);
  const double slowness = thinnest >= TILE ? 0.98 : thinnest >= DEPTH ? 1.25 : 2.5;
  const double memory = slowness * kr_bytes_moved(c) / bytes_per_second;
  const double padding = is_vector ? 1
                                   : round_up(call.m, TILE) / call.m * round_up(call.n, TILE) /
                                         call.n * round_up(call.k, DEPTH) / call.k;
  const double arithmetic = real_multiply_adds(c) * padding / per_second;
  return launches * launch_seconds + fmax(fmax(memory, arithmetic), members * member_seconds);
}

double kr_cuda_estimate(kr_device *device, const kr_contraction *c, kr_route route) {
  (void)device;
  if (route == KR_BY_KERNEL) {
    return kernel_seconds(c);
  }
  /* Small products should not wait for cuBLAS to load. */
  return kr_multiply_adds(c) <= plain_multiply_adds ? INFINITY : gemm_seconds(c);
}

static kr_status compile(const kr_kernel_request *request, int architecture, kr_binary *out) {
  return kr_compile_tiling(request->key[0], architecture, out);
}

kr_status kr_cuda_contract(kr_device *device, const kr_contraction *c,
                           const kr_addresses *addresses) {
  if (kr_multiply_adds(c) <= plain_multiply_adds) {
    return addresses ? kr_cuda_contract_plainly(device, c, addresses) : KR_OK;
  }
  kr_tiling tiling;
  kr_tile_arguments arguments;
  const int64_t blocks = kr_choose_tiling(c, &tiling, &arguments);
  const kr_kernel_request request = {
      .key = {&tiling, tiling.axes},
      .sizes = {offsetof(kr_tiling, axes), (size_t)tiling.count * sizeof *tiling.axes},
      .compile = compile};
  kr_compiled *compiled = NULL;
  KR_TRY(kr_cuda_find_kernel(device, &request, &compiled));
  if (!addresses) {
    return KR_OK;
  }
  memcpy(arguments.operands.data, addresses->of, sizeof addresses->of);
  const kr_launch launch = {.blocks = {blocks}, .threads = {tiling.threads}};
  return kr_cuda_launch(device, compiled, &launch, &(void *){&arguments});
}
