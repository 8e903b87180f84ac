/* An expression on a grid that is divided among the ranks along its slowest axis. It is written out
   as a distributed matrix. */
#ifndef KRAIT_LINALG_GRIDS_SLAB_EXPRESSION_H
#define KRAIT_LINALG_GRIDS_SLAB_EXPRESSION_H

#include "krait/operator.h"
#include "linalg/expression/formula.h"

/* Within a constructor. On success the operator has taken the formula's operands. */
kr_status kr_slab_expression_build(kr_formula *f, kr_symmetry symmetry, kr_operator **out);

/* Null for any other operator. */
kr_formula *kr_slab_formula_of(const kr_operator *op);

/* Follows a change of the formula's operands. A failure changes nothing. */
kr_status kr_slab_expression_rebuild(kr_operator *op);

#endif
