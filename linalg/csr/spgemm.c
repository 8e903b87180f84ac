/* SpGEMM by rows: Gustavson, ACM Trans. Math. Softw. 4 (1978). A symbolic pass counts each row's
   entries, and a numeric pass fills them in. The result does not depend on the thread count. This
   file is compiled for real and for complex values, and kr_spgemm in host_csr.h picks one.

   The rows of one node of a system have the same columns. Such rows of A share their symbolic work,
   and such rows of B are combined before they are scattered. */
#include <stdlib.h>
#include <string.h>

#include "linalg/csr/scalar.h"

typedef struct product {
  const kr_host_csr *a, *b;
  kr_host_csr *out;
  bool *repeats; /* by row of B: it has the columns of the row before */
  atomic_bool lacks_memory;
} product;

/* One column of the dense accumulator for the current row. */
typedef struct cell {
  scalar sum;
  int32_t row; /* 1 + the last row with an entry in this column */
} cell;

static inline bool repeats_columns(const kr_host_csr *a, int32_t row) {
  const int32_t length = kr_row_length(a, row);
  const int32_t *columns = a->col_idx + a->row_ptr[row];
  return row > 0 && length > 0 && kr_row_length(a, row - 1) == length &&
         columns[0] == columns[-length] &&
         memcmp(columns, columns - length, (size_t)length * sizeof *columns) == 0;
}

static void find_repeats(void *arguments, int64_t begin, int64_t end) {
  const product *p = arguments;
  for (int32_t row = (int32_t)begin; row < end; row++) {
    p->repeats[row] = repeats_columns(p->b, row);
  }
}

/* Whether A's entry i, which is before `end`, takes a row of B like that of entry i - 1. */
static inline bool continues(const kr_host_csr *a, const bool *repeats, int32_t i, int32_t end) {
  return i < end && repeats[a->col_idx[i]] && a->col_idx[i] == a->col_idx[i - 1] + 1;
}

static void count_rows(void *arguments, int64_t begin, int64_t end) {
  product *p = arguments;
  const kr_host_csr a = *p->a;
  const kr_host_csr b = *p->b;
  const bool *repeats = p->repeats;
  int32_t *last_row = calloc((size_t)b.cols + 1, sizeof *last_row);
  for (int32_t row = (int32_t)begin; last_row && row < end; row++) {
    if (row > begin && repeats_columns(&a, row)) {
      p->out->row_ptr[row + 1] = p->out->row_ptr[row];
      continue;
    }
    int32_t count = 0;
    KR_FOR_ROW(i, &a, row) {
      KR_FOR_ROW(j, &b, a.col_idx[i]) {
        count += last_row[b.col_idx[j]] != row + 1;
        last_row[b.col_idx[j]] = row + 1;
      }
      while (continues(&a, repeats, i + 1, i_end)) {
        i++;
      }
    }
    p->out->row_ptr[row + 1] = count;
  }
  p->lacks_memory |= !last_row;
  free(last_row);
}

/* One row of the product so far. */
typedef struct accumulator {
  cell *cells;
  int32_t row;   /* 1 + its number */
  int32_t *next; /* the place for its next new column */
} accumulator;

/* Adds `terms` rows of B with the same columns, from `first` on, each times its factor. */
static inline __attribute__((always_inline)) void add_rows(const kr_host_csr *b, int32_t first,
                                                           const scalar *factors, int terms,
                                                           bool lists_columns, accumulator *sum) {
  const int64_t length = kr_row_length(b, first);
  KR_FOR_ROW(j, b, first) {
    cell *c = &sum->cells[b->col_idx[j]];
    if (lists_columns && c->row != sum->row) {
      c->row = sum->row;
      *sum->next++ = b->col_idx[j];
    }
    scalar term = factors[0] * values_of(b)[j];
    for (int t = 1; t < terms; t++) {
      term += factors[t] * values_of(b)[j + t * length];
    }
    c->sum += term;
  }
}

static inline __attribute__((always_inline)) void form_row(const product *p, int32_t row,
                                                           bool lists_columns, accumulator sum) {
  const kr_host_csr a = *p->a;
  const kr_host_csr b = *p->b;
  KR_FOR_ROW(i, &a, row) {
    const scalar *factors = values_of(&a) + i;
    if (!continues(&a, p->repeats, i + 1, i_end)) {
      add_rows(&b, a.col_idx[i], factors, 1, lists_columns, &sum);
    } else if (!continues(&a, p->repeats, i + 2, i_end)) {
      add_rows(&b, a.col_idx[i], factors, 2, lists_columns, &sum);
      i += 1;
    } else {
      add_rows(&b, a.col_idx[i], factors, 3, lists_columns, &sum);
      i += 2;
    }
  }
}

static void fill_rows(void *arguments, int64_t begin, int64_t end) {
  product *p = arguments;
  const kr_host_csr out = *p->out;
  cell *cells = calloc((size_t)p->b->cols + 1, sizeof *cells);
  for (int32_t row = (int32_t)begin; cells && row < end; row++) {
    const int32_t length = kr_row_length(&out, row);
    int32_t *columns = out.col_idx + out.row_ptr[row];
    const accumulator sum = {cells, row + 1, columns};
    if (row > begin && repeats_columns(p->a, row)) {
      memcpy(columns, columns - length, (size_t)length * sizeof *columns);
      form_row(p, row, false, sum);
    } else {
      form_row(p, row, true, sum);
      kr_sort_indices(columns, length);
    }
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
  KR_SCOPED_ARENA(scratch, arena->budget);
  product p = {a, b, .out = out};
  KR_TRY(KR_ARENA_ALLOC(&scratch, p.repeats, b->rows));
  kr_host_parallel_for(arena->budget->context, b->rows, b->rows, find_repeats, &p);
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
