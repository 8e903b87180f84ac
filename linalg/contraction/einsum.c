/* einsum, and the contractions of two tensors that have names of their own. */
#include "krait/einsum.h"

#include <stdlib.h>

#include "linalg/contraction/plan_builder.h"
#include "linalg/contraction/subscripts.h"

static kr_status plan_labelled(const char *subscripts, int count, const kr_array *operands,
                               kr_labels *labels, kr_target *target, kr_plan_builder *builder) {
  kr_shape shape;
  KR_TRY(kr_read_subscripts(subscripts, count, operands, labels, &shape));
  for (int k = 0; k < count; k++) {
    KR_TRY(kr_builder_add(builder, &operands[k], &labels[k], false));
  }
  KR_TRY(kr_builder_output(builder, &shape, target));
  return kr_builder_plan(builder, target->array, &labels[count]);
}

static kr_status plan_einsum(const char *subscripts, int count, const kr_array *operands,
                             kr_target *target, kr_plan_builder *builder) {
  KR_REQUIRE(count >= 1, "there are %d operands; it needs at least one", count);
  KR_REQUIRE(operands, "the operands are null");
  for (int k = 0; k < count; k++) {
    KR_TRY(kr_builder_check_one(builder, operands, k, "operand"));
  }
  kr_labels *labels = NULL;
  KR_TRY(kr_host_allocate((int64_t)count + 1, sizeof *labels, (void **)&labels));
  const kr_status status = plan_labelled(subscripts, count, operands, labels, target, builder);
  free(labels);
  return status;
}

/* Checks both operands, and gives every axis a distinct label. */
static kr_status start_pair(const kr_array *a, const kr_array *b, kr_labels labels[2],
                            kr_plan_builder *builder) {
  KR_TRY(kr_builder_check(builder, a, "a"));
  KR_TRY(kr_builder_check(builder, b, "b"));
  labels[0] = kr_count_labels(0, a->ndim);
  labels[1] = kr_count_labels(KR_MAX_NDIM, b->ndim);
  return KR_OK;
}

typedef struct pairing {
  int count;
  const int *a_axes, *b_axes;
} pairing;

/* Gives each summed axis of b the label of its axis in a. `*summed` is the set of those labels. */
static kr_status pair_axes(const kr_array *a, const kr_array *b, const pairing *p,
                           kr_labels *b_labels, kr_label_set *summed) {
  KR_REQUIRE(p->count >= 0 && p->count <= a->ndim && p->count <= b->ndim,
             "a has shape %s and b has shape %s, so they have no %d pairs of axes",
             kr_format_shape(a).text, kr_format_shape(b).text, p->count);
  *summed = 0;
  for (int k = 0; k < p->count; k++) {
    int i = p->a_axes ? p->a_axes[k] : a->ndim - p->count + k;
    int j = p->b_axes ? p->b_axes[k] : k;
    KR_TRY(kr_axis_of(a, &i));
    KR_TRY(kr_axis_of(b, &j));
    KR_REQUIRE(!(*summed & kr_only(i)), "axis %d of a is named twice", i + kr_origin());
    KR_REQUIRE(b_labels->at[j] >= KR_MAX_NDIM, "axis %d of b is named twice", j + kr_origin());
    KR_REQUIRE(a->shape[i] == b->shape[j],
               "a has shape %s and b has shape %s; axis %d of a and axis %d of b must agree",
               kr_format_shape(a).text, kr_format_shape(b).text, i + kr_origin(), j + kr_origin());
    b_labels->at[j] = i;
    *summed |= kr_only(i);
  }
  return KR_OK;
}

static kr_status plan_tensordot(const kr_array *a, const kr_array *b, const pairing *p,
                                kr_target *target, kr_plan_builder *builder) {
  kr_labels labels[2];
  kr_label_set summed = 0;
  KR_TRY(start_pair(a, b, labels, builder));
  KR_TRY(pair_axes(a, b, p, &labels[1], &summed));
  const int ndim = a->ndim + b->ndim - 2 * p->count;
  KR_REQUIRE(ndim <= KR_MAX_NDIM, "the result would have %d dimensions; %d are possible", ndim,
             KR_MAX_NDIM);

  kr_labels kept = {0};
  kr_shape shape = {.ndim = ndim};
  for (int k = 0; k < 2; k++) {
    const kr_array *operand = k == 0 ? a : b;
    KR_TRY(kr_builder_add(builder, operand, &labels[k], false));
    for (int axis = 0; axis < operand->ndim; axis++) {
      if (!(summed & kr_only(labels[k].at[axis]))) {
        shape.extents[kept.count] = operand->shape[axis];
        kr_push_label(&kept, labels[k].at[axis]);
      }
    }
  }
  KR_TRY(kr_builder_output(builder, &shape, target));
  return kr_builder_plan(builder, target->array, &kept);
}

