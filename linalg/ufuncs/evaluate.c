/* From a parsed expression to a graph for each of its stages. */
#include "linalg/array/views.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/literals.h"
#include "linalg/ufuncs/reduction.h"
#include "linalg/ufuncs/tree.h"
#include "linalg/ufuncs/ufunc.h"

/* What the names in an expression stand for: either values in a graph, or arrays. */
typedef struct bindings {
  const kr_value *values;                  /* by operand */
  const kr_array *arrays[KR_MAX_OPERANDS]; /* by reference */
  kr_array results[KR_MAX_REDUCTIONS];     /* by stage */
} bindings;

/* A graph loads each array once, when it is first used. */
static kr_value look_up(kr_graph *graph, const kr_syntax *syntax, const bindings *bound, int index,
                        uint64_t *loaded, kr_value *values) {
  const kr_reference *reference = &syntax->references[index];
  if (bound->values) {
    return bound->values[reference->operand];
  }
  if (!(*loaded >> index & 1)) {
    values[index] = kr_graph_load(graph, bound->arrays[index], syntax->labels + reference->label);
    *loaded |= (uint64_t)1 << index;
  }
  return values[index];
}

kr_value kr_graph_node(kr_graph *graph, kr_node_kind kind, int index, const kr_value *arguments) {
  if (kind == KR_NODE_FUNCTION) {
    return kr_graph_apply(graph, (kr_op)index, arguments);
  }
  kr_check_literal_fits(graph, arguments, (kr_dtype)index);
  return kr_graph_cast(graph, *arguments, (kr_dtype)index);
}

/* For a syntax that moves no elements. */
static kr_value build(kr_graph *graph, const kr_syntax *syntax, const kr_stage *stage,
                      const bindings *bound, kr_value *mask) {
  _Static_assert(KR_MAX_OPERANDS <= 64, "`loaded` has a bit for each reference");
  uint64_t loaded = 0;
  kr_value values[KR_MAX_OPERANDS];
  kr_value stack[stage->end - stage->begin + 2];
  int top = 0;
  stack[0] = stack[1] = KR_NO_VALUE;
  for (int k = stage->begin; k < stage->end && graph->status == KR_OK; k++) {
    const kr_node *node = &syntax->nodes[k];
    switch (node->kind) {
      case KR_NODE_LITERAL:
        stack[top++] = (kr_value){
            .instruction = KR_NONE, .dtype = (kr_dtype)node->index, .literal = node->literal};
        break;
      case KR_NODE_REFERENCE:
        stack[top++] = look_up(graph, syntax, bound, node->index, &loaded, values);
        break;
      case KR_NODE_STAGE:
        stack[top++] = kr_graph_load(graph, &bound->results[node->index], "a reduction's result");
        break;
      default:
        top -= node->kind == KR_NODE_FUNCTION ? kr_arity((kr_op)node->index) : 1;
        stack[top] = kr_graph_node(graph, node->kind, node->index, &stack[top]);
        top++;
    }
  }
  *mask = top > 1 ? stack[1] : KR_NO_VALUE;
  return stack[0];
}

kr_status kr_run_stage(kr_graph *graph, const kr_stage *stage, const kr_value values[2],
                       kr_target *target) {
  KR_TRY(graph->status);
  if (!stage->reduction) {
    return kr_graph_store(graph, values[0], target);
  }
  if (stage->accumulates) {
    const int axis = stage->over.count > 0 ? stage->over.axes[0] : KR_FLAT;
    return kr_graph_accumulate(graph, stage->reduction, values[0], axis, target);
  }
  return kr_graph_reduce(graph, stage->reduction, &(kr_terms){values[0], values[1], &stage->over},
                         target);
}

static kr_status run_stage(const kr_syntax *syntax, const kr_stage *stage, const bindings *bound,
                           kr_target *target) {
  KR_NEW_GRAPH(g);
  kr_value values[2];
  values[0] = build(g, syntax, stage, bound, &values[1]);
  return kr_run_stage(g, stage, values, target);
}

