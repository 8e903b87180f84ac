/* Here an index may also be a function of an instruction: number k is "axis" COMPUTED + k. */
#include "linalg/ufuncs/lowering.h"

#include "linalg/ufuncs/functions.h"

/* Each diff doubles the visits to its argument, though the graph merges most of them. */
enum { COMPUTED = KR_MAX_NDIM, MAX_VISITS = 1 << 16 };

void kr_lowering_start(const kr_tree *tree, int ndim, const kr_box *box, bool is_placed,
                       kr_lowering *out) {
  out->piece.axis = KR_NONE;
  out->tree = tree;
  out->box = *box;
  out->span = (kr_array){.context = tree->context, .dtype = KR_U8, .ndim = ndim};
  out->visits = out->read_count = out->integer_count = 0;
  for (int axis = 0; axis < ndim; axis++) {
    out->span.shape[axis] = box->end[axis] - box->begin[axis];
    out->positions[axis] = KR_NO_VALUE;
  }
  kr_graph_start(&out->graph);
  kr_graph_span(&out->graph, &out->span, is_placed);
}

static kr_value integer(kr_lowering *l, int64_t number) {
  for (int k = 0; k < l->integer_count; k++) {
    if (l->integers[k].literal.integer == number) {
      return l->integers[k];
    }
  }
  kr_value value = kr_graph_cast(&l->graph, kr_integer(number), KR_I64);
  value.literal.integer = number;
  if (l->graph.status == KR_OK) {
    l->integers[l->integer_count++] = value;
  }
  return value;
}

/* What an index is a function of. A position counts from the start of the box. */
static kr_value variable(kr_lowering *l, int axis) {
  if (axis >= COMPUTED) {
    return (kr_value){.instruction = axis - COMPUTED, .dtype = KR_I64};
  }
  if (!l->positions[axis].dtype) {
    l->layouts[axis] = l->span;
    l->layouts[axis].strides[axis] = 1;
    l->positions[axis] = kr_graph_position(&l->graph, &l->layouts[axis]);
  }
  return l->positions[axis];
}

static kr_value scaled(kr_lowering *l, int axis, int64_t factor) {
  const kr_value value = variable(l, axis);
  return factor == 1 ? value : KR_APPLY(&l->graph, multiply, value, integer(l, factor));
}

static kr_value compute(kr_lowering *l, kr_index index) {
  const int64_t start = index.axis >= COMPUTED ? index.start : kr_first_index(index, &l->box);
  const kr_value steps = scaled(l, index.axis, index.step);
  return start == 0 ? steps : KR_APPLY(&l->graph, add, steps, integer(l, start));
}

static bool is_whole(kr_lowering *l, kr_piece piece) {
  l->piece = l->piece.axis == KR_NONE ? piece : l->piece;
  return piece.axis == KR_NONE;
}

/* The index of a view's argument on one axis. */
static kr_index follow_view(kr_lowering *l, const kr_vertex *view, int axis,
                            const kr_indices *own) {
  const kr_index map = view->map.of[axis];
  const int64_t n = kr_vertex_at(l->tree, view->arguments[0])->shape.extents[axis];
  const int64_t last = map.axis == KR_NONE ? 0 : view->shape.extents[map.axis] - 1;
  const int64_t low = kr_min(map.start, map.start + map.step * last);
  const int64_t high = kr_max(map.start, map.start + map.step * last);
  const kr_index index = kr_compose_index(map, own);
  kr_index folded = index;
  if ((low >= 0 && high < n) ||
      (index.axis < COMPUTED && is_whole(l, kr_fold_index(&folded, view->fold, n, &l->box)))) {
    return folded;
  }

  kr_graph *g = &l->graph;
  kr_value i = compute(l, index);
  if (view->fold == KR_FOLD_TO_EDGE) {
    i = low < 0 ? KR_APPLY(g, maximum, i, integer(l, 0)) : i;
    i = high >= n ? KR_APPLY(g, minimum, i, integer(l, n - 1)) : i;
  } else if (low < -n || high >= 2 * n) {
    i = KR_APPLY(g, remainder, i, integer(l, n));
  } else { /* a choice is several times as fast as a division */
    const kr_value length = integer(l, n);
    i = low < 0 ? KR_APPLY(g, where, KR_APPLY(g, less, i, integer(l, 0)),
                           KR_APPLY(g, add, i, length), i)
                : i;
    i = high >= n
            ? KR_APPLY(g, where, KR_APPLY(g, less, i, length), i, KR_APPLY(g, subtract, i, length))
            : i;
  }
  return g->status == KR_OK ? (kr_index){COMPUTED + i.instruction, 0, 1} : kr_fixed_index(0);
}

