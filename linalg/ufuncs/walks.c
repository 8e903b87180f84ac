/* The order in which an array kernel visits its elements. */
#include "linalg/ufuncs/run.h"

typedef struct axis {
  int64_t extent;
  double distance; /* the sum of |stride| over all the arrays */
  int64_t strides[KR_MAX_ARRAYS];
} axis;

typedef struct axis_list {
  int count;
  bool keeps_order;
  const axis *axes[KR_MAX_NDIM];
} axis_list;

static void insert(axis_list *list, const axis *next) {
  int k = list->count++;
  for (; k > 0 && !list->keeps_order && list->axes[k - 1]->distance < next->distance; k--) {
    list->axes[k] = list->axes[k - 1];
  }
  list->axes[k] = next;
}

static bool continues(const int64_t *outer, const axis *inner, int arrays) {
  for (int k = 0; k < arrays; k++) {
    if (outer[k] != inner->strides[k] * inner->extent) {
      return false;
    }
  }
  return true;
}

static void build_walk(const axis_list *list, int arrays, kr_walk *walk) {
  walk->ndim = 0;
  walk->count = 1;
  for (int a = 0; a < list->count; a++) {
    const axis *next = list->axes[a];
    if (walk->ndim == 0 || !continues(walk->strides[walk->ndim - 1], next, arrays)) {
      walk->shape[walk->ndim++] = 1;
    }
    walk->shape[walk->ndim - 1] *= next->extent;
    walk->count *= next->extent;
    for (int k = 0; k < arrays; k++) {
      walk->strides[walk->ndim - 1][k] = next->strides[k];
    }
  }
  if (walk->ndim == 0 || walk->count == 0) {
    walk->ndim = 1;
    walk->shape[0] = walk->count;
    for (int k = 0; k < arrays; k++) {
      walk->strides[0][k] = 0;
    }
  }
}

static double innermost_distance(const axis_list *list) {
  return list->count > 0 ? list->axes[list->count - 1]->distance : INFINITY;
}

static bool steps_have_an_order(const kr_sink *sink) {
  return sink->kind != KR_REDUCE || sink->reducer == KR_REDUCER_argmin ||
         sink->reducer == KR_REDUCER_argmax;
}

void kr_find_walks(const kr_graph *graph, const kr_shape *space, kr_axis_set steps,
                   const int64_t *output_strides, kr_array_kernel *kernel) {
  axis axes[KR_MAX_NDIM];
  axis_list lane_axes;
  axis_list step_axes;
  lane_axes.count = step_axes.count = 0;
  lane_axes.keeps_order = false;
  step_axes.keeps_order = steps_have_an_order(&kernel->sink);

  /* The strides of an empty array have not been checked, and are not needed. */
  bool is_empty = false;
  for (int a = 0; a < space->ndim; a++) {
    is_empty |= space->extents[a] == 0;
  }
  for (int a = 0; a < space->ndim; a++) {
    axis *next = &axes[a];
    next->extent = space->extents[a];
    if (next->extent == 1) {
      continue;
    }
    next->strides[KR_OUTPUT] = output_strides[a];
    next->distance = fabs((double)output_strides[a]);
    for (int k = KR_OUTPUT + 1; k < graph->count; k++) {
      next->strides[k] =
          is_empty ? 0 : kr_broadcast_stride(graph->operands[k].array, space->ndim, a);
      next->distance += fabs((double)next->strides[k]);
    }
    insert(steps >> a & 1 ? &step_axes : &lane_axes, next);
  }

  build_walk(&lane_axes, graph->count, &kernel->lanes);
  build_walk(&step_axes, graph->count, &kernel->steps);
  kernel->lanes_are_closer = innermost_distance(&lane_axes) <= innermost_distance(&step_axes);
}