static kr_status run_stages(const kr_syntax *syntax, bindings *bound, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  const int last = syntax->stage_count - 1;
  for (int k = 0; k < last; k++) {
    kr_target result;
    KR_TRY(run_stage(syntax, &syntax->stages[k], bound, kr_target_in(&scope, &result)));
    bound->results[k] = *result.array;
  }
  return run_stage(syntax, &syntax->stages[last], bound, target);
}

/* Tries the fast path, for an expression that is a single function applied to operands. */
static bool take_shortcut(const kr_syntax *syntax, const bindings *bound, const kr_array *out) {
  const int count = syntax->node_count - 1;
  const kr_node *last = &syntax->nodes[count];
  if (count > 3 || last->kind != KR_NODE_FUNCTION || syntax->stages[0].reduction) {
    return false;
  }
  const kr_array *operands[3];
  for (int k = 0; k < count; k++) {
    if (syntax->nodes[k].kind != KR_NODE_REFERENCE) {
      return false;
    }
    operands[k] = bound->arrays[syntax->nodes[k].index];
  }
  return kr_take_shortcut((kr_op)last->index, operands, out);
}

/* The two routes keep their large frames apart. */
__attribute__((noinline)) static kr_status evaluate_tree(const kr_syntax *syntax,
                                                         const kr_array *operands,
                                                         kr_target *target) {
  KR_SCOPED(kr_tree_end) kr_tree tree = {.syntax = syntax, .operands = operands};
  KR_TRY(kr_tree_build(&tree));
  return kr_tree_run_stage(&tree, syntax->stage_count - 1, target);
}

__attribute__((noinline)) static kr_status evaluate_in_place(const kr_syntax *syntax,
                                                             const kr_array *operands,
                                                             kr_target *target) {
  bindings bound;
  bound.values = NULL;
  kr_array views[syntax->reference_count + 1];
  for (int k = 0; k < syntax->reference_count; k++) {
    const kr_reference *reference = &syntax->references[k];
    const char *label = syntax->labels + reference->label;
    bound.arrays[k] = &operands[reference->operand];
    KR_TRY(kr_array_check(bound.arrays[k], label));
    if (reference->subscript != KR_NONE) {
      kr_scanner scanner = kr_scan(syntax->labels + reference->subscript);
      kr_subscript subscript;
      KR_TRY(kr_parse_subscript(&scanner, &subscript));
      KR_TRY(kr_prefix_error(label, kr_apply_subscript(bound.arrays[k], &subscript, &views[k])));
      bound.arrays[k] = &views[k];
    }
  }
  return take_shortcut(syntax, &bound, target->array) ? KR_OK : run_stages(syntax, &bound, target);
}

kr_status kr_evaluate(const kr_syntax *syntax, const kr_array *operands, kr_target *target) {
  KR_REQUIRE(operands || syntax->reference_count == 0, "the operands are null");
  return syntax->moves_elements ? evaluate_tree(syntax, operands, target)
                                : evaluate_in_place(syntax, operands, target);
}

bool kr_is_elementwise(const kr_syntax *syntax) {
  for (int k = 0; k < syntax->reference_count; k++) {
    if (syntax->references[k].subscript != KR_NONE) {
      return false;
    }
  }
  return !syntax->moves_elements && !syntax->stages[0].reduction;
}

kr_value kr_graph_expression(kr_graph *graph, const kr_syntax *syntax, const kr_value *operands) {
  bindings bound;
  bound.values = operands;
  kr_value mask;
  return build(graph, syntax, &syntax->stages[0], &bound, &mask);
}

static kr_status parse_and_evaluate(const char *expression, int count, const char *const *names,
                                    const kr_array *operands, kr_target *target) {
  kr_syntax syntax;
  KR_TRY(kr_parse_expression(expression, count, names, &syntax));
  return kr_evaluate(&syntax, operands, target);
}

kr_status kr_eval(const char *expression, int count, const char *const *names,
                  const kr_array *operands, const kr_array *out) {
  KR_RETURN_INTO(out, parse_and_evaluate(expression, count, names, operands, &target));
}

kr_status kr_eval_new(const char *expression, int count, const char *const *names,
                      const kr_array *operands, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, parse_and_evaluate(expression, count, names, operands, &target));
}
