/* How long a contraction takes on one core. The constants were fitted on a Zen 3 with OpenBLAS, and
   need only rank the routes. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/dense.h"
#include "kernels/cpu/dense/nest.h"
#include "kernels/gemm.h"

static const double cycles_per_second = 3e9;
static const double bytes_per_cycle = 8;

/* A core starts two multiply-adds of vectors in a cycle. */
static double peak_cycles(const kr_contraction *c, double vector_bytes) {
  const double parts = kr_parts(c->dtype);
  return kr_multiply_adds(c) * parts * (double)kr_dtype_size(c->dtype) / (2 * vector_bytes);
}

static double kernel_cycles(const kr_device *device, const kr_contraction *c) {
  const double per_block = 200;
  const double per_tile = 12;
  const double per_packed = 1.5;
  const double sums_at_peak = 10; /* with fewer in a tile, they wait for each other or for loads */
  const double cached_bytes = 256 << 10;

  kr_nest nest;
  kr_choose_nest(device, c, &nest);
  const double size = (double)kr_dtype_size(c->dtype);
  const double lane_bytes = (double)nest.lanes.piece * size;
  const double vector_bytes = fmin(nest.widest_bytes, lane_bytes);
  const double vectors = fmin(KR_TILE_VECTORS, lane_bytes / vector_bytes);
  const double rows = (double)kr_min(nest.most_rows, nest.rows.piece);
  const double terms = (double)(nest.inner_sum.piece * nest.outer_sum.piece);
  const double all = kr_multiply_adds(c);

  double cycles = peak_cycles(c, vector_bytes) *
                  fmax(1.15, sums_at_peak / (rows * vectors * kr_parts(c->dtype)));
  /* Nothing is rearranged for the cache, so a large B is read again for each piece of the rows. */
  const double b_bytes =
      (double)nest.lanes.axis.extent * size * (double)kr_count_of(&c->axes[KR_SUMS]);
  if (b_bytes > cached_bytes && kr_piece_count(&nest.rows) > 1) {
    cycles *= 1.5;
  }
  const double block_rows = (double)nest.rows.piece;
  const double members = (double)nest.members.piece;
  cycles += per_tile * all / (terms * rows * vectors * vector_bytes / size);
  cycles += per_block * all / (terms * block_rows * members * (double)nest.lanes.piece);
  if (nest.packs_b) {
    cycles += per_packed * all / (block_rows * (nest.members.axis.strides[KR_B] ? 1 : members));
  }
  return cycles;
}

/* BLAS packs A and B, and clears or scales C in a pass of its own. */
static double gemm_cycles(const kr_device *device, const kr_contraction *c) {
  const double per_call = 250;
  const double per_packed_byte = 0.1;
  const double per_vector_call = 60;

  kr_gemm_call call = {0};
  kr_as_gemm(c, &call);
  const double m = call.m;
  const double n = call.n;
  const double k = call.k;
  const double calls = (double)kr_count_of(&c->axes[KR_BATCH]);
  const double peak = peak_cycles(c, kr_isa_of(device)->double_tiles->widest_bytes);
  if (call.m == 1 || call.n == 1) {
    return 3 * peak + calls * (m * n == 1 ? per_vector_call : per_call);
  }
  const double packed_bytes = (m * k + k * n + m * n) * (double)kr_dtype_size(c->dtype);
  return 1.08 * peak + calls * (per_call + per_packed_byte * packed_bytes);
}

double kr_cpu_estimate(kr_device *device, const kr_contraction *c, kr_route route) {
  const double cycles = route == KR_BY_GEMM ? gemm_cycles(device, c) : kernel_cycles(device, c);
  return (cycles + kr_bytes_moved(c) / bytes_per_cycle) / cycles_per_second;
}
