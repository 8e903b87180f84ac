#include "linalg/fourier/transform.h"

#include "linalg/array/views.h"

kr_status kr_check_can_transform(const kr_context *context) {
  return context->backend->dense.transform
             ? KR_OK
             : KR_FAIL(KR_UNSUPPORTED,
                       "Fourier transforms on %s need FFTW, and Krait was built without it",
                       context->name);
}

static bool has_whole_strides(const kr_array *array) {
  bool whole = true;
  for (int axis = 0; axis < array->ndim; axis++) {
    whole &= array->shape[axis] == 1 || array->strides[axis] % kr_scalar_size(array->dtype) == 0;
  }
  return whole;
}

/* Flattens the batch to one axis, and gives axes of length 1 their C-order strides. Returns whether
   each member is then a slice of a C-order array, as cuFFT's advanced layout requires. */
static bool nest(kr_array *array, int rank) {
  kr_array batch = *array;
  batch.ndim -= rank;
  if (!kr_try_to_flatten(&batch)) {
    return false;
  }
  kr_remove_axes(array, 0, array->ndim - rank);
  (void)kr_insert_axes(array, 0, 1, batch.shape);
  array->strides[0] = batch.strides[0];

  int64_t inner = kr_scalar_size(array->dtype);
  int64_t span = inner;
  bool is_nested =
      (uintptr_t)array->data % (uintptr_t)kr_scalar_size(kr_complex_type(array->dtype)) == 0;
  for (int axis = rank; axis >= 0 && is_nested; axis--) {
    const int64_t stride = array->strides[axis] =
        array->shape[axis] == 1 ? span : array->strides[axis];
    is_nested = axis == 0 ? stride > 0 : stride >= span && stride % inner == 0;
    inner = stride;
    span = stride * array->shape[axis];
  }
  return is_nested;
}

/* Whether the back end can transform the array without a copy, and if so through which `view`. */
static bool fits(const kr_context *context, int rank, const kr_array *array, kr_array *view) {
  *view = *array;
  return has_whole_strides(array) && (context->backend->transforms_any_strides || nest(view, rank));
}

/* FFTW 3.3.10's planner can recurse without end on an output that runs backward. */
static bool runs_forward(const kr_array *array) {
  bool forward = true;
  for (int axis = 0; axis < array->ndim; axis++) {
    forward &= array->shape[axis] == 1 || array->strides[axis] > 0;
  }
  return forward;
}

kr_status kr_run_transform(kr_context *context, kr_transform transform, int rank,
                           const kr_array *from, const kr_array *to) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_fourier f = {.transform = transform, .rank = rank};
  kr_array result = *to;
  if (!runs_forward(to) || !fits(context, rank, to, &f.to)) {
    KR_TRY(kr_scope_array(&scope, context, to->dtype, to->ndim, to->shape, &result));
    fits(context, rank, &result, &f.to);
  }
  if (!fits(context, rank, from, &f.from) ||
      (kr_may_overlap(from, &result) && !kr_coincides(from, &result))) {
    kr_array copy;
    KR_TRY(kr_scope_copy(&scope, context, from, &copy));
    fits(context, rank, &copy, &f.from);
  }
  KR_TRY(KR_BACKEND(context, dense.transform, &f));
  KR_TRY(kr_scope_scratch(&scope, context, f.scratch_bytes, &f.scratch));
  KR_TRY(KR_BACKEND(context, dense.transform, &f));
  return result.data == to->data ? KR_OK : kr_copy(&result, to);
}
