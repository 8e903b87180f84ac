/* Least squares with columns in different units.

   A preconditioner for LSMR changes the norm in which x is shortest, and nothing else. So it is
   safe if A has full column rank, as it has with damping; or if A's null space is known, and is
   taken out of every step. */
#ifndef KRAIT_SOLVERS_COLUMN_SCALING_H
#define KRAIT_SOLVERS_COLUMN_SCALING_H

#include "linalg/scaling/row_norms.h"
#include "solvers/options/settings.h"

enum { KR_MAX_NULL_VECTORS = 16 };

/* It starts zeroed. */
typedef struct kr_column_scaling {
  /* What it was made for. */
  int64_t version;
  double complex shift;
  double damping;
  kr_dtype dtype;

  kr_row_norms norms; /* of the columns */
  kr_operator *m;     /* the inverse of diag(A^H A), times a constant; null until it is wanted */

  bool has_searched, has_null_space; /* the search has run; it found the whole null space */
  kr_basis null_space;               /* orthonormal */
} kr_column_scaling;

/* All of these are collective. This one finds the column norms for vectors of `dtype`, unless they
   are cached. It fails if A has no adjoint. */
kr_status kr_column_scaling_refresh(kr_operator *a, double complex shift, double damping,
                                    kr_dtype dtype, kr_column_scaling *scaling);

/* The ratio of the longest column to the shortest that is not zero, with the damping. */
double kr_spread_of_columns(const kr_column_scaling *scaling);

/* Builds `scaling->m`, unless it exists. */
kr_status kr_make_column_preconditioner(kr_column_scaling *scaling);

/* Sets `has_null_space` if A has at most KR_MAX_NULL_VECTORS independent null vectors, which
   takes a solve for each and one more, with the preconditioner `m`. */
kr_status kr_search_null_space(kr_operator *a, kr_operator *m, const kr_settings *settings,
                               kr_column_scaling *scaling);

void kr_column_scaling_release(kr_column_scaling *scaling);

#endif
