/* The loop nest and cache blocking of Krait's own contraction kernel. */
#ifndef KRAIT_KERNELS_CPU_DENSE_NEST_H
#define KRAIT_KERNELS_CPU_DENSE_NEST_H

#include "kernels/backend.h"
#include "kernels/cpu/dense/tiles.h"

/* The stack buffer into which a piece of B is packed, with its lanes contiguous. */
enum { KR_PACKED_BYTES = 32 << 10 };

/* An axis, and the length of the pieces that it is cut into. */
typedef struct kr_cut_axis {
  kr_axis axis;
  int64_t piece;
} kr_cut_axis;

/* A piece of each of the first three axes makes a block, which one thread finishes while it is in
   the cache. A and B are swapped if necessary, so that the lanes run along B. */
typedef struct kr_nest {
  const kr_tiles *tiles;
  bool is_swapped;
  kr_cut_axis lanes; /* C's fastest axis, along which vectors lie */
  kr_cut_axis rows, members;
  kr_cut_axis inner_sum, outer_sum;
  kr_axes other_outputs, other_sums;

  int widest_bytes;          /* of a vector; one element's, if the lanes are not contiguous */
  int most_rows;             /* of a tile */
  bool a_has_lanes, is_dots; /* as in kr_tile_shape */
  bool packs_b;
} kr_nest;

void kr_choose_nest(const kr_device *device, const kr_contraction *c, kr_nest *out);

static inline int64_t kr_piece_count(const kr_cut_axis *cut) {
  return cut->piece == cut->axis.extent ? 1 : kr_divide_up(cut->axis.extent, cut->piece);
}

static inline int64_t kr_block_count(const kr_nest *nest) {
  return kr_piece_count(&nest->lanes) * kr_piece_count(&nest->rows) *
         kr_piece_count(&nest->members) * kr_count_of(&nest->other_outputs);
}

#endif
