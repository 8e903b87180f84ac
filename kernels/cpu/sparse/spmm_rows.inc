/* SpMM with a row-major x, so that each matrix entry is read once and multiplies a row of x. */

typedef struct row_major_operands {
  const kr_csr *csr;
  const char *x;
  int64_t x_stride;
  int64_t row_reals; /* in a row of x */
} row_major_operands;

/* The accumulators of this many packs, two each if complex, leave registers for the operands. */
enum { MOST_PACKS = 4 };

/* `count` reals of one row of y, from the real `first` on: whole packs, or a part of one. */
SPECIALIZED void multiply_stretch(const row_major_operands *job, int64_t row, int64_t first,
                                  int count, real *y, int reals) {
  const kr_csr *csr = job->csr;
  const char *x = job->x + first * (int64_t)sizeof(real);
  const int packs = (count + PACK_REALS - 1) / PACK_REALS;
  pack sums[MOST_PACKS][2] = {0}; /* of x times each part of the entries */
  for (int64_t k = csr->row_ptr[row]; k < csr->row_ptr[row + 1]; k++) {
    const real *value = (const real *)csr->values + k * reals;
    const real *source = (const real *)(x + csr->col_idx[k] * job->x_stride);
    UNROLL for (int64_t p = 0; p < packs; p++) {
      const pack term = load_few(source + p * PACK_REALS, count);
      UNROLL for (int part = 0; part < reals; part++) {
        sums[p][part] += value[part] * term;
      }
    }
  }
  pack results[MOST_PACKS];
  UNROLL for (int p = 0; p < packs; p++) {
    results[p] = reals == 1 ? sums[p][0] : sums[p][0] + times_i(sums[p][1]);
  }
  memcpy(y + first, results, (size_t)count * sizeof(real));
}

SPECIALIZED void multiply_in_stretches(const row_major_operands *job, int64_t row, real *y,
                                       int reals) {
  enum { MOST_HALVINGS = 6 }; /* from 64 floats to one */
  int64_t first = 0;
  UNROLL for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
    const int count = MOST_PACKS * PACK_REALS >> halvings;
    for (; count >= reals && first + count <= job->row_reals; first += count) {
      multiply_stretch(job, row, first, count, y, reals);
    }
  }
}

static void multiply_whole_row(const row_major_operands *job, int64_t row, real *y,
                               bool is_complex) {
  if (is_complex) {
    multiply_in_stretches(job, row, y, 2);
  } else {
    multiply_in_stretches(job, row, y, 1);
  }
}

static void spmm_row_major(void *arguments, int64_t begin, int64_t end) {
  const kr_spmm_row_major_arguments *job = arguments;
  const kr_array *x = job->x;
  const row_major_operands rows = {&job->a->csr, x->data, x->strides[0],
                                   x->shape[1] * kr_reals_per_entry(x->dtype)};
  for (int64_t row = begin; row < end; row++) {
    multiply_whole_row(&rows, row, (real *)((char *)job->y->data + row * job->y->strides[0]),
                       kr_is_complex(x->dtype));
  }
}
