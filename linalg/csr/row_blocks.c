#include "linalg/csr/row_blocks.h"

typedef struct pass {
  int32_t rows;
  kr_rows_fn body;
  void *arguments;
} pass;

static void do_blocks(void *arguments, int64_t begin, int64_t end) {
  const pass *p = arguments;
  for (int64_t block = begin; block < end; block++) {
    p->body(p->arguments, (int32_t)(block * KR_BLOCK_ROWS),
            (int32_t)kr_min((block + 1) * KR_BLOCK_ROWS, p->rows));
  }
}

void kr_for_row_blocks(const kr_budget *budget, int32_t rows, int64_t entries, kr_rows_fn body,
                       void *arguments) {
  const int64_t entries_per_element = 8; /* a single pass gains less from threads than a solve */
  kr_host_parallel_for(budget->context, kr_row_blocks(rows), entries / entries_per_element,
                       do_blocks, &(pass){rows, body, arguments});
}
