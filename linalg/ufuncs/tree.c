#include "linalg/ufuncs/tree.h"

#include <stdlib.h>

#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

/* The depth bounds the stack of the functions that walk a tree. */
enum { MAX_VERTICES = 4096, MAX_TREE_DEPTH = 320 };

kr_status kr_tree_add(kr_tree *tree, const kr_vertex *vertex, int *out) {
  kr_vertex added = *vertex;
  added.at = tree->at;
  added.depth = 1;
  for (int a = 0; a < added.count; a++) {
    added.depth = (int)kr_max(added.depth, kr_vertex_at(tree, added.arguments[a])->depth + 1);
  }
  if (tree->vertices.count == MAX_VERTICES || added.depth > MAX_TREE_DEPTH) {
    return KR_FAIL(KR_UNSUPPORTED, "the expression is too large; split it in two");
  }
  KR_TRY(kr_check_extents(added.shape.ndim, added.shape.extents, sizeof(kr_complex), "the result"));
  *out = (int)tree->vertices.count;
  return kr_list_append(&tree->vertices, &added, 1, sizeof added);
}

static kr_status broadcast(kr_shape *shape, const kr_shape *with) {
  const kr_shape before = *shape;
  KR_REQUIRE(kr_broadcast_with(shape, with->ndim, with->extents),
             "the shapes %s and %s do not broadcast together",
             kr_format_extents(before.ndim, before.extents).text,
             kr_format_extents(with->ndim, with->extents).text);
  return KR_OK;
}

/* A graph of stand-ins for the arguments gives the dtype, and folds literals. */
static kr_status add_operation(kr_tree *tree, kr_vertex *v, const int *arguments, int *out) {
  KR_NEW_GRAPH(g);
  kr_value values[3];
  for (int a = 0; a < v->count; a++) {
    const kr_vertex *argument = kr_vertex_at(tree, arguments[a]);
    v->arguments[a] = arguments[a];
    KR_TRY(broadcast(&v->shape, &argument->shape));
    values[a] = argument->kind == KR_VERTEX_LITERAL
                    ? argument->type
                    : kr_graph_cast(g, kr_integer(0), argument->type.dtype);
  }
  const kr_node_kind kind = v->kind == KR_VERTEX_CAST ? KR_NODE_CAST : KR_NODE_FUNCTION;
  v->type = kr_graph_node(g, kind, v->index, values);
  KR_TRY(g->status);
  if (v->type.instruction == KR_NONE) {
    *v = (kr_vertex){KR_VERTEX_LITERAL, .type = v->type};
  }
  return kr_tree_add(tree, v, out);
}

kr_status kr_tree_apply(kr_tree *tree, kr_op op, const int *arguments, int *out) {
  kr_vertex v = {KR_VERTEX_FUNCTION, (int)op, .count = kr_arity(op)};
  return add_operation(tree, &v, arguments, out);
}

kr_status kr_tree_cast(kr_tree *tree, int argument, kr_dtype dtype, int *out) {
  const kr_vertex *from = kr_vertex_at(tree, argument);
  if (from->type.dtype == dtype && from->kind != KR_VERTEX_LITERAL) {
    *out = argument;
    return KR_OK;
  }
  kr_vertex v = {KR_VERTEX_CAST, (int)dtype, .count = 1};
  return add_operation(tree, &v, &argument, out);
}

static kr_status add_array(kr_tree *tree, kr_vertex_kind kind, int index, int *out) {
  kr_vertex v = {kind, .index = index};
  v.type.dtype = kr_array_of(tree, &v)->dtype;
  v.shape = kr_shape_of(kr_array_of(tree, &v));
  return kr_tree_add(tree, &v, out);
}

static kr_status add_reference(kr_tree *tree, const kr_reference *reference, int *out) {
  KR_TRY(add_array(tree, KR_VERTEX_OPERAND, reference->operand, out));
  return reference->subscript == KR_NONE
             ? KR_OK
             : kr_tree_subscript(tree, *out, tree->syntax->labels + reference->subscript, out);
}

static int count_arguments(const kr_syntax *syntax, const kr_node *node) {
  switch (node->kind) {
    case KR_NODE_FUNCTION:
      return kr_arity((kr_op)node->index);
    case KR_NODE_MOVE:
      return syntax->moves[node->index].arguments;
    default:
      return node->kind == KR_NODE_CAST || node->kind == KR_NODE_SUBSCRIPT;
  }
}

