/* An operator that is an expression in x, on one rank. */
#ifndef KRAIT_LINALG_EXPRESSION_EXPRESSION_OPERATOR_H
#define KRAIT_LINALG_EXPRESSION_EXPRESSION_OPERATOR_H

#include "krait/operator.h"
#include "linalg/expression/formula.h"

/* Within a constructor. The operator takes the formula's operands, even if it is left half-built.
 */
kr_status kr_expression_build(kr_formula *f, kr_symmetry symmetry, kr_operator **out);

/* Null for any other operator. */
kr_formula *kr_expression_formula_of(const kr_operator *op);

/* Follows a change of the formula's operands. A failure changes nothing. */
kr_status kr_expression_replan(kr_operator *op);

#endif
