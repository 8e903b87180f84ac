/* From a caller's indices to the pattern of a CSR matrix. linalg/sparse/pattern.c has the steps. */

KR_PASS_FN int64_t given_index(const kr_index_reading *p, int64_t k) {
  return p->is_int64 ? ((const int64_t *)p->given)[k] : ((const int32_t *)p->given)[k];
}

KR_PASS_FN void read_indices(const kr_index_reading *p, int32_t run, kr_totals *totals) {
  const int64_t first = (int64_t)run * KR_INDEX_RUN;
  const int64_t end = kr_min(first + KR_INDEX_RUN, p->length);
  bool is_faulty = false;
  for (int64_t k = first; k < end; k++) {
    const uint64_t index = (uint64_t)given_index(p, k) - (uint64_t)p->base;
    is_faulty |= index >= (uint64_t)(p->largest + 1);
    p->out[k] = (int32_t)index;
  }
  for (int64_t k = first; p->are_starts && k < end; k++) {
    is_faulty |= k == 0 ? p->out[k] != 0 : given_index(p, k) < given_index(p, k - 1);
    is_faulty |= k == p->length - 1 && p->out[k] != p->largest;
  }
  totals->sums[0] += is_faulty;
}

/* A repeated column counts too. */
KR_PASS_FN void count_unsorted_rows(const kr_device_csr *a, int32_t row, kr_totals *totals) {
  bool falls = false;
  for (int64_t k = (int64_t)a->row_ptr[row] + 1; k < a->row_ptr[row + 1]; k++) {
    falls |= a->col_idx[k] <= a->col_idx[k - 1];
  }
  totals->sums[0] += falls;
}

/* One key, to avoid an unpredictable branch at the end of each row. */
KR_PASS_FN int64_t position_of(const kr_entry_list *p, int32_t k) {
  return k < 0 ? -1 : (int64_t)p->rows[k] << 32 | p->cols[k];
}

KR_PASS_FN void compare_entries(const kr_entry_list *p, int32_t k, kr_totals *totals) {
  totals->sums[KR_OUT_OF_ORDER] += position_of(p, k) <= position_of(p, k - 1);
  totals->sums[KR_BELOW_DIAGONAL] += p->rows[k] > p->cols[k];
  totals->sums[KR_ABOVE_DIAGONAL] += p->rows[k] < p->cols[k];
}

KR_PASS_FN void expand_starts(const kr_index_conversion *p, int32_t line) {
  for (int32_t k = p->starts[line]; k < p->starts[line + 1]; k++) {
    p->indices[k] = line;
  }
}

/* An entry starts its line, and the empty ones before it. The last also ends the rest. */
KR_PASS_FN void compress_indices(const kr_index_conversion *p, int32_t k) {
  for (int32_t line = p->indices[k]; line > (k > 0 ? p->indices[k - 1] : -1); line--) {
    p->starts[line] = k;
  }
  for (int32_t line = p->lines; k == p->count - 1 && line > p->indices[k]; line--) {
    p->starts[line] = p->count;
  }
}

/* Row k of `out` gets the columns of entry k and of its mirror image. */
KR_PASS_FN void mirror_entries(const kr_entry_list *p, int32_t k) {
  row_writer w = open_row(&p->out, k);
  put_column(&w, p->cols[k]);
  if (p->rows[k] != p->cols[k]) {
    put_column(&w, p->rows[k]);
  }
  close_row(&w);
}

/* Row j of `out` lists the entries in column j. They become sources, and their rows replace them.
 */
KR_PASS_FN void label_entries(const kr_entry_list *p, int32_t column) {
  KR_FOR_ROW(at, &p->out, column) {
    const int32_t k = p->out.col_idx[at];
    const bool is_mirror = p->cols[k] != column;
    p->sources[at] = (uint32_t)k | (is_mirror ? p->mirror_flag : 0);
    p->out.col_idx[at] = is_mirror ? p->cols[k] : p->rows[k];
  }
}

KR_PASS_FN void merge_duplicates(const kr_merging *p, int32_t row) {
  const kr_device_csr *a = &p->a;
  row_writer w = open_row(&p->out, row);
  KR_FOR_ROW(k, a, row) {
    if (k == a->row_ptr[row] || a->col_idx[k] != a->col_idx[k - 1]) {
      if (!is_counting(&w)) {
        p->starts[w.next] = k;
      }
      put_column(&w, a->col_idx[k]);
    }
  }
  if (!is_counting(&w) && row == a->rows - 1) {
    p->starts[w.next] = a->nonzeros;
  }
  close_row(&w);
}
