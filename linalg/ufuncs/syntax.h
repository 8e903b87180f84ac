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
  KR_MAX_MOVES = 64,
  KR_MAX_INTEGERS = 256, /* in the arguments of those */
};

typedef enum kr_node_kind {
  KR_NODE_LITERAL,
  KR_NODE_REFERENCE,
  KR_NODE_STAGE, /* an earlier stage's result */
  KR_NODE_FUNCTION,
  KR_NODE_CAST,
  KR_NODE_SUBSCRIPT, /* of anything but an operand */
  KR_NODE_MOVE
} kr_node_kind;

/* In postfix order: a node takes its arguments from a stack. */
typedef struct kr_node {
  kr_node_kind kind;
  int index; /* of the reference, the stage or the move; or the kr_op, or the kr_dtype */
  kr_element literal;
  int at; /* the offset in the text of its name, number or operator, or of a subscript's items */
} kr_node;

/* A written integer, or that times a scalar operand. */
typedef struct kr_written_integer {
  int64_t value;
  int operand; /* or KR_NONE */
} kr_written_integer;

/* An integer, a tuple of them or a tuple of tuples, as a range of the syntax's `integers`. One that
   was not given has no rows. */
typedef struct kr_integer_table {
  int first, rows, cols;
} kr_integer_table;

typedef enum kr_move_kind { KR_ROLL, KR_PAD, KR_DIFF, KR_CONCATENATE, KR_STACK } kr_move_kind;
typedef enum kr_pad_mode { KR_PAD_CONSTANT, KR_PAD_EDGE, KR_PAD_WRAP } kr_pad_mode;

/* A call that moves elements to other indices. */
typedef struct kr_move {
  kr_move_kind kind;
  int arguments;            /* that it takes from the stack */
  kr_integer_table amounts; /* roll's shifts, pad's widths, or diff's order */
  kr_integer_table axes;
  kr_pad_mode mode;
  int ends[2]; /* the arguments that go before and after the first; 0 for none */
} kr_move;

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
  int node_count, reference_count, stage_count, move_count, integer_count;
  bool moves_elements; /* it has a KR_NODE_SUBSCRIPT or a KR_NODE_MOVE */
  kr_node nodes[KR_MAX_NODES];
  kr_reference references[KR_MAX_OPERANDS];
  kr_stage stages[KR_MAX_REDUCTIONS + 1];
  kr_move moves[KR_MAX_MOVES];
  kr_written_integer integers[KR_MAX_INTEGERS];
  char text[KR_MAX_EXPRESSION_BYTES + 1];
  char labels[KR_MAX_EXPRESSION_BYTES + KR_MAX_OPERANDS];
} kr_syntax;

kr_status kr_parse_expression(const char *text, int count, const char *const *names,
                              kr_syntax *out);

/* Runs every stage. `operands` has not been checked. */
kr_status kr_evaluate(const kr_syntax *syntax, const kr_array *operands, kr_target *target);

/* Whether it has no subscript, move or reduction. */
bool kr_is_elementwise(const kr_syntax *syntax);

/* Adds an elementwise expression of the operands' values to a graph. */
kr_value kr_graph_expression(kr_graph *graph, const kr_syntax *syntax, const kr_value *operands);

/* Adds a KR_NODE_FUNCTION or a KR_NODE_CAST. */
kr_value kr_graph_node(kr_graph *graph, kr_node_kind kind, int index, const kr_value *arguments);

/* Runs a stage whose value and mask are in the graph. */
kr_status kr_run_stage(kr_graph *graph, const kr_stage *stage, const kr_value values[2],
                       kr_target *target);

/* Passes `status` on. An error's message then points at this offset in the text. */
kr_status kr_blame(const kr_syntax *syntax, int at, kr_status status);

#endif
