/* SpMV for the grouped (SELL-C-sigma) rows. It reads x with scalar loads, since gather instructions
   are slow on many processors. */

/* A number for each row of a group or, if they are complex, for two of them. */
typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));
_Static_assert(KR_GROUP_ROWS == 4, "a step fills one quad, or two");

/* Loads are what limits the loop, so one of them fetches two columns. */
SPECIALIZED void read_columns(const int32_t *columns, uint64_t out[KR_GROUP_ROWS]) {
  const int first = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 1;
  UNROLL for (int k = 0; k < KR_GROUP_ROWS; k += 2) {
    uint64_t pair;
    memcpy(&pair, columns + k, sizeof pair);
    out[k + first] = pair & UINT32_MAX;
    out[k + 1 - first] = pair >> 32;
  }
}

SPECIALIZED void multiply_real_group(const kr_row_group *group, const int32_t *columns,
                                     const quad *values, const real *x, real *restrict y) {
  quad sums = {0};
  for (int64_t step = 0; step < group->length; step++) {
    uint64_t at[KR_GROUP_ROWS];
    read_columns(columns + step * KR_GROUP_ROWS, at);
    sums += values[step] * (quad){x[at[0]], x[at[1]], x[at[2]], x[at[3]]};
  }
  UNROLL for (int k = 0; k < KR_GROUP_ROWS; k++) {
    y[group->rows[k]] = sums[k];
  }
}

/* The four real products of each term are summed apart, and joined at the end. */
SPECIALIZED void multiply_complex_group(const kr_row_group *group, const int32_t *columns,
                                        const quad *values, const real *x, real *restrict y) {
  quad straight[2] = {0};
  quad crossed[2] = {0};
  for (int64_t step = 0; step < group->length; step++) {
    uint64_t at[KR_GROUP_ROWS];
    read_columns(columns + step * KR_GROUP_ROWS, at);
    UNROLL for (int64_t half = 0; half < 2; half++) {
      const real *p = x + 2 * at[2 * half];
      const real *q = x + 2 * at[2 * half + 1];
      const quad source = {p[0], p[1], q[0], q[1]};
      const quad value = values[2 * step + half];
      straight[half] += value * source;
      crossed[half] += value * (quad){source[1], source[0], source[3], source[2]};
    }
  }
  UNROLL for (int k = 0; k < KR_GROUP_ROWS; k++) {
    const int re = 2 * (k % 2);
    real *result = y + 2 * (int64_t)group->rows[k];
    result[0] = straight[k / 2][re] - straight[k / 2][re + 1];
    result[1] = crossed[k / 2][re] + crossed[k / 2][re + 1];
  }
}

/* y is the window's part of the result. */
SPECIALIZED void multiply_window(const kr_grouping *a, int64_t index, const real *x,
                                 real *restrict y, int reals) {
  const kr_row_window *window = &a->windows[index];
  const kr_row_group *end = a->groups + window[1].group;
  const int32_t *columns = a->columns + (int64_t)window->step * KR_GROUP_ROWS;
  const quad *values = (const quad *)a->values + (int64_t)window->step * reals;
  for (const kr_row_group *group = a->groups + window->group; group < end; group++) {
    if (reals == 1) {
      multiply_real_group(group, columns, values, x, y);
    } else {
      multiply_complex_group(group, columns, values, x, y);
    }
    columns += (int64_t)group->length * KR_GROUP_ROWS;
    values += (int64_t)group->length * reals;
  }
}
