/* Loading a member, and scaling it. For a Hermitian A, R = C up to sign, and the method then takes
   the steps that it would with Jacobi. For any other, C enlarges the columns that are small in
   every row, and R gives K a unit diagonal. */

KR_STEP_FN kr_complex given_entry(const member *m, int row, int slot) {
  const kr_member_pattern *p = &m->job->pattern;
  const kr_member_array *a = &m->job->a;
  const int64_t first = m->index * a->strides[0];
  const int entry = p->entries[slot];
  kr_complex sum = {0, 0};
  if (entry < 0 || p->is_dense) {
    return entry < 0 ? sum
                     : element_of(a->data,
                                  first + row * a->strides[1] + p->columns[slot] * a->strides[2]);
  }
  const int32_t *starts = p->assembly.starts;
  for (int k = starts ? starts[entry] : entry; k < (starts ? starts[entry + 1] : entry + 1); k++) {
    const uint32_t source = p->assembly.sources ? p->assembly.sources[k] : (uint32_t)k;
    const kr_complex value =
        element_of(a->data, first + (source & ~KR_SOURCE_CONJUGATE) * a->strides[1]);
    sum.re += value.re;
    sum.im += source & KR_SOURCE_CONJUGATE ? -value.im : value.im;
  }
  return sum;
}

KR_STEP_FN kr_complex entry_in(const member *m, int slot) {
  const kr_complex zero = {0, 0};
  return slot < 0 ? zero : element_of(m->k, slot);
}

/* Leaves the sizes of the rows in `to_scaled`, and those of the diagonal in `to_plain`. */
KR_STEP_FN void load_matrix(member *m) {
  enum { NOT_FINITE, NOT_POSITIVE, NOT_NEGATIVE, DOMINANCE, IMBALANCE, LARGEST, COUNT };
  const kr_member_pattern *p = &m->job->pattern;
  double maxima[COUNT] = {0};
  OWN_ROWS(row, m->rows) {
    double size = 0;
    kr_complex sum = {0, 0};
    EACH_SLOT(slot, p, row) {
      const kr_complex entry = given_entry(m, row, slot);
      set_element(m->k, slot, entry);
      size += kr_abs(entry);
      sum.re += entry.re;
      sum.im += entry.im;
    }
    const kr_complex diagonal = entry_in(m, p->diagonals[row]);
    m->to_scaled[row] = size;
    m->to_plain[row] = kr_abs(diagonal);
    maxima[NOT_FINITE] += !(size <= DBL_MAX);
    maxima[NOT_POSITIVE] += !(diagonal.re > 0);
    maxima[NOT_NEGATIVE] += !(diagonal.re < 0);
    maxima[DOMINANCE] = kr_larger(maxima[DOMINANCE], size > 0 ? size / m->to_plain[row] - 1 : 1);
    maxima[IMBALANCE] = kr_larger(maxima[IMBALANCE], kr_quotient(kr_abs(sum), size));
    maxima[LARGEST] = kr_larger(maxima[LARGEST], size);
  }
  team_maxima(m->threads, maxima, COUNT);
  m->is_finite = maxima[NOT_FINITE] == 0;
  m->sign = maxima[NOT_POSITIVE] == 0 ? 1 : maxima[NOT_NEGATIVE] == 0 ? -1 : 0;
  m->dominance = maxima[DOMINANCE];
  m->imbalance = maxima[IMBALANCE];
  m->x_unit = maxima[LARGEST] > 0 ? maxima[LARGEST] : 1;
}

/* Also leaves in `to_x` the diagonal, raised where it is weak as by kr_raise_weak_diagonal. An
   asymmetry within rounding of the smaller row does no harm, and the check sees it anyway. */
KR_STEP_FN void test_symmetry(member *m) {
  const kr_member_pattern *p = &m->job->pattern;
  const double tolerance = KR_SYMMETRY_ROUNDINGS * kr_epsilon(m->job->dtype);
  double asymmetries[1] = {0};
  OWN_ROWS(row, m->rows) {
    const double allowed = tolerance * m->to_scaled[row];
    const double diagonal = m->to_plain[row];
    double raised = diagonal;
    EACH_SLOT(slot, p, row) {
      const kr_complex entry = entry_in(m, slot);
      const kr_complex mirror = entry_in(m, p->mirrors[slot]);
      const double size = kr_abs(entry);
      asymmetries[0] += fabs(entry.re - mirror.re) + fabs(entry.im + mirror.im) > allowed;
      if (size > diagonal) {
        raised = kr_larger(raised, size * (size / kr_larger(size, m->to_plain[p->columns[slot]])));
      }
    }
    m->to_x[row] = raised > 0 ? raised : m->x_unit;
  }
  team_maxima(m->threads, asymmetries, 1);
  m->is_hermitian = asymmetries[0] == 0;
}

/* The inverse of a column's largest share of any row, if that is small. Only the entries that have
   a mirror image are seen. */
KR_STEP_FN double right_scale(const member *m, int column) {
  const double small = 1.0 / 64;
  const kr_member_pattern *p = &m->job->pattern;
  if (!m->job->has_jacobi || m->to_plain[column] >= small * m->to_scaled[column]) {
    return 1;
  }
  double share = 0;
  EACH_SLOT(slot, p, column) {
    const double size = kr_abs(entry_in(m, p->mirrors[slot]));
    share = kr_larger(share, kr_quotient(size, m->to_scaled[p->columns[slot]]));
  }
  return share > 0 && share < small ? 1 / share : 1;
}

