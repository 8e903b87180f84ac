/* The steps for one level that depend on A's values, and that new values repeat.

   The columns of a tentative prolongator have unit length in the diagonal's inner product. So below
   the first level a diagonal entry is a Rayleigh quotient, whatever the scale of A, and one that is
   only rounding belongs to a null vector. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_LEVEL_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_LEVEL_H

#include "linalg/distributed/ghosted.h"
#include "solvers/precond/multigrid/cycle.h"
#include "solvers/precond/precond.h"

/* The rows up to which a level is inverted. */
enum { KR_SMALL_LEVEL = 100 };

/* A level with the numbering of its columns. One that has come to lie on a single rank has no map,
   and the context then acts as that rank alone. */
typedef struct kr_par_level {
  kr_setup_level own;
  kr_columns_map map;
  int group; /* the consecutive ranks of which only the first has rows */
} kr_par_level;

static inline kr_par_csr kr_matrix_of_level(const kr_par_level *level) {
  return (kr_par_csr){level->own.a, level->map};
}

/* The first level's matrix: A in conservative form, with a positive diagonal. */
typedef struct kr_finest {
  kr_par_csr a;
  const double *sizes; /* as in kr_conservative_form */
  kr_operator
      *shared; /* the sparse operator whose arrays these are; null if they are the arena's */
} kr_finest;

/* The arena is on the analysis's device. */
kr_status kr_find_finest(kr_arena *arena, kr_analysis *analysis, kr_finest *out);

/* A Rayleigh quotient up to this is only rounding. */
static inline double kr_null_quotient(const kr_analysis *analysis) {
  return pow(kr_epsilon(analysis->dtype), 2.0 / 3);
}

/* The first half of finding D. `unit` is 0 on the first level. On the others it is 1, times the
   growth of A since it was coarsened. */
kr_status kr_start_diagonal(kr_arena *arena, const kr_analysis *analysis, double unit,
                            kr_setup_level *level, kr_row_bounding *out);

/* The second half, for a level that has its near-null vectors. It sets the smoother's weights,
   unless `smoother` is null. */
kr_status kr_finish_diagonal(kr_arena *arena, kr_row_bounding job, kr_setup_level *level,
                             const kr_polynomial *smoother);

/* Finds the interval of a smoother that has its matrix and its weights. */
kr_status kr_find_smoother_interval(kr_setup_level *level, kr_polynomial *smoother);

/* The sums of sketch_rows, over the ranks. */
kr_status kr_sketch_level(const kr_arena *arena, const kr_setup_level *level, kr_totals *out);

/* The sum of v^H D v over the near-null vectors, or of v^H v until the level has a D. */
kr_status kr_near_null_weight(const kr_arena *arena, const kr_setup_level *level, double *out);

#endif
