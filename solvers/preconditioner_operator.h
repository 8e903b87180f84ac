/* The operators that kr_operator_preconditioner makes. */
#ifndef KRAIT_SOLVERS_PRECONDITIONER_OPERATOR_H
#define KRAIT_SOLVERS_PRECONDITIONER_OPERATOR_H
#include "solvers/precond/precond.h"

/* What is inside one, or null for any other operator. */
const kr_precond *kr_precond_inside(const kr_operator *op);

/* Refreshes one if its matrix has new values. Any other operator is left alone. */
kr_status kr_precond_follow(kr_operator *op);

#endif
