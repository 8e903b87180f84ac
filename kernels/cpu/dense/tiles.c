/* The build compiles this file once for each precision (KR_REAL, of KR_REAL_BYTES) and instruction
   set, and names the table that results (KR_TILES). */
#include "kernels/cpu/dense/tiles.h"

#include <string.h>

#include "kernels/base/join.h"
#include "kernels/cpu/simd.h"

typedef KR_REAL real;

#define OWN(name) KR_JOIN(name##_, BYTES)

/* What a tile needs to store itself. */
typedef struct constants {
  real alpha[2], beta[2];
  real a_sign, b_sign; /* of the imaginary parts */
  bool reads_c;
  int64_t row_stride, offsets[KR_TILE_VECTORS];
} constants;

typedef void (*tile_fn)(const kr_panel *p, kr_tile_shape shape, const constants *constant,
                        kr_addresses at);

SPECIALIZED constants constants_of(const kr_panel *p) {
  return (constants){.alpha = {(real)p->alpha.re, (real)p->alpha.im},
                     .beta = {(real)p->beta.re, (real)p->beta.im},
                     .a_sign = p->conjugate[KR_A] ? -1 : 1,
                     .b_sign = p->conjugate[KR_B] ? -1 : 1,
                     .reads_c = !kr_equals(p->beta, 0),
                     .row_stride = p->row_strides[KR_C],
                     .offsets = {0, p->vector_offsets[1][KR_C], p->vector_offsets[2][KR_C]}};
}

/* The hardware prefetcher stops at each page, which costs one core most of its bandwidth. */
enum { AHEAD_BYTES = 2048 };

/* An address beyond the array is harmless here, but a pointer to it is not. */
SPECIALIZED void prefetch_at(uintptr_t address) {
  __builtin_prefetch((const char *)address); /* NOLINT(performance-no-int-to-ptr) */
}

SPECIALIZED void prefetch_member(const char *member, int64_t stride, int bytes) {
  enum { LINE = 64 };
  const uintptr_t ahead = (uintptr_t)member + (uintptr_t)stride * (uintptr_t)(AHEAD_BYTES / bytes);
  UNROLL for (int line = 0; line < bytes; line += LINE) {
    prefetch_at(ahead + (uintptr_t)line);
  }
}

SPECIALIZED void run_panel(const kr_panel *p, kr_tile_shape shape, tile_fn run_tile) {
  const constants constant = constants_of(p);
  kr_addresses member = p->first;
  for (int64_t m = p->members.extent; m > 0; m--, member = kr_step_along(member, &p->members, 1)) {
    kr_addresses top = member;
    for (int64_t j = p->across.extent; j > 0; j--, top = kr_step_along(top, &p->across, 1)) {
      kr_addresses tile = top;
      for (int64_t i = p->down.extent; i > 0; i--, tile = kr_step_along(tile, &p->down, 1)) {
        run_tile(p, shape, &constant, tile);
      }
    }
  }
}

#if KR_REAL_BYTES == 4
#define BYTES 4
#include "kernels/cpu/dense/tile.inc"
#endif

#define BYTES 8
#include "kernels/cpu/dense/tile.inc"

#define BYTES 16
#include "kernels/cpu/dense/tile.inc"

#if PACK_BYTES >= 32
#define BYTES 32
#include "kernels/cpu/dense/tile.inc"
#endif

#if PACK_BYTES >= 64
#define BYTES 64
#include "kernels/cpu/dense/tile.inc"
#endif

#if KR_REAL_BYTES == 4
#define BYTES 4
#else
#define BYTES 16
#endif
#include "kernels/cpu/dense/dot_tile.inc"

#define BYTES 8
#include "kernels/cpu/dense/dot_tile.inc"

static kr_panel_fn find(const kr_tile_shape *shape) {
  if (shape->is_cube) {
    return shape->rows == 2 ? cubes_2 : shape->rows == 3 ? cubes_3 : cubes_4;
  }
  if (shape->is_dots) {
#if KR_REAL_BYTES == 4
    return shape->reals == 1 ? dots_4[shape->vectors - 1] : dots_8[shape->vectors - 1];
#else
    return shape->reals == 1 ? dots_8[shape->vectors - 1] : dots_16[shape->vectors - 1];
#endif
  }
  switch (shape->bytes) {
#if KR_REAL_BYTES == 4
    case 4:
      return find_4(shape);
#endif
    case 8:
      return find_8(shape);
#if PACK_BYTES >= 32
    case 32:
      return find_32(shape);
#endif
#if PACK_BYTES >= 64
    case 64:
      return find_64(shape);
#endif
    default:
      return find_16(shape);
  }
}

const kr_tiles KR_TILES = {PACK_BYTES, find};
