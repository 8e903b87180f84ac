/* Selection by a mask. A prefix sum of the mask gives each selected element its output position. */
#include "krait/select.h"
#include "linalg/array/views.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

typedef struct selection {
  kr_context *context;
  int ndim;             /* of the mask as it was given */
  kr_array mask;        /* with axes of length 1 for the rest of the array's */
  kr_array prefix_sums; /* the inclusive prefix sum of `mask`, in the same shape */
  int64_t count;
} selection;

static kr_status start_selection(const kr_array *array, const kr_array *mask, const kr_array *other,
                                 const char *other_name, selection *s) {
  KR_TRY(kr_array_check(array, "the array"));
  KR_TRY(kr_array_check(mask, "the mask"));
  kr_array leading = *array;
  leading.ndim = (int)kr_min(array->ndim, mask->ndim);
  KR_REQUIRE(kr_same_shape(&leading, mask),
             "the mask has shape %s, which is not that of the first axes of the array's %s",
             kr_format_shape(mask).text, kr_format_shape(array).text);
  kr_operand_context common = {0};
  KR_TRY(kr_operand_context_add(&common, array, "the array"));
  KR_TRY(kr_operand_context_add(&common, mask, "the mask"));
  KR_TRY(other ? kr_operand_context_add(&common, other, other_name) : KR_OK);
  *s = (selection){.context = common.context, .ndim = mask->ndim, .mask = *mask};
  return mask->ndim > 0 ? kr_insert_axes(&s->mask, mask->ndim, array->ndim - mask->ndim, NULL)
                        : KR_OK;
}

static kr_status check_is_boolean(const kr_array *mask) {
  KR_REQUIRE(mask->dtype == KR_BOOL, "the mask is %s %s, not bool", kr_dtype_name(mask->dtype),
             kr_format_shape(mask).text);
  return KR_OK;
}

static kr_value is_selected(kr_graph *graph, const selection *s) {
  return kr_graph_cast(graph, kr_graph_load(graph, &s->mask, "the mask"), KR_BOOL);
}

static kr_status count_selected(selection *s, kr_scope *scope) {
  KR_TRY(kr_scope_array(scope, s->context, KR_I64, s->mask.ndim, s->mask.shape, &s->prefix_sums));
  kr_array flat =
      kr_array_vector(s->context, s->prefix_sums.data, KR_I64, kr_element_count(&s->prefix_sums));
  if (flat.shape[0] == 0) {
    return KR_OK;
  }
  KR_NEW_GRAPH(g);
  kr_target target;
  KR_TRY(kr_graph_accumulate(g, KR_SUM, is_selected(g, s), KR_FLAT, kr_target_at(&flat, &target)));
  KR_TRY(kr_select_index(&flat, 0, -1));
  const kr_array count = kr_array_scalar(&s->count, KR_I64);
  return kr_copy(&flat, &count);
}

/* The shape of array[mask]. */
static kr_status shape_selected(const selection *s, const kr_array *array, kr_shape *out) {
  kr_array like = *array;
  kr_remove_axes(&like, 0, s->ndim);
  KR_TRY(kr_insert_axes(&like, 0, 1, &s->count));
  *out = kr_shape_of(&like);
  return KR_OK;
}

/* The byte offset of each selected element's row in `packed`, which is shaped like array[mask]. */
static kr_value offset_of_row(kr_graph *g, const selection *s, const kr_array *packed) {
  const kr_value row =
      KR_APPLY(g, subtract, kr_graph_load(g, &s->prefix_sums, NULL), kr_integer(1));
  const int64_t stride = kr_broadcast_stride(packed, packed->ndim, 0);
  return KR_APPLY(g, multiply, KR_APPLY(g, maximum, row, kr_integer(0)), kr_integer(stride));
}

static kr_status pack(kr_graph *g, const selection *s, kr_value value, const kr_array *packed) {
  kr_array row = *packed;
  kr_remove_axes(&row, 0, 1);
  kr_plan plan = kr_plan_for(KR_MAP, kr_graph_cast(g, value, packed->dtype));
  plan.sink.mask = is_selected(g, s).instruction;
  plan.sink.offset =
      KR_APPLY(g, add, kr_graph_position(g, &row), offset_of_row(g, s, packed)).instruction;
  kr_target target;
  return kr_element_count(packed) > 0 ? kr_graph_run(g, &plan, kr_target_at(packed, &target))
                                      : KR_OK;
}

