/* The work of kernels/ops/relaxation.h. */

static const real *block_or(const real *absent, const void *vector, int64_t at) {
  return vector ? (const real *)vector + at : absent;
}

static void relax(const void *arguments, int64_t begin, int64_t end, double *sums) {
  static const real zeros[KR_BLOCK];
  const kr_relaxation *job = arguments;
  const real keep = (real)job->keep;
  const real keep_older = (real)job->keep_older;
  const real step = (real)job->step;
  const real shift = (real)job->shift;
  (void)sums;

  NEW_TERM_BATCH(batch);
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    _Alignas(PACK_BYTES) real block[KR_BLOCK];
    if (job->matrix) {
      multiply_block(job->matrix, &batch, job->source, at, count, block);
    } else {
      memcpy(block, block_or(zeros, job->source, at), (size_t)count * sizeof(real));
    }

    const real *b = block_or(zeros, job->b, at);
    const real *x = block_or(zeros, job->x, at);
    const real *older = block_or(zeros, job->older, at);
    const real *weights = block_or(NULL, job->weights, at);
    for (int64_t i = 0; i < count; i++) {
      const real residual = b[i] + shift * x[i] - block[i];
      block[i] =
          keep * x[i] + keep_older * older[i] + step * (weights ? weights[i] * residual : residual);
    }
    memcpy((real *)job->out + at, block, (size_t)count * sizeof(real));
  }
}
