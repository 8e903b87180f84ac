/* Gathers and scatters. Their ranges are of the part's real view. */

SPECIALIZED void gather_range(const kr_gather_scatter *job, int64_t begin, int64_t end, int reals) {
  const real *whole = job->whole;
  real *restrict part = job->part;
  for (int64_t k = begin / reals; k < end / reals; k++) {
    for (int i = 0; i < reals; i++) {
      part[k * reals + i] = whole[(int64_t)job->indices[k] * reals + i];
    }
  }
}

static void gather(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_gather_scatter *job = arguments;
  (void)sums;
  if (kr_is_complex(job->space.dtype)) {
    gather_range(job, begin, end, 2);
  } else {
    gather_range(job, begin, end, 1);
  }
}

/* Consecutive indices, as on the face of a grid, need no indirect addressing. */
static bool are_consecutive(const int32_t *indices, int64_t count) {
  int32_t gaps = 0;
  for (int64_t k = 1; k < count; k++) {
    gaps |= indices[k] - indices[k - 1] - 1;
  }
  return gaps == 0;
}

SPECIALIZED double scatter_block(const kr_gather_scatter *job, const real *part, int64_t at,
                                 int64_t count, int reals) {
  const int32_t *indices = job->indices + at / reals;
  const real *partner = job->partner;
  const real factor = (real)job->factor;
  real *restrict whole = job->whole;
  if (are_consecutive(indices, count / reals)) {
    const int64_t first = (int64_t)indices[0] * reals;
    for (int64_t i = 0; i < count; i++) {
      whole[first + i] += factor * part[i];
    }
    return partner ? factor * dot_block(partner + first, part, count) : 0;
  }

  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    const int64_t place = (int64_t)indices[i / reals] * reals + i % reals;
    whole[place] += factor * part[i];
    sum += partner ? partner[place] * part[i] : 0;
  }
  return factor * sum;
}

static void scatter(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_gather_scatter *job = arguments;
  NEW_TERM_BATCH(batch);
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    _Alignas(PACK_BYTES) real block[KR_BLOCK];
    if (job->matrix) {
      multiply_block(job->matrix, &batch, job->source, at, count, block);
    }
    const real *part = job->matrix ? block : (const real *)job->part + at;
    sums[0] += kr_is_complex(job->space.dtype) ? scatter_block(job, part, at, count, 2)
                                               : scatter_block(job, part, at, count, 1);
  }
}
