/* The unknowns of a system, sorted into fields. */
#ifndef KRAIT_LINALG_ALGEBRA_FIELDS_H
#define KRAIT_LINALG_ALGEBRA_FIELDS_H

#include "linalg/algebra/composite.h"

/* Copies an integer or boolean array of `n` elements, each from 0 to count - 1, to the host. */
kr_status kr_read_fields(kr_arena *arena, const kr_array *fields, int64_t n, int count,
                         int32_t **out);

/* The unknowns of one field, in order. */
kr_status kr_select_field(kr_arena *arena, const int32_t *fields, int32_t n, int field,
                          kr_selection *out);

/* Makes the restriction out[0], which picks those unknowns from a vector of `like`, and its adjoint
   out[1], which scatters them among zeros. The caller destroys both, also after a failure. */
kr_status kr_restriction_to(kr_arena *arena, const kr_operator *like, kr_selection unknowns,
                            kr_operator *out[2]);

/* kr_operator_block_diagonal, for arguments that have already been checked. */
kr_status kr_join_fields(kr_arena *arena, int count, kr_operator *const *blocks,
                         const int32_t *fields, kr_operator **out);

#endif
