/* The terms of kernels/ops/linear_terms.h, restricted to a line along the last axis. */

typedef struct number {
  real re, im;
} number;

SPECIALIZED number number_at(const real *data, int64_t k, int reals) {
  return (number){data[k * reals], reals == 2 ? data[k * reals + 1] : 0};
}

SPECIALIZED number product_of(number a, number b, bool conjugates_b, int reals) {
  const real im = conjugates_b ? -b.im : b.im;
  return reals == 1 ? (number){a.re * b.re, 0}
                    : (number){a.re * b.re - a.im * im, a.re * im + a.im * b.re};
}

SPECIALIZED void add_number(real *data, int64_t k, number z, int reals) {
  data[k * reals] += z.re;
  if (reals == 2) {
    data[k * reals + 1] += z.im;
  }
}

/* Consecutive rows that differ only in their last index. */
typedef struct line {
  int64_t index[KR_MAX_NDIM]; /* of the first */
  int64_t row, length;
} line;

/* The longest line from `row` on that ends by `end`. */
static void seek_line(const kr_linear_terms *a, int64_t row, int64_t end, line *out) {
  const int last = a->ndim - 1;
  out->row = row;
  for (int axis = last; axis > 0; axis--) {
    out->index[axis] = row % a->shape[axis];
    row /= a->shape[axis];
  }
  out->index[0] = row;
  out->length = kr_min(end - out->row, a->shape[last] - out->index[last]);
}

/* A term on rows [begin, end) of a line. Its column and its factors are those at `begin`; a factor
   that is constant along the line has gone into the scale. */
typedef struct line_term {
  int64_t begin, end;
  int64_t column, column_step;
  number scale;
  int factor_count;
  bool is_contiguous; /* every step is 1 */
  bool is_conjugate[KR_MAX_FACTORS];
  const real *factors[KR_MAX_FACTORS];
  int64_t steps[KR_MAX_FACTORS];

  /* The steps to the next line, and whether the scale changes there. */
  int64_t column_advance, advances[KR_MAX_FACTORS];
  bool has_line_scale;
} line_term;

/* Returns false if the term misses the line. */
SPECIALIZED bool restrict_term(const kr_linear_term *term, int ndim, const line *l, line_term *out,
                               int reals) {
  const int last = ndim - 1;
  for (int axis = 0; axis < last; axis++) {
    if (l->index[axis] < term->box.begin[axis] || l->index[axis] >= term->box.end[axis]) {
      return false;
    }
  }
  const int64_t begin = kr_max(term->box.begin[last] - l->index[last], 0);
  const int64_t end = kr_min(term->box.end[last] - l->index[last], l->length);
  if (begin >= end) {
    return false;
  }

  const int64_t column_step = term->source.strides[last];
  number scale = {(real)term->scale.re, (real)term->scale.im};
  bool is_contiguous = column_step == 1;
  int count = 0;
  const int across = last > 0 ? last - 1 : 0;
  out->has_line_scale = false;
  for (const kr_factor *f = term->factors; f < term->factors + term->factor_count; f++) {
    const int64_t step = f->at.strides[last];
    const int64_t at = kr_affine_at(&f->at, ndim, l->index) + begin * step;
    if (step == 0) {
      scale = product_of(scale, number_at(f->data, at, reals), f->is_conjugate, reals);
      out->has_line_scale |= f->at.strides[across] != 0;
      continue;
    }
    out->is_conjugate[count] = f->is_conjugate;
    out->factors[count] = (const real *)f->data + at * reals;
    out->advances[count] = f->at.strides[across];
    out->steps[count++] = step;
    is_contiguous &= step == 1;
  }
  out->column = kr_affine_at(&term->source, ndim, l->index) + begin * column_step;
  out->column_step = column_step;
  out->column_advance = term->source.strides[across];
  out->begin = begin;
  out->end = end;
  out->scale = scale;
  out->factor_count = count;
  out->is_contiguous = is_contiguous;
  return true;
}

/* `k` counts from the term's `begin`. */
SPECIALIZED number coefficient_at(const line_term *t, int64_t k, int reals) {
  number c = t->scale;
  for (int f = 0; f < t->factor_count; f++) {
    c = product_of(c, number_at(t->factors[f], k * t->steps[f], reals), t->is_conjugate[f], reals);
  }
  return c;
}
