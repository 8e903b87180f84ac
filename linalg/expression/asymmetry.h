/* Whether an expression is symmetric or Hermitian, by Freivalds's test: a row of A - A^H that is
   not zero shows in its product with a random vector. Each row is judged beside the magnitudes of
   its own terms, so that the units of the rows do not matter. */
#ifndef KRAIT_LINALG_EXPRESSION_ASYMMETRY_H
#define KRAIT_LINALG_EXPRESSION_ASYMMETRY_H

#include "linalg/expression/linear_form.h"
#include "linalg/operator/operator.h"

/* As `find_asymmetry`, for a square operator with this form. `adjoint` applies A^H. */
kr_status kr_probe_asymmetry(kr_operator *op, kr_operator_fn adjoint, const kr_linear_form *form,
                             bool conjugate, kr_asymmetry *out);

#endif