/* A row's element of R, once `to_x` holds C. */
KR_STEP_FN kr_complex left_scale(const member *m, int row) {
  const double negligible = 1e-4;
  const double size = m->to_scaled[row];
  kr_complex scale = {0, 0};
  if (m->is_hermitian || !m->job->has_jacobi || size == 0) {
    scale.re = m->is_hermitian ? (m->sign < 0 ? -1 : 1) * m->to_x[row] : 1 / m->x_unit;
  } else if (m->to_plain[row] * m->to_x[row] <= negligible * size) {
    scale.re = 1 / size;
  } else {
    const double inverse = 1 / m->to_plain[row];
    scale = multiple_of(inverse / m->to_x[row],
                        multiple_of(inverse, entry_in(m, m->job->pattern.diagonals[row])));
    scale.im = -scale.im;
  }
  return scale;
}

/* R b can be out of the range of `real`, so it is formed twice: for its size, and then divided by
   that. */
KR_STEP_FN void scale_system(member *m) {
  enum { NOT_FINITE, OF_B, OF_SCALED_B, OF_C, OF_RIGHT, COUNT };
  const kr_member_solves *job = m->job;
  double maxima[COUNT] = {0};
  OWN_ROWS(row, m->rows) {
    const double b = kr_abs(element_of(job->b.data, place_in(m, &job->b, row)));
    const double x =
        job->has_guess ? kr_abs(element_of(job->x.data, place_in(m, &job->x, row))) : 0;
    m->to_x[row] = m->is_hermitian ? kr_inverse_root(job->has_jacobi ? m->to_x[row] : m->x_unit)
                                   : right_scale(m, row);
    maxima[NOT_FINITE] += !(b <= DBL_MAX && x <= DBL_MAX);
    maxima[OF_B] = kr_larger(maxima[OF_B], b);
    maxima[OF_SCALED_B] = kr_larger(maxima[OF_SCALED_B], kr_quotient(b, m->to_scaled[row]));
    maxima[OF_C] = kr_larger(maxima[OF_C], b * kr_abs(left_scale(m, row)));
    maxima[OF_RIGHT] = kr_larger(maxima[OF_RIGHT], m->to_x[row]);
  }
  team_maxima(m->threads, maxima, COUNT);
  m->is_finite &= maxima[NOT_FINITE] == 0 && maxima[OF_C] <= DBL_MAX;
  m->b_unit = maxima[OF_B];

  const double to_c = kr_quotient(1, maxima[OF_C]);
  const double to_plain = kr_quotient(maxima[OF_C], maxima[OF_B]);
  const double to_scaled = kr_quotient(maxima[OF_C], maxima[OF_SCALED_B]);
  OWN_ROWS(row, m->rows) {
    const kr_complex left = left_scale(m, row);
    const kr_complex b = element_of(job->b.data, place_in(m, &job->b, row));
    EACH_SLOT(slot, &job->pattern, row) {
      const double right = m->to_x[job->pattern.columns[slot]];
      set_element(m->k, slot, multiple_of(right, product_of(left, entry_in(m, slot))));
    }
    set_element(m->c, row, multiple_of(to_c, product_of(left, b)));
    const double inverse = 1 / kr_abs(left);
    m->to_plain[row] = to_plain * inverse;
    m->to_scaled[row] = to_scaled * kr_quotient(inverse, m->to_scaled[row]);
  }
  team_wait(m->threads);

  const double to_unit = 1 / maxima[OF_RIGHT];
  m->x_unit = maxima[OF_C] * maxima[OF_RIGHT];
  OWN_ROWS(row, m->rows) {
    m->to_x[row] *= to_unit;
  }
}

/* The rows that pad a chunk stay zero in every vector. */
KR_STEP_FN void load_member(member *m) {
  const kr_member_solves *job = m->job;
  team_wait(m->threads);
  clear_vector(m, m->c);
  clear_vector(m, m->y);
  clear_vector(m, m->trial);
  load_matrix(m);
  test_symmetry(m);
  scale_system(m);
  if (job->has_guess && m->is_finite && m->b_unit > 0) {
    OWN_ROWS(row, m->rows) {
      const kr_complex x = element_of(job->x.data, place_in(m, &job->x, row));
      set_element(m->trial, row, multiple_of(1 / (m->x_unit * m->to_x[row]), x));
    }
  }
}

/* Returns whether x is finite. */
KR_STEP_FN bool store_solution(const member *m) {
  const kr_member_array *x = &m->job->x;
  double faults[1] = {0};
  OWN_ROWS(row, m->rows) {
    const double unit = m->is_finite ? m->x_unit * m->to_x[row] : 0;
    set_element(x->data, place_in(m, x, row), multiple_of(unit, element_of(m->y, row)));
    faults[0] += !isfinite(kr_abs(element_of(x->data, place_in(m, x, row))));
  }
  team_maxima(m->threads, faults, 1);
  return faults[0] == 0;
}