/* Its vertex replaces its first argument. */
static kr_status add_node(kr_tree *tree, const kr_node *node, int *arguments) {
  const kr_syntax *syntax = tree->syntax;
  switch (node->kind) {
    case KR_NODE_LITERAL: {
      const kr_value value = {KR_NONE, (kr_dtype)node->index, .literal = node->literal};
      return kr_tree_add(tree, &(kr_vertex){KR_VERTEX_LITERAL, .type = value}, arguments);
    }
    case KR_NODE_REFERENCE:
      return add_reference(tree, &syntax->references[node->index], arguments);
    case KR_NODE_STAGE:
      return add_array(tree, KR_VERTEX_RESULT, node->index, arguments);
    case KR_NODE_FUNCTION:
      return kr_tree_apply(tree, (kr_op)node->index, arguments, arguments);
    case KR_NODE_CAST:
      return kr_tree_cast(tree, *arguments, (kr_dtype)node->index, arguments);
    case KR_NODE_SUBSCRIPT:
      return kr_tree_subscript(tree, *arguments, syntax->text + node->at, arguments);
    default:
      return kr_tree_move(tree, &syntax->moves[node->index], arguments, arguments);
  }
}

static kr_status add_stage(kr_tree *tree, int index) {
  const kr_syntax *syntax = tree->syntax;
  const kr_stage *stage = &syntax->stages[index];
  int stack[KR_MAX_NODES] = {0};
  int top = 0;
  for (const kr_node *node = syntax->nodes + stage->begin; node < syntax->nodes + stage->end;
       node++) {
    top -= count_arguments(syntax, node);
    tree->at = node->at;
    KR_TRY(kr_blame(syntax, node->at, add_node(tree, node, &stack[top++])));
  }
  tree->roots[index][0] = stack[0];
  tree->roots[index][1] = top > 1 ? stack[1] : KR_NONE;
  kr_shape space = kr_vertex_at(tree, stack[0])->shape;
  return kr_blame(syntax, tree->at, broadcast(&space, &kr_vertex_at(tree, stack[top - 1])->shape));
}

kr_shape kr_stage_space(const kr_tree *tree, int stage) {
  kr_shape space = kr_vertex_at(tree, tree->roots[stage][0])->shape;
  if (tree->roots[stage][1] != KR_NONE) {
    (void)broadcast(&space, &kr_vertex_at(tree, tree->roots[stage][1])->shape);
  }
  return space;
}

/* The result gets its shape, and a dtype of the right kind. */
static kr_status sketch_result(kr_tree *tree, int index) {
  const kr_stage *stage = &tree->syntax->stages[index];
  const kr_shape space = kr_stage_space(tree, index);
  const bool is_logical = stage->reduction == KR_ANY || stage->reduction == KR_ALL;
  kr_array *result = &tree->results[index];
  kr_axis_set axes = 0;
  KR_TRY(stage->accumulates ? KR_OK : kr_choose_axes(&stage->over, &space, &axes));
  *result = (kr_array){
      .dtype = is_logical ? KR_BOOL
                          : kr_total_dtype(kr_vertex_at(tree, tree->roots[index][0])->type.dtype)};
  for (int axis = 0; axis < space.ndim; axis++) {
    result->shape[result->ndim] = axes >> axis & 1 ? 1 : space.extents[axis];
    result->ndim += !(axes >> axis & 1) || stage->over.keepdims;
  }
  return KR_OK;
}

static kr_status run_into_temporary(kr_tree *tree, int stage) {
  if (tree->is_sketch) {
    return sketch_result(tree, stage);
  }
  kr_target result;
  KR_TRY(kr_tree_run_stage(tree, stage, kr_target_in(&tree->scope, &result)));
  tree->results[stage] = *result.array;
  return KR_OK;
}

kr_status kr_tree_add_result(kr_tree *tree, int stage, int *out) {
  KR_TRY(run_into_temporary(tree, stage));
  return add_array(tree, KR_VERTEX_RESULT, stage, out);
}

kr_status kr_tree_build(kr_tree *tree) {
  const kr_syntax *syntax = tree->syntax;
  kr_operand_context common = {0};
  for (int k = 0; k < syntax->reference_count; k++) {
    const kr_array *array = &tree->operands[syntax->references[k].operand];
    const char *label = syntax->labels + syntax->references[k].label;
    KR_TRY(kr_array_check(array, label));
    KR_TRY(kr_operand_context_add(&common, array, label));
  }
  tree->context = common.context;

  for (int stage = 0; stage < syntax->stage_count; stage++) {
    KR_TRY(add_stage(tree, stage));
    KR_TRY(stage + 1 < syntax->stage_count ? run_into_temporary(tree, stage) : KR_OK);
  }
  return KR_OK;
}

void kr_tree_end(kr_tree *tree) {
  free(tree->vertices.items);
  kr_scope_end(&tree->scope);
}

kr_status kr_tree_root(kr_tree *tree, int *out) {
  const int last = tree->syntax->stage_count - 1;
  *out = tree->roots[last][0];
  return tree->syntax->stages[last].reduction ? kr_tree_add_result(tree, last, out) : KR_OK;
}
