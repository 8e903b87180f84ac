/* The matrices of a set-up, with their rows divided among the ranks, as in hypre's ParCSR form.

   Operands and results are where the arena's memory is. On several ranks each call is collective,
   and only rows on a boundary pass through the host. On one rank each is that of device_csr.h. */
#ifndef KRAIT_LINALG_DISTRIBUTED_PAR_CSR_H
#define KRAIT_LINALG_DISTRIBUTED_PAR_CSR_H

#include "linalg/csr/host_csr.h"
#include "linalg/distributed/columns_map.h"

typedef struct kr_par_csr {
  kr_device_csr local; /* the rank's rows, with the map's numbers for columns */
  kr_columns_map map;
} kr_par_csr;

#define KR_OF_ONE_RANK(host_csr) (&(kr_par_csr){.local = kr_csr_view(host_csr)})

static inline int32_t kr_par_own_columns(const kr_par_csr *a) {
  return a->local.cols - (int32_t)a->map.ghost_count;
}

/* The block-diagonal matrix of each rank's `block`, whose arrays it shares. */
kr_status kr_par_csr_of_block(kr_arena *arena, const kr_device_csr *block, kr_par_csr *out);

/* Between a matrix and its two parts: the diagonal block, and the coupling, which has the entries
   in ghost columns and is on the host. Splitting takes a matrix on the host. Neither communicates.
 */
kr_status kr_par_csr_join(kr_arena *arena, const kr_device_csr *block, const kr_par_csr *coupling,
                          kr_par_csr *out);
kr_status kr_par_csr_split(kr_arena *arena, const kr_par_csr *a, kr_host_csr *block,
                           kr_par_csr *coupling);

/* B's rows, followed by those that are ghosts in `rows`. Its map has all of B's ghosts. */
kr_status kr_par_fetch_rows(kr_arena *arena, const kr_par_csr *b, const kr_columns_map *rows,
                            kr_par_csr *out);

/* The reverse. A has rows for the ghosts of `rows` too, and each is added to its owner's. */
kr_status kr_par_return_rows(kr_arena *arena, const kr_par_csr *a, const kr_columns_map *rows,
                             kr_par_csr *out);

/* Whether any rank's product was given up for its `max_work`; if so, `*out` is dropped. */
kr_status kr_par_agree_on_product(kr_arena *arena, kr_device_csr *out);

kr_status kr_par_spgemm(kr_arena *arena, const kr_par_csr *a, const kr_par_csr *b, kr_par_csr *out);
kr_status kr_par_adjoint(kr_arena *arena, const kr_par_csr *a, kr_par_csr *out);
kr_status kr_par_add(kr_arena *arena, const kr_par_csr *a, kr_complex factor, const kr_par_csr *b,
                     kr_par_csr *out);

/* The adjoint of a square matrix, with A's own map, and without any entries beyond that. */
kr_status kr_par_adjoint_like(kr_arena *arena, const kr_par_csr *a, kr_device_csr *out);

/* On the host: A(rows, cols) for each rank's choice among its own; and its reverse, which spreads A
   over those rows and columns of a matrix with `size` of each on this rank. */
kr_status kr_par_select(kr_arena *arena, const kr_par_csr *a, kr_selection rows, kr_selection cols,
                        kr_par_csr *out);
kr_status kr_par_spread(kr_arena *arena, const kr_par_csr *a, const kr_selection places[2],
                        const int32_t size[2], kr_par_csr *out);

/* On the host: the multiply-adds in A B, over all the ranks. */
kr_status kr_par_spgemm_work(kr_budget *budget, const kr_par_csr *a, const kr_par_csr *b,
                             double *out);

/* Adds up a pass's totals over the ranks. */
kr_status kr_allreduce_totals(kr_context *context, kr_totals *totals);

#endif
