/* The sweeps of kernels/ops/sweep.h, a block at a time. */

enum { MOST_AT_ONCE = 5 }; /* terms, each with its factor in registers */

SPECIALIZED pack sum_of_terms(const pack *factors, const real *const *x, int64_t at, int64_t count,
                              int terms, int reals) {
  pack sum = {0};
  UNROLL for (int t = 0; t < terms; t++) {
    const pack value = load_up_to(x[t] + at, count);
    sum = t == 0 ? times(factors[t], value, reals) : sum + times(factors[t], value, reals);
  }
  return sum;
}

SPECIALIZED void add_up(const kr_term *given, int64_t at, int64_t count, real *out, int terms,
                        int reals) {
  pack factors[MOST_AT_ONCE];
  const real *x[MOST_AT_ONCE];
  UNROLL for (int t = 0; t < terms; t++) {
    factors[t] = repeat((const real[]){(real)given[t].factor.re, (real)given[t].factor.im}, reals);
    x[t] = given[t].vector;
  }
  const int64_t end = at + count;
  for (; at + PACK_REALS <= end; at += PACK_REALS) {
    store(out + at, sum_of_terms(factors, x, at, PACK_REALS, terms, reals));
  }
  if (at < end) {
    const pack last = sum_of_terms(factors, x, at, end - at, terms, reals);
    memcpy(out + at, &last, (size_t)(end - at) * sizeof(real));
  }
}

/* A block of out = the sum of from 1 to MOST_AT_ONCE terms. */
static void add_terms(const kr_term *terms, int term_count, int64_t at, int64_t count, real *out) {
  bool is_complex = false;
  for (int t = 0; t < term_count; t++) {
    is_complex |= terms[t].factor.im != 0;
  }
  UNROLL for (int known = 1; known <= MOST_AT_ONCE; known++) {
    if (term_count == known && is_complex) {
      add_up(terms, at, count, out, known, 2);
    } else if (term_count == known) {
      add_up(terms, at, count, out, known, 1);
    }
  }
}

static void run_lincomb(const kr_lincomb *lincomb, int64_t at, int64_t count) {
  kr_term terms[KR_MAX_TERMS];
  int present = 0;
  for (int t = 0; t < KR_MAX_TERMS; t++) {
    terms[present] = lincomb->terms[t];
    present += terms[present].vector != NULL;
  }
  add_terms(terms, present, at, count, lincomb->out);
}

static void add_dot(const kr_dot_pair *pair, int64_t at, int64_t count, bool is_complex,
                    double *sum) {
  const real *x = (const real *)pair->x + at;
  const real *y = (const real *)pair->y + at;
  if (!is_complex || pair->pairing == KR_REAL_PART) {
    sum[0] += dot_block(x, y, count);
    return;
  }

  /* x times the real parts of y, and times its imaginary parts. */
  pack by_part[2] = {0};
  for (int64_t i = 0; i < count; i += PACK_REALS) {
    const pack left = load_up_to(x + i, count - i);
    const pack right = load_up_to(y + i, count - i);
    by_part[0] += left * spread(right, 0);
    by_part[1] += left * spread(right, 1);
  }
  const double sign = pair->pairing == KR_BILINEAR ? 1 : -1; /* of x's imaginary parts */
  UNROLL for (int i = 0; i < PACK_REALS; i += 2) {
    sum[0] += by_part[0][i] - sign * by_part[1][i + 1];
    sum[1] += by_part[1][i] + sign * by_part[0][i + 1];
  }
}

static void sweep(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_sweep *job = arguments;
  const int64_t dots = kr_count_dots(job);
  NEW_TERM_BATCH(batch);
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    if (job->matrix) {
      multiply_into(job->matrix, &batch, job->source, at, count, job->product);
    }
    for (int k = 0; k < KR_MAX_LINCOMBS; k++) {
      if (job->lincombs[k].out) {
        run_lincomb(&job->lincombs[k], at, count);
      }
    }
    for (int64_t k = 0; k < dots; k++) {
      add_dot(&job->dots[k], at, count, kr_is_complex(job->space.dtype), sums + 2 * k);
    }
  }
}

static void sweep_batch(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_sweep_batch *job = arguments;
  (void)sums;
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    for (int k = 0; k < job->count; k++) {
      run_lincomb(&job->lincombs[k][0], at, count);
      run_lincomb(&job->lincombs[k][1], at, count);
    }
  }
}
