/* A rank's rows, split into a diagonal block D of local columns and an off-diagonal block B of
   ghost columns: y = D x, and then y[boundary] += B ghosts. B has no empty rows or columns. */
#ifndef KRAIT_LINALG_DISTRIBUTED_SPLIT_H
#define KRAIT_LINALG_DISTRIBUTED_SPLIT_H

#include "krait/sparse.h"
#include "linalg/distributed/halo.h"

enum { KR_DIAG, KR_OFFDIAG, KR_BLOCKS };

/* On the host. */
typedef struct kr_split {
  kr_sparse blocks[KR_BLOCKS]; /* `values` has a dtype and a length but no data */
  int32_t *picks;              /* the caller's index for each value of D, and then of B */
} kr_split;

/* `out` is `rows` with the map's numbers for its columns, which are in `scratch`. It reads
   `map->starts`, and puts the ghosts in `arena`. */
kr_status kr_number_locally(kr_arena *arena, kr_arena *scratch, const kr_sparse *rows,
                            kr_columns_map *map, kr_sparse *out);

/* The same, and then it splits them. The boundary rows are in `arena`, and `out` in `scratch`. */
kr_status kr_split_rows(kr_arena *arena, kr_arena *scratch, const kr_sparse *rows,
                        kr_columns_map *map, int32_t **boundary, kr_split *out);

#endif
