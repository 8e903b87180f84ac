/* SpGEMM by rows: Gustavson, ACM Trans. Math. Softw. 4 (1978). A symbolic pass counts each row's
   entries, and a numeric pass fills them in. The result does not depend on the thread count. This
   file is compiled for real and for complex values, and kr_spgemm in host_csr.h picks one. */
#include <stdlib.h>

#include "linalg/csr/scalar.h"

typedef struct product {
  const kr_host_csr *a, *b;
  kr_host_csr *out;
  atomic_bool lacks_memory;
} product;

/* One column of the dense accumulator for the current row. */
typedef struct cell {
  scalar sum;
  int32_t row; /* 1 + the last row with an entry in this column */
} cell;

static void count_rows(void *arguments, int64_t begin, int64_t end) {
  product *p = arguments;
  const kr_host_csr a = *p->a;
  const kr_host_csr b = *p->b;
  int32_t *last_row = calloc((size_t)b.cols + 1, sizeof *last_row);
  for (int32_t row = (int32_t)begin; last_row && row < end; row++) {
    int32_t count = 0;
    KR_FOR_ROW(i, &a, row) {
      KR_FOR_ROW(j, &b, a.col_idx[i]) {
        count += last_row[b.col_idx[j]] != row + 1;
        last_row[b.col_idx[j]] = row + 1;
      }
    }
    p->out->row_ptr[row + 1] = count;
  }
  p->lacks_memory |= !last_row;
  free(last_row);
}

static void fill_rows(void *arguments, int64_t begin, int64_t end) {
  product *p = arguments;
  const kr_host_csr a = *p->a;
  const kr_host_csr b = *p->b;
  const kr_host_csr out = *p->out;
  cell *cells = calloc((size_t)b.cols + 1, sizeof *cells);
  for (int32_t row = (int32_t)begin; cells && row < end; row++) {
    int32_t next = out.row_ptr[row];
    KR_FOR_ROW(i, &a, row) {
      const scalar factor = values_of(&a)[i];
      KR_FOR_ROW(j, &b, a.col_idx[i]) {
        cell *c = &cells[b.col_idx[j]];
        if (c->row != row + 1) {
          c->row = row + 1;
          out.col_idx[next++] = b.col_idx[j];
        }
        c->sum += factor * values_of(&b)[j];
      }
    }
    kr_sort_indices(out.col_idx + out.row_ptr[row], kr_row_length(&out, row));
    KR_FOR_ROW(k, &out, row) {
      values_of(&out)[k] = cells[out.col_idx[k]].sum;
      cells[out.col_idx[k]].sum = 0;
    }
  }
  p->lacks_memory |= !cells;
  free(cells);
}

static kr_status run_in_parallel(const kr_arena *arena, void (*pass)(void *, int64_t, int64_t),
                                 product *p) {
  kr_host_parallel_for(arena->budget->context, p->a->rows, kr_csr_nnz(p->a), pass, p);
  return p->lacks_memory
             ? KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, for a sparse product")
             : KR_OK;
}

kr_status TYPED(kr_spgemm)(kr_arena *arena, const kr_host_csr *a, const kr_host_csr *b,
                           kr_host_csr *out) {
  product p = {a, b, out, false};
  KR_TRY(kr_csr_create(arena, a->rows, b->cols, a->reals_per_entry, 0, out));
  KR_TRY(run_in_parallel(arena, count_rows, &p));
  int64_t count = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    count += out->row_ptr[row + 1];
    out->row_ptr[row + 1] = (int32_t)kr_min(count, INT32_MAX);
  }
  KR_TRY(kr_csr_reserve(arena, out, count));
  return run_in_parallel(arena, fill_rows, &p);
}
