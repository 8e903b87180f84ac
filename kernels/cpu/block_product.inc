/* The product of a sparse matrix and several vectors whose elements lie side by side, so that each
   entry is read once and multiplies a row of x. */

/* `count` reals of one row of y, at most a pack's, from the real `first` on. */
SPECIALIZED void multiply_stretch(const kr_multiply_rows_arguments *job, int64_t row, int64_t first,
                                  int count, int parts) {
  const kr_csr *csr = &job->a->csr;
  const char *x = (const char *)((const real *)job->x->data + first);
  const int64_t x_stride = job->x->strides[0];
  real sums[PACK_REALS] = {0};
  for (int64_t k = csr->starts[row]; k < csr->starts[row + 1]; k++) {
    const real *value = (const real *)csr->values + k * parts;
    const real *source = (const real *)(x + csr->columns[k] * x_stride);
    if (count == PACK_REALS) {
      store(sums, load(sums) + times(repeat(value, parts), load(source), parts));
      continue;
    }
    UNROLL for (int i = 0; i < count; i++) {
      sums[i] += value[0] * source[i];
      if (parts == 2) {
        sums[i] += (i % 2 == 0 ? -value[1] : value[1]) * source[i ^ 1];
      }
    }
  }
  memcpy((real *)((char *)job->y->data + row * job->y->strides[0]) + first, sums,
         (size_t)count * sizeof(real));
}

SPECIALIZED void multiply_whole_row(const kr_multiply_rows_arguments *job, int64_t row, int parts) {
  enum { MOST_HALVINGS = 4 }; /* from 16 floats to one */
  const int64_t reals = job->x->shape[1] * parts;
  int64_t first = 0;
  UNROLL for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
    const int count = PACK_REALS >> halvings;
    for (; count >= parts && first + count <= reals; first += count) {
      multiply_stretch(job, row, first, count, parts);
    }
  }
}

static void multiply_rows(void *arguments, int64_t begin, int64_t end) {
  const kr_multiply_rows_arguments *job = arguments;
  for (int64_t row = begin; row < end; row++) {
    if (kr_is_complex(job->a->dtype)) {
      multiply_whole_row(job, row, 2);
    } else {
      multiply_whole_row(job, row, 1);
    }
  }
}
