/* Finding the bands of a slice of a sparse matrix. */

enum {
  MAX_BANDS = 128, /* the most terms that one GPU thread adds up in turn; a 5x5x5 stencil has 125 */
  MAX_DENSE_COLUMNS = 15, /* on each side; the limit of kr_slice's `left` and `right` */
};

/* The CSR pattern of one slice's rows. */
typedef struct slice_rows {
  int64_t first;
  int count;
  const int32_t *starts, *columns;
} slice_rows;

KR_PASS_FN slice_rows rows_of_slice(const kr_matrix *a, int64_t index) {
  const int64_t first = index * KR_SLICE_ROWS;
  const slice_rows rows = {first, (int)kr_min(KR_SLICE_ROWS, a->rows - first),
                           a->csr.row_ptr + first, a->csr.col_idx};
  return rows;
}

KR_PASS_FN int32_t length_in(const slice_rows *rows, int lane) {
  return lane < rows->count ? rows->starts[lane + 1] - rows->starts[lane] : 0;
}

KR_PASS_FN uint32_t first_lanes(int count) {
  return UINT32_MAX >> (KR_SLICE_ROWS - count);
}

KR_PASS_FN kr_band band_of(int64_t offset, uint32_t lanes) {
  const kr_band band = {offset, lanes, 0};
  return band;
}

/* The numbers of leading and trailing columns that all rows of a slice have in common. */
typedef struct dense_sides {
  int32_t left, right;
} dense_sides;

/* Whether a row's pattern is that of the previous row, of equal length, shifted by one column. */
KR_PASS_FN bool repeats_last_row(const slice_rows *slice, dense_sides sides, int lane) {
  const int32_t length = length_in(slice, lane);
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
KR_PASS_FN int end_of_repeats(const slice_rows *slice, dense_sides sides, int lane) {
  const int32_t length = length_in(slice, lane);
  int end = lane + 1;
  while (end < slice->count && length_in(slice, end) == length) {
    end++;
  }
  const int32_t *columns = slice->columns;
  int differs = 0;
#ifndef __CUDACC__
#pragma omp simd reduction(| : differs)
#endif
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
KR_PASS_FN int find_diagonals(const slice_rows *slice, dense_sides sides, int64_t limit,
                              kr_band *bands) {
  int count = 0;
  for (int lane = 0, next = 0; lane < slice->count; lane = next) {
    next = end_of_repeats(slice, sides, lane);
    const uint32_t lanes = first_lanes(next - lane) << lane;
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
        for (int at = count++; at > k; at--) {
          bands[at] = bands[at - 1];
        }
        bands[k] = band_of(offset, 0);
      }
      bands[k++].lanes |= lanes;
    }
  }
  return count;
}

KR_PASS_FN void list_dense_columns(const slice_rows *slice, int32_t first_entry, int count,
                                   kr_band *bands) {
  for (int k = 0; k < count; k++) {
    bands[k] = band_of(slice->columns[first_entry + k], first_lanes(KR_SLICE_ROWS));
  }
}

/* Lists the slice's bands in the order of a row's entries and returns how many there are, or -1 if
   they would be less than half full: then column indices are cheaper than the padding. */
KR_PASS_FN int find_bands(const slice_rows *slice, dense_sides sides, kr_band *bands) {
  const int64_t entries = slice->starts[slice->count] - slice->starts[0];
  const int64_t limit = kr_min(MAX_BANDS, entries / KR_ENTRIES_PER_BAND);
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
KR_PASS_FN bool is_dense_column(const slice_rows *slice, dense_sides sides, int32_t position) {
  const int32_t *from = slice->starts + (position < 0);
  for (int lane = 0; lane < slice->count; lane++) {
    if (length_in(slice, lane) <= sides.left + sides.right ||
        slice->columns[from[lane] + position] != slice->columns[from[0] + position]) {
      return false;
    }
  }
  return true;
}

KR_PASS_FN dense_sides find_dense_sides(const slice_rows *slice) {
  dense_sides sides = {0, 0};
  while (sides.left < MAX_DENSE_COLUMNS && is_dense_column(slice, sides, sides.left)) {
    sides.left++;
  }
  while (sides.right < MAX_DENSE_COLUMNS && is_dense_column(slice, sides, -1 - sides.right)) {
    sides.right++;
  }
  return sides;
}

/* Makes `slice` banded if that is its cheapest form, and otherwise leaves it unchanged. */
KR_PASS_FN void try_bands(const slice_rows *rows, bool allows_dense_columns, kr_band *bands,
                          kr_slice *slice) {
  dense_sides sides = {0, 0};
  if (allows_dense_columns && rows->count == KR_SLICE_ROWS) {
    sides = find_dense_sides(rows);
  }
  const int count = find_bands(rows, sides, bands);
  if (count >= 0) {
    slice->kind = KR_SLICE_BANDED;
    slice->left = (unsigned)sides.left & MAX_DENSE_COLUMNS;
    slice->right = (unsigned)sides.right & MAX_DENSE_COLUMNS;
    slice->width = (uint16_t)count;
  }
}
