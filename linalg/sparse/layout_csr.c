/* Choosing how to store each slice of a sparse matrix, from its pattern alone. */
#include "linalg/sparse/layout.h"

enum {
  MAX_GATHERED_WIDTH = 64, /* the terms that one GPU thread gathers in turn */
  /* Padding up to this width costs less than sending rows to the segments. */
  FREE_WIDTH = 8,
  /* Beyond FREE_WIDTH, a gathered slice may store this many times its number of entries. */
  MAX_PADDING = 4,
  MIN_SEGMENT = 256,
};

static int32_t longest_row(const int32_t *starts, int64_t count) {
  int32_t longest = 0;
#pragma omp simd reduction(max : longest)
  for (int64_t row = 0; row < count; row++) {
    const int32_t length = starts[row + 1] - starts[row];
    longest = length > longest ? length : longest;
  }
  return longest;
}

/* The longest row length whose padding stays within bounds. Longer rows go into segments. */
static int32_t gathered_width(const kr_slice_rows *slice) {
  int32_t width = 0;
  for (int lane = 0; lane < slice->count; lane++) {
    const int32_t candidate = kr_length_in(slice, lane);
    if (candidate <= width || candidate > MAX_GATHERED_WIDTH) {
      continue;
    }
    int32_t entries = 0;
    for (int other = 0; other < slice->count; other++) {
      entries += kr_length_in(slice, other) <= candidate ? kr_length_in(slice, other) : 0;
    }
    if ((candidate - FREE_WIDTH) * KR_SLICE_ROWS <= MAX_PADDING * entries) {
      width = candidate;
    }
  }
  return width;
}

static kr_status lay_out_gathered(kr_layout *layout, const kr_slice_rows *pattern,
                                  kr_slice *slice) {
  const int32_t width = gathered_width(pattern);
  slice->kind = KR_SLICE_GATHERED;
  slice->width = (uint16_t)width;
  slice->pattern = (int32_t)(layout->columns.count / KR_SLICE_ROWS);
  for (int lane = 0; lane < pattern->count; lane++) {
    slice->long_rows |= kr_length_in(pattern, lane) > width ? 1U << lane : 0;
  }

  for (int32_t step = 0; step < width; step++) {
    int32_t columns[KR_SLICE_ROWS];
    for (int lane = 0; lane < KR_SLICE_ROWS; lane++) {
      const bool present =
          step < kr_length_in(pattern, lane) && !kr_has_lane(slice->long_rows, lane);
      columns[lane] = present ? pattern->columns[pattern->starts[lane] + step] : -1;
    }
    KR_TRY(kr_list_append(&layout->columns, columns, KR_SLICE_ROWS, sizeof *columns));
  }
  return KR_OK;
}

/* A warp sums each segment, and then one thread adds up the segments' sums. The two steps take
   about equally long if the segment length grows as the square root of the row length. */
static kr_status cut_into_segments(kr_layout *layout, int64_t row, int64_t begin, int64_t end) {
  const int64_t length =
      kr_max(MIN_SEGMENT, KR_SLICE_ROWS * (int64_t)sqrt((double)(end - begin) / KR_SLICE_ROWS));
  for (; begin < end; begin += length) {
    const kr_segment segment = {(int32_t)row, (int32_t)begin, (int32_t)kr_min(begin + length, end)};
    KR_TRY(kr_list_append(&layout->segments, &segment, 1, sizeof segment));
  }
  return KR_OK;
}

static kr_status lay_out_long_rows(kr_layout *layout, const kr_csr *pattern, int64_t row_count) {
  const kr_slice *slices = layout->slices.items;
  for (int64_t row = 0; row <= row_count; row++) {
    const int32_t first = (int32_t)layout->segments.count;
    KR_TRY(kr_list_append(&layout->first_segment, &first, 1, sizeof first));
    if (row < row_count && kr_has_lane(slices[row / KR_SLICE_ROWS].long_rows, row)) {
      KR_TRY(cut_into_segments(layout, row, pattern->row_ptr[row], pattern->row_ptr[row + 1]));
    }
  }
  return KR_OK;
}

kr_status kr_layout_csr(const kr_csr *pattern, int64_t row_count, bool gather, kr_layout *layout) {
  bool has_long_rows = false;
  for (int64_t first = 0; first < row_count; first += KR_SLICE_ROWS) {
    const kr_slice_rows part = {first, (int)kr_min(KR_SLICE_ROWS, row_count - first),
                                pattern->row_ptr + first, pattern->col_idx};
    kr_slice slice = {.kind = KR_SLICE_ROWWISE, .values = (int32_t)layout->value_steps};
    KR_TRY(kr_layout_try_bands(layout, &part, !gather, &slice));
    if (slice.kind == KR_SLICE_ROWWISE && gather) {
      KR_TRY(lay_out_gathered(layout, &part, &slice));
      has_long_rows |= slice.long_rows != 0;
    } else if (slice.kind == KR_SLICE_ROWWISE) {
      slice.long_rows = kr_first_lanes(part.count);
      layout->rowwise_entries += part.starts[part.count] - part.starts[0];
    }
    KR_TRY(kr_list_append(&layout->slices, &slice, 1, sizeof slice));
    layout->value_steps += slice.width;
  }
  layout->constant_steps = layout->value_steps;
  layout->longest_row = gather ? longest_row(pattern->row_ptr, row_count) : 0;
  return has_long_rows ? lay_out_long_rows(layout, pattern, row_count) : KR_OK;
}
