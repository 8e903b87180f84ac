/* The terms of a whole line, sorted for the product. Finding them costs a third as much as summing
   them, so a task keeps its batch from block to block, and moves it on to the next line. */

enum { TERMS_AT_ONCE = 48 }; /* a periodic stencil of 27 points has 45 on a line */

typedef struct term_batch {
  line line;
  int64_t lines_left; /* that follow and have the same terms; or -1 if it cannot be used again */
  int next;           /* the first of the matrix's terms that has not been looked at */
  int count;
  line_term terms[TERMS_AT_ONCE];

  /* The core is the line but for a few rows at its ends. The contiguous terms that cover it are
     listed by their number of factors, and the others that meet it by themselves. */
  int64_t begin, end;
  int core_counts[KR_MAX_FACTORS + 1], other_count;
  const line_term *core[KR_MAX_FACTORS + 1][TERMS_AT_ONCE];
  const line_term *others[TERMS_AT_ONCE];
} term_batch;

#define NEW_TERM_BATCH(name) \
  term_batch name;           \
  (name).lines_left = -1

static inline bool is_for_core(const line_term *t, int64_t length) {
  const int64_t margin = kr_max(kr_min(4, length / 4), length / 16);
  return t->is_contiguous && t->begin <= margin && t->end >= length - margin;
}

static void sort_batch(term_batch *b) {
  const line_term *end = b->terms + b->count;
  memset(b->core_counts, 0, sizeof b->core_counts);
  b->other_count = 0;
  b->begin = 0;
  b->end = b->line.length;
  for (const line_term *t = b->terms; t < end; t++) {
    if (is_for_core(t, b->line.length)) {
      b->core[t->factor_count][b->core_counts[t->factor_count]++] = t;
      b->begin = kr_max(b->begin, t->begin);
      b->end = kr_min(b->end, t->end);
    }
  }
  for (const line_term *t = b->terms; t < end; t++) {
    if (!is_for_core(t, b->line.length) && t->begin < b->end && t->end > b->begin) {
      b->others[b->other_count++] = t;
    }
  }
}

/* The lines after this one, before the term starts or ends. */
static inline int64_t count_like_lines(const kr_linear_term *term, int axis, const line *l) {
  const int64_t at = l->index[axis];
  return at < term->box.begin[axis] ? term->box.begin[axis] - at - 1
         : at < term->box.end[axis] ? term->box.end[axis] - at - 1
                                    : INT64_MAX;
}

/* Replaces the terms with as many of the next ones as there is room for. */
static void fill_batch(const kr_linear_terms *a, term_batch *b, int reals) {
  const int across = a->ndim - 2;
  const bool is_first = b->next == 0;
  b->lines_left = across < 0 ? 0 : a->shape[across] - b->line.index[across] - 1;
  for (b->count = 0; b->next < a->count && b->count < TERMS_AT_ONCE; b->next++) {
    const kr_linear_term *term = &a->terms[b->next];
    line_term *t = &b->terms[b->count];
    const bool meets = restrict_term(term, a->ndim, &b->line, t, reals);
    b->count += meets;
    b->lines_left = across < 0 || (meets && t->has_line_scale)
                        ? 0
                        : kr_min(b->lines_left, count_like_lines(term, across, &b->line));
  }
  b->lines_left = is_first && b->next == a->count ? b->lines_left : -1;
  sort_batch(b);
}

SPECIALIZED void advance_batch(term_batch *b, int reals) {
  b->lines_left--;
  b->line.row += b->line.length;
  for (line_term *t = b->terms; t < b->terms + b->count; t++) {
    t->column += t->column_advance;
    for (int f = 0; f < t->factor_count; f++) {
      t->factors[f] += t->advances[f] * reals;
    }
  }
}

/* Makes it the first batch of the line that has this row. */
SPECIALIZED void seek_batch(const kr_linear_terms *a, int64_t row, term_batch *b, int reals) {
  if (b->lines_left > 0 && row == b->line.row + b->line.length) {
    advance_batch(b, reals);
  } else if (b->lines_left < 0 || row < b->line.row || row >= b->line.row + b->line.length) {
    const int64_t length = a->shape[a->ndim - 1];
    seek_line(a, row - row % length, row - row % length + length, &b->line);
    b->next = 0;
    fill_batch(a, b, reals);
  }
}
