/* Krait's own kernel, for the contractions that BLAS is slow at or cannot take: small matrices,
   thin ones, and those with several axes in a role. It reads A and C where they are, whatever their
   strides. */
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/nest.h"
#include "kernels/cpu/threads/parallel.h"

typedef struct job {
  const kr_contraction *contraction;
  kr_addresses first;
  kr_nest nest;
} job;

/* A block, and one piece of its sums. */
typedef struct block {
  kr_addresses first;
  kr_axis lanes, rows, members, inner_sum, outer_sum;
} block;

/* Advances `*at` to the piece that begins at `start`, and returns the piece as an axis. */
static kr_axis enter(const kr_cut_axis *cut, int64_t start, kr_addresses *at) {
  *at = kr_step_along(*at, &cut->axis, start);
  kr_axis piece = cut->axis;
  piece.extent = kr_min(cut->piece, piece.extent - start);
  return piece;
}

/* The same for piece number `*index` % count; `*index` is then divided by the count. */
static kr_axis enter_next(const kr_cut_axis *cut, int64_t *index, kr_addresses *at) {
  const int64_t count = kr_piece_count(cut);
  if (count == 1) {
    return cut->axis;
  }
  const int64_t start = *index % count * cut->piece;
  *index /= count;
  return enter(cut, start, at);
}

static inline char *pack_terms(const block *b, const char *from, char *to, size_t size) {
  for (int64_t k = 0; k < b->inner_sum.extent; k++, from += b->inner_sum.strides[KR_B]) {
    for (int64_t lane = 0; lane < b->lanes.extent; lane++, to += size) {
      memcpy(to, from + lane * b->lanes.strides[KR_B], size);
    }
  }
  return to;
}

static void pack_b(block *b, int64_t size, char *packed) {
  const bool is_shared = b->members.strides[KR_B] == 0;
  char *to = packed;
  for (int64_t m = 0; m < (is_shared ? 1 : b->members.extent); m++) {
    for (int64_t k = 0; k < b->outer_sum.extent; k++) {
      const char *from =
          b->first.of[KR_B] + m * b->members.strides[KR_B] + k * b->outer_sum.strides[KR_B];
      /* A constant size makes plain moves. */
      to = size == 4   ? pack_terms(b, from, to, 4)
           : size == 8 ? pack_terms(b, from, to, 8)
                       : pack_terms(b, from, to, 16);
    }
  }
  b->first.of[KR_B] = packed;
  b->lanes.strides[KR_B] = size;
  b->inner_sum.strides[KR_B] = b->lanes.extent * size;
  b->outer_sum.strides[KR_B] = b->inner_sum.extent * b->inner_sum.strides[KR_B];
  b->members.strides[KR_B] = is_shared ? 0 : b->outer_sum.extent * b->outer_sum.strides[KR_B];
}

/* How many of `count` things to take at a time, at most `most`, without a small remainder. */
static int share_evenly(int64_t count, int most) {
  if (count <= most || count > 2 * (int64_t)most) {
    return (int)kr_min(count, most);
  }
  return (int)(count + 1) / 2;
}

/* Removes all the whole tiles of `span` elements from `axis`, and returns an axis over them. */
static kr_axis take_tiles(kr_axis *axis, int64_t span) {
  kr_axis tiles = {.extent = axis->extent == span ? 1 : axis->extent / span};
  for (int side = 0; side < KR_SIDES; side++) {
    tiles.strides[side] = span * axis->strides[side];
  }
  axis->extent -= tiles.extent * span;
  return tiles;
}

static void run_rows(const kr_nest *nest, kr_axis rows, kr_tile_shape shape, kr_panel *panel) {
  const kr_addresses top = panel->first;
  while (rows.extent > 0) {
    shape.rows = share_evenly(rows.extent, nest->most_rows);
    panel->down = take_tiles(&rows, shape.rows);
    const kr_panel_fn run_panel = nest->tiles->find(&shape);
    run_panel(panel);
    panel->first = kr_step_along(panel->first, &panel->down, panel->down.extent);
  }
  panel->first = top;
}