/* The array's extent on `axis`, after padding its shape with leading ones to `ndim` axes. */
static int64_t extent_on(const kr_array *array, int ndim, int axis) {
  const int own = axis - (ndim - array->ndim);
  return own >= 0 ? array->shape[own] : 1;
}

/* Computes the outer product, into a view of the result with each axis split in two. */
static kr_status plan_kron(const kr_array *a, const kr_array *b, kr_target *target,
                           kr_plan_builder *builder) {
  kr_labels labels[2];
  KR_TRY(start_pair(a, b, labels, builder));
  KR_TRY(kr_builder_add(builder, a, &labels[0], false));
  KR_TRY(kr_builder_add(builder, b, &labels[1], false));
  kr_shape shape = {.ndim = (int)kr_max(a->ndim, b->ndim)};
  KR_REQUIRE(2 * shape.ndim <= KR_MAX_NDIM,
             "a has shape %s and b has shape %s; each can have at most %d axes",
             kr_format_shape(a).text, kr_format_shape(b).text, KR_MAX_NDIM / 2);
  for (int axis = 0; axis < shape.ndim; axis++) {
    KR_REQUIRE(!__builtin_mul_overflow(extent_on(a, shape.ndim, axis),
                                       extent_on(b, shape.ndim, axis), &shape.extents[axis]),
               "the size of the result overflows");
  }
  KR_TRY(kr_builder_output(builder, &shape, target));

  const kr_array *out = target->array;
  kr_array view = *out;
  kr_labels split = {0};
  for (int k = 0; k < 2; k++) {
    const kr_array *operand = k == 0 ? a : b;
    for (int own = 0; own < operand->ndim; own++) {
      const int axis = own + shape.ndim - operand->ndim;
      const bool has_stride = operand->shape[own] > 1 && kr_element_count(out) > 0;
      view.shape[split.count] = operand->shape[own];
      view.strides[split.count] =
          has_stride ? out->strides[axis] * (k == 0 ? extent_on(b, shape.ndim, axis) : 1) : 0;
      kr_push_label(&split, labels[k].at[own]);
    }
  }
  view.ndim = split.count;
  return kr_builder_plan(builder, &view, &split);
}

kr_status kr_einsum(const char *subscripts, int count, const kr_array *operands,
                    const kr_array *out) {
  KR_RUN_INTO(out, plan_einsum(subscripts, count, operands, &target, &builder));
}

kr_status kr_einsum_new(const char *subscripts, int count, const kr_array *operands, kr_array *out,
                        kr_buffer **owner) {
  KR_RUN_NEW(out, owner, plan_einsum(subscripts, count, operands, &target, &builder));
}

kr_status kr_einsum_prepare(const char *subscripts, int count, const kr_array *operands,
                            const kr_array *result, kr_prepared **out) {
  KR_KEEP_INTO(result, out, plan_einsum(subscripts, count, operands, &target, &builder));
}

kr_status kr_tensordot(const kr_array *a, const kr_array *b, int count, const int *a_axes,
                       const int *b_axes, const kr_array *out) {
  KR_RUN_INTO(out, plan_tensordot(a, b, &(pairing){count, a_axes, b_axes}, &target, &builder));
}

kr_status kr_tensordot_new(const kr_array *a, const kr_array *b, int count, const int *a_axes,
                           const int *b_axes, kr_array *out, kr_buffer **owner) {
  KR_RUN_NEW(out, owner,
             plan_tensordot(a, b, &(pairing){count, a_axes, b_axes}, &target, &builder));
}

kr_status kr_outer(const kr_array *a, const kr_array *b, const kr_array *out) {
  KR_RUN_INTO(out, plan_tensordot(a, b, &(pairing){0}, &target, &builder));
}

kr_status kr_outer_new(const kr_array *a, const kr_array *b, kr_array *out, kr_buffer **owner) {
  KR_RUN_NEW(out, owner, plan_tensordot(a, b, &(pairing){0}, &target, &builder));
}

kr_status kr_kron(const kr_array *a, const kr_array *b, const kr_array *out) {
  KR_RUN_INTO(out, plan_kron(a, b, &target, &builder));
}

kr_status kr_kron_new(const kr_array *a, const kr_array *b, kr_array *out, kr_buffer **owner) {
  KR_RUN_NEW(out, owner, plan_kron(a, b, &target, &builder));
}
