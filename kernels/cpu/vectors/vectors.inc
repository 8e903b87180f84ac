/* Linear combinations in double precision. */

static void add_term(const kr_term *term, int64_t at, int64_t count, double *restrict sum) {
  const real *x = (const real *)term->vector + at;
  const kr_complex factor = term->factor;
  for (int64_t i = 0; i < count; i++) {
    sum[i] += factor.re * x[i];
  }
  if (factor.im != 0) {
    for (int64_t i = 0; i + 1 < count; i += 2) {
      sum[i] -= factor.im * x[i + 1];
      sum[i + 1] += factor.im * x[i];
    }
  }
}

static double sum_of_squares(const double block[KR_BLOCK]) {
  enum { CHAINS = 16 };
  double chains[CHAINS] = {0};
  for (int i = 0; i < KR_BLOCK; i += CHAINS) {
    for (int c = 0; c < CHAINS; c++) {
      chains[c] += block[i + c] * block[i + c];
    }
  }
  double sum = 0;
  for (int c = 0; c < CHAINS; c++) {
    sum += chains[c];
  }
  return sum;
}

static void combine(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_combination *job = arguments;
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    double block[KR_BLOCK] = {0};
    for (int t = 0; t < KR_MAX_TERMS; t++) {
      if (job->terms[t].vector) {
        add_term(&job->terms[t], at, count, block);
      }
    }
    if (job->weights) {
      const real *weights = (const real *)job->weights + at;
      for (int64_t i = 0; i < count; i++) {
        block[i] *= weights[i];
      }
    }
    if (job->out) {
      real *out = (real *)job->out + at;
      for (int64_t i = 0; i < count; i++) {
        out[i] = (real)block[i];
      }
    }
    sums[0] += sum_of_squares(block);
  }
}

static void convert(const void *arguments, int64_t begin, int64_t end, double *sums) {
  typedef __typeof__(_Generic((real)0, float : 0.0, double : 0.0F)) other;
  (void)sums;
  const kr_conversion *job = arguments;
  const double factor = job->factor;
  const real *from = job->from;
  other *out = job->out;
  for (int64_t i = begin; i < end; i++) {
    out[i] = (other)(factor * from[i]);
  }
}
