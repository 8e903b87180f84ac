/* The check, which alone decides whether a system is solved. It measures a column's iterate from
   scratch, keeps it in x if it is the best so far, and finishes the column if it passes. */
#ifndef KRAIT_SOLVERS_CHECK_H
#define KRAIT_SOLVERS_CHECK_H

#include "solvers/problem.h"

/* `estimate` is the method's own for the misfit, or NaN. It overwrites the run's `d`. */
kr_status kr_check_iterate(kr_column *c, double estimate);

/* Sets the iterate to zero, and checks that. */
kr_status kr_check_zero(kr_column *c);

/* Sets the iterate to x, and checks that. */
kr_status kr_check_x(kr_column *c);

/* Finishes the column if x passes as a least-squares solution. That test hardly sees small singular
   values, so it waits until the method has stopped. Once cycles are idle, rounding counts too. */
void kr_check_least_squares(kr_column *c, bool is_idle);

/* Takes a vector's norm, and that of its image, as evidence of ||A|| and ||A^-1||. */
void kr_note_image(kr_verdict *verdict, double norm, double image_norm);

#endif
