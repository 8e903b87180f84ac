/* SpMV with a kr_matrix, a slice at a time. */

/* The 32 elements of x that a band multiplies. Near the ends of x, the band's empty lanes can lie
   out of bounds; the other lanes are then copied to `spare`. */
SPECIALIZED const real *band_source(const kr_matrix *a, const kr_band *band, int64_t first_row,
                                    const real *x, real *spare, int reals) {
  const int64_t first = first_row + band->offset;
  if (__builtin_expect(first >= 0 && first + KR_SLICE_ROWS <= a->cols, true)) {
    return x + first * reals;
  }
  for (int i = 0; i < KR_SLICE_ROWS * reals; i++) {
    spare[i] = kr_has_lane(band->lanes, i / reals) ? x[first * reals + i] : 0;
  }
  return spare;
}

SPECIALIZED const real *band_values(const kr_matrix *a, const kr_slice *slice, const kr_band *band,
                                    int reals, bool constant) {
  const int64_t step = (int64_t)slice->values + band->step;
  return constant ? (const real *)a->constants + step * reals
                  : (const real *)a->values + step * KR_SLICE_ROWS * reals;
}

SPECIALIZED void multiply_bands(const kr_matrix *a, int64_t first_row, const real *x, real *y,
                                int reals, bool constant) {
  /* The slice's sums stay in registers: eight at a time, to leave some for the operands. */
  enum { MAX_SUMS = 8 };
  const int slice_reals = KR_SLICE_ROWS * reals;
  const int sum_count = (int)kr_min(MAX_SUMS, slice_reals / PACK_REALS);
  const kr_slice *slice = &a->slices[first_row / KR_SLICE_ROWS];
  const kr_band *bands = a->bands + slice->pattern;
  const kr_band *diagonals = bands + slice->left;
  const kr_band *end = bands + slice->width - slice->right;
  real spare[2 * KR_SLICE_ROWS];

  UNROLL for (int first = 0; first < slice_reals; first += sum_count * PACK_REALS) {
    pack sums[MAX_SUMS] = {0};
    for (const kr_band *band = diagonals; band < end; band++) {
      const real *values = band_values(a, slice, band, reals, constant);
      const real *source = band_source(a, band, first_row, x, spare, reals);
      const bool full = band->lanes == UINT32_MAX;

      UNROLL for (int p = 0; p < sum_count; p++) {
        const int at = first + p * PACK_REALS;
        const pack value = constant ? repeat(values, reals) : load(values + at);
        if (full) {
          sums[p] += times(value, load(source + at), reals);
        } else {
          sums[p] +=
              keep_lanes(times(value, load(source + at), reals), band->lanes, at / reals, reals);
        }
      }
    }
    for (int k = 0; k < slice->left + slice->right; k++) {
      const kr_band *band = k < slice->left ? bands + k : end + (k - slice->left);
      const real *values = band_values(a, slice, band, reals, constant);
      const pack source = repeat(x + band->offset * reals, reals);
      UNROLL for (int64_t p = 0; p < sum_count; p++) {
        const pack value = constant ? repeat(values, reals) : load(values + first + p * PACK_REALS);
        sums[p] += times(value, source, reals);
      }
    }
    UNROLL for (int64_t p = 0; p < sum_count; p++) {
      store(y + first + p * PACK_REALS, sums[p]);
    }
  }
}

/* sum += the term of CSR entry k. */
SPECIALIZED void add_entry(const kr_csr *csr, int64_t k, const real *x, real *sum, int reals) {
  const real *value = (const real *)csr->values + k * reals;
  const real *source = x + (int64_t)csr->col_idx[k] * reals;
  if (reals == 1) {
    sum[0] += value[0] * source[0];
  } else {
    sum[0] += value[0] * source[0] - value[1] * source[1];
    sum[1] += value[0] * source[1] + value[1] * source[0];
  }
}

enum { STRETCH = 16 };

/* sum += the terms of STRETCH entries, in four chains that hide the additions' latency. */
SPECIALIZED void add_stretch(const kr_csr *csr, int64_t first, const real *x, double *sum,
                             int reals) {
  enum { CHAINS = 4 };
  real chains[CHAINS][2] = {{0}};
  UNROLL for (int i = 0; i < STRETCH; i++) {
    add_entry(csr, first + i, x, chains[i % CHAINS], reals);
  }
  for (int i = 0; i < reals; i++) {
    sum[i] += (chains[0][i] + chains[1][i]) + (chains[2][i] + chains[3][i]);
  }
}

