/* Recovering a sparse operator's entries from its products: Curtis, Powell and Reid, J. Inst. Math.
   Appl. 13 (1974). Columns that share no row get one colour, and one product with the sum of their
   unit vectors gives all their entries. */
#ifndef KRAIT_LINALG_PROBING_COLOURED_PRODUCTS_H
#define KRAIT_LINALG_PROBING_COLOURED_PRODUCTS_H

#include "linalg/csr/host_csr.h"
#include "linalg/operator/operator.h"

enum { KR_MAX_COLOURS = 1024 };
enum { KR_CHECK_SEED = 1 }; /* of the random vector that checks the entries */

/* Each completes a colouring on the host that has its entries. `count` exceeds KR_MAX_COLOURS if it
   fails. */
kr_status kr_colour_pattern(kr_arena *arena, kr_colouring *colouring);
void kr_colour_offsets(int32_t cols, kr_colouring *colouring);

/* Finds the entries on the operator's device, where the arena is, if one more product confirms
   them. `*wrong_row` is the first that they do not reproduce, or -1. */
kr_status kr_recover_entries(kr_arena *arena, kr_operator *op, const kr_colouring *colouring,
                             kr_device_csr *out, int64_t *wrong_row);

#endif
