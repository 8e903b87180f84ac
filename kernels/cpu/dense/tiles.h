/* The micro-kernels of contractions. A tile is a few rows of C by a few vectors, and stays in
   registers while it accumulates. */
#ifndef KRAIT_KERNELS_CPU_DENSE_TILES_H
#define KRAIT_KERNELS_CPU_DENSE_TILES_H

#include "kernels/ops/contraction.h"

/* Twelve sums, three vectors of B and one element of A fill the 16 registers of AVX2. A complex
   element has two sums, so its tiles have half the rows. */
enum { KR_TILE_ROWS = 4, KR_TILE_VECTORS = 3 };

typedef struct kr_tile_shape {
  int bytes; /* of a vector: a power of two, from one element on */
  int reals; /* 2 for complex elements */
  int rows, vectors;
  bool a_has_lanes; /* the lanes are a batch's, so A is loaded as B is; there is then one row */
  bool is_dots;     /* one row of single elements, whose terms are contiguous in A and in B */
  bool is_cube;     /* each member is one tile, with as many lanes and terms as rows */
} kr_tile_shape;

/* Tiles of one shape. The last vector of a tile may overlap the one before, which spares masks. */
typedef struct kr_panel {
  kr_addresses first;
  kr_axis members, across, down; /* from tile to tile, outermost first */
  kr_axis outer_sum, inner_sum;
  int64_t row_strides[KR_SIDES];
  int64_t vector_offsets[KR_TILE_VECTORS][KR_SIDES];
  bool conjugate[2];
  kr_complex alpha, beta;
} kr_panel;

typedef void (*kr_panel_fn)(const kr_panel *panel);

typedef struct kr_tiles {
  int widest_bytes;
  /* Tiles of three vectors exist only for the widest vectors and for single elements. */
  kr_panel_fn (*find)(const kr_tile_shape *shape);
} kr_tiles;

extern const kr_tiles kr_tiles_portable_float, kr_tiles_portable_double;
extern const kr_tiles kr_tiles_avx2_float, kr_tiles_avx2_double;
extern const kr_tiles kr_tiles_avx512_float, kr_tiles_avx512_double;

#endif
