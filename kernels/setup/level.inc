/* The diagonal of a level of multigrid, and its near-null vectors. */

KR_PASS_FN scalar near_null_at(const kr_setup_level *level, int64_t k) {
  return level->near_null ? scalars_at(level->near_null)[k] : scalar_of(1, 0);
}

/* conj(v_i) a_ij v_j on a scalar level, for entry k of `a`, which has its size. In this form the
   level is like a graph's Laplacian, whatever the units of its unknowns. */
KR_PASS_FN scalar weighted_entry(const kr_setup_level *level, const kr_device_csr *a, int32_t row,
                                 int32_t k) {
  const scalar *v = scalars_at(level->near_null);
  return v ? conjugate(v[row]) * value_at(a, k) * v[a->col_idx[k]] : value_at(a, k);
}

/* Its maximum is the largest entry. */
KR_PASS_FN void find_diagonal(const kr_setup_level *level, int32_t row, kr_totals *totals) {
  const kr_device_csr *a = &level->a;
  const int32_t k =
      a->row_ptr[row] + kr_count_below(a->col_idx + a->row_ptr[row], length_of(a, row), row);
  const bool is_stored = k < a->row_ptr[row + 1] && a->col_idx[k] == row;
  level->diagonal[row] = is_stored ? fabs(real_part(value_at(a, k))) : 0;
  raise_maximum(totals, 0, level->diagonal[row]);
}

/* Completes D. Its maximum is Gershgorin's bound on the eigenvalues of D^-1 A, for which a scalar
   level is weighted by |v|. */
KR_PASS_FN void bound_rows(const kr_row_bounding *p, int32_t row, kr_totals *totals) {
  const kr_setup_level *level = &p->level;
  const kr_device_csr *a = &level->a;
  const scalar *v = scalars_at(kr_is_scalar_level(level) ? level->near_null : NULL);
  const double own = v ? magnitude(v[row]) : 0;
  double weighted = 0;
  double rest = 0;
  KR_FOR_ROW(k, a, row) {
    const double size = magnitude(value_at(a, k));
    weighted += own > 0 ? size * magnitude(v[a->col_idx[k]]) : size;
    rest += a->col_idx[k] != row ? size : 0;
  }
  weighted /= own > 0 ? own : 1;

  const double given = level->diagonal[row] > p->zero ? level->diagonal[row] : p->stand_in;
  const double d = p->raises ? kr_larger(given, weighted / 2) : given;
  level->diagonal[row] = d;
  level->units[row] = kr_is_fixed(d, rest, KR_FIXED_ROW_RATIO) ? 0 : 1 / sqrt(d);
  raise_maximum(totals, 0, v && own == 0 && rest > 0 ? INFINITY : weighted / d);
  if (p->weights) {
    const kr_complex weight = {1 / d, 1 / d};
    kr_store(p->weights, p->dtype, row, weight);
  }
}

/* Its maxima are the most that an entry has grown by, and the most that one has shrunk by. */
KR_PASS_FN void compare_diagonals(const kr_diagonal_pair *p, int32_t row, kr_totals *totals) {
  raise_maximum(totals, 0, p->now[row] / p->before[row]);
  raise_maximum(totals, 1, p->before[row] / p->now[row]);
}

/* Each sum is that of the entries of D^-1 A with random signs. So for two matrices of one pattern,
   the mean square of the sums' differences estimates that of the Frobenius distance. */
KR_PASS_FN void sketch_rows(const kr_setup_level *level, int32_t row, kr_totals *totals) {
  KR_FOR_ROW(k, &level->a, row) {
    const scalar entry = value_at(&level->a, k) / level->diagonal[row];
    const uint32_t signs = (uint32_t)((1 + kr_random_at(0, k)) * 0x1p30);
    for (int j = 0; j < KR_PASS_SUMS; j++) {
      totals->sums[j] += (1.0 - 2 * (signs >> j & 1)) * (real_part(entry) + imaginary_part(entry));
    }
  }
}

/* A vector for each component of a node: constant there, and zero elsewhere. */
KR_PASS_FN void guess_near_null(const kr_near_null_guess *p, int32_t row) {
  const kr_setup_level *level = &p->level;
  const double diagonal = level->diagonal[row] > 0 ? level->diagonal[row] : p->stand_in;
  const double value = p->is_rescaled ? 1 / sqrt(diagonal) : 1;
  for (int j = 0; j < level->vectors; j++) {
    scalars_at(level->near_null)[(int64_t)row * level->vectors + j] =
        j == row % level->vectors ? value : 0;
  }
}

/* For nodes of one size. */
KR_PASS_FN void number_nodes(const kr_setup_level *level, int32_t row) {
  level->node_of[row] = row / (level->a.rows / level->nodes);
}

/* The sum of v^H D v over the near-null vectors, or of v^H v until there is a D. */
KR_PASS_FN void weigh_near_null(const kr_setup_level *level, int32_t row, kr_totals *totals) {
  for (int j = 0; j < level->vectors; j++) {
    const double size = magnitude(near_null_at(level, (int64_t)row * level->vectors + j));
    totals->sums[0] += size * (level->diagonal ? level->diagonal[row] : 1) * size;
  }
}
