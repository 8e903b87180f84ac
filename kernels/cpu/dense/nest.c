#include "kernels/cpu/dense/nest.h"

#include <stdlib.h>

#include "kernels/cpu/cpu.h"

enum {
  BLOCK_OUTPUTS = 4096, /* amortises a block's set-up, with its operands in the L2 cache */
  BLOCK_SUMS = 256,     /* three vectors of B for each term stay in the L1 cache */
  BLOCK_ROWS = 64,
  LINE_MEMBERS = 16, /* a cache line of floats */
  WHOLE_TILES = 48,  /* lanes that are a whole number of tiles for every vector */
  ROWS_WORTH_PACKING = 4
};

static const kr_axis single = {1, {0, 0, 0}};

static kr_axis swapped(kr_axis axis, bool swap) {
  const int64_t a = axis.strides[KR_A];
  axis.strides[KR_A] = swap ? axis.strides[KR_B] : a;
  axis.strides[KR_B] = swap ? a : axis.strides[KR_B];
  return axis;
}

static int64_t shortest_stride(const kr_axis *axis) {
  int64_t shortest = INT64_MAX;
  for (int side = 0; side < KR_SIDES; side++) {
    shortest = axis->strides[side] ? kr_min(shortest, llabs(axis->strides[side])) : shortest;
  }
  return shortest;
}

/* Removes and returns the axis with the shortest nonzero stride in A, B or C. */
static kr_axis take_nearest(kr_axes *axes) {
  int nearest = 0;
  for (int k = 1; k < axes->count; k++) {
    nearest = shortest_stride(&axes->at[k]) < shortest_stride(&axes->at[nearest]) ? k : nearest;
  }
  return axes->count > 0 ? kr_take_axis(axes, nearest) : single;
}

/* The role of C's fastest axis. An indirect batch is no candidate. */
static int role_of_lanes(const kr_contraction *c) {
  int chosen = KR_COLS;
  int64_t shortest = INT64_MAX;
  for (int role = c->is_indirect ? KR_ROWS : KR_BATCH; role < KR_SUMS; role++) {
    const int64_t stride = llabs(kr_first_axis(&c->axes[role]).strides[KR_C]);
    if (stride > 0 && stride < shortest) {
      shortest = stride;
      chosen = role;
    }
  }
  return chosen;
}

static void append(kr_axes *to, const kr_axes *from, int first, bool swap) {
  for (int k = first; k < from->count; k++) {
    to->at[to->count++] = swapped(from->at[k], swap);
  }
}

static void assign_axes(const kr_contraction *c, kr_nest *nest) {
  const int role = role_of_lanes(c);
  const int64_t *strides = c->axes[role].at[0].strides;
  const bool swap = role == KR_ROWS || (role == KR_BATCH && strides[KR_A] != strides[KR_C]);
  nest->is_swapped = swap;
  nest->a_has_lanes = role == KR_BATCH;
  nest->lanes.axis = swapped(kr_first_axis(&c->axes[role]), swap);

  kr_axes *others = &nest->other_outputs;
  others->count = 0;
  append(others, &c->axes[swap ? KR_COLS : KR_ROWS], 0, swap);
  nest->rows.axis = others->count > 0 ? kr_take_axis(others, kr_longest_axis(others)) : single;
  append(others, &c->axes[swap ? KR_ROWS : KR_COLS], role != KR_BATCH, swap);
  if (!c->is_indirect) {
    append(others, &c->axes[KR_BATCH], role == KR_BATCH, swap);
  }
  nest->members.axis = take_nearest(others);

  nest->other_sums.count = 0;
  append(&nest->other_sums, &c->axes[KR_SUMS], 0, swap);
  nest->inner_sum.axis = take_nearest(&nest->other_sums);
  nest->outer_sum.axis = take_nearest(&nest->other_sums);
}

static void choose_vectors(int64_t size, int reals, kr_nest *nest) {
  const int64_t *strides = nest->lanes.axis.strides;
  const kr_axis *members = &nest->members.axis;
  const int64_t uses_of_b = nest->rows.axis.extent * (members->strides[KR_B] ? 1 : members->extent);
  const bool can_store = strides[KR_C] == size && (!nest->a_has_lanes || strides[KR_A] == size);

  /* With no sums it is a transposition, which the loop that packs does best. */
  const bool is_worth_packing = uses_of_b >= ROWS_WORTH_PACKING || nest->inner_sum.axis.extent == 1;
  nest->packs_b = can_store && strides[KR_B] != size && is_worth_packing;
  const bool has_vectors = can_store && (strides[KR_B] == size || nest->packs_b);
  nest->widest_bytes = has_vectors ? nest->tiles->widest_bytes : (int)size;
  const kr_axis *terms = &nest->inner_sum.axis;
  nest->is_dots = !has_vectors && terms->strides[KR_A] == size && terms->strides[KR_B] == size &&
                  terms->extent * size >= 2 * (int64_t)nest->tiles->widest_bytes;
  nest->most_rows = nest->a_has_lanes || nest->is_dots ? 1 : KR_TILE_ROWS / reals;
}

/* Sets and returns the piece length: at most `wanted`, and a multiple of `grain` if possible. */
static int64_t cut(kr_cut_axis *cut_axis, int64_t wanted, int64_t grain) {
  const int64_t extent = cut_axis->axis.extent;
  if (extent <= wanted) {
    return cut_axis->piece = extent;
  }
  return cut_axis->piece = wanted < grain ? kr_max(wanted, 1) : wanted - wanted % grain;
}

static void cut_into_blocks(int64_t size, kr_nest *nest) {
  const int64_t inner = cut(&nest->inner_sum, BLOCK_SUMS, 1);
  const int64_t sums = inner * cut(&nest->outer_sum, BLOCK_SUMS / inner, 1);
  const int64_t capacity = nest->packs_b ? KR_PACKED_BYTES / (sums * size) : BLOCK_OUTPUTS;

  /* Lanes that are far apart each have a cache line, which the next member should still find. Each
     row is a stream to write, which is worth it only if B's terms are many. */
  const bool are_apart =
      llabs(nest->lanes.axis.strides[KR_B]) + llabs(nest->lanes.axis.strides[KR_A]) > 2 * size &&
      nest->members.axis.extent > 1;
  const int64_t most_rows = kr_min(kr_max(2 * sums, KR_TILE_ROWS), BLOCK_ROWS);
  const int64_t few_rows = kr_min(nest->rows.axis.extent, most_rows);
  const int64_t wanted =
      kr_max(BLOCK_OUTPUTS / (are_apart ? kr_max(few_rows, LINE_MEMBERS) : few_rows), WHOLE_TILES);
  const int64_t lanes = cut(&nest->lanes, kr_min(wanted, capacity), WHOLE_TILES);
  const int64_t rows = cut(&nest->rows, kr_max(BLOCK_OUTPUTS / lanes, most_rows), KR_TILE_ROWS);

  const bool packs_each = nest->packs_b && nest->members.axis.strides[KR_B] != 0;
  cut(&nest->members,
      kr_min(BLOCK_OUTPUTS / (lanes * rows), packs_each ? capacity / lanes : INT64_MAX), 1);
}

void kr_choose_nest(const kr_device *device, const kr_contraction *c, kr_nest *out) {
  const kr_isa *isa = kr_isa_of(device);
  out->tiles = kr_is_single(c->dtype) ? isa->single_tiles : isa->double_tiles;
  assign_axes(c, out);
  choose_vectors(kr_scalar_size(c->dtype), kr_reals_per_entry(c->dtype), out);
  cut_into_blocks(kr_scalar_size(c->dtype), out);
}
