/* Passes over a matrix's rows on the host's threads. The blocks of rows have a fixed size, so sums
   that are kept by block do not depend on the number of threads. */
#ifndef KRAIT_LINALG_CSR_ROW_BLOCKS_H
#define KRAIT_LINALG_CSR_ROW_BLOCKS_H

#include "linalg/csr/host_csr.h"

enum { KR_BLOCK_ROWS = 4096 };

static inline int64_t kr_row_blocks(int32_t rows) {
  return kr_divide_up(rows, KR_BLOCK_ROWS);
}

/* Does the rows [first, end) of one block. It must not record an error or touch a budget. */
typedef void (*kr_rows_fn)(void *arguments, int32_t first, int32_t end);

/* The rows have about so many entries in all. */
void kr_for_row_blocks(const kr_budget *budget, int32_t rows, int64_t entries, kr_rows_fn body,
                       void *arguments);

#endif
