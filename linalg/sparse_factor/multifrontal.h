/* The numeric phase of a multifrontal factorisation, on the host's threads: Duff and Reid, ACM
   Trans. Math. Softw. 9 (1983). The result does not depend on how many threads there are. */
#ifndef KRAIT_LINALG_SPARSE_FACTOR_MULTIFRONTAL_H
#define KRAIT_LINALG_SPARSE_FACTOR_MULTIFRONTAL_H

#include "linalg/memory/region.h"
#include "linalg/ordering/assembly_tree.h"

typedef struct kr_multifrontal_job {
  const kr_assembly_tree *tree;
  kr_equilibrated matrix;
  kr_factor_form form;
  kr_dtype dtype;        /* of the arithmetic and the factors */
  bool is_absolute;      /* give |D| in place of D */
  double null_tolerance; /* a column with no larger entry is zero; 0 for rounding alone */
  double max_work;       /* in the unit of kr_unit_costs, or 0 for no limit */
} kr_multifrontal_job;

/* Factors in the host's memory. It starts zeroed. */
typedef struct kr_host_factors {
  kr_supernode *nodes;
  int32_t count;
  kr_region region; /* which holds the nodes' values and indices */

  int64_t entries, slices; /* as in kr_supernodal */
  double bytes, work;
  kr_inertia inertia; /* `zero` counts the perturbed pivots, in any form */
} kr_host_factors;

/* `*perturbed` gets the rows of those pivots, from `arena`, which is charged for the factors too.
   Exceeding `max_work` gives KR_NOT_FACTORED. After a failure `*out` may still need releasing. */
kr_status kr_multifrontal_factor(kr_arena *arena, const kr_multifrontal_job *job,
                                 kr_host_factors *out, int32_t **perturbed);
void kr_host_factors_release(kr_host_factors *factors);

/* The most memory that it takes on one thread, in bytes, if no pivot is delayed. */
double kr_multifrontal_bytes(const kr_assembly_tree *tree, kr_factor_form form, kr_dtype dtype);

#endif
