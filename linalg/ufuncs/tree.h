/* An expression with its operands' shapes and dtypes.

   Subscripts, roll, pad, diff, concatenate and stack all reduce to two kinds of vertex. A view
   gives each index of its argument as an affine function of one of its own, folded back where that
   leaves the argument. A split takes one argument below some index, and another from there on. So
   neither needs a temporary: an element is found by following its index down to the operands. */
#ifndef KRAIT_LINALG_UFUNCS_TREE_H
#define KRAIT_LINALG_UFUNCS_TREE_H

#include "linalg/memory/list.h"
#include "linalg/ufuncs/indices.h"
#include "linalg/ufuncs/syntax.h"

typedef enum kr_vertex_kind {
  KR_VERTEX_LITERAL,
  KR_VERTEX_OPERAND,
  KR_VERTEX_RESULT, /* of a stage */
  KR_VERTEX_FUNCTION,
  KR_VERTEX_CAST,
  KR_VERTEX_VIEW,
  KR_VERTEX_SPLIT
} kr_vertex_kind;

/* The arguments of all but a view broadcast to its shape. They are earlier vertices. */
typedef struct kr_vertex {
  kr_vertex_kind kind;
  int index; /* of the operand or the stage; or the kr_op, the kr_dtype, or a split's axis */
  int count, arguments[3];
  int at, depth;
  kr_value type; /* a literal, or else only a dtype */
  kr_shape shape;

  int64_t cut;    /* of a split: the first index that its second argument gives */
  kr_indices map; /* of a view: its argument's indices, as functions of its own */
  kr_fold fold;   /* of a view */
} kr_vertex;

/* The caller zeroes it and sets the first two members, which must outlive it. */
typedef struct kr_tree {
  const kr_syntax *syntax;
  const kr_array *operands;
  bool is_sketch; /* optional: no stage is run, so only the operands' shapes and dtypes matter */

  kr_context *context; /* of the operands; null if all are host scalars */
  kr_list vertices;
  int at;                              /* in the text, of the vertices that are being added */
  int roots[KR_MAX_REDUCTIONS + 1][2]; /* by stage: its value, and its mask or KR_NONE */
  kr_array results[KR_MAX_REDUCTIONS + 1];
  kr_scope scope;
} kr_tree;

/* Checks the operands, adds every stage, and runs all but the last. */
kr_status kr_tree_build(kr_tree *tree);
void kr_tree_end(kr_tree *tree);

/* The vertex of the whole expression, which is added if the last stage is a reduction. */
kr_status kr_tree_root(kr_tree *tree, int *out);

/* It is valid until the next vertex is added. */
static inline const kr_vertex *kr_vertex_at(const kr_tree *tree, int vertex) {
  return (const kr_vertex *)tree->vertices.items + vertex;
}

/* Of an operand or a result. */
static inline const kr_array *kr_array_of(const kr_tree *tree, const kr_vertex *v) {
  return v->kind == KR_VERTEX_OPERAND ? &tree->operands[v->index] : &tree->results[v->index];
}

/* The shape over which a stage runs. */
kr_shape kr_stage_space(const kr_tree *tree, int stage);

/* Adding vertices, in tree.c. An output may be one of the inputs. */
kr_status kr_tree_add(kr_tree *tree, const kr_vertex *vertex, int *out);
kr_status kr_tree_apply(kr_tree *tree, kr_op op, const int *arguments, int *out);
kr_status kr_tree_cast(kr_tree *tree, int argument, kr_dtype dtype, int *out);

/* Runs a stage into a temporary, and adds that. */
kr_status kr_tree_add_result(kr_tree *tree, int stage, int *out);

/* In tree_moves.c. The subscript's text starts after its bracket. */
kr_status kr_tree_subscript(kr_tree *tree, int argument, const char *subscript, int *out);
kr_status kr_tree_move(kr_tree *tree, const kr_move *move, const int *arguments, int *out);

/* Running, in tree_run.c. */
kr_status kr_tree_run_stage(const kr_tree *tree, int stage, kr_target *target);
kr_status kr_tree_store(const kr_tree *tree, int vertex, kr_target *target);

#endif
