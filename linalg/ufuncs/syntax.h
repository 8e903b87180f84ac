/* A parsed expression. It consists of numbers and table indices, so no caller's text is
   compiled. */
#ifndef KRAIT_LINALG_UFUNCS_SYNTAX_H
#define KRAIT_LINALG_UFUNCS_SYNTAX_H

#include "krait/reduce.h"
#include "linalg/ufuncs/run.h"

enum {
  KR_MAX_EXPRESSION_BYTES = 4096,
  KR_MAX_NODES = 512, /* names, numbers, operators and calls */
  KR_MAX_DEPTH = 64,  /* of parentheses, calls, signs and powers */
  KR_MAX_REDUCTIONS = 16,
};

typedef enum kr_node_kind {
  KR_NODE_LITERAL,
  KR_NODE_REFERENCE,
  KR_NODE_STAGE, /* an earlier stage's result */
  KR_NODE_FUNCTION,
  KR_NODE_CAST
} kr_node_kind;

/* In postfix order: a function or a cast takes its arguments from a stack. */
typedef struct kr_node {
  kr_node_kind kind;
  int index; /* of the reference or the stage; or the kr_op, or the kr_dtype */
  kr_element literal;
} kr_node;

/* An operand, or a view of one. */
typedef struct kr_reference {
  int operand;
  int label;     /* the offset of its text in `labels` */
  int subscript; /* the offset of the text within its brackets, or KR_NONE */
} kr_reference;

/* One array kernel. The last stage is the whole expression. */
typedef struct kr_stage {
  int begin, end;         /* its nodes, which leave the value, and then any mask, on the stack */
  kr_reduction reduction; /* 0 for none */
  bool accumulates;
  kr_over over;
} kr_stage;

typedef struct kr_syntax {
  int node_count, reference_count, stage_count;
  kr_node nodes[KR_MAX_NODES];
  kr_reference references[KR_MAX_OPERANDS];
  kr_stage stages[KR_MAX_REDUCTIONS + 1];
  char labels[KR_MAX_EXPRESSION_BYTES + KR_MAX_OPERANDS];
} kr_syntax;

kr_status kr_parse_expression(const char *text, int count, const char *const *names,
                              kr_syntax *out);

/* Runs every stage. `operands` has not been checked. */
kr_status kr_evaluate(const kr_syntax *syntax, const kr_array *operands, kr_target *target);

/* Whether it has no subscript and no reduction. */
bool kr_is_elementwise(const kr_syntax *syntax);

/* Adds an elementwise expression of the operands' values to a graph. */
kr_value kr_graph_expression(kr_graph *graph, const kr_syntax *syntax, const kr_value *operands);

#endif