/* The same where its columns are consecutive, as in a dense row. */
SPECIALIZED void add_dense_stretch(const real *values, const real *x, double *sum, int reals) {
  pack terms = {0};
  UNROLL for (int at = 0; at < STRETCH * reals; at += PACK_REALS) {
    terms += times(load(values + at), load(x + at), reals);
  }
  real totals[2] = {0, 0};
  UNROLL for (int i = 0; i < PACK_REALS; i++) {
    totals[i % reals] += terms[i];
  }
  for (int i = 0; i < reals; i++) {
    sum[i] += totals[i];
  }
}

/* A triangular factor's columns are not sorted. */
typedef enum column_order { SORTED, UNSORTED } column_order;

/* A long row's stretches are added up in double precision, which keeps a row of floats accurate. */
SPECIALIZED void multiply_row(const kr_csr *csr, column_order order, int64_t row, const real *x,
                              real *y, int reals) {
  const int64_t end = csr->row_ptr[row + 1];
  int64_t k = csr->row_ptr[row];

  real sum[2] = {0, 0};
  if (k + STRETCH <= end) {
    double bulk[2] = {0, 0};
    for (; k + STRETCH <= end; k += STRETCH) {
      const int64_t column = csr->col_idx[k];
      if (order == SORTED && csr->col_idx[k + STRETCH - 1] == column + STRETCH - 1) {
        add_dense_stretch((const real *)csr->values + k * reals, x + column * reals, bulk, reals);
      } else {
        add_stretch(csr, k, x, bulk, reals);
      }
    }
    sum[0] = (real)bulk[0];
    sum[1] = (real)bulk[1];
  }
  for (; k < end; k++) {
    add_entry(csr, k, x, sum, reals);
  }
  for (int i = 0; i < reals; i++) {
    y[i] = sum[i];
  }
}

/* All but the grouped rows of the slice that starts at `first_row`. */
SPECIALIZED void multiply_slice(const kr_matrix *a, const real *x, int64_t first_row,
                                real *restrict y, int reals) {
  const kr_slice *slice = &a->slices[first_row / KR_SLICE_ROWS];
  if (slice->kind == KR_SLICE_CONSTANT) {
    multiply_bands(a, first_row, x, y, reals, true);
  } else if (slice->kind == KR_SLICE_BANDED) {
    multiply_bands(a, first_row, x, y, reals, false);
  } else {
    const kr_csr csr = a->csr;
    for (uint32_t lanes = slice->long_rows; lanes != 0; lanes &= lanes - 1) {
      const int64_t lane = __builtin_ctz(lanes);
      multiply_row(&csr, SORTED, first_row + lane, x, y + lane * reals, reals);
    }
  }
}

SPECIALIZED void multiply_slices(const kr_matrix *a, const real *x, int64_t begin, int64_t count,
                                 real *restrict y, int reals) {
  for (int64_t at = 0; at < count; at += (int64_t)KR_SLICE_ROWS * reals) {
    multiply_slice(a, x, (begin + at) / reals, y + at, reals);
  }
}

static void multiply_ungrouped(const kr_matrix *a, const real *x, int64_t begin, int64_t count,
                               real *y) {
  if (kr_is_complex(a->dtype)) {
    multiply_slices(a, x, begin, count, y, 2);
  } else {
    multiply_slices(a, x, begin, count, y, 1);
  }
}

/* Puts one block of the real view of A x, `count` elements from `begin` on, into `block`, which
   must hold whole slices. A task passes the same `batch` each time. */
static void multiply_block(const kr_matrix *a, term_batch *batch, const real *x, int64_t begin,
                           int64_t count, real *block) {
  _Static_assert((int)KR_WINDOW_REALS == KR_BLOCK, "a block is a window");
  if (a->terms) {
    multiply_terms(a, batch, x, begin, count, block);
    return;
  }
  multiply_ungrouped(a, x, begin, count, block);
  if (a->grouping.windows && kr_is_complex(a->dtype)) {
    multiply_window(&a->grouping, begin / KR_BLOCK, x, block, 2);
  } else if (a->grouping.windows) {
    multiply_window(&a->grouping, begin / KR_BLOCK, x, block, 1);
  }
}

/* The same, into its place in y. */
static void multiply_into(const kr_matrix *a, term_batch *batch, const real *x, int64_t begin,
                          int64_t count, real *y) {
  if (count % ((int64_t)KR_SLICE_ROWS * kr_reals_per_entry(a->dtype)) == 0) {
    multiply_block(a, batch, x, begin, count, y + begin);
    return;
  }
  _Alignas(PACK_BYTES) real block[KR_BLOCK];
  multiply_block(a, batch, x, begin, count, block);
  memcpy(y + begin, block, (size_t)count * sizeof(real));
}

static void spmv(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_spmv_arguments *job = arguments;
  (void)sums;
  NEW_TERM_BATCH(batch);
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    multiply_into(job->a, &batch, job->x, at, kr_min(KR_BLOCK, end - at), job->y);
  }
}
