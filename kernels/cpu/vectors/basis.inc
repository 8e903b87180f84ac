/* mdot and maxpy. Reading four basis vectors at a time uses more of the memory bandwidth. */

enum { AT_ONCE = MOST_AT_ONCE - 1 };

/* sums[4 k + 2 t] += v[k] . targets[t] */
SPECIALIZED void mdot_some(const kr_basis *basis, int64_t first, int64_t at, int64_t count,
                           const real *const targets[2], double *sums, int vectors) {
  const real *v[AT_ONCE];
  UNROLL for (int k = 0; k < vectors; k++) {
    v[k] = (const real *)kr_basis_at(basis, first + k) + at;
  }
  pack chains[AT_ONCE][2] = {0};
  int64_t i = 0;
  for (; i + PACK_REALS <= count; i += PACK_REALS) {
    UNROLL for (int k = 0; k < vectors; k++) {
      chains[k][0] += load(v[k] + i) * load(targets[0] + i);
      chains[k][1] += load(v[k] + i) * load(targets[1] + i);
    }
  }
  UNROLL for (int64_t k = 0; k < vectors; k++) {
    UNROLL for (int64_t t = 0; t < 2; t++) {
      double sum = horizontal_sum(chains[k][t]);
      for (int64_t rest = i; rest < count; rest++) {
        sum += v[k][rest] * targets[t][rest];
      }
      sums[4 * k + 2 * t] += sum;
    }
  }
}

static void mdot_group(const kr_basis *basis, int64_t first, int64_t at, int64_t count,
                       const real *const targets[2], double *sums) {
  UNROLL for (int known = 1; known <= AT_ONCE; known++) {
    if (kr_min(basis->count - first, AT_ONCE) == known) {
      mdot_some(basis, first, at, count, targets, sums, known);
    }
  }
}

/* The imaginary part of x^H y is the real part of x^H (-i y). */
static void times_minus_i(const real *y, int64_t count, real *restrict rotated) {
  for (int64_t i = 0; i + 1 < count; i += 2) {
    rotated[i] = y[i + 1];
    rotated[i + 1] = -y[i];
  }
}

static void mdot(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_mdot_arguments *job = arguments;
  const bool is_complex = kr_is_complex(job->basis->space.dtype);
  _Alignas(PACK_BYTES) real work[2][KR_BASIS_BLOCK];
  for (int64_t at = begin; at < end; at += KR_BASIS_BLOCK) {
    const int64_t count = kr_min(KR_BASIS_BLOCK, end - at);
    const real *const targets[2] = {(const real *)job->x + at, (const real *)job->y + at};
    const real *const rotated[2] = {work[0], work[1]};
    for (int t = 0; is_complex && t < 2; t++) {
      times_minus_i(targets[t], count, work[t]);
    }
    for (int64_t first = 0; first < job->basis->count; first += AT_ONCE) {
      mdot_group(job->basis, first, at, count, targets, sums + 4 * first);
      if (is_complex) {
        mdot_group(job->basis, first, at, count, rotated, sums + 4 * first + 1);
      }
    }
  }
}

static void maxpy(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_maxpy *job = arguments;
  real *out = job->out;
  for (int64_t at = begin; at < end; at += KR_BASIS_BLOCK) {
    const int64_t count = kr_min(KR_BASIS_BLOCK, end - at);
    kr_term terms[MOST_AT_ONCE] = {job->term};
    int held = job->term.vector != NULL;
    for (int64_t k = 0; k < job->basis.count; k++) {
      terms[held++] = (kr_term){job->factors[k], kr_basis_at(&job->basis, k)};
      if (held == MOST_AT_ONCE || k + 1 == job->basis.count) {
        add_terms(terms, held, at, count, out);
        terms[0] = (kr_term){{1, 0}, out};
        held = 1;
      }
    }
    sums[0] += dot_block(out + at, out + at, count);
  }
}
