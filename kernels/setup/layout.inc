/* Choosing how to store each slice of a sparse matrix, from its pattern alone.
   linalg/sparse/layout.c has the steps. */

enum {
  MAX_GATHERED_WIDTH = 64, /* the terms that one GPU thread gathers in turn */
  /* Padding up to this width costs less than sending rows to the segments. */
  FREE_WIDTH = 8,
  /* Beyond FREE_WIDTH, a gathered slice may store this many times its number of entries. */
  MAX_PADDING = 4,
  MIN_SEGMENT = 256,
};

/* The longest row length whose padding stays within bounds. Longer rows go into segments. */
KR_PASS_FN int32_t gathered_width(const slice_rows *slice) {
  int32_t width = 0;
  for (int lane = 0; lane < slice->count; lane++) {
    const int32_t candidate = length_in(slice, lane);
    if (candidate <= width || candidate > MAX_GATHERED_WIDTH) {
      continue;
    }
    int32_t entries = 0;
    for (int other = 0; other < slice->count; other++) {
      entries += length_in(slice, other) <= candidate ? length_in(slice, other) : 0;
    }
    if ((candidate - FREE_WIDTH) * KR_SLICE_ROWS <= MAX_PADDING * entries) {
      width = candidate;
    }
  }
  return width;
}

KR_PASS_FN kr_band *found_bands(const kr_slicing *p, int64_t index) {
  return p->found + p->a.csr.row_ptr[index * KR_SLICE_ROWS] / KR_ENTRIES_PER_BAND;
}

/* A banded slice's `pattern` is left as its place in `owners`. */
KR_PASS_FN void choose_slice(const kr_slicing *p, int32_t index, kr_totals *totals) {
  const slice_rows rows = rows_of_slice(&p->a, index);
  kr_slice slice = {KR_SLICE_ROWWISE, 0, 0, 0, 0, 0, 0};
  if (p->tries_bands) {
    try_bands(&rows, p->allows_dense_columns, found_bands(p, index), &slice);
  }
  if (slice.kind == KR_SLICE_BANDED) {
    slice.pattern =
        (int32_t)(kr_hash_bands(found_bands(p, index), slice.width) % (uint64_t)p->owner_count);
    raise_atomically(&p->owners[slice.pattern], (uint64_t)index + 1);
  } else if (p->gathers) {
    slice.kind = KR_SLICE_GATHERED;
    slice.width = (uint16_t)gathered_width(&rows);
    for (int lane = 0; lane < rows.count; lane++) {
      slice.long_rows |= length_in(&rows, lane) > slice.width ? 1U << lane : 0;
    }
    totals->sums[KR_SLICES_WITH_SEGMENTS] += slice.long_rows != 0;
  } else {
    slice.long_rows = first_lanes(rows.count);
    totals->sums[KR_ROWWISE_ENTRIES] += rows.starts[rows.count] - rows.starts[0];
  }

  int32_t longest = 0;
  for (int lane = 0; lane < rows.count; lane++) {
    longest = length_in(&rows, lane) > longest ? length_in(&rows, lane) : longest;
  }
  raise_maximum(totals, 0, longest);
  p->a.slices[index] = slice;
  p->value_steps[index] = slice.width;
  p->column_steps[index] = slice.kind == KR_SLICE_GATHERED ? slice.width : 0;
}

/* A banded slice's `pattern` is left as the slice whose list it uses. */
KR_PASS_FN void share_bands(const kr_slicing *p, int32_t index) {
  kr_slice *slice = &p->a.slices[index];
  p->band_counts[index] = 0;
  if (slice->kind == KR_SLICE_BANDED) {
    const int32_t owner = (int32_t)(p->owners[slice->pattern] - 1);
    const bool is_shared =
        p->a.slices[owner].width == slice->width &&
        kr_same_bands(found_bands(p, owner), found_bands(p, index), slice->width);
    slice->pattern = is_shared ? owner : index;
    p->band_counts[index] = slice->pattern == index ? slice->width : 0;
  }
}

KR_PASS_FN void place_slice(const kr_slicing *p, int32_t index) {
  kr_slice *slice = &p->a.slices[index];
  slice->values = p->value_steps[index];
  slice->pattern =
      slice->kind == KR_SLICE_BANDED ? p->band_counts[slice->pattern] : p->column_steps[index];
  for (int32_t k = 0; k < p->band_counts[index + 1] - p->band_counts[index]; k++) {
    p->a.bands[slice->pattern + k] = found_bands(p, index)[k];
  }
}

/* The last row also fills the lanes after it. */
KR_PASS_FN void gather_columns(const kr_matrix *a, int32_t row) {
  const kr_slice slice = a->slices[row / KR_SLICE_ROWS];
  const int32_t *columns = a->csr.col_idx + a->csr.row_ptr[row];
  const int32_t length =
      kr_has_lane(slice.long_rows, row) ? 0 : a->csr.row_ptr[row + 1] - a->csr.row_ptr[row];
  const int lanes = row == a->rows - 1 ? KR_SLICE_ROWS - row % KR_SLICE_ROWS : 1;
  for (int step = 0; slice.kind == KR_SLICE_GATHERED && step < slice.width; step++) {
    for (int lane = 0; lane < lanes; lane++) {
      a->columns[kr_slot(slice.pattern + step, row) + lane] =
          lane == 0 && step < length ? columns[step] : -1;
    }
  }
}

/* A warp sums each segment, and then one thread adds up the segments' sums. The two steps take
   about equally long if the segment length grows as the square root of the row length. Until there
   are `segments`, this only counts them. */
KR_PASS_FN void cut_into_segments(const kr_matrix *a, int32_t row) {
  const int64_t begin = a->csr.row_ptr[row];
  const int64_t end =
      kr_has_lane(a->slices[row / KR_SLICE_ROWS].long_rows, row) ? a->csr.row_ptr[row + 1] : begin;
  const int64_t length =
      kr_max(MIN_SEGMENT, KR_SLICE_ROWS * (int64_t)sqrt((double)(end - begin) / KR_SLICE_ROWS));
  if (!a->segments) {
    a->first_segment[row] = (int32_t)kr_divide_up(end - begin, length);
    return;
  }
  for (int64_t at = begin, next = a->first_segment[row]; at < end; at += length) {
    const kr_segment segment = {row, (int32_t)at, (int32_t)kr_min(at + length, end)};
    a->segments[next++] = segment;
  }
}
