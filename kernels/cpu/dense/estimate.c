/* How long a contraction takes on one core. The constants were fitted on a Zen 3 and a Xeon with
   OpenBLAS, and need only rank the routes. */
#include <stdlib.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/blas_threads.h"
#include "kernels/cpu/dense/nest.h"
#include "kernels/ops/gemm.h"

static const double cycles_per_second = 3e9;
static const double bytes_per_cycle = 8;

/* A core issues two SIMD multiply-adds a cycle. */
static double peak_cycles(const kr_contraction *c, double vector_bytes) {
  const double reals = kr_reals_per_entry(c->dtype);
  return kr_multiply_adds(c) * reals * (double)kr_dtype_size(c->dtype) / (2 * vector_bytes);
}

/* Unlike BLAS, the kernel does not rearrange B for the cache. So it loses if B outgrows the L1
   cache and is read again, or if its terms are more streams than the prefetcher follows. */
static double cache_slowness(const kr_contraction *c, const kr_nest *nest) {
  enum { CACHED_BYTES = 24 << 10, PAGE_BYTES = 4096, STREAMS = 16 };
  const double b_bytes = (double)nest->lanes.axis.extent * (double)kr_dtype_size(c->dtype) *
                         (double)kr_count_of(&c->axes[KR_SUMS]);
  if (nest->inner_sum.piece > STREAMS && llabs(nest->inner_sum.axis.strides[KR_B]) >= PAGE_BYTES) {
    return 1.6;
  }
  return b_bytes > CACHED_BYTES && nest->rows.axis.extent > 4 * (int64_t)KR_TILE_ROWS ? 1.25 : 1;
}

static double kernel_cycles(const kr_device *device, const kr_contraction *c) {
  const double per_block = 200;
  const double per_tile = 12;
  const double per_packed = 1.5;
  const double sums_at_peak = 10; /* a tile with fewer accumulators is latency-bound */
  const double least_slowness = 1.25;

  kr_nest nest;
  kr_choose_nest(device, c, &nest);
  const double size = (double)kr_dtype_size(c->dtype);
  const double lanes = (double)nest.lanes.piece;
  const double width = fmin(nest.widest_bytes / size, lanes);
  const double vectors = fmin(KR_TILE_VECTORS, lanes / width);
  const double rows = (double)kr_min(nest.most_rows, nest.rows.piece);
  const double block_rows = (double)nest.rows.piece;
  const double members = (double)nest.members.piece;
  const double all = kr_multiply_adds(c);
  const double stores = all / (double)(nest.inner_sum.piece * nest.outer_sum.piece);

  const double arithmetic =
      peak_cycles(c, nest.is_dots ? nest.tiles->widest_bytes : width * size) *
      fmax(least_slowness, sums_at_peak / (rows * vectors * kr_reals_per_entry(c->dtype)));
  const double packed = all / (block_rows * (nest.members.axis.strides[KR_B] ? 1 : members));
  return arithmetic * cache_slowness(c, &nest) + per_tile * stores / (rows * vectors * width) +
         per_block * stores / (block_rows * members * lanes) +
         (nest.packs_b ? per_packed * packed : 0);
}

/* With AVX-512, OpenBLAS multiplies small real matrices without packing. */
static bool has_small_kernels(const kr_device *device, const kr_contraction *c,
                              const kr_gemm_call *call) {
  return kr_isa_of(device)->double_tiles->widest_bytes == 64 && !kr_is_complex(c->dtype) &&
         kr_min(kr_min(call->m, call->n), call->k) >= 16 &&
         (double)call->m * call->n * call->k <= 1e6;
}

/* BLAS packs A and B, scales C in a separate pass, and pads m and n to `thinnest`. */
static double gemm_cycles(const kr_device *device, const kr_contraction *c) {
  const double per_call = 300;
  const double per_small_call = 150;
  const double per_dot = 80;
  const double per_packed_byte = 0.1;
  const double thinnest = 8;
  const double least_slowness = 1.08;

  kr_gemm_call call = {0};
  kr_as_gemm(c, &call);
  const double calls = (double)kr_count_of(&c->axes[KR_BATCH]);
  const double peak = peak_cycles(c, kr_isa_of(device)->double_tiles->widest_bytes);
  if (call.m == 1 || call.n == 1) {
    return 2 * peak + calls * (call.m == call.n ? per_dot : 2 * per_call);
  }
  if (has_small_kernels(device, c, &call)) {
    return least_slowness * peak + calls * per_small_call;
  }
  const double m = fmax(call.m, thinnest);
  const double n = fmax(call.n, thinnest);
  const double packed_bytes = ((m + n) * call.k + m * n) * (double)kr_dtype_size(c->dtype);
  return least_slowness * peak * m / call.m * n / call.n +
         calls * (per_call + per_packed_byte * packed_bytes);
}

/* Whether the batch is left to OpenBLAS's threads, with members too small to gain from them. */
static bool idles_threads(const kr_contraction *c) {
  const double calls = (double)kr_count_of(&c->axes[KR_BATCH]);
  const double each = kr_multiply_adds(c) / calls;
  return calls >= 8 && each > KR_NEVER_THREADED && each < 16 * KR_NEVER_THREADED &&
         kr_blas_has_own_threads();
}

double kr_cpu_estimate(kr_device *device, const kr_contraction *c, kr_route route) {
  const double cycles = route == KR_BY_GEMM ? gemm_cycles(device, c) * (idles_threads(c) ? 2 : 1)
                                            : kernel_cycles(device, c);
  return (cycles + kr_bytes_moved(c) / bytes_per_cycle) / cycles_per_second;
}
