/* Recovering a sparse operator's entries from its products: Curtis, Powell and Reid, J. Inst. Math.
   Appl. 13 (1974). Columns that share no row get one colour, and one product with the sum of their
   unit vectors gives all their entries. */
#ifndef KRAIT_LINALG_PROBING_COLOURED_PRODUCTS_H
#define KRAIT_LINALG_PROBING_COLOURED_PRODUCTS_H

#include "linalg/csr/host_csr.h"
#include "linalg/operator/operator.h"

enum { KR_MAX_COLOURS = 1024 };

/* The entries that may be nonzero, and their columns' colours. */
typedef struct kr_colouring {
  int32_t count;
  int32_t *of_column;

  /* Either a pattern, or the ascending values of column minus row, where zeros are dropped. */
  const kr_device_csr *pattern;
  int32_t offset_count;
  const int32_t *offsets;
} kr_colouring;

/* Each completes a colouring that has its entries. `count` exceeds KR_MAX_COLOURS if it fails. */
kr_status kr_colour_pattern(kr_arena *arena, kr_colouring *colouring);
kr_status kr_colour_offsets(kr_arena *arena, int32_t cols, kr_colouring *colouring);

/* Finds the entries, and checks them with one more product. `*wrong_row` is the first that they do
   not reproduce, or -1. */
kr_status kr_recover_entries(kr_arena *arena, kr_operator *op, const kr_colouring *colouring,
                             kr_host_csr *out, int64_t *wrong_row);

#endif
