/* The public transforms. */
#include "linalg/fourier/transform.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/run.h"

static kr_status check_request(kr_transform transform, int rank, const kr_array *x) {
  KR_REQUIRE(transform >= KR_FFT && transform <= KR_IRFFT, "%d is not a kr_transform",
             (int)transform);
  KR_TRY(kr_array_check(x, "x"));
  KR_REQUIRE(rank >= 1 && rank <= KR_MAX_FOURIER_RANK && rank <= x->ndim,
             "the rank is %d and x has shape %s; 1 to %d of its axes can be transformed", rank,
             kr_format_shape(x).text, KR_MAX_FOURIER_RANK);
  KR_TRY(kr_check_scalar_type(x->dtype, "x"));
  KR_REQUIRE(transform != KR_RFFT || !kr_is_complex(x->dtype),
             "x is %s, but KR_RFFT is for real data", kr_dtype_name(x->dtype));
  return KR_OK;
}

/* The shape of the result, and the number of points of one transform. */
static kr_status find_shape(kr_transform transform, int rank, const kr_array *x,
                            const kr_array *out, kr_shape *result, double *points) {
  *result = kr_shape_of(x);
  int64_t *last = &result->extents[x->ndim - 1];
  if (transform == KR_IRFFT) {
    const bool is_odd = out && out->ndim == x->ndim && out->shape[x->ndim - 1] == 2 * *last - 1;
    *last = 2 * *last - 2 + is_odd;
  }
  *points = 1;
  for (int axis = x->ndim - rank; axis < x->ndim; axis++) {
    KR_REQUIRE(result->extents[axis] > 0, "x has shape %s, which leaves axis %d with no points",
               kr_format_shape(x).text, axis);
    *points *= (double)result->extents[axis];
  }
  *last = transform == KR_RFFT ? *last / 2 + 1 : *last;
  return KR_OK;
}

static kr_status fft(kr_transform transform, int rank, const kr_array *x, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  KR_TRY(check_request(transform, rank, x));
  const kr_array *out = target->array;
  const kr_dtype complex_type = kr_complex_type(x->dtype);
  const kr_dtype dtype = transform == KR_IRFFT ? kr_real_type(x->dtype) : complex_type;
  kr_shape shape;
  double points = 0;
  KR_TRY(find_shape(transform, rank, x, out, &shape, &points));
  KR_REQUIRE(!out || out->dtype == dtype, "x is %s, so the result is %s, but out is %s",
             kr_dtype_name(x->dtype), kr_dtype_name(dtype), kr_dtype_name(out->dtype));
  kr_operand_context common = {0};
  KR_TRY(kr_operand_context_add(&common, x, "x"));
  KR_TRY(out ? kr_operand_context_add(&common, out, "out") : KR_OK);
  KR_TRY(kr_check_can_transform(common.context));
  KR_TRY(kr_target_prepare(target, common.context, dtype, &shape));
  out = target->array;
  if (kr_element_count(out) == 0) {
    return KR_OK;
  }

  kr_array from = *x;
  if (transform == KR_IRFFT || (transform != KR_RFFT && x->dtype != complex_type)) {
    KR_TRY(kr_scope_convert(&scope, x, common.context, complex_type, &from));
  }
  KR_TRY(kr_run_transform(common.context, transform, rank, &from, out));
  return transform == KR_IFFT || transform == KR_IRFFT ? kr_scale(out, 1 / points) : KR_OK;
}

kr_status kr_fft(kr_transform transform, int rank, const kr_array *x, const kr_array *out) {
  KR_RETURN_INTO(out, fft(transform, rank, x, &target));
}

kr_status kr_fft_new(kr_transform transform, int rank, const kr_array *x, kr_array *out,
                     kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, fft(transform, rank, x, &target));
}
