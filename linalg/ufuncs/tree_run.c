/* Running a tree as array kernels. */
#include "linalg/ufuncs/lowering.h"

/* A CPU gathers several times more slowly than it loads. So a map is cut into boxes that need no
   gathers, unless they would be too small to pay for building their graphs. */
enum { LEAST_TO_CUT = 1024, MAX_CUTS = 256 };

typedef struct mapping {
  const kr_tree *tree;
  int vertex;
  const kr_array *out;
  int cuts_left;
} mapping;

/* Stores the box, unless it finds a piece that is better done by itself. Its frame must stay
   out of the recursion. */
__attribute__((noinline)) static kr_status store_or_cut(mapping *m, const kr_box *box,
                                                        kr_piece *piece) {
  KR_NEW_LOWERING(l);
  kr_lowering_start(m->tree, m->out->ndim, box, false, l);
  const kr_value value = kr_lower(l, m->vertex);
  *piece = l->piece;
  if (piece->axis != KR_NONE && kr_element_count(&l->span) >= LEAST_TO_CUT && m->cuts_left > 0) {
    m->cuts_left--;
    return KR_OK;
  }
  piece->axis = KR_NONE;
  const kr_indices own = kr_own_indices(m->out->ndim);
  const kr_affine at = kr_address_of(m->out->ndim, m->out->strides, &own);
  const kr_array part = kr_view_in_box(m->out, &at, m->out->ndim, box);
  kr_target target;
  return kr_graph_store(&l->graph, value, kr_target_at(&part, &target));
}

// NOLINTNEXTLINE(misc-no-recursion): to a depth of MAX_CUTS.
static kr_status store_box(mapping *m, kr_box box) {
  for (;;) {
    kr_piece piece;
    KR_TRY(store_or_cut(m, &box, &piece));
    if (piece.axis == KR_NONE) {
      return KR_OK;
    }
    kr_box first = box;
    first.end[piece.axis] = box.begin[piece.axis] = piece.end;
    KR_TRY(store_box(m, first));
  }
}

static bool overlaps_operand(const kr_tree *tree, const kr_array *out) {
  for (int k = 0; k < tree->syntax->reference_count; k++) {
    if (kr_may_overlap(&tree->operands[tree->syntax->references[k].operand], out)) {
      return true;
    }
  }
  return false;
}

/* The value broadcasts to an existing target's shape. */
static kr_status store(const kr_tree *tree, int vertex, kr_target *target) {
  const kr_vertex *v = kr_vertex_at(tree, vertex);
  const kr_array *given = target->array;
  const bool widens =
      given && kr_broadcasts_to(v->shape.ndim, v->shape.extents, given->ndim, given->shape);
  const kr_shape shape = widens ? kr_shape_of(given) : v->shape;
  KR_TRY(kr_target_prepare(target, kr_context_resolve(tree->context), v->type.dtype, &shape));
  const bool is_on_host = kr_context_resolve(target->array->context)->backend->host_memory;
  mapping m = {tree, vertex, target->array, is_on_host ? MAX_CUTS : 0};
  return store_box(&m, kr_box_of(&shape));
}

static kr_status reduce(const kr_tree *tree, int stage, kr_target *target) {
  const kr_shape space = kr_stage_space(tree, stage);
  const kr_box box = kr_box_of(&space);
  KR_NEW_LOWERING(l);
  kr_lowering_start(tree, space.ndim, &box, tree->context != NULL, l);
  kr_value values[2];
  for (int k = 0; k < 2; k++) {
    values[k] = kr_lower(l, tree->roots[stage][k]);
  }
  return kr_run_stage(&l->graph, &tree->syntax->stages[stage], values, target);
}

/* With an index of KR_NONE for `stage`, it stores the vertex. */
static kr_status run(const kr_tree *tree, int stage, int vertex, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  const kr_array *given = target->array;
  kr_array apart;
  kr_target aside;
  const bool overlaps = given && overlaps_operand(tree, given);
  if (overlaps) {
    KR_TRY(kr_scope_array(&scope, given->context, given->dtype, given->ndim, given->shape, &apart));
    target = kr_target_at(&apart, &aside);
  }
  KR_TRY(stage == KR_NONE ? store(tree, vertex, target) : reduce(tree, stage, target));
  return overlaps ? kr_copy(&apart, given) : KR_OK;
}

kr_status kr_tree_run_stage(const kr_tree *tree, int stage, kr_target *target) {
  return run(tree, tree->syntax->stages[stage].reduction ? stage : KR_NONE, tree->roots[stage][0],
             target);
}

kr_status kr_tree_store(const kr_tree *tree, int vertex, kr_target *target) {
  return run(tree, KR_NONE, vertex, target);
}
