#include "linalg/expression/coefficients.h"

#include <stdlib.h>

#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/literals.h"
#include "linalg/ufuncs/lowering.h"
#include "linalg/ufuncs/reduction.h"

kr_array kr_elements_in_box(const kr_array *data, const kr_affine *at, int ndim,
                            const kr_box *box) {
  const int64_t size = kr_dtype_size(data->dtype);
  kr_affine bytes = {.offset = at->offset * size};
  for (int axis = 0; axis < ndim; axis++) {
    bytes.strides[axis] = at->strides[axis] * size;
  }
  return kr_view_in_box(data, &bytes, ndim, box);
}

kr_affine kr_element_at(const kr_array *array, const kr_indices *indices) {
  int64_t strides[KR_MAX_NDIM];
  for (int axis = 0; axis < array->ndim; axis++) {
    strides[axis] = array->strides[axis] / kr_scalar_size(array->dtype);
  }
  return kr_address_of(array->ndim, strides, indices);
}

static kr_status allocate(kr_coefficients *all, const kr_shape *shape, kr_array *out) {
  KR_TRY(kr_array_describe(all->context, all->dtype, shape->ndim, shape->extents, all->order, out));
  return kr_scope_scratch(&all->scope, all->context, (size_t)kr_byte_count(out), &out->data);
}

/* Adds the vertex that has the role's values, in `dtype`. */
static kr_status add_role(kr_tree *tree, kr_coefficient_role role, kr_dtype dtype, int *vertex) {
  if (role == KR_WHERE_TRUE || role == KR_WHERE_FALSE) {
    KR_TRY(kr_tree_cast(tree, *vertex, KR_BOOL, vertex));
  }
  KR_TRY(role == KR_WHERE_FALSE ? kr_tree_apply(tree, KR_OP_logical_not, vertex, vertex) : KR_OK);
  if (role == KR_ITS_RECIPROCAL) {
    const bool is_complex = kr_is_complex(kr_vertex_at(tree, *vertex)->type.dtype);
    KR_TRY(kr_tree_cast(tree, *vertex, is_complex ? KR_C128 : KR_F64, vertex));
    KR_TRY(kr_tree_apply(tree, KR_OP_reciprocal, vertex, vertex));
  }
  return kr_tree_cast(tree, *vertex, dtype, vertex);
}

static kr_status find_mean_weights(const kr_tree *tree, int stage, const kr_array *out) {
  const kr_shape space = kr_stage_space(tree, stage);
  const kr_box box = kr_box_of(&space);
  KR_NEW_LOWERING(l);
  kr_graph *g = &l->graph;
  kr_lowering_start(tree, space.ndim, &box, false, l);
  const kr_value ones[] = {kr_graph_cast(g, kr_lower(l, tree->roots[stage][1]), KR_F64),
                           KR_NO_VALUE};
  kr_stage sum = tree->syntax->stages[stage];
  sum.reduction = KR_SUM;
  kr_target target;
  KR_TRY(kr_run_stage(g, &sum, ones, kr_target_at(out, &target)));

  kr_graph_start(g);
  return kr_graph_store_in(g, KR_APPLY(g, reciprocal, kr_graph_load(g, out, NULL)), out);
}

static kr_status compute(kr_coefficients *all, kr_tree *tree, kr_coefficient *c) {
  const kr_vertex v = *kr_vertex_at(tree, c->vertex);
  const bool is_scalar = v.shape.ndim == 0;
  if (!is_scalar && v.kind == KR_VERTEX_OPERAND && c->role == KR_ITS_VALUE &&
      v.type.dtype == all->dtype) {
    c->array = *kr_array_of(tree, &v);
    return KR_OK;
  }

  kr_array out = kr_array_scalar(&c->scalar, KR_C128);
  KR_TRY(is_scalar ? KR_OK : allocate(all, &v.shape, &c->array));
  out = is_scalar ? out : c->array;
  if (c->role == KR_MEAN_WEIGHTS) {
    return find_mean_weights(tree, v.index, &out);
  }
  int vertex = c->vertex;
  kr_target target;
  KR_TRY(add_role(tree, c->role, out.dtype, &vertex));
  return kr_tree_store(tree, vertex, kr_target_at(&out, &target));
}

static bool is_same_vertex(const kr_tree *tree, int a, int b) {
  return a == b || (a != KR_NONE && kr_vertex_at(tree, a)->kind == KR_VERTEX_OPERAND &&
                    kr_vertex_at(tree, b)->kind == KR_VERTEX_OPERAND &&
                    kr_vertex_at(tree, a)->index == kr_vertex_at(tree, b)->index);
}

kr_status kr_find_coefficient(kr_coefficients *all, kr_tree *tree, int vertex,
                              kr_coefficient_role role, kr_coefficient *out) {
  const kr_coefficient *known = all->known.items;
  for (int64_t k = 0; k < all->known.count; k++) {
    if (known[k].role == role && is_same_vertex(tree, known[k].vertex, vertex)) {
      *out = known[k];
      return KR_OK;
    }
  }
  *out = (kr_coefficient){vertex, role, .is_mask = role == KR_WHERE_TRUE || role == KR_WHERE_FALSE};
  KR_TRY(compute(all, tree, out));
  return kr_list_append(&all->known, out, 1, sizeof *out);
}

