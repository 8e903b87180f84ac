/* Reading and writing the rows of a kr_device_csr, and arithmetic on them. */

KR_PASS_FN scalar *scalars_at(double *values) {
  return (scalar *)values;
}

KR_PASS_FN scalar value_at(const kr_device_csr *a, int32_t k) {
  return scalars_at(a->values)[k];
}

KR_PASS_FN int32_t length_of(const kr_device_csr *a, int32_t row) {
  return a->row_ptr[row + 1] - a->row_ptr[row];
}

KR_PASS_FN void raise_maximum(kr_totals *totals, int which, double value) {
  totals->maxima[which] = kr_larger(totals->maxima[which], value);
}

/* A pass that builds a matrix runs twice. Until `out` has columns, it only counts the entries. */
typedef struct row_writer {
  const kr_device_csr *out;
  int32_t row, next;
} row_writer;

KR_PASS_FN bool is_counting(const row_writer *w) {
  return !w->out->col_idx;
}

KR_PASS_FN row_writer open_row(const kr_device_csr *out, int32_t row) {
  const row_writer w = {out, row, out->col_idx ? out->row_ptr[row] : 0};
  return w;
}

KR_PASS_FN void put_column(row_writer *w, int32_t column) {
  if (!is_counting(w)) {
    w->out->col_idx[w->next] = column;
  }
  w->next++;
}

KR_PASS_FN void put_entry(row_writer *w, int32_t column, scalar value) {
  if (!is_counting(w)) {
    scalars_at(w->out->values)[w->next] = value;
  }
  put_column(w, column);
}

KR_PASS_FN void close_row(const row_writer *w) {
  if (is_counting(w)) {
    w->out->row_ptr[w->row] = w->next;
  }
}

/* The multiply-adds in A B. */
KR_PASS_FN void count_products(const kr_csr_pair *p, int32_t row, kr_totals *totals) {
  int64_t count = 0;
  KR_FOR_ROW(k, &p->a, row) {
    count += length_of(&p->b, p->a.col_idx[k]);
  }
  totals->sums[0] += (double)count;
}

KR_PASS_FN void add_rows(const kr_csr_sum *p, int32_t row) {
  const kr_device_csr *a = &p->a;
  const kr_device_csr *b = &p->b;
  const int32_t row_in_b = row - p->offset[0];
  const bool is_in_b = row_in_b >= 0 && row_in_b < b->rows;
  const int32_t a_end = a->row_ptr[row + 1];
  const int32_t b_end = is_in_b ? b->row_ptr[row_in_b + 1] : 0;
  const scalar factor = scalar_of(p->factor[0], p->factor[1]);

  row_writer w = open_row(&p->out, row);
  for (int32_t i = a->row_ptr[row], j = is_in_b ? b->row_ptr[row_in_b] : 0;
       i < a_end || j < b_end;) {
    const int32_t in_a = i < a_end ? a->col_idx[i] : a->cols;
    const int32_t in_b = j < b_end ? b->col_idx[j] + p->offset[1] : a->cols;
    scalar sum = 0;
    if (in_a <= in_b) {
      sum = value_at(a, i++);
    }
    if (in_b <= in_a) {
      sum += factor * value_at(b, j++);
    }
    put_entry(&w, in_a < in_b ? in_a : in_b, sum);
  }
  close_row(&w);
}

KR_PASS_FN void select_columns(const kr_column_selection *p, int32_t row) {
  row_writer w = open_row(&p->out, row);
  put_entry(&w, row < p->count ? p->picks[row] : p->out.cols - (p->out.rows - row), 1);
  close_row(&w);
}

KR_PASS_FN void mark_ghosts(const kr_ghost_marking *p, int32_t k) {
  if (p->columns[k] >= p->own) {
    raise_atomically(&p->marks[p->columns[k] - p->own], 1);
  }
}

KR_PASS_FN void renumber_ghosts(const kr_ghost_renumbering *p, int32_t k) {
  const int32_t column = p->columns[k];
  p->out[k] = column < p->own ? column : p->numbers[column - p->own];
}
