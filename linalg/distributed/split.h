/* A rank's rows of a matrix, as two blocks:

     y = own x + (coupling ghosts, in the boundary rows)

   The coupling has only the rows and the columns that it needs. */
#ifndef KRAIT_LINALG_DISTRIBUTED_SPLIT_H
#define KRAIT_LINALG_DISTRIBUTED_SPLIT_H

#include "krait/sparse.h"
#include "linalg/distributed/halo.h"

enum { KR_DIAG, KR_OFFDIAG, KR_BLOCKS };

/* All is on the host. */
typedef struct kr_split {
  kr_sparse blocks[KR_BLOCKS]; /* in COO form; of the values they have only the dtype and count */
  int32_t *picks; /* the caller's number for each value of the first, then the second */
} kr_split;

/* What lasts goes into `arena`: the map, whose starts are given, and the boundary rows. */
kr_status kr_split_rows(kr_arena *arena, kr_arena *scratch, const kr_sparse *rows, int rank,
                        kr_columns_map *map, int32_t **boundary, kr_split *out);

#endif
