/* The build compiles this file once for each precision (KR_REAL, of KR_REAL_BYTES) and instruction
   set, and names the table that results (KR_TILES). */
#include "kernels/cpu/dense/tiles.h"

#include <string.h>

#include "kernels/cpu/simd.h"

typedef KR_REAL real;

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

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

static kr_panel_fn find(const kr_tile_shape *shape) {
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
