/* The product of a kr_matrix and several separate vectors. A slice stays in the cache for all of
   them, and an entry of an irregular one stays in a register for four. */

enum { ABREAST = 4 };

typedef real duo __attribute__((vector_size(2 * sizeof(real))));

/* Terms [k, end) of a row, for each of four vectors. */
SPECIALIZED void add_stretch(const kr_csr *csr, int64_t k, int64_t end, const void *const *x,
                             double totals[ABREAST][2], int parts) {
  real sums[ABREAST] = {0};
  duo by_part[ABREAST][2] = {0}; /* complex x times each part of the entries */
  for (; k < end; k++) {
    const real *value = (const real *)csr->values + k * parts;
    const int64_t at = (int64_t)csr->columns[k] * parts;
    UNROLL for (int c = 0; c < ABREAST; c++) {
      const real *source = (const real *)x[c] + at;
      if (parts == 1) {
        sums[c] += value[0] * source[0];
      } else {
        duo z;
        memcpy(&z, source, sizeof z);
        by_part[c][0] += value[0] * z;
        by_part[c][1] += value[1] * z;
      }
    }
  }
  UNROLL for (int c = 0; c < ABREAST; c++) {
    totals[c][0] += parts == 1 ? sums[c] : by_part[c][0][0] - by_part[c][1][1];
    totals[c][1] += by_part[c][0][1] + by_part[c][1][0];
  }
}

SPECIALIZED void multiply_row_abreast(const kr_csr *csr, int64_t row, const void *const *x,
                                      void *const *y, int parts) {
  enum { STRETCH = 64 }; /* added up in double precision, to keep a dense row of floats accurate */
  const int64_t end = csr->starts[row + 1];
  double totals[ABREAST][2] = {{0}};
  for (int64_t k = csr->starts[row]; k < end; k += STRETCH) {
    add_stretch(csr, k, kr_min(k + STRETCH, end), x, totals, parts);
  }
  UNROLL for (int c = 0; c < ABREAST; c++) {
    for (int i = 0; i < parts; i++) {
      ((real *)y[c])[row * parts + i] = (real)totals[c][i];
    }
  }
}

SPECIALIZED void multiply_slice_columns(const kr_matrix *a, const kr_columns *columns,
                                        int64_t first_row, int64_t end_row, int parts) {
  const kr_csr csr = a->csr;
  int c = 0;
  if (a->slices[first_row / KR_SLICE_ROWS].kind == KR_SLICE_ROWWISE) {
    for (; c + ABREAST <= columns->count; c += ABREAST) {
      for (int64_t row = first_row; row < end_row; row++) {
        multiply_row_abreast(&csr, row, columns->x + c, columns->y + c, parts);
      }
    }
  }
  for (; c < columns->count; c++) {
    multiply_into(a, columns->x[c], first_row * parts, (end_row - first_row) * parts,
                  columns->y[c]);
  }
}

static void multiply_columns(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_multiply_columns_arguments *job = arguments;
  const int parts = kr_parts(job->a->dtype);
  (void)sums;
  for (int64_t row = begin / parts; row < end / parts; row += KR_SLICE_ROWS) {
    const int64_t end_row = kr_min(row + KR_SLICE_ROWS, end / parts);
    if (parts == 2) {
      multiply_slice_columns(job->a, job->columns, row, end_row, 2);
    } else {
      multiply_slice_columns(job->a, job->columns, row, end_row, 1);
    }
  }
}
