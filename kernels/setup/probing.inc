/* An operator's entries, from its products with the columns of each colour. */

KR_PASS_FN int32_t colour_of(const kr_colouring *c, int32_t col) {
  return c->of_column ? c->of_column[col] : col % c->count;
}

KR_PASS_FN void mark_colour(const kr_probing *p, int32_t col) {
  const kr_complex mark = {colour_of(&p->colouring, col) == p->colour ? 1.0 : 0.0, 0};
  kr_store(p->u, p->dtype, col, mark);
}

KR_PASS_FN scalar probed_at(const kr_probing *p, const void *data, int64_t index) {
  const kr_complex z = kr_load(data, p->dtype, index);
  return scalar_of(z.re, z.im);
}

/* Walks through the entries that the products give a row. */
typedef struct probed_row {
  int32_t row, next, end;
  int32_t col;
  scalar value;
} probed_row;

KR_PASS_FN probed_row open_probed_row(const kr_colouring *c, int32_t row) {
  const int32_t *starts = c->pattern.row_ptr;
  const probed_row r = {row, starts ? starts[row] : 0, starts ? starts[row + 1] : c->offset_count,
                        0, scalar_of(0, 0)};
  return r;
}

KR_PASS_FN bool next_probed_entry(const kr_probing *p, probed_row *r) {
  const kr_colouring *c = &p->colouring;
  while (r->next < r->end) {
    const int32_t k = r->next++;
    const int64_t col = c->offsets ? (int64_t)r->row + c->offsets[k] : c->pattern.col_idx[k];
    if (col >= 0 && col < p->out.cols) {
      r->col = (int32_t)col;
      r->value = probed_at(p, p->images, (int64_t)colour_of(c, r->col) * p->out.rows + r->row);
      if (!c->offsets || real_part(r->value) != 0 || imaginary_part(r->value) != 0) {
        return true;
      }
    }
  }
  return false;
}

/* The maximum is the number of rows from the first whose entries do not give its element of A u. */
KR_PASS_FN void check_probed_row(const kr_probing *p, int32_t row, kr_totals *totals) {
  scalar gap = probed_at(p, p->images, (int64_t)p->colouring.count * p->out.rows + row);
  double size = 0;
  for (probed_row r = open_probed_row(&p->colouring, row); next_probed_entry(p, &r);) {
    gap -= r.value * probed_at(p, p->u, r.col);
    size += magnitude(r.value);
  }
  const bool agrees = magnitude(gap) <= p->tolerance * size && size <= DBL_MAX;
  raise_maximum(totals, 0, agrees ? 0 : p->out.rows - row);
}

KR_PASS_FN void write_probed_row(const kr_probing *p, int32_t row) {
  row_writer w = open_row(&p->out, row);
  for (probed_row r = open_probed_row(&p->colouring, row); next_probed_entry(p, &r);) {
    put_entry(&w, r.col, r.value);
  }
  close_row(&w);
}