kr_coefficient *kr_coefficient_of(const kr_coefficients *all, const kr_factor *factor) {
  kr_coefficient *c = all->known.items;
  while (c->array.data != factor->data) {
    c++;
  }
  return c;
}

kr_status kr_add_factor(kr_coefficients *all, int ndim, const kr_box *box, kr_factor *out) {
  kr_shape shape = {.ndim = ndim};
  kr_indices indices;
  for (int axis = 0; axis < ndim; axis++) {
    shape.extents[axis] = box->end[axis] - box->begin[axis];
    indices.of[axis] =
        shape.extents[axis] > 1 ? (kr_index){axis, -box->begin[axis], 1} : kr_fixed_index(0);
  }
  kr_coefficient added = {.vertex = KR_NONE};
  KR_TRY(allocate(all, &shape, &added.array));
  *out = (kr_factor){added.array.data, .at = kr_element_at(&added.array, &indices)};
  return kr_list_append(&all->known, &added, 1, sizeof added);
}

kr_value kr_graph_coefficient(kr_graph *graph, const kr_coefficients *all, int ndim,
                              const kr_linear_term *term, kr_array views[KR_MAX_FACTORS]) {
  const kr_value scale = {KR_NONE, kr_is_complex(all->dtype) ? KR_C128 : KR_F64,
                          .literal.number = term->scale};
  kr_value value = kr_graph_cast(graph, scale, all->dtype);
  for (int f = 0; f < term->factor_count; f++) {
    const kr_factor *factor = &term->factors[f];
    const kr_coefficient *c = kr_coefficient_of(all, factor);
    views[f] = kr_elements_in_box(&c->array, &factor->at, ndim, &term->box);
    const kr_value own = kr_graph_load(graph, &views[f], NULL);
    value = KR_APPLY(graph, multiply, value,
                     factor->is_conjugate ? KR_APPLY(graph, conjugate, own) : own);
  }
  return value;
}

kr_status kr_add_to_factor(const kr_coefficients *all, int ndim, const kr_linear_term *term,
                           const kr_factor *sum) {
  const kr_array to =
      kr_elements_in_box(&kr_coefficient_of(all, sum)->array, &sum->at, ndim, &term->box);
  KR_NEW_GRAPH(g);
  kr_array views[KR_MAX_FACTORS];
  const kr_value value = kr_graph_coefficient(g, all, ndim, term, views);
  return kr_graph_store_in(g, KR_APPLY(g, add, kr_graph_load(g, &to, NULL), value), &to);
}

/* Leaves one index on each axis along which no factor varies. */
static void shrink_box(kr_linear_term *term, int ndim) {
  for (int axis = 0; axis < ndim; axis++) {
    bool varies = false;
    for (int f = 0; f < term->factor_count; f++) {
      varies |= term->factors[f].at.strides[axis] != 0;
    }
    term->box.end[axis] = varies ? term->box.end[axis] : term->box.begin[axis] + 1;
  }
}

kr_status kr_multiply_factors(kr_coefficients *all, int ndim, kr_linear_term *term) {
  kr_linear_term old = *term;
  old.scale = (kr_complex){1, 0};
  shrink_box(&old, ndim);
  term->factor_count = 1;
  KR_TRY(kr_add_factor(all, ndim, &old.box, term->factors));
  kr_coefficient *product = kr_coefficient_of(all, term->factors);

  KR_NEW_GRAPH(g);
  kr_array views[KR_MAX_FACTORS];
  kr_value value = kr_graph_coefficient(g, all, ndim, &old, views);
  for (int f = 0; f < old.factor_count; f++) {
    if (kr_coefficient_of(all, &old.factors[f])->is_mask) {
      value = KR_APPLY(g, where, kr_graph_load(g, &views[f], NULL), value, kr_integer(0));
      product->is_mask = true;
    }
  }
  return kr_graph_store_in(g, value, &product->array);
}

kr_status kr_apply_masks(kr_coefficients *all, int ndim, kr_linear_term *term) {
  bool has_mask = false;
  for (int f = 0; f < term->factor_count; f++) {
    has_mask |= kr_coefficient_of(all, &term->factors[f])->is_mask;
  }
  for (int f = 0; has_mask && term->factor_count > 1 && f < term->factor_count; f++) {
    kr_coefficient *c = kr_coefficient_of(all, &term->factors[f]);
    int64_t position = -1;
    KR_TRY(c->is_finite ? KR_OK : kr_find_nonfinite(&c->array, &position, NULL));
    if (position >= 0) {
      return kr_multiply_factors(all, ndim, term);
    }
    c->is_finite = true;
  }
  return KR_OK;
}

void kr_coefficients_end(kr_coefficients *all) {
  free(all->known.items);
  all->known = (kr_list){0};
  kr_scope_end(&all->scope);
}