static kr_status extract(const kr_array *array, const kr_array *mask, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  selection s;
  KR_TRY(start_selection(array, mask, target->array, "out", &s));
  KR_TRY(check_is_boolean(mask));
  KR_TRY(count_selected(&s, &scope));
  kr_shape shape;
  KR_TRY(shape_selected(&s, array, &shape));
  KR_TRY(kr_target_prepare(target, s.context, array->dtype, &shape));

  kr_array source = *array;
  KR_TRY(kr_scope_detach(&scope, target->array, &source));
  KR_TRY(kr_scope_detach(&scope, target->array, &s.mask));
  KR_NEW_GRAPH(g);
  return pack(g, &s, kr_graph_load(g, &source, "the array"), target->array);
}

kr_status kr_extract(const kr_array *array, const kr_array *mask, const kr_array *out) {
  KR_RETURN_INTO(out, extract(array, mask, &target));
}

kr_status kr_extract_new(const kr_array *array, const kr_array *mask, kr_array *out,
                         kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, extract(array, mask, &target));
}

static kr_status nonzero(const kr_array *array, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  selection s;
  KR_TRY(start_selection(array, array, target->array, "out", &s));
  KR_TRY(count_selected(&s, &scope));
  KR_TRY(kr_target_prepare(target, s.context, KR_I64, &(kr_shape){2, {array->ndim, s.count}}));
  KR_TRY(kr_scope_detach(&scope, target->array, &s.mask));

  for (int axis = 0; axis < array->ndim; axis++) {
    kr_array indices = *target->array;
    KR_TRY(kr_select_index(&indices, 0, axis));
    kr_array layout = *array;
    for (int k = 0; k < array->ndim; k++) {
      layout.strides[k] = k == axis;
    }
    KR_NEW_GRAPH(g);
    KR_TRY(pack(g, &s, kr_graph_position(g, &layout), &indices));
  }
  return KR_OK;
}

kr_status kr_nonzero(const kr_array *array, const kr_array *out) {
  KR_RETURN_INTO(out, nonzero(array, &target));
}

kr_status kr_nonzero_new(const kr_array *array, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, nonzero(array, &target));
}

/* Whether the values have the first axis of array[mask]. */
static bool have_rows(const kr_array *values, const selection *s, const kr_array *array) {
  return values->ndim > array->ndim - s->ndim;
}

static bool rows_differ(const kr_array *values, const selection *s, const kr_array *array) {
  return have_rows(values, s, array) && values->shape[0] != 1;
}

/* Values that are the same for every selected element need no count of the mask, and so no GPU
   synchronisation, unless an error message must show the count. */
static kr_status match_values(const kr_array *values, selection *s, const kr_array *array,
                              kr_scope *scope) {
  const bool needs_count = rows_differ(values, s, array);
  KR_TRY(needs_count ? count_selected(s, scope) : KR_OK);
  kr_shape shape;
  KR_TRY(shape_selected(s, array, &shape));
  if (kr_broadcasts_to(values->ndim, values->shape, shape.ndim, shape.extents)) {
    return KR_OK;
  }
  KR_TRY(needs_count ? KR_OK : count_selected(s, scope));
  shape.extents[0] = s->count;
  return KR_FAIL(KR_INVALID_ARGUMENT,
                 "the values have shape %s, which does not broadcast to that of the selection, %s",
                 kr_format_shape(values).text, kr_format_extents(shape.ndim, shape.extents).text);
}

static kr_status unpack(const kr_array *values, const selection *s, const kr_array *array) {
  kr_array row = *values;
  kr_remove_axes(&row, 0, have_rows(values, s, array));
  KR_NEW_GRAPH(g);
  const kr_value value = rows_differ(values, s, array)
                             ? kr_graph_gather(g, &row, "the values", offset_of_row(g, s, values))
                             : kr_graph_load(g, &row, "the values");
  const kr_value result =
      KR_APPLY(g, where, is_selected(g, s), kr_graph_cast(g, value, array->dtype),
               kr_graph_load(g, array, "the array"));
  return kr_graph_store_in(g, result, array);
}

static kr_status place(const kr_array *values, const kr_array *mask, const kr_array *array) {
  KR_SCOPED_TEMPORARIES(scope);
  KR_TRY(kr_array_check(values, "the values"));
  KR_TRY(kr_array_check_output(array, "the array"));
  selection s;
  KR_TRY(start_selection(array, mask, values, "the values", &s));
  KR_TRY(check_is_boolean(mask));
  KR_TRY(kr_check_takes_values(array, values));
  KR_TRY(match_values(values, &s, array, &scope));
  if (kr_element_count(values) == 0) {
    return KR_OK;
  }
  kr_array source = *values;
  KR_TRY(kr_scope_detach(&scope, array, &source));
  return unpack(&source, &s, array);
}

kr_status kr_place(const kr_array *values, const kr_array *mask, const kr_array *array) {
  return kr_prefix_error(__func__, place(values, mask, array));
}
