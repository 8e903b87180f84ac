/* Grouping a level's nodes along their strong connections. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_AGGREGATION_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_AGGREGATION_H

#include "linalg/csr/device_csr.h"

typedef struct kr_aggregates {
  int32_t count;
  int32_t *of_row; /* `count` for a row that the smoother can deal with alone */
} kr_aggregates;

/* `adjoint` is that of the level's matrix, unless this is Hermitian. */
kr_status kr_aggregate(kr_arena *arena, const kr_setup_level *level, const kr_device_csr *adjoint,
                       kr_aggregates *out);

#endif
