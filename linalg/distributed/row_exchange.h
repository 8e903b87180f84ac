/* Moving some rows of a kr_par_csr between ranks, as lists of entries on the host. */
#ifndef KRAIT_LINALG_DISTRIBUTED_ROW_EXCHANGE_H
#define KRAIT_LINALG_DISTRIBUTED_ROW_EXCHANGE_H

#include "linalg/distributed/par_csr.h"

/* With local rows, and global columns. */
typedef struct kr_triples {
  kr_triple *items;
  int64_t count;
} kr_triples;

/* Lists each ghost's local number, as an int32_t for its owner. It does not communicate. */
kr_status kr_address_ghosts(kr_arena *arena, const kr_columns_map *map, kr_rank_buffers *out);

/* Collective. Sends each rank the rows of A that `picks` lists for it. `rows` numbers them at both
   ends. A is on `device`, or on the host if that is null, as the arena is. */
kr_status kr_send_rows(kr_arena *arena, kr_context *device, const kr_par_csr *a,
                       const kr_columns_map *rows, const kr_rank_buffers *picks, kr_triples *out);

/* A plus the entries. Its map gains their ghosts. */
kr_status kr_add_triples(kr_arena *arena, const kr_par_csr *a, kr_triples entries, kr_par_csr *out);

/* Gives A the map, with its column indices in `columns`, or in a new array if that is null. */
kr_status kr_renumber_ghosts(kr_arena *arena, const kr_columns_map *map, int32_t *columns,
                             kr_par_csr *a);

/* The same for entries that are all in so many rows after A's. It renumbers their rows. */
kr_status kr_append_triples(kr_arena *arena, const kr_par_csr *a, int32_t added, kr_triples entries,
                            kr_par_csr *out);

#endif
