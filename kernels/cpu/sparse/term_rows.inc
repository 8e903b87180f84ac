/* Writing rows of a sum of terms in CSR form. A line falls into stretches whose rows are alike: the
   same terms reach them, and their columns move in step. */

typedef struct stretch {
  int64_t begin, end; /* within the line */
  int count;
  const line_term **terms; /* in the order of their columns */
} stretch;

static inline int64_t column_at(const line_term *t, int64_t k) {
  return t->column + (k - t->begin) * t->column_step;
}

/* Completes a stretch that has its `begin`, and an `end` that it may not pass. */
static void find_stretch(const line_term *terms, int count, stretch *s) {
  s->count = 0;
  for (const line_term *t = terms; t < terms + count; t++) {
    if (t->begin > s->begin || t->end <= s->begin) {
      s->end = t->begin > s->begin ? kr_min(s->end, t->begin) : s->end;
      continue;
    }
    const bool is_in_step = s->count == 0 || t->column_step == s->terms[0]->column_step;
    s->end = is_in_step ? kr_min(s->end, t->end) : s->begin + 1;
    int k = s->count++;
    for (; k > 0 && column_at(s->terms[k - 1], s->begin) > column_at(t, s->begin); k--) {
      s->terms[k] = s->terms[k - 1];
    }
    s->terms[k] = t;
  }
}

static inline bool starts_entry(const stretch *s, int k) {
  return k == 0 || column_at(s->terms[k], s->begin) != column_at(s->terms[k - 1], s->begin);
}

static void count_stretch(const stretch *s, int32_t *lengths) {
  int32_t length = 0;
  for (int k = 0; k < s->count; k++) {
    length += starts_entry(s, k);
  }
  for (int64_t row = s->begin; row < s->end; row++) {
    lengths[row] = length;
  }
}

/* `out` has the line's rows. */
SPECIALIZED void write_stretch(const stretch *s, const kr_csr *out, int reals) {
  const int64_t rows = s->end - s->begin;
  const int64_t first = out->row_ptr[s->begin];
  const int64_t length = out->row_ptr[s->begin + 1] - first;
  real *values = out->values;
  memset(values + first * reals, 0, (size_t)(rows * length * reals) * sizeof(real));
  int64_t entry = first - 1;
  for (int k = 0; k < s->count; k++) {
    const line_term t = *s->terms[k];
    entry += starts_entry(s, k);
    for (int64_t i = 0; i < rows; i++) {
      out->col_idx[entry + i * length] = (int32_t)column_at(&t, s->begin + i);
      add_number(values, entry + i * length, coefficient_at(&t, s->begin - t.begin + i, reals),
                 reals);
    }
  }
}

static void write_line(const kr_matrix *a, const line *l, line_term *terms, stretch s,
                       const kr_csr *out) {
  const int reals = kr_reals_per_entry(a->dtype);
  int count = 0;
  for (int k = 0; k < a->terms->count; k++) {
    count += restrict_term(&a->terms->terms[k], a->terms->ndim, l, &terms[count], reals);
  }
  const kr_csr rows = {out->row_ptr + l->row, out->col_idx, out->values};
  for (s.begin = 0; s.begin < l->length; s.begin = s.end) {
    s.end = l->length;
    find_stretch(terms, count, &s);
    if (!out->col_idx) {
      count_stretch(&s, rows.row_ptr);
    } else if (reals == 1) {
      write_stretch(&s, &rows, 1);
    } else {
      write_stretch(&s, &rows, 2);
    }
  }
}

static bool write_rows(const kr_matrix *a, int64_t begin, int64_t end, const kr_csr *out) {
  const size_t most = (size_t)a->terms->count + 1;
  line_term *terms = malloc(most * sizeof *terms);
  const stretch s = {.terms = malloc(most * sizeof(const line_term *))};
  const bool has_memory = terms && s.terms;
  line l;
  for (int64_t row = begin; has_memory && row < end; row += l.length) {
    seek_line(a->terms, row, kr_min(end, row + KR_BLOCK), &l); /* so that it stays in the cache */
    write_line(a, &l, terms, s, out);
  }
  free(terms);
  free((void *)s.terms);
  return has_memory;
}
