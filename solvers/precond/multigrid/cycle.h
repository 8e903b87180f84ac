/* A hierarchy on the device, as an operator that applies one V-cycle from zero.

   Each level smooths with one polynomial before and after its correction. For a Hermitian A it
   restricts with the adjoint of its prolongator. Then the cycle is Hermitian, and it is positive
   definite because the smoothers converge and the coarsest inverse is definite.

   The levels may be any operators. Stored matrices are fused with the vector work. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_CYCLE_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_CYCLE_H
#include "kernels/setup/multigrid.h"
#include "linalg/operator/scratch.h"
#include "solvers/precond/polynomial.h"

/* Each level has at most 0.8 of the rows of the one before, and as a rule far fewer. */
enum { KR_MAX_LEVELS = 32 };

typedef struct kr_level {
  kr_polynomial smoother;
  kr_operator *prolongator, *restrictor; /* null on the last level */
  kr_operator *inverse;                  /* in place of the rest, on a last level that is small */

  /* For new values: the diagonal with which it was coarsened, and its near-null vectors if it is
     scalar or the last. The rest is not set. */
  kr_setup_level kept;
} kr_level;

typedef struct kr_hierarchy {
  int count;
  kr_level levels[KR_MAX_LEVELS];
  kr_scratch work;
  void *graph; /* the cycle below the first level, as the back end has recorded it; or null */

  /* For new values. */
  double pattern_hash;
  kr_totals sketch;    /* of the first level, unless it is Hermitian */
  double first_weight; /* v^H D v, over the first level's rows that are in aggregates */
} kr_hierarchy;

/* The operator's `data` is a kr_hierarchy. */
extern const kr_operator_type kr_multigrid_type;

/* The work space of one V-cycle. */
int64_t kr_cycle_bytes(const kr_hierarchy *h);

/* To be called before any level changes. */
void kr_forget_graph(kr_context *context, kr_hierarchy *h);

#endif
