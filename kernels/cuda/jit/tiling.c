/* Tiles start as single elements, and the axis that saves most traffic to memory grows next. */
#include "kernels/cuda/jit/tiling.h"

#include <stdlib.h>
#include <string.h>

enum {
  SHARED_BYTES = 32 << 10, /* before padding; several blocks then share a multiprocessor */
  MOST_OUTPUTS = 3072,     /* a dozen sums for each thread */
  MOST_REGISTERS = 8,      /* on one axis */
  FEWEST_THREADS = 128,
  MOST_THREADS = 256
};

typedef struct search {
  kr_tiling *tiling;
  int64_t extents[KR_MOST_TILED_AXES];
  int order[KR_SIDES][KR_MOST_TILED_AXES], counts[KR_SIDES];
} search;

static int64_t distance_of(const kr_tiling *tiling, int axis, int side) {
  const kr_tiled_axis *a = &tiling->axes[axis];
  return kr_is_table(tiling, a->role) ? INT64_MAX : llabs(a->strides[side]);
}

int kr_order_in_memory(const kr_tiling *tiling, int side, int order[KR_MOST_TILED_AXES]) {
  int count = 0;
  for (int axis = 0; axis < tiling->count; axis++) {
    if (tiling->axes[axis].strides[side] == 0) {
      continue;
    }
    int k = count++;
    for (; k > 0 && distance_of(tiling, order[k - 1], side) > distance_of(tiling, axis, side);
         k--) {
      order[k] = order[k - 1];
    }
    order[k] = axis;
  }
  return count;
}

static void list_axes(const kr_contraction *c, search *s) {
  kr_tiling *t = s->tiling;
  for (int role = 0; role < KR_ROLES; role++) {
    const int64_t unit = kr_is_table(t, role) ? (int64_t)sizeof(void *) : kr_scalar_size(c->dtype);
    for (const kr_axis *axis = c->axes[role].at; axis < c->axes[role].at + c->axes[role].count;
         axis++) {
      const kr_tiled_axis next = {
          {axis->strides[KR_A] / unit, axis->strides[KR_B] / unit, axis->strides[KR_C] / unit},
          .tile = 1,
          .role = role,
          .walk = -1,
          .registers = 1};
      int k = t->count++;
      for (; role != KR_SUMS && k > 0 && distance_of(t, k - 1, KR_C) > llabs(next.strides[KR_C]);
           k--) {
        t->axes[k] = t->axes[k - 1];
        s->extents[k] = s->extents[k - 1];
      }
      t->axes[k] = next;
      s->extents[k] = axis->extent;
    }
  }
  for (int side = 0; side < KR_SIDES; side++) {
    s->counts[side] = kr_order_in_memory(t, side, s->order[side]);
  }
}

/* The bytes of a side's tile, and what reading them costs: each run wastes a sector on average. */
static double bytes_of(const search *s, int side, double *traffic) {
  const double sector_bytes = 32;
  const double size = (double)kr_scalar_size(s->tiling->dtype);
  int64_t elements = 1;
  int64_t run = 1;
  for (int k = 0; k < s->counts[side]; k++) {
    const kr_tiled_axis *axis = &s->tiling->axes[s->order[side][k]];
    run *= run == elements && llabs(axis->strides[side]) == run ? axis->tile : 1;
    elements *= axis->tile;
  }
  *traffic = (double)elements * (size + sector_bytes / (double)run);
  return (double)elements * size;
}

/* In bytes moved, or infinite if the tiles are too large. */
static double cost_of(const search *s) {
  const double per_sum_tile = 4096;
  const double busy_blocks = 512; /* fewer leave part of a large GPU idle */

  double counts[2] = {1, 1}; /* of C's tiles, and of the sums' */
  double sizes[2] = {1, 1};
  for (int k = 0; k < s->tiling->count; k++) {
    const kr_tiled_axis *axis = &s->tiling->axes[k];
    counts[axis->role == KR_SUMS] *= ceil((double)s->extents[k] / axis->tile);
    sizes[axis->role == KR_SUMS] *= axis->tile;
  }
  double traffic[KR_SIDES];
  const double inputs = bytes_of(s, KR_A, &traffic[KR_A]) + bytes_of(s, KR_B, &traffic[KR_B]);
  if (fmax(inputs, bytes_of(s, KR_C, &traffic[KR_C])) > SHARED_BYTES || sizes[0] > MOST_OUTPUTS ||
      sizes[1] > KR_MOST_TILED_TERMS) {
    return INFINITY;
  }
  return fmax(counts[0], busy_blocks) *
         (counts[1] * (per_sum_tile + traffic[KR_A] + traffic[KR_B]) + traffic[KR_C]);
}

/* An extent above 8 with no factor of 2, 3 or 5 is padded by 1, so that threads can divide it. */
static int64_t whole_tile(const kr_tiled_axis *axis, int64_t extent) {
  const bool is_awkward = extent > MOST_REGISTERS && extent % 2 && extent % 3 && extent % 5;
  return extent + (is_awkward && (axis->role == KR_ROWS || axis->role == KR_COLS));
}

