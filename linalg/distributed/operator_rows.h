/* A rank's whole rows of an operator that has entries, on the host. kr_csr_of gives only their
   diagonal block. Both calls are collective, and `reals` is as for that. */
#ifndef KRAIT_LINALG_DISTRIBUTED_OPERATOR_ROWS_H
#define KRAIT_LINALG_DISTRIBUTED_OPERATOR_ROWS_H

#include "linalg/distributed/par_csr.h"
#include "linalg/operator/operator.h"

kr_status kr_list_rows(kr_arena *arena, kr_operator *op, int reals, kr_par_csr *out);

/* Whether it is made of parts, some of which are distributed. */
bool kr_is_distributed_composite(const kr_operator *op);

/* The entries outside the diagonal block, for any other operator. */
kr_status kr_list_coupling(kr_arena *arena, const kr_operator *op, int reals, kr_par_csr *out);

#endif
