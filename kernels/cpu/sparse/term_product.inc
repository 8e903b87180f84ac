/* The product with a sum of terms, a line at a time. In the core of a line the long, contiguous
   terms are summed in registers, so that all their arrays stream from memory together. What is
   left, which as a rule is the line's ends, is added term by term. */

enum { SUMS_AT_ONCE = 8, SUM_REALS = SUMS_AT_ONCE * PACK_REALS };

/* Rows of one line. */
typedef struct row_range {
  int64_t begin, end;
} row_range;

/* Adds a contiguous term to `count` packs. `at` counts reals from the line's start. */
SPECIALIZED void add_packs(const line_term *t, int factor_count, const real *x, int64_t at,
                           pack *sums, int count, int reals) {
  const pack scale = repeat((const real[]){t->scale.re, t->scale.im}, reals);
  const int64_t own = at - t->begin * reals;
  const real *source = x + t->column * reals + own;
  const real *factors[KR_MAX_FACTORS];
  UNROLL for (int f = 0; f < factor_count; f++) {
    factors[f] = t->factors[f] + own;
  }
  UNROLL for (int64_t p = 0; p < count; p++) {
    pack value = load(source + p * PACK_REALS);
    UNROLL for (int f = 0; f < factor_count; f++) {
      const pack factor = load(factors[f] + p * PACK_REALS);
      const pack signs = repeat((const real[]){1, t->is_conjugate[f] ? -1 : 1}, reals);
      value = times(reals == 2 ? signs * factor : factor, value, reals);
    }
    sums[p] += times(scale, value, reals);
  }
}

/* Sets `count` packs at y to those of the line from real number `at` on. */
SPECIALIZED void sum_packs(const term_batch *b, const real *x, int64_t at, real *y, int count,
                           int reals) {
  pack sums[SUMS_AT_ONCE] = {0};
  UNROLL for (int factors = 0; factors <= KR_MAX_FACTORS; factors++) {
    for (int k = 0; k < b->core_counts[factors]; k++) {
      add_packs(b->core[factors][k], factors, x, at, sums, count, reals);
    }
  }
  UNROLL for (int64_t p = 0; p < count; p++) {
    store(y + p * PACK_REALS, sums[p]);
  }
}

/* The rows hold at least so many packs. The last ones overlap those before. */
SPECIALIZED void sum_core_by(const term_batch *b, const real *x, row_range rows, real *y, int count,
                             int reals) {
  const int64_t step = (int64_t)count * PACK_REALS;
  const int64_t length = (rows.end - rows.begin) * reals;
  for (int64_t done = 0; done < length; done += step) {
    const int64_t at = kr_min(done, length - step);
    sum_packs(b, x, rows.begin * reals + at, y + at, count, reals);
  }
}

/* Here and below, y is at the first of the rows. */
SPECIALIZED void sum_core(const term_batch *b, const real *x, row_range rows, real *y, int reals) {
  const int64_t length = (rows.end - rows.begin) * reals;
  if (length >= SUM_REALS) {
    sum_core_by(b, x, rows, y, SUMS_AT_ONCE, reals);
  } else if (length >= SUM_REALS / 2) {
    sum_core_by(b, x, rows, y, SUMS_AT_ONCE / 2, reals);
  } else {
    sum_core_by(b, x, rows, y, 1, reals);
  }
}

/* These are not inlined, or their sums would not stay in registers. */
__attribute__((noinline)) static void sum_real_core(const term_batch *b, const real *x,
                                                    row_range rows, real *y) {
  sum_core(b, x, rows, y, 1);
}

__attribute__((noinline)) static void sum_complex_core(const term_batch *b, const real *x,
                                                       row_range rows, real *y) {
  sum_core(b, x, rows, y, 2);
}

SPECIALIZED number term_at(const line_term *t, const real *x, int64_t row, int reals) {
  const int64_t k = row - t->begin;
  return product_of(coefficient_at(t, k, reals),
                    number_at(x, t->column + k * t->column_step, reals), false, reals);
}

/* Adds a term where it meets the rows. */
SPECIALIZED void add_line_term(const line_term *t, const real *x, row_range rows, real *y,
                               int reals) {
  const int64_t end = kr_min(t->end, rows.end);
  int64_t row = kr_max(t->begin, rows.begin);
  for (; t->is_contiguous && (end - row) * reals >= PACK_REALS; row += PACK_REALS / reals) {
    pack sum = load(y + (row - rows.begin) * reals);
    add_packs(t, t->factor_count, x, row * reals, &sum, 1, reals);
    store(y + (row - rows.begin) * reals, sum);
  }
  for (; row < end; row++) {
    add_number(y, row - rows.begin, term_at(t, x, row, reals), reals);
  }
}

/* Sets rows that are outside the core. */
SPECIALIZED void sum_ends(const term_batch *b, const real *x, row_range rows, real *y, int reals) {
  if ((rows.end - rows.begin) * reals >= PACK_REALS) {
    memset(y, 0, (size_t)((rows.end - rows.begin) * reals) * sizeof(real));
    for (int k = 0; k < b->count; k++) {
      add_line_term(&b->terms[k], x, rows, y, reals);
    }
    return;
  }
  for (int64_t row = rows.begin; row < rows.end; row++) {
    real sum[2] = {0, 0};
    for (const line_term *t = b->terms; t < b->terms + b->count; t++) {
      if (row >= t->begin && row < t->end) {
        add_number(sum, 0, term_at(t, x, row, reals), reals);
      }
    }
    memcpy(y + (row - rows.begin) * reals, sum, (size_t)reals * sizeof(real));
  }
}

SPECIALIZED void sum_batch(const term_batch *b, const real *x, row_range rows, real *y, int reals) {
  const row_range core = {kr_max(b->begin, rows.begin), kr_min(b->end, rows.end)};
  if ((core.end - core.begin) * reals < PACK_REALS) {
    sum_ends(b, x, rows, y, reals);
    return;
  }
  real *in_core = y + (core.begin - rows.begin) * reals;
  (reals == 1 ? sum_real_core : sum_complex_core)(b, x, core, in_core);
  sum_ends(b, x, (row_range){rows.begin, core.begin}, y, reals);
  sum_ends(b, x, (row_range){core.end, rows.end}, y + (core.end - rows.begin) * reals, reals);
  for (int k = 0; k < b->other_count; k++) {
    add_line_term(b->others[k], x, core, in_core, reals);
  }
}

SPECIALIZED void multiply_lines(const kr_linear_terms *a, term_batch *b, const real *x, int64_t row,
                                int64_t end, real *y, int reals) {
  while (row < end) {
    seek_batch(a, row, b, reals);
    const row_range rows = {row - b->line.row, kr_min(end - b->line.row, b->line.length)};
    const int64_t length = rows.end - rows.begin;
    sum_batch(b, x, rows, y, reals);
    while (b->next < a->count) {
      real more[KR_BLOCK];
      fill_batch(a, b, reals);
      sum_batch(b, x, rows, more, reals);
      for (int64_t k = 0; k < length * reals; k++) {
        y[k] += more[k];
      }
    }
    row += length;
    y += length * reals;
  }
}

/* As multiply_block. */
static void multiply_terms(const kr_matrix *a, term_batch *batch, const real *x, int64_t begin,
                           int64_t count, real *block) {
  const kr_linear_terms *terms = a->terms->padded ? a->terms->padded : a->terms;
  if (kr_is_complex(a->dtype)) {
    multiply_lines(terms, batch, x, begin / 2, (begin + count) / 2, block, 2);
  } else {
    multiply_lines(terms, batch, x, begin, begin + count, block, 1);
  }
}