/* Covers the block with panels: first of the widest vectors, then of narrower ones. */
static void run_panels(const job *j, const block *b, kr_complex beta) {
  const kr_contraction *c = j->contraction;
  const kr_nest *nest = &j->nest;
  const int size = (int)kr_scalar_size(c->dtype);
  kr_panel panel = {.first = b->first,
                    .members = b->members,
                    .outer_sum = b->outer_sum,
                    .inner_sum = b->inner_sum,
                    .conjugate = {c->conjugate[nest->is_swapped], c->conjugate[!nest->is_swapped]},
                    .alpha = c->alpha,
                    .beta = beta};
  memcpy(panel.row_strides, b->rows.strides, sizeof panel.row_strides);

  const int64_t order = b->lanes.extent;
  const bool is_cube = order >= 2 && order <= nest->most_rows && b->rows.extent == order &&
                       b->inner_sum.extent == order && b->outer_sum.extent == 1 &&
                       nest->widest_bytes > size && !kr_is_complex(c->dtype);
  int width = nest->widest_bytes / size;
  for (kr_axis lanes = b->lanes; lanes.extent > 0;) {
    while (width > lanes.extent) {
      width /= 2;
    }
    const int vectors = share_evenly(kr_divide_up(lanes.extent, width), KR_TILE_VECTORS);
    const int64_t span = kr_min(lanes.extent, (int64_t)vectors * width);
    for (int64_t v = 0; v < vectors; v++) {
      for (int side = 0; side < KR_SIDES; side++) {
        panel.vector_offsets[v][side] = kr_min(v * width, span - width) * lanes.strides[side];
      }
    }
    panel.across = take_tiles(&lanes, span);
    const kr_tile_shape shape = {.bytes = width * size,
                                 .reals = kr_reals_per_entry(c->dtype),
                                 .vectors = vectors,
                                 .a_has_lanes = nest->a_has_lanes,
                                 .is_dots = nest->is_dots,
                                 .is_cube = is_cube};
    run_rows(nest, b->rows, shape, &panel);
    panel.first = kr_step_along(panel.first, &panel.across, panel.across.extent);
  }
}

static void run_block(const job *j, const block *whole) {
  const kr_nest *nest = &j->nest;
  _Alignas(64) char packed[KR_PACKED_BYTES];
  const int64_t pieces = kr_piece_count(&nest->inner_sum) * kr_piece_count(&nest->outer_sum) *
                         kr_count_of(&nest->other_sums);
  for (int64_t piece = 0; piece < pieces; piece++) {
    block b = *whole;
    int64_t index = piece;
    b.inner_sum = enter_next(&nest->inner_sum, &index, &b.first);
    b.outer_sum = enter_next(&nest->outer_sum, &index, &b.first);
    b.first = kr_locate(b.first, &nest->other_sums, index);
    if (nest->packs_b) {
      pack_b(&b, kr_scalar_size(j->contraction->dtype), packed);
    }
    run_panels(j, &b, piece == 0 ? j->contraction->beta : (kr_complex){1, 0});
  }
}

static void run_blocks(void *arguments, int64_t begin, int64_t end) {
  static const float single_one[2] = {1, 0};
  static const double double_one[2] = {1, 0};
  const job *j = arguments;
  const kr_contraction *c = j->contraction;
  const kr_nest *nest = &j->nest;
  char *one = kr_is_single(c->dtype) ? (char *)single_one : (char *)double_one;
  const int64_t blocks = kr_block_count(nest);
  for (int64_t k = begin; k < end; k++) {
    kr_addresses at =
        c->is_indirect ? kr_dereference_tables(kr_locate(j->first, &c->axes[KR_BATCH], k / blocks))
                       : j->first;
    at.of[KR_A] = kr_equals(c->alpha, 0) ? one : at.of[KR_A];
    at.of[KR_B] = c->is_unary ? one : at.of[KR_B];
    int64_t index = c->is_indirect ? k % blocks : k;
    block b = {.first = {{at.of[nest->is_swapped], at.of[!nest->is_swapped], at.of[KR_C]}}};
    b.lanes = enter_next(&nest->lanes, &index, &b.first);
    b.rows = enter_next(&nest->rows, &index, &b.first);
    b.members = enter_next(&nest->members, &index, &b.first);
    b.first = kr_locate(b.first, &nest->other_outputs, index);
    run_block(j, &b);
  }
}

kr_status kr_cpu_contract(kr_device *device, const kr_contraction *c,
                          const kr_addresses *addresses) {
  if (!addresses) {
    return KR_OK;
  }
  job j;
  j.contraction = c;
  j.first = *addresses;
  kr_choose_nest(device, c, &j.nest);
  const int64_t members = c->is_indirect ? kr_count_of(&c->axes[KR_BATCH]) : 1;
  const int64_t work = kr_work_in(kr_multiply_adds(c) + kr_bytes_moved(c));
  kr_parallel_for(device, members * kr_block_count(&j.nest), work, run_blocks, &j);
  return KR_OK;
}
