/* SpMM of a kr_matrix and several separate vectors. A block of the matrix stays in the cache for
   all of them. If the matrix is mostly irregular, its rowwise slices read a copy in which the
   vectors are interleaved, so that an entry costs one or two cache lines and not one a vector. */

static inline void copy_number(const real *from, real *to, bool is_complex) {
  to[0] = from[0];
  if (is_complex) {
    to[1] = from[1];
  }
}

/* Over the real view of x. */
static void interleave(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_spmm_columns_arguments *job = arguments;
  const kr_columns *columns = job->columns;
  const int64_t reals = kr_reals_per_entry(job->a->dtype);
  (void)sums;
  for (int64_t at = begin; at < end; at += reals) {
    real *row = (real *)columns->work + at * columns->count;
    for (int64_t c = 0; c < columns->count; c++) {
      copy_number((const real *)columns->x[c] + at, row + c * reals, reals == 2);
    }
  }
}

static void multiply_irregular(const kr_matrix *a, const kr_columns *columns, int64_t first_row,
                               int64_t end_row) {
  const int64_t reals = kr_reals_per_entry(a->dtype);
  const int64_t row_reals = columns->count * reals;
  const row_major_operands job = {&a->csr, columns->work, row_reals * (int64_t)sizeof(real),
                                  row_reals};
  real results[2 * KR_MAX_COLUMNS] = {0};
  for (int64_t row = first_row; row < end_row; row++) {
    multiply_whole_row(&job, row, results, reals == 2);
    for (int64_t c = 0; c < columns->count; c++) {
      copy_number(results + c * reals, (real *)columns->y[c] + row * reals, reals == 2);
    }
  }
}

static void multiply_interleaved(const kr_matrix *a, const kr_columns *columns, int64_t begin,
                                 int64_t end) {
  const int64_t reals = kr_reals_per_entry(a->dtype);
  for (int64_t at = begin; at < end; at += KR_SLICE_ROWS * reals) {
    const int64_t count = kr_min(KR_SLICE_ROWS * reals, end - at);
    /* A last, short slice of bands would write past the end of y. */
    if (a->slices[at / reals / KR_SLICE_ROWS].kind == KR_SLICE_ROWWISE ||
        count < KR_SLICE_ROWS * reals) {
      multiply_irregular(a, columns, at / reals, (at + count) / reals);
      continue;
    }
    for (int c = 0; c < columns->count; c++) {
      multiply_ungrouped(a, columns->x[c], at, count, (real *)columns->y[c] + at);
    }
  }
}

static void spmm_columns(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_matrix *a = ((const kr_spmm_columns_arguments *)arguments)->a;
  const kr_columns *columns = ((const kr_spmm_columns_arguments *)arguments)->columns;
  (void)sums;
  if (columns->work) {
    multiply_interleaved(a, columns, begin, end);
    return;
  }
  NEW_TERM_BATCH(batch);
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    for (int c = 0; c < columns->count; c++) {
      multiply_into(a, &batch, columns->x[c], at, kr_min(KR_BLOCK, end - at), columns->y[c]);
    }
  }
}