static bool is_same_read(const kr_lowered_read *a, const kr_lowered_read *b) {
  return a->view.data == b->view.data && a->view.dtype == b->view.dtype && a->bytes == b->bytes &&
         memcmp(a->view.strides, b->view.strides, sizeof a->view.strides) == 0;
}

static kr_value read_array(kr_lowering *l, const kr_array *array, const kr_indices *indices) {
  kr_graph *g = &l->graph;
  kr_indices affine = *indices;
  kr_value bytes = KR_NO_VALUE;
  for (int axis = 0; axis < array->ndim; axis++) {
    const kr_index index = indices->of[axis];
    if (index.axis >= COMPUTED) {
      const kr_value part = scaled(l, index.axis, index.step * array->strides[axis]);
      bytes = bytes.dtype ? KR_APPLY(g, add, bytes, part) : part;
      affine.of[axis] = kr_fixed_index(index.start);
    }
  }
  const kr_affine at = kr_address_of(array->ndim, array->strides, &affine);
  const kr_lowered_read wanted = {
      kr_is_host_scalar(array) ? *array : kr_view_in_box(array, &at, l->span.ndim, &l->box),
      .bytes = bytes.instruction};
  for (int k = 0; k < l->read_count; k++) {
    if (is_same_read(&l->reads[k], &wanted)) {
      return l->reads[k].value;
    }
  }

  kr_lowered_read *read = &l->reads[l->read_count++]; /* the graph fails before this overflows */
  *read = wanted;
  read->value = bytes.dtype ? kr_graph_gather(g, &read->view, NULL, bytes)
                            : kr_graph_load(g, &read->view, NULL);
  return read->value;
}

// NOLINTBEGIN(misc-no-recursion): the depth of a tree is limited.
static kr_value lower(kr_lowering *l, int vertex, int ndim, const kr_indices *outer);

static kr_value lower_split(kr_lowering *l, const kr_vertex *v, const kr_indices *own) {
  const kr_index index = own->of[v->index];
  int side = 0;
  if (index.axis < COMPUTED && is_whole(l, kr_find_side(index, v->cut, &l->box, &side))) {
    return lower(l, v->arguments[side], v->shape.ndim, own);
  }
  const kr_value i = compute(l, index);
  const kr_value is_first = KR_APPLY(&l->graph, less, i, integer(l, v->cut));
  const kr_value first = lower(l, v->arguments[0], v->shape.ndim, own);
  const kr_value second = lower(l, v->arguments[1], v->shape.ndim, own);
  return KR_APPLY(&l->graph, where, is_first, first, second);
}

static kr_value lower_view(kr_lowering *l, const kr_vertex *v, const kr_indices *own) {
  const int ndim = kr_vertex_at(l->tree, v->arguments[0])->shape.ndim;
  kr_indices inner;
  for (int axis = 0; axis < ndim; axis++) {
    inner.of[axis] = follow_view(l, v, axis, own);
  }
  return lower(l, v->arguments[0], ndim, &inner);
}

/* `outer` has the indices of a shape of `ndim` axes, to which the vertex broadcasts. */
static kr_value lower(kr_lowering *l, int vertex, int ndim, const kr_indices *outer) {
  const kr_vertex *v = kr_vertex_at(l->tree, vertex);
  if (l->graph.status == KR_OK && l->visits++ == MAX_VISITS) {
    l->graph.status = KR_FAIL(KR_UNSUPPORTED, "the expression is too large; split it in two");
  }
  if (l->graph.status != KR_OK || v->kind == KR_VERTEX_LITERAL) {
    return v->type;
  }
  if (kr_element_count(&l->span) == 0) {
    return kr_graph_cast(&l->graph, kr_integer(0), v->type.dtype);
  }

  const kr_indices own = kr_broadcast_indices(outer, ndim, &v->shape);
  if (v->kind == KR_VERTEX_OPERAND || v->kind == KR_VERTEX_RESULT) {
    return read_array(l, kr_array_of(l->tree, v), &own);
  }
  if (v->kind == KR_VERTEX_VIEW || v->kind == KR_VERTEX_SPLIT) {
    return v->kind == KR_VERTEX_VIEW ? lower_view(l, v, &own) : lower_split(l, v, &own);
  }
  kr_value arguments[3];
  for (int a = 0; a < v->count; a++) {
    arguments[a] = lower(l, v->arguments[a], v->shape.ndim, &own);
  }
  const kr_node_kind kind = v->kind == KR_VERTEX_CAST ? KR_NODE_CAST : KR_NODE_FUNCTION;
  return l->graph.status == KR_OK ? kr_graph_node(&l->graph, kind, v->index, arguments) : v->type;
}
// NOLINTEND(misc-no-recursion)

kr_value kr_lower(kr_lowering *l, int vertex) {
  const kr_indices own = kr_own_indices(l->span.ndim);
  return vertex == KR_NONE ? KR_NO_VALUE : lower(l, vertex, l->span.ndim, &own);
}
