/* The multifrontal route of precond=ldl and precond=lu. */
#ifndef KRAIT_SOLVERS_PRECOND_FACTOR_COMPLETE_FACTORS_H
#define KRAIT_SOLVERS_PRECOND_FACTOR_COMPLETE_FACTORS_H

#include "linalg/sparse_factor/multifrontal.h"
#include "solvers/precond/precond.h"

/* Whether a matrix with these counts, for one triangle, fills in enough for dense fronts to beat
   elimination row by row. Networks, circuits and narrow bands do not. */
bool kr_fronts_pay(double entries, double multiply_adds);

/* Whether a matrix that has been ordered is worth a tree; and whether, having one, it takes this
   route. */
bool kr_may_take_fronts(const kr_analysis *analysis, const kr_precond_options *options);
bool kr_takes_fronts(const kr_analysis *analysis, const kr_precond_options *options);

kr_dissection_use kr_dissection_for(const kr_precond_options *options);

/* For an analysis that has its tree. */
kr_multifrontal_job kr_fronts_job(const kr_analysis *analysis, const kr_precond_options *options);

/* Orders the matrix, and builds L D U, or L D L^H or L D L^T, unless elimination by rows would do
   better. */
kr_status kr_build_by_fronts(kr_analysis *analysis, bool is_symmetric, kr_precond *out,
                             bool *is_built);

/* Of one solve, with so many entries in a triangle. */
kr_work kr_supernodal_solve_work(const kr_analysis *analysis, double entries);

#endif
