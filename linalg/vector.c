#include "linalg/vector.h"

#include "kernels/error.h"

kr_status kr_finish_sums(kr_context *context, kr_sums *sums) {
  /* A context is a single process, whose back end has made the whole sum. */
  (void)context;
  (void)sums;
  return KR_OK;
}

kr_status kr_vector_clear(kr_context *context, kr_space space, void *x) {
  return KR_RUN(context, clear, x, (size_t)kr_space_bytes(space));
}

kr_status kr_vector_combine(kr_context *context, const kr_combination *combination) {
  return KR_RUN(context, combine, combination, NULL);
}

static kr_status sum_squares(kr_context *context, const kr_combination *combination, double *sum) {
  kr_sums sums;
  KR_TRY(KR_RUN(context, combine, combination, &sums));
  KR_TRY(kr_finish_sums(context, &sums));
  *sum = sums.first;
  return KR_OK;
}

/* One pass is enough unless the squares leave the range of a double, or come so near its bottom
   that those which underflowed could matter. A second then scales by a power of two, which is
   exact. */
kr_status kr_vector_combine_norm(kr_context *context, const kr_combination *combination,
                                 double *norm) {
  const double safe_minimum = 0x1p-900;
  const double rescale = 0x1p600;

  double sum = 0;
  KR_TRY(sum_squares(context, combination, &sum));
  double factor = 1;
  if (isinf(sum) || sum < safe_minimum) {
    factor = isinf(sum) ? 1 / rescale : rescale;
    const void *result = combination->out ? combination->out : combination->terms[0].vector;
    const kr_combination scaled = {combination->space, .terms = {kr_times(factor, result)}};
    KR_TRY(sum_squares(context, &scaled, &sum));
  }
  *norm = sqrt(sum) / factor;
  return KR_OK;
}

kr_status kr_vector_norm(kr_context *context, kr_space space, const void *x, double *norm) {
  return kr_vector_combine_norm(context, &(kr_combination){space, .terms = {kr_times(1, x)}}, norm);
}

kr_status kr_vector_dot(kr_context *context, kr_space space, const void *x, const void *y,
                        double *dot) {
  kr_sums sums;
  KR_TRY(KR_RUN(context, dot, kr_real_view(space), x, y, &sums));
  KR_TRY(kr_finish_sums(context, &sums));
  *dot = sums.first;
  return KR_OK;
}
