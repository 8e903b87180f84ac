/* The last level of multigrid, which is inverted, and may be singular. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSEST_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSEST_H

#include "solvers/precond/multigrid/level.h"
#include "solvers/precond/precond.h"

/* A Rayleigh quotient up to this is only rounding. */
static inline double kr_null_quotient(const kr_analysis *analysis) {
  return pow(kr_epsilon(analysis->dtype), 2.0 / 3);
}

/* The sum of v^H W v over the near-null vectors, for a diagonal W or, if that is null, for I. */
double kr_near_null_weight(const kr_host_level *host, const double *weights);

/* Uploads the dense inverse, which suits a GPU better than triangular solves, as a part of
   `precond`. `first_weight` is v^H D v over the first level's rows that are in aggregates, or 0 if
   this is the first. It changes the diagonal of any other. */
kr_status kr_invert_coarsest(const kr_analysis *analysis, kr_host_level *host, double first_weight,
                             kr_precond *precond, kr_operator **out);

#endif
