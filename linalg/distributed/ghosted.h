/* A kr_par_csr as an operator: one sparse matrix, which acts on a vector that has its ghosts after
   its own elements. So the fused kernels take it whole, once the halo has come. */
#ifndef KRAIT_LINALG_DISTRIBUTED_GHOSTED_H
#define KRAIT_LINALG_DISTRIBUTED_GHOSTED_H

#include "linalg/distributed/halo.h"
#include "linalg/distributed/par_csr.h"
#include "linalg/sparse/csr_transfer.h"

typedef struct kr_ghosted {
  kr_budget budget;
  kr_arena arena;
  kr_columns_map map;
  kr_halo halo;
  kr_operator *local;
  void *extended; /* a vector with its ghosts, on the device */
} kr_ghosted;

/* Null for any other operator. */
kr_ghosted *kr_ghosted_of(const kr_operator *op);

/* The sparse operator that has its entries, if it is ghosted; or else itself. */
static inline kr_operator *kr_local_part(kr_operator *op) {
  return kr_ghosted_of(op) ? kr_ghosted_of(op)->local : op;
}

/* kr_operator_adopt_csr, and collective. For a restriction the map numbers the rows instead, and
   what the ghost rows give is added to their owners' elements. */
kr_status kr_operator_adopt_par_csr(kr_arena *arena, const kr_par_csr *a, kr_adoption how,
                                    kr_operator **out);
kr_status kr_operator_adopt_restriction(kr_arena *arena, const kr_par_csr *a, kr_adoption how,
                                        kr_operator **out);

/* The reverse, for either of them or for a sparse operator, as kr_device_csr_of. */
kr_status kr_par_csr_of(kr_arena *arena, kr_operator *op, kr_par_csr *out);

/* Gives x its ghosts. Unless it `has_room` for them, `*x` moves to a copy that has. */
kr_status kr_ghosted_extend(const kr_operator *op, bool has_room, const void **x);

/* Collective. Fills the ghosts of a vector in the arena's memory, which has room for them. */
kr_status kr_fill_ghosts(const kr_arena *arena, const kr_columns_map *map, kr_dtype dtype, void *x);

#endif
