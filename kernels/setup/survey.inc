/* The statistics of solvers/precond/matrix_stats.h. */

/* Rows that only fix their own unknown say nothing of the rest, and a penalty would swamp it. */
KR_PASS_FN void survey_diagonal(const kr_survey *p, int32_t row, kr_totals *totals) {
  const double max_phase = 0.05;
  const uint64_t prime = 0x100000001b3; /* of FNV-1a */
  const kr_device_csr *a = &p->a;
  scalar entry = 0;
  double rest = 0;
  uint64_t hash = (uint64_t)row;
  KR_FOR_ROW(k, a, row) {
    if (a->col_idx[k] == row) {
      entry = value_at(a, k);
    } else {
      rest += magnitude(value_at(a, k));
    }
    hash = hash * prime + (uint64_t)a->col_idx[k];
  }

  const double diagonal = real_part(entry);
  const double off_axis = fabs(imaginary_part(entry));
  const bool is_free = diagonal != 0 && !kr_is_fixed(fabs(diagonal), rest, KR_FIXED_ROW_RATIO);
  const bool is_zero = diagonal == 0 && rest + off_axis > 0;
  p->units[row] = is_free ? kr_inverse_root(fabs(diagonal)) : 0;
  totals->sums[KR_POSITIVE_ROWS] += diagonal > 0;
  totals->sums[KR_NEGATIVE_ROWS] += diagonal < 0;
  totals->sums[KR_ZERO_ROWS] += is_zero;
  totals->sums[KR_NONREAL_ROWS] += off_axis > max_phase * fabs(diagonal);
  totals->sums[KR_FREE_ROWS] += p->units[row] > 0;
  totals->sums[KR_FREE_TRACE] += p->units[row] > 0 ? diagonal : 0;
  totals->sums[KR_ALL_MAGNITUDES] += fabs(diagonal) + off_axis + rest;
  totals->sums[KR_PATTERN_HASH] += kr_random_at(0, (int64_t)(hash % INT64_MAX));
  raise_maximum(totals, 0, is_zero ? a->rows - row : 0);
}

KR_PASS_FN void survey_couplings(const kr_survey *p, int32_t row, kr_totals *totals) {
  const kr_device_csr *a = &p->a;
  const double slack = 1e-5; /* for entries that were rounded to single precision */
  double plain = 0;
  double scaled = 0;
  double magnitudes = 0;
  KR_FOR_ROW(k, a, row) {
    const double unit = a->col_idx[k] != row ? p->units[a->col_idx[k]] : 0;
    const double value = unit > 0 ? real_part(value_at(a, k)) : 0;
    plain += value;
    scaled += value * unit;
    magnitudes += magnitude(value_at(a, k)) * unit;
  }
  if (p->units[row] > 0) {
    totals->sums[KR_PLAIN_COUPLINGS] += plain;
    totals->sums[KR_SCALED_COUPLINGS] += scaled * p->units[row];
    totals->sums[KR_SCALED_MAGNITUDES] += magnitudes * p->units[row];
    totals->sums[KR_BALANCED_ROWS] += fabs(fabs(plain) * p->units[row] * p->units[row] - 1) < slack;
  }
}

/* Whether two rows have entries in the same nodes. Either may lack zeros that the other stores. */
KR_PASS_FN bool reach_same_nodes(const kr_device_csr *a, int size, int32_t row, int32_t other,
                                 int64_t *nodes) {
  const int32_t ends[] = {a->row_ptr[row + 1], a->row_ptr[other + 1]};
  int32_t at[] = {a->row_ptr[row], a->row_ptr[other]};
  for (*nodes = 0; at[0] < ends[0] && at[1] < ends[1]; ++*nodes) {
    const int32_t node = a->col_idx[at[0]] / size;
    if (a->col_idx[at[1]] / size != node) {
      return false;
    }
    for (int k = 0; k < 2; k++) {
      while (at[k] < ends[k] && a->col_idx[at[k]] / size == node) {
        at[k]++;
      }
    }
  }
  return at[0] == ends[0] && at[1] == ends[1];
}

/* A node whose blocks are under half full, or that has no neighbour, shows nothing. */
KR_PASS_FN bool is_coupled_node(const kr_device_csr *a, int size, int32_t first) {
  int64_t blocks = 0;
  for (int32_t row = first + 1; row < first + size; row++) {
    if (!reach_same_nodes(a, size, first, row, &blocks)) {
      return false;
    }
  }
  return blocks > 1 && 2L * (a->row_ptr[first + size] - a->row_ptr[first]) > blocks * size * size;
}

KR_PASS_FN void sample_nodes(const kr_device_csr *a, int32_t sample, kr_totals *totals) {
  for (int size = 2; size <= KR_LARGEST_NODE; size++) {
    const int32_t count = kr_count_node_samples(a->rows, size);
    if (count > 0 && sample < count) {
      const int64_t node = (int64_t)sample * (a->rows / size) / count;
      totals->sums[size] += is_coupled_node(a, size, (int32_t)node * size);
    }
  }
}
