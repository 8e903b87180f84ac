/* An expression in x as its caller gave it: parsed, and with copies of its operands. */
#ifndef KRAIT_LINALG_EXPRESSION_FORMULA_H
#define KRAIT_LINALG_EXPRESSION_FORMULA_H

#include "linalg/ufuncs/syntax.h"

typedef struct kr_formula {
  kr_syntax syntax;
  kr_order order;
  int count;                          /* of the operands; x comes after them, with no memory */
  kr_array operands[KR_MAX_OPERANDS]; /* scalars stay on the host, to be arguments of kernels */
  kr_buffer *owners[KR_MAX_OPERANDS];
  char *names[KR_MAX_OPERANDS];
  struct kr_expression_plan *plan; /* which its operator owns */
} kr_formula;

/* The arguments of kr_operator_expression_in_order. */
typedef struct kr_formula_request {
  kr_dtype dtype;
  int ndim;
  const int64_t *shape;
  kr_order order;
  const char *expression;
  int count;
  const char *const *names;
  const kr_array *operands;
} kr_formula_request;

/* `out` starts zeroed, and needs ending after a failure too. The copies go to x's device. */
kr_status kr_formula_start(const kr_formula_request *request, const kr_array *x, kr_formula *out);
void kr_formula_end(kr_formula *f);

/* Afterwards `from` owns nothing. */
void kr_formula_move(kr_formula *from, kr_formula *to);

/* The index of the operand with that name, which `values` must be fit to replace. */
kr_status kr_formula_find(const kr_formula *f, const char *name, const kr_array *values, int *out);
kr_status kr_formula_copy_operand(const kr_formula *f, const kr_array *given, kr_array *out,
                                  kr_buffer **owner);

#endif
