/* The last look at an operator that its rows show to be regular, before a solve trusts that. */
#ifndef KRAIT_SOLVERS_DRIVER_REGULARITY_H
#define KRAIT_SOLVERS_DRIVER_REGULARITY_H

#include "solvers/driver/problem.h"

/* Clears the problem's `is_regular` if A's image of a constant vector speaks against it. It costs
   one product in a solve, and overwrites the run's `d` and `scratch`. */
kr_status kr_confirm_regularity(kr_column *c);

#endif
