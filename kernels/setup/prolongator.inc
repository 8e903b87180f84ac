/* The two factors of a prolongator: the tentative one, and the step that smooths it. */

/* An element of a basis vector, by its place in `members`. */
KR_PASS_FN scalar *basis_at(const kr_tentative *p, int32_t member, int vector) {
  return scalars_at(p->basis) + (int64_t)p->members.col_idx[member] * p->fine.vectors + vector;
}

KR_PASS_FN scalar dot_on(const kr_tentative *p, int32_t aggregate, int left, int right) {
  scalar sum = 0;
  KR_FOR_ROW(k, &p->members, aggregate) {
    sum += conjugate(*basis_at(p, k, left)) * p->fine.diagonal[p->members.col_idx[k]] *
           *basis_at(p, k, right);
  }
  return sum;
}

KR_PASS_FN scalar *coefficients_of(const kr_tentative *p, int32_t aggregate) {
  return scalars_at(p->coefficients) + (int64_t)aggregate * p->fine.vectors * p->fine.vectors;
}

/* Gram-Schmidt, twice over, in the diagonal's inner product. Vectors that are dependent on the
   aggregate give no coarse unknown. The coefficients get R, by rows, and `firsts` gets the rank. */
KR_PASS_FN void orthonormalize(const kr_tentative *p, int32_t aggregate) {
  const double dependent = 1e-8;
  const int vectors = p->fine.vectors;
  scalar *r = coefficients_of(p, aggregate);
  int rank = 0;
  for (int j = 0; j < vectors; j++) {
    KR_FOR_ROW(k, &p->members, aggregate) {
      *basis_at(p, k, j) = near_null_at(&p->fine, (int64_t)p->members.col_idx[k] * vectors + j);
    }
    for (int i = 0; i < vectors; i++) {
      r[i * vectors + j] = 0;
    }

    const double before = sqrt(real_part(dot_on(p, aggregate, j, j)));
    for (int pass = 0; pass < 2 * rank; pass++) {
      const int i = pass % rank;
      const scalar along = dot_on(p, aggregate, i, j);
      r[i * vectors + j] += along;
      KR_FOR_ROW(k, &p->members, aggregate) {
        *basis_at(p, k, j) -= along * *basis_at(p, k, i);
      }
    }

    const double norm = rank > 0 ? sqrt(real_part(dot_on(p, aggregate, j, j))) : before;
    if (norm > dependent * before) {
      KR_FOR_ROW(k, &p->members, aggregate) {
        *basis_at(p, k, rank) = *basis_at(p, k, j) / norm;
      }
      r[rank++ * vectors + j] = norm;
    }
  }
  p->firsts[aggregate] = rank;
}

/* The coefficients are the coarse level's near-null vectors, and the aggregates are its nodes. */
KR_PASS_FN void place_coefficients(const kr_tentative *p, int32_t aggregate) {
  const int vectors = p->fine.vectors;
  const int32_t first = p->firsts[aggregate];
  const int32_t rank = p->firsts[aggregate + 1] - first;
  for (int32_t k = 0; k < rank * vectors; k++) {
    scalars_at(p->coarse.near_null)[(int64_t)first * vectors + k] =
        coefficients_of(p, aggregate)[k];
  }
  for (int32_t k = 0; p->coarse.node_of && k < rank; k++) {
    p->coarse.node_of[first + k] = aggregate;
  }
}

KR_PASS_FN void tentative_row(const kr_tentative *p, int32_t row) {
  const int32_t aggregate = p->aggregate_of[row];
  const int32_t first = p->firsts[aggregate];
  const int32_t rank = aggregate < p->coarse.nodes ? p->firsts[aggregate + 1] - first : 0;
  row_writer w = open_row(&p->out, row);
  for (int32_t j = 0; j < rank; j++) {
    put_entry(&w, first + j, scalars_at(p->basis)[(int64_t)row * p->fine.vectors + j]);
  }
  close_row(&w);
}

/* A row of I - omega D^-1 A, where omega is 4/3 over the largest eigenvalue. Its columns stay in
   order, so that the rows of a node still have the same. */
KR_PASS_FN void put_system_row(const kr_setup_level *level, const kr_device_csr *a, row_writer *w) {
  const double factor = -4 / (3 * level->largest * level->diagonal[w->row]);
  bool has_diagonal = false;
  KR_FOR_ROW(k, a, w->row) {
    const bool is_diagonal = a->col_idx[k] == w->row;
    put_entry(w, a->col_idx[k], (is_diagonal ? 1.0 : 0.0) + factor * value_at(a, k));
    has_diagonal |= is_diagonal;
  }
  if (!has_diagonal) {
    put_entry(w, w->row, 1);
  }
}

/* Entries that are weak for the row are lumped into its diagonal, which preserves A v. D is then
   half the row's sum of magnitudes, or its diagonal if that is more, so no eigenvalue exceeds 2. */
KR_PASS_FN void put_scalar_row(const kr_setup_level *level, const kr_device_csr *a, row_writer *w) {
  const double omega = 0.75;
  const int32_t row = w->row;
  const int32_t first = w->next;
  double strongest = 0;
  KR_FOR_ROW(k, a, row) {
    strongest = kr_larger(strongest, -real_part(weighted_entry(level, a, row, k)));
  }

  scalar diagonal = 0;
  double kept = 0;
  KR_FOR_ROW(k, a, row) {
    const scalar entry = weighted_entry(level, a, row, k);
    if ((a->col_idx[k] != row) & (-real_part(entry) > kr_strong_share(level) * strongest)) {
      kept += magnitude(entry);
      put_entry(w, a->col_idx[k], value_at(a, k));
    } else {
      diagonal += entry;
    }
  }

  const double size = magnitude(near_null_at(level, row));
  const double d = kr_larger(magnitude(diagonal), (magnitude(diagonal) + kept) / 2);
  const double factor = kept > 0 ? -omega / d : 0;
  for (int32_t k = first; !is_counting(w) && k < w->next; k++) {
    scalars_at(w->out->values)[k] *= size * factor * size;
  }
  put_entry(w, row, 1.0 + factor * diagonal);
}

/* The rows of a graph's hubs are not smoothed, or they would couple all the aggregates nearby. The
   columns of `out` are not sorted. */
KR_PASS_FN void jacobi_row(const kr_jacobi_step *p, int32_t row) {
  const int64_t hub = 8; /* times the mean length of a row */
  row_writer w = open_row(&p->out, row);
  if ((int64_t)length_of(&p->a, row) * p->a.rows > hub * p->a.nonzeros) {
    put_entry(&w, row, 1);
  } else if (kr_is_scalar_level(&p->level)) {
    put_scalar_row(&p->level, &p->a, &w);
  } else {
    put_system_row(&p->level, &p->a, &w);
  }
  close_row(&w);
}
