/* Choosing how to store each slice of a sparse matrix, from its pattern alone. */
#include "linalg/layout.h"

enum {
  /* The most terms that one GPU thread adds up in turn; a 5x5x5 stencil has 125. */
  MAX_BANDS = 128,
  MAX_GATHERED_WIDTH = 64,
  /* Padding up to this width costs less than sending rows to the segments. */
  FREE_WIDTH = 8,
  /* Beyond it, a gathered slice may be this many times the size of its entries. */
  MAX_PADDING = 4,
  MIN_SEGMENT = 256,
};

/* One slice's part of the pattern. */
typedef struct rows {
  int64_t first;
  int count;
  const int32_t *starts, *columns;
} rows;

static int32_t length_of(const rows *slice, int lane) {
  return lane < slice->count ? slice->starts[lane + 1] - slice->starts[lane] : 0;
}

static int32_t longest_of(const rows *slice, int32_t longest) {
  for (int lane = 0; lane < slice->count; lane++) {
    longest = (int32_t)kr_max(longest, length_of(slice, lane));
  }
  return longest;
}

/* Whether a row is the one before it, moved one place along the diagonal. */
static bool repeats_last_row(const rows *slice, int lane) {
  const int32_t length = length_of(slice, lane);
  const int32_t *columns = slice->columns + slice->starts[lane];
  if (length != length_of(slice, lane - 1)) {
    return false;
  }
  int32_t k = 0;
  while (k < length && columns[k] == columns[k - length] + 1) {
    k++;
  }
  return k == length;
}

/* Lists the slice's bands by offset and returns how many there are, or -1 if they would be less
   than half full: then column indices are cheaper than the padding. */
static int find_bands(const rows *slice, kr_band bands[MAX_BANDS]) {
  const int64_t entries = slice->starts[slice->count] - slice->starts[0];
  const int64_t limit = kr_min(MAX_BANDS, 2 * entries / KR_SLICE_ROWS);
  int count = 0;
  for (int lane = 0, next = 1; lane < slice->count; lane = next++) {
    uint32_t lanes = 1U << lane;
    while (next < slice->count && repeats_last_row(slice, next)) {
      lanes |= 1U << next++;
    }
    int k = 0;
    for (int32_t entry = slice->starts[lane]; entry < slice->starts[lane + 1]; entry++) {
      const int64_t offset = slice->columns[entry] - (slice->first + lane);
      while (k < count && bands[k].offset < offset) {
        k++;
      }
      if (k == count || bands[k].offset != offset) {
        if (count == limit) {
          return -1;
        }
        memmove(&bands[k + 1], &bands[k], (size_t)(count++ - k) * sizeof *bands);
        bands[k] = (kr_band){.offset = offset};
      }
      bands[k++].lanes |= lanes;
    }
  }
  for (int k = 0; k < count; k++) {
    bands[k].step = k;
  }
  return count;
}

/* The greatest length of a row that keeps the padding within bounds. Longer rows are long. */
static int32_t gathered_width(const rows *slice) {
  int32_t width = 0;
  for (int lane = 0; lane < slice->count; lane++) {
    const int32_t candidate = length_of(slice, lane);
    if (candidate <= width || candidate > MAX_GATHERED_WIDTH) {
      continue;
    }
    int32_t entries = 0;
    for (int other = 0; other < slice->count; other++) {
      entries += length_of(slice, other) <= candidate ? length_of(slice, other) : 0;
    }
    if ((candidate - FREE_WIDTH) * KR_SLICE_ROWS <= MAX_PADDING * entries) {
      width = candidate;
    }
  }
  return width;
}

static kr_status lay_out_gathered(kr_layout *layout, const rows *pattern, kr_slice *slice) {
  const int32_t width = gathered_width(pattern);
  slice->kind = KR_SLICE_GATHERED;
  slice->width = (uint16_t)width;
  slice->pattern = (int32_t)(layout->columns.count / KR_SLICE_ROWS);
  for (int lane = 0; lane < pattern->count; lane++) {
    slice->long_rows |= length_of(pattern, lane) > width ? 1U << lane : 0;
  }

  for (int32_t step = 0; step < width; step++) {
    int32_t columns[KR_SLICE_ROWS];
    for (int lane = 0; lane < KR_SLICE_ROWS; lane++) {
      const bool present = step < length_of(pattern, lane) && !kr_has_lane(slice->long_rows, lane);
      columns[lane] = present ? pattern->columns[pattern->starts[lane] + step] : -1;
    }
    KR_TRY(kr_list_append(&layout->columns, columns, KR_SLICE_ROWS, sizeof *columns));
  }
  return KR_OK;
}

/* A warp sums each segment and then one thread sums the segments, so the two take about equally
   long when a segment's length grows with the root of the row's. */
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
      KR_TRY(cut_into_segments(layout, row, pattern->starts[row], pattern->starts[row + 1]));
    }
  }
  return KR_OK;
}

kr_status kr_layout_csr(const kr_csr *pattern, int64_t row_count, bool gather, kr_layout *layout) {
  bool has_long_rows = false;
  for (int64_t first = 0; first < row_count; first += KR_SLICE_ROWS) {
    const rows part = {first, (int)kr_min(KR_SLICE_ROWS, row_count - first),
                       pattern->starts + first, pattern->columns};
    kr_slice slice = {.kind = KR_SLICE_ROWWISE, .values = (int32_t)layout->value_steps};
    kr_band bands[MAX_BANDS];
    const int band_count = find_bands(&part, bands);
    if (band_count >= 0) {
      slice.kind = KR_SLICE_BANDED;
      KR_TRY(kr_layout_set_bands(layout, bands, band_count, &slice));
    } else if (gather) {
      KR_TRY(lay_out_gathered(layout, &part, &slice));
      has_long_rows |= slice.long_rows != 0;
    } else {
      slice.long_rows = UINT32_MAX >> (KR_SLICE_ROWS - part.count);
      layout->rowwise_entries += part.starts[part.count] - part.starts[0];
    }
    KR_TRY(kr_list_append(&layout->slices, &slice, 1, sizeof slice));
    layout->value_steps += slice.width;
    layout->longest_row = longest_of(&part, layout->longest_row);
  }
  layout->constant_steps = layout->value_steps;
  return has_long_rows ? lay_out_long_rows(layout, pattern, row_count) : KR_OK;
}
