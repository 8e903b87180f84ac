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

/* Makes out[0], which takes those unknowns from a vector of `like`, and out[1], which puts them
   back among zeros. On failure they may still need destroying. */
kr_status kr_restriction_to(kr_arena *arena, const kr_operator *like, kr_selection unknowns,
                            kr_operator *out[2]);

/* kr_operator_block_diagonal, with blocks and `fields` that are known to fit. */
kr_status kr_join_fields(kr_arena *arena, int count, kr_operator *const *blocks,
                         const int32_t *fields, kr_operator **out);

#endif
