/* Equilibration in the infinity norm: Ruiz, report RAL-TR-2001-034. */
#include <string.h>

#include "linalg/csr/row_blocks.h"
#include "linalg/ordering/scaling.h"

/* Each sweep halves the logarithm of the imbalance, so 16 cover the range of a double. */
enum { MOST_SWEEPS = 16 };

/* Divides each scale by sqrt(largest). Returns whether all nonzero `largest` were in (1/2, 2). */
static bool rescale(int32_t n, const double *largest, double *scales) {
  const double near = 2;
  bool is_done = true;
  for (int32_t k = 0; k < n; k++) {
    if (largest[k] > 0) {
      scales[k] /= sqrt(largest[k]);
      is_done &= largest[k] < near && largest[k] > 1 / near;
    }
  }
  return is_done;
}

typedef struct sweep {
  const kr_host_csr *a;
  double *const *scales;
  double *largest[2]; /* of each scaled row and, unless it is null, of each column */
} sweep;

static void start_from_diagonal(void *arguments, int32_t first, int32_t end) {
  const sweep *s = arguments;
  for (int32_t row = first; row < end; row++) {
    const double diagonal = fabs(creal(kr_diagonal_at(s->a, row)));
    s->scales[0][row] = diagonal > 0 ? 1 / sqrt(diagonal) : 1;
  }
}

static void find_largest(void *arguments, int32_t first, int32_t end) {
  const sweep *s = arguments;
  const kr_host_csr a = *s->a;
  const double *column_scales = s->scales[1];
  double *of_columns = s->largest[1];
  for (int32_t row = first; row < end; row++) {
    const double scale = s->scales[0][row];
    double largest = 0;
    KR_FOR_ROW(k, &a, row) {
      const int32_t column = a.col_idx[k];
      const double size = scale * kr_magnitude_at(&a, k) * column_scales[column];
      largest = kr_larger(largest, size);
      if (of_columns) {
        of_columns[column] = kr_larger(of_columns[column], size);
      }
    }
    s->largest[0][row] = largest;
  }
}

/* A zero row gets the smallest scale of any other row, so that its scale varies with A's units. */
static void scale_empty_rows(int32_t n, const double *largest, double *scales) {
  double least = INFINITY;
  for (int32_t k = 0; k < n; k++) {
    least = largest[k] > 0 && scales[k] < least ? scales[k] : least;
  }
  for (int32_t k = 0; k < n && isfinite(least); k++) {
    scales[k] = largest[k] > 0 ? scales[k] : least;
  }
}

/* A definite matrix is equilibrated by its diagonal, and the sweeps only confirm that. */
kr_status kr_equilibrate(kr_arena *arena, const kr_host_csr *a, kr_equilibration kind,
                         double *scales[2]) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int sides = kind == KR_EQUILIBRATE_GENERAL ? 2 : 1;
  sweep s = {.a = a, .scales = scales};
  double **largest = s.largest;
  for (int side = 0; side < sides; side++) {
    KR_TRY(KR_ARENA_ALLOC(&scratch, largest[side], a->rows));
    KR_TRY(KR_ARENA_ALLOC(arena, scales[side], a->rows));
    for (int32_t k = 0; k < a->rows; k++) {
      scales[side][k] = 1;
    }
  }
  scales[1] = scales[sides - 1];
  if (kind == KR_EQUILIBRATE_DEFINITE) {
    kr_for_row_blocks(arena->budget, a->rows, kr_csr_nnz(a), start_from_diagonal, &s);
  }

  bool is_done = false;
  for (int count = 0; count < MOST_SWEEPS && !is_done; count++) {
    if (sides == 2) { /* threads would compete for the columns */
      memset(largest[1], 0, (size_t)a->rows * sizeof(double));
      find_largest(&s, 0, a->rows);
    } else {
      kr_for_row_blocks(arena->budget, a->rows, kr_csr_nnz(a), find_largest, &s);
    }
    is_done = true;
    for (int side = 0; side < sides; side++) {
      is_done &= rescale(a->rows, largest[side], scales[side]);
    }
  }
  for (int side = 0; side < sides; side++) {
    scale_empty_rows(a->rows, largest[side], scales[side]);
  }
  return KR_OK;
}
