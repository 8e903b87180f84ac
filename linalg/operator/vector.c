#include "linalg/operator/vector.h"

#include <string.h>

#include "kernels/base/error.h"
#include "kernels/setup/passes.h"

kr_status kr_vector_clear(kr_context *context, kr_space space, void *x) {
  return KR_BACKEND_DEFERRED(context, memory.clear, x, (size_t)kr_space_bytes(space));
}

kr_status kr_vector_fill(kr_context *context, kr_space space, double value, void *x) {
  const kr_space reals = kr_real_view(space);
  const kr_row_task fill = {KR_ROWS_FILL,
                            {reals.dtype, .rows = reals.length},
                            .dtype = reals.dtype,
                            .factor = value,
                            .out = x};
  return space.length > 0 ? KR_BACKEND_DEFERRED(context, sparse.row_task, &fill, NULL) : KR_OK;
}

kr_status kr_vector_combine(kr_context *context, const kr_combination *combination) {
  return KR_BACKEND_DEFERRED(context, vectors.combine, combination, NULL);
}

kr_status kr_vector_scale(kr_context *context, kr_space space, double factor, const void *x,
                          void *out) {
  return kr_vector_combine(context, &(kr_combination){space, {kr_times(factor, x)}, .out = out});
}

kr_status kr_vector_convert(kr_context *context, kr_space space, double factor, const void *x,
                            void *out) {
  const kr_conversion conversion = {kr_real_view(space), factor, x, out};
  return space.length > 0 ? KR_BACKEND_DEFERRED(context, vectors.convert, &conversion) : KR_OK;
}

kr_status kr_vector_add(kr_context *context, kr_space space, double factor, const void *x,
                        void *sum) {
  return kr_vector_combine(
      context, &(kr_combination){space, {kr_times(factor, x), kr_times(1, sum)}, .out = sum});
}

static kr_status sum_squares(kr_context *context, const kr_combination *combination, double *sum) {
  kr_sums sums = {0, 0};
  KR_TRY(KR_BACKEND_DEFERRED(context, vectors.combine, combination, &sums));
  KR_TRY(kr_allreduce_sum(context, &sums, sizeof sums));
  *sum = sums.first;
  return KR_OK;
}

/* One pass is enough unless the sum of squares overflows, or is so small that squares which
   underflowed could matter. A second pass then scales by a power of two, which is exact. */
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

double kr_unit_scale(double norm) {
  const int largest_exponent = 1000;
  return norm > 0 ? ldexp(1, (int)kr_max(-largest_exponent, kr_min(-ilogb(norm), largest_exponent)))
                  : 1;
}

kr_status kr_vector_sweep_local(kr_context *context, const kr_sweep *sweep,
                                kr_complex dots[KR_MAX_DOTS]) {
  return KR_BACKEND_DEFERRED(context, vectors.sweep, sweep, dots);
}

kr_status kr_vector_sweep(kr_context *context, const kr_sweep *sweep, double complex *dots) {
  const int count = kr_count_dots(sweep);
  kr_complex sums[KR_MAX_DOTS];
  KR_TRY(kr_vector_sweep_local(context, sweep, sums));
  KR_TRY(count > 0 ? kr_allreduce_sum(context, sums, (size_t)count * sizeof *sums) : KR_OK);
  for (int k = 0; k < count; k++) {
    dots[k] = kr_number_of(sums[k]);
  }
  return KR_OK;
}

kr_status kr_vector_dot(kr_context *context, kr_space space, kr_dot_pair pair,
                        double complex *dot) {
  return kr_vector_sweep(context, &(kr_sweep){space, .dots = {pair}}, dot);
}

kr_status kr_vector_randomize_for(kr_context *context, kr_space space, uint64_t seed,
                                  const void *weights, void *x) {
  const kr_space real = kr_real_view(space);
  const int32_t items = (int32_t)kr_min(real.length, INT32_MAX);
  const kr_random_vector job = {real.dtype, real.length, items, (int64_t)kr_rank(context) << 36,
                                seed,       weights,     x};
  const kr_pass pass = {KR_PASS_randomize, .count = items, .work = real.length, .arguments = &job};
  return KR_BACKEND_DEFERRED(context, setup.pass, &pass, NULL);
}

kr_status kr_vector_randomize(kr_context *context, kr_space space, uint64_t seed, void *x) {
  return kr_vector_randomize_for(context, space, seed, NULL, x);
}

static kr_basis group_from(const kr_basis *basis, int64_t first) {
  return kr_basis_part(basis, first, kr_min(basis->count - first, KR_MAX_BASIS));
}

static kr_status mdot_locally(kr_context *context, const kr_basis *basis, const void *x,
                              const void *y, double complex (*out)[2]) {
  for (int64_t first = 0; first < basis->count; first += KR_MAX_BASIS) {
    const kr_basis group = group_from(basis, first);
    kr_complex sums[KR_MAX_BASIS][2];
    KR_TRY(KR_BACKEND_DEFERRED(context, vectors.mdot, &group, x, y, sums));
    memcpy(out + first, sums, (size_t)group.count * sizeof *sums);
  }
  return KR_OK;
}

kr_status kr_basis_mdot(kr_context *context, const kr_basis *basis, const void *x, const void *y,
                        double complex (*out)[2]) {
  KR_TRY(mdot_locally(context, basis, x, y, out));
  return kr_allreduce_sum(context, out, (size_t)basis->count * sizeof *out);
}

kr_status kr_arnoldi_mdot(kr_context *context, const kr_basis *basis, const void *x, const void *y,
                          double complex (*out)[2]) {
  KR_TRY(mdot_locally(context, basis, x, y, out));
  return kr_allreduce_after_spmv(context, (double *)out, 4 * (int)basis->count);
}

kr_status kr_basis_maxpy(kr_context *context, const kr_basis *basis, const double complex *factors,
                         kr_term term, void *out, double *norm) {
  kr_sums squares = {0, 0};
  for (int64_t first = 0; first < basis->count; first += KR_MAX_BASIS) {
    kr_maxpy group = {group_from(basis, first), .term = first > 0 ? kr_times(1, out) : term,
                      .out = out};
    memcpy(group.factors, factors + first, (size_t)group.basis.count * sizeof *factors);
    const bool is_last = first + KR_MAX_BASIS >= basis->count;
    KR_TRY(KR_BACKEND_DEFERRED(context, vectors.maxpy, &group, norm && is_last ? &squares : NULL));
  }
  if (norm) {
    KR_TRY(kr_allreduce_sum(context, &squares, sizeof squares));
    *norm = sqrt(squares.first);
  }
  return KR_OK;
}

kr_status kr_basis_remove(kr_context *context, const kr_basis *basis, void *x) {
  for (int64_t first = 0; first < basis->count; first += KR_MAX_BASIS) {
    const kr_basis group = group_from(basis, first);
    double complex products[KR_MAX_BASIS][2];
    double complex factors[KR_MAX_BASIS];
    KR_TRY(kr_basis_mdot(context, &group, x, x, products));
    for (int64_t k = 0; k < group.count; k++) {
      factors[k] = -products[k][0];
    }
    KR_TRY(kr_basis_maxpy(context, &group, factors, kr_times(1, x), x, NULL));
  }
  return KR_OK;
}
