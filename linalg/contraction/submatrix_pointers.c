/* A table of the addresses of sub-matrices, from their top-left offsets (`corners`) in a stack. */
#include <inttypes.h>

#include "krait/product.h"
#include "linalg/array/views.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

/* Each sub-matrix's offset on `axis`, as an int64. The graph keeps a pointer to `*column`. */
static kr_value load_column(kr_graph *g, const kr_array *corners, int axis, kr_array *column) {
  *column = *corners;
  (void)kr_select_index(column, 1, axis);
  return kr_graph_cast(g, kr_graph_load(g, column, NULL), KR_I64);
}

static kr_status check_corners(const kr_array *stack, const kr_array *corners,
                               const int64_t sides[2]) {
  KR_NEW_GRAPH(g);
  kr_array columns[KR_MAX_NDIM];
  kr_value is_outside = KR_NO_VALUE;
  for (int axis = 0; axis < stack->ndim; axis++) {
    const int64_t span = axis < stack->ndim - 2 ? 1 : sides[axis - (stack->ndim - 2)];
    const kr_value i = load_column(g, corners, axis, &columns[axis]);
    const kr_value here = KR_APPLY(g, logical_or, KR_APPLY(g, less, i, kr_integer(0)),
                                   KR_APPLY(g, greater, i, kr_integer(stack->shape[axis] - span)));
    is_outside = axis == 0 ? here : KR_APPLY(g, logical_or, is_outside, here);
  }
  int64_t first = 0;
  KR_TRY(kr_graph_find_first(g, is_outside, &first));
  if (first < 0) {
    return KR_OK;
  }
  kr_array corner = *corners;
  char text[sizeof(kr_shape_text)];
  KR_TRY(kr_select_index(&corner, 0, first));
  KR_TRY(kr_array_format(&corner, sizeof text, text, NULL));
  return KR_FAIL(KR_INVALID_ARGUMENT,
                 "corner %" PRId64 " is %s, from where %" PRId64 "x%" PRId64
                 " elements reach outside the stack's shape %s",
                 first + kr_origin(), text, sides[0], sides[1], kr_format_shape(stack).text);
}

static kr_status find_addresses(const kr_array *stack, const kr_array *corners,
                                const kr_array *out) {
  KR_NEW_GRAPH(g);
  kr_array columns[KR_MAX_NDIM];
  kr_value address = kr_integer((intptr_t)stack->data);
  for (int axis = 0; axis < stack->ndim; axis++) {
    const kr_value i = load_column(g, corners, axis, &columns[axis]);
    address = KR_APPLY(g, add, address, KR_APPLY(g, multiply, i, kr_integer(stack->strides[axis])));
  }
  return kr_graph_store_in(g, address, out);
}

static kr_status point_to(const kr_array *stack, const kr_array *given, const int64_t sides[2],
                          kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  KR_TRY(kr_array_check(stack, "the stack"));
  KR_TRY(kr_array_check(given, "the corners"));
  KR_REQUIRE(stack->ndim >= 2 && kr_is_integer(given->dtype) && given->ndim == 2 &&
                 given->shape[1] == stack->ndim,
             "the stack has shape %s and the corners are %s %s; they must be integers, with a "
             "column for each of its two or more axes",
             kr_format_shape(stack).text, kr_dtype_name(given->dtype), kr_format_shape(given).text);
  KR_TRY(kr_check_extents(2, sides, 1, "a sub-matrix"));
  kr_array corners = *given;
  if (!kr_is_local(given, kr_context_resolve(stack->context))) {
    KR_TRY(kr_scope_copy(&scope, stack->context, given, &corners));
  }
  KR_TRY(check_corners(stack, &corners, sides));
  KR_TRY(kr_target_allocate(target, stack->context, KR_U64, 1, corners.shape, KR_C_ORDER));
  return find_addresses(stack, &corners, target->array);
}

kr_status kr_matrices_select(const kr_array *stack, const kr_array *corners, int64_t rows,
                             int64_t cols, kr_matrices *out, kr_buffer **owner) {
  kr_target target;
  kr_array pointers;
  KR_TRY(kr_prefix_error(__func__, kr_target_new(&pointers, owner, &target)));
  KR_REQUIRE(out, "kr_matrices_select: out is null");
  const kr_status status = point_to(stack, corners, (const int64_t[]){rows, cols}, &target);
  KR_TRY(kr_target_finish(__func__, &target, status));
  const int64_t *strides = stack->strides + stack->ndim - 2;
  *out = (kr_matrices){pointers, stack->dtype, {rows, cols}, {strides[0], strides[1]}, {0}};
  return KR_OK;
}