static bool grow(const search *s, double *cost) {
  kr_tiled_axis *chosen = NULL;
  int chosen_tile = 0;
  double best_gain = 0;
  const double before = *cost;
  for (int k = 0; k < s->tiling->count; k++) {
    kr_tiled_axis *axis = &s->tiling->axes[k];
    const int old = axis->tile;
    const int64_t tiles[] = {2 * (int64_t)old, whole_tile(axis, s->extents[k])};
    for (int j = tiles[0] >= s->extents[k];
         j < 2 && old < s->extents[k] && tiles[j] <= MOST_OUTPUTS; j++) {
      axis->tile = (int)tiles[j];
      const double after = cost_of(s);
      const double gain = after < before ? log(before / after) / log((double)axis->tile / old) : 0;
      if (gain > best_gain) {
        best_gain = gain;
        chosen = axis;
        chosen_tile = axis->tile;
        *cost = after;
      }
    }
    axis->tile = old;
  }
  if (chosen) {
    chosen->tile = chosen_tile;
  }
  return chosen;
}

/* The role's axis with the longest tile, or `none`. */
static kr_tiled_axis *longest_of(kr_tiling *t, int role, kr_tiled_axis *none) {
  kr_tiled_axis *longest = none;
  for (kr_tiled_axis *axis = t->axes; axis < t->axes + t->count; axis++) {
    longest = axis->role == role && axis->tile > longest->tile ? axis : longest;
  }
  return longest;
}

/* A thread with m x n sums reads m + n elements of shared memory for each term. */
static void share_among_threads(kr_tiling *t) {
  const int most_sums = kr_is_complex(t->dtype) ? 16 : 28;
  kr_tiled_axis none = {.tile = 1};
  kr_tiled_axis *rows = longest_of(t, KR_ROWS, &none);
  kr_tiled_axis *cols = longest_of(t, KR_COLS, &none);
  int outputs = 1;
  for (int k = 0; k < t->count; k++) {
    outputs *= t->axes[k].role == KR_SUMS ? 1 : t->axes[k].tile;
  }
  int64_t fewest_reads = INT64_MAX;
  for (int m = 1; m <= MOST_REGISTERS && !(t->is_unary && m > 1); m++) {
    for (int n = 1; n <= MOST_REGISTERS && m * n <= most_sums; n++) {
      const int64_t workers =
          kr_max(KR_WARP * kr_divide_up(outputs / (m * n), KR_WARP), FEWEST_THREADS);
      if (rows->tile % m == 0 && cols->tile % n == 0 && workers * (m + n) < fewest_reads) {
        fewest_reads = workers * (m + n);
        rows->registers = m;
        cols->registers = n;
        t->threads =
            (int)(KR_WARP * kr_divide_up(workers / KR_WARP, kr_divide_up(workers, MOST_THREADS)));
      }
    }
  }
}

static int64_t list_walks(const search *s, kr_tile_arguments *arguments) {
  kr_tiling *t = s->tiling;
  int64_t blocks = 1;
  for (int k = 0; k < t->count; k++) {
    kr_tiled_axis *axis = &t->axes[k];
    if (axis->tile != s->extents[k]) {
      const bool is_table = kr_is_table(t, axis->role);
      axis->walk = t->walks++;
      kr_tile_walk *walk = &arguments->walks[axis->walk];
      *walk = (kr_tile_walk){s->extents[k], axis->tile, kr_divide_up(s->extents[k], axis->tile),
                             .members = is_table};
      memcpy(walk->strides, axis->strides, is_table ? 0 : sizeof walk->strides);
      t->output_walks += axis->role != KR_SUMS;
      *(axis->role == KR_SUMS ? &arguments->operands.sum_tiles : &blocks) *= walk->tiles;
    }
    if (axis->tile == 1) {
      memset(axis->strides, 0, sizeof axis->strides);
    }
  }
  return blocks;
}

int64_t kr_choose_tiling(const kr_contraction *c, kr_tiling *tiling, kr_tile_arguments *arguments) {
  *tiling = (kr_tiling){.dtype = c->dtype,
                        .is_unary = c->is_unary,
                        .is_indirect = c->is_indirect,
                        .reads_c = !kr_equals(c->beta, 0),
                        .conjugate = {c->conjugate[KR_A], c->conjugate[KR_B]}};
  search s = {.tiling = tiling};
  list_axes(c, &s);
  for (double cost = cost_of(&s); grow(&s, &cost);) {
  }
  share_among_threads(tiling);

  arguments->operands = (kr_tile_operands){
      .alpha = {c->alpha.re, c->alpha.im}, .beta = {c->beta.re, c->beta.im}, .sum_tiles = 1};
  return list_walks(&s, arguments);
}
