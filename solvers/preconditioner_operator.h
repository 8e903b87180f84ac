/* The operators that kr_operator_preconditioner makes. */
#ifndef KRAIT_SOLVERS_PRECONDITIONER_OPERATOR_H
#define KRAIT_SOLVERS_PRECONDITIONER_OPERATOR_H
#include "solvers/precond/precond.h"

/* The kr_precond inside such an operator, or null for any other operator. */
const kr_precond *kr_precond_inside(const kr_operator *op);

/* Rebuilds such an operator if its matrix has new values. Any other operator is left alone. */
kr_status kr_refresh_if_stale(kr_operator *op);

#endif
