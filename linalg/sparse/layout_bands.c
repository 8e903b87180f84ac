/* Finding the bands of a slice of a sparse matrix. */
#include "linalg/sparse/layout.h"

enum {
  MAX_BANDS = 128, /* the most terms that one GPU thread adds up in turn; a 5x5x5 stencil has 125 */
  MAX_DENSE_COLUMNS = 15, /* on each side; the limit of kr_slice's `left` and `right` */
};

/* The numbers of leading and trailing columns that all rows of a slice have in common. */
typedef struct dense_sides {
  int32_t left, right;
} dense_sides;

/* Whether a row's pattern is that of the previous row, of equal length, shifted by one column. */
static bool repeats_last_row(const kr_slice_rows *slice, dense_sides sides, int lane) {
  const int32_t length = kr_length_in(slice, lane);
  const int32_t *columns = slice->columns + slice->starts[lane];
  const int32_t end = length - sides.right;
  int32_t k = sides.left;
  while (k < end && columns[k] == columns[k - length] + 1) {
    k++;
  }
  return k == end;
}

/* The end of the run of rows that repeat row `lane` along the diagonals. Usually all following rows
   of the same length do, which one vectorised loop confirms. */
static int end_of_repeats(const kr_slice_rows *slice, dense_sides sides, int lane) {
  const int32_t length = kr_length_in(slice, lane);
  int end = lane + 1;
  while (end < slice->count && kr_length_in(slice, end) == length) {
    end++;
  }
  const int32_t *columns = slice->columns;
  int differs = 0;
#pragma omp simd reduction(| : differs)
  for (int64_t k = slice->starts[lane + 1]; k < slice->starts[end]; k++) {
    differs |= columns[k] != columns[k - length] + 1;
  }
  int next = differs ? lane + 1 : end;
  while (next < end && repeats_last_row(slice, sides, next)) {
    next++;
  }
  return next;
}

/* Lists the slice's diagonals by offset, and returns how many there are, or -1 if over `limit`. */
static int find_diagonals(const kr_slice_rows *slice, dense_sides sides, int64_t limit,
                          kr_band *bands) {
  int count = 0;
  for (int lane = 0, next = 0; lane < slice->count; lane = next) {
    next = end_of_repeats(slice, sides, lane);
    const uint32_t lanes = kr_first_lanes(next - lane) << lane;
    int k = 0;
    const int32_t end = slice->starts[lane + 1] - sides.right;
    for (int32_t entry = slice->starts[lane] + sides.left; entry < end; entry++) {
      const int64_t offset = slice->columns[entry] - (slice->first + lane);
      while (k < count && bands[k].offset < offset) {
        k++;
      }
      if (k == count || bands[k].offset != offset) {
        if (count >= limit) {
          return -1;
        }
        memmove(&bands[k + 1], &bands[k], (size_t)(count++ - k) * sizeof *bands);
        bands[k] = (kr_band){.offset = offset};
      }
      bands[k++].lanes |= lanes;
    }
  }
  return count;
}

static void list_dense_columns(const kr_slice_rows *slice, int32_t first_entry, int count,
                               kr_band *bands) {
  for (int k = 0; k < count; k++) {
    bands[k] = (kr_band){.offset = slice->columns[first_entry + k],
                         .lanes = kr_first_lanes(KR_SLICE_ROWS)};
  }
}

/* Lists the slice's bands in the order of a row's entries and returns how many there are, or -1 if
   they would be less than half full: then column indices are cheaper than the padding. */
static int find_bands(const kr_slice_rows *slice, dense_sides sides, kr_band bands[MAX_BANDS]) {
  const int64_t entries = slice->starts[slice->count] - slice->starts[0];
  const int64_t limit = kr_min(MAX_BANDS, 2 * entries / KR_SLICE_ROWS);
  const int dense_columns = sides.left + sides.right;
  const int diagonals = find_diagonals(slice, sides, limit - dense_columns, bands + sides.left);
  if (diagonals < 0) {
    return -1;
  }
  list_dense_columns(slice, slice->starts[0], sides.left, bands);
  list_dense_columns(slice, slice->starts[1] - sides.right, sides.right,
                     bands + sides.left + diagonals);
  for (int k = 0; k < dense_columns + diagonals; k++) {
    bands[k].step = k;
  }
  return dense_columns + diagonals;
}

/* Whether entry `position` of every row (from the row's end, if negative) is in the same column,
   and is not among the dense columns already in `sides`. */
static bool is_dense_column(const kr_slice_rows *slice, dense_sides sides, int32_t position) {
  const int32_t *from = slice->starts + (position < 0);
  for (int lane = 0; lane < slice->count; lane++) {
    if (kr_length_in(slice, lane) <= sides.left + sides.right ||
        slice->columns[from[lane] + position] != slice->columns[from[0] + position]) {
      return false;
    }
  }
  return true;
}

static dense_sides find_dense_sides(const kr_slice_rows *slice) {
  dense_sides sides = {0, 0};
  while (sides.left < MAX_DENSE_COLUMNS && is_dense_column(slice, sides, sides.left)) {
    sides.left++;
  }
  while (sides.right < MAX_DENSE_COLUMNS && is_dense_column(slice, sides, -1 - sides.right)) {
    sides.right++;
  }
  return sides;
}

kr_status kr_layout_try_bands(kr_layout *layout, const kr_slice_rows *rows,
                              bool allows_dense_columns, kr_slice *slice) {
  const bool is_whole = rows->count == KR_SLICE_ROWS;
  const dense_sides sides =
      allows_dense_columns && is_whole ? find_dense_sides(rows) : (dense_sides){0, 0};
  kr_band bands[MAX_BANDS];
  const int count = find_bands(rows, sides, bands);
  if (count < 0) {
    return KR_OK;
  }
  slice->kind = KR_SLICE_BANDED;
  slice->left = (unsigned)sides.left & MAX_DENSE_COLUMNS;
  slice->right = (unsigned)sides.right & MAX_DENSE_COLUMNS;
  return kr_layout_set_bands(layout, bands, count, slice);
}
