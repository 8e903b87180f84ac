/* Arrays of constants, and of evenly spaced numbers. */
#include "krait/create.h"

#include <inttypes.h>

#include "linalg/array/views.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/run.h"

static kr_status zeros(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                       kr_order order, kr_target *target) {
  KR_TRY(kr_target_allocate(target, context, dtype, ndim, shape, order));
  return kr_clear(target->array);
}

kr_status kr_array_zeros(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                         kr_order order, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, zeros(context, dtype, ndim, shape, order, &target));
}

static kr_status full(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                      kr_order order, const kr_array *value, kr_target *target) {
  KR_TRY(kr_array_check(value, "the value"));
  KR_TRY(kr_target_allocate(target, context, dtype, ndim, shape, order));
  return kr_assign(value, target->array);
}

kr_status kr_array_full(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                        kr_order order, const kr_array *value, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, full(context, dtype, ndim, shape, order, value, &target));
}

static kr_status eye(kr_context *context, kr_dtype dtype, const int64_t shape[2], int64_t offset,
                     kr_order order, kr_target *target) {
  KR_TRY(zeros(context, dtype, 2, shape, order, target));
  kr_array diagonal;
  KR_TRY(kr_array_diagonal(target->array, offset, 0, 1, &diagonal));
  const kr_array one = kr_array_scalar(&(uint8_t){1}, KR_BOOL);
  return kr_assign(&one, &diagonal);
}

kr_status kr_array_eye(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                       int64_t offset, kr_order order, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, eye(context, dtype, (int64_t[]){rows, cols}, offset, order, &target));
}

/* Element i is start + i step, except that the final element is exactly `last`. */
typedef struct progression {
  double start, step, last;
  int64_t count;
} progression;

static kr_status plan_linspace(const kr_grid_axis *axis, progression *out) {
  KR_REQUIRE(axis->count >= 0, "the count is %" PRId64, axis->count);
  const double gaps = (double)kr_max(axis->count - 1, 1);
  const double span = axis->stop - axis->start;
  *out = (progression){
      .start = axis->start,
      .step = isfinite(span) || gaps == 1 ? span / gaps : axis->stop / gaps - axis->start / gaps,
      .last = axis->count > 1 ? axis->stop : axis->start,
      .count = axis->count};
  return KR_OK;
}

static kr_status plan_arange(const kr_grid_axis *axis, kr_dtype dtype, progression *out) {
  KR_REQUIRE(axis->step != 0 && isfinite(axis->step), "the step is %g", axis->step);
  KR_REQUIRE(kr_is_inexact(dtype) ||
                 (axis->start == trunc(axis->start) && axis->step == trunc(axis->step)),
             "%s needs a whole start and step, not %g and %g", kr_dtype_name(dtype), axis->start,
             axis->step);
  const double count = fmax(ceil((axis->stop - axis->start) / axis->step), 0);
  KR_REQUIRE(count < (double)KR_MAX_BYTES, "from %g to %g by %g, the size overflows", axis->start,
             axis->stop, axis->step);
  const double step = (axis->start + axis->step) - axis->start; /* as NumPy rounds it */
  *out = (progression){axis->start, step, axis->start + (count - 1) * step, (int64_t)count};
  return KR_OK;
}

/* Doubles represent every integer up to 2^53. */
static bool holds(kr_dtype dtype, double x) {
  return fabs(x) <= 0x1p53 && kr_holds_integer(dtype, (int64_t)floor(x), false);
}

static kr_status plan_axis(const kr_grid_axis *axis, bool is_arange, kr_dtype dtype,
                           progression *out) {
  KR_REQUIRE(isfinite(axis->start) && isfinite(axis->stop), "the ends %g and %g must be finite",
             axis->start, axis->stop);
  KR_TRY(is_arange ? plan_arange(axis, dtype, out) : plan_linspace(axis, out));
  KR_REQUIRE(!kr_is_integer(dtype) || out->count == 0 ||
                 (holds(dtype, out->start) && holds(dtype, out->last)),
             "the numbers from %.17g to %.17g do not all fit %s, or are beyond 2^53", out->start,
             out->last, kr_dtype_name(dtype));
  return KR_OK;
}

/* Writes the progression along one axis of `out`, and repeats it along the others. */
static kr_status fill(const progression *p, int axis, const kr_array *out) {
  kr_array layout = {.ndim = out->ndim - axis, .shape = {p->count}, .strides = {1}};
  for (int k = 1; k < layout.ndim; k++) {
    layout.shape[k] = 1;
  }
  KR_NEW_GRAPH(g);
  const kr_value i = kr_graph_position(g, &layout);
  const kr_value is_last = KR_APPLY(g, equal, i, kr_integer(p->count - 1));
  const kr_value even =
      KR_APPLY(g, add, KR_APPLY(g, multiply, i, kr_real(p->step)), kr_real(p->start));
  const kr_value value = KR_APPLY(g, where, is_last, kr_real(p->last), even);
  return kr_graph_store_in(g, kr_is_integer(out->dtype) ? KR_APPLY(g, floor, value) : value, out);
}

static kr_status vector(kr_context *context, kr_dtype dtype, kr_grid_axis axis, bool is_arange,
                        kr_target *target) {
  progression p;
  KR_TRY(plan_axis(&axis, is_arange, dtype, &p));
  KR_TRY(kr_target_allocate(target, context, dtype, 1, &p.count, KR_C_ORDER));
  return fill(&p, 0, target->array);
}

kr_status kr_array_arange(kr_context *context, kr_dtype dtype, double start, double stop,
                          double step, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner,
                vector(context, dtype, (kr_grid_axis){start, stop, step, 0}, true, &target));
}

kr_status kr_array_linspace(kr_context *context, kr_dtype dtype, double start, double stop,
                            int64_t count, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner,
                vector(context, dtype, (kr_grid_axis){start, stop, 0, count}, false, &target));
}

static kr_status mgrid(kr_context *context, kr_dtype dtype, int ndim, const kr_grid_axis *axes,
                       kr_target *target) {
  KR_REQUIRE(ndim >= 1 && ndim < KR_MAX_NDIM, "the grid has %d axes; 1 to %d are possible", ndim,
             KR_MAX_NDIM - 1);
  KR_REQUIRE(axes, "the axes are null");
  progression progressions[KR_MAX_NDIM];
  int64_t shape[KR_MAX_NDIM] = {ndim};
  for (int k = 0; k < ndim; k++) {
    KR_TRY(plan_axis(&axes[k], axes[k].step != 0, dtype, &progressions[k]));
    shape[k + 1] = progressions[k].count;
  }
  KR_TRY(kr_target_allocate(target, context, dtype, ndim + 1, shape, KR_C_ORDER));
  for (int k = 0; k < ndim; k++) {
    kr_array coordinate = *target->array;
    KR_TRY(kr_select_index(&coordinate, 0, k));
    KR_TRY(fill(&progressions[k], k, &coordinate));
  }
  return KR_OK;
}

kr_status kr_array_mgrid(kr_context *context, kr_dtype dtype, int ndim, const kr_grid_axis *axes,
                         kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, mgrid(context, dtype, ndim, axes, &target));
}
