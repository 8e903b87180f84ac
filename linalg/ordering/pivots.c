/* 2 x 2 pivots come from the cycles of the matching: Duff and Pralet, SIAM J. Matrix Anal. Appl. 27
   (2005). */
#include "linalg/ordering/pivots.h"

#include "linalg/csr/row_blocks.h"

/* After equilibration, a diagonal entry under this is a poor pivot. */
static const double weak = 1e-2;

bool kr_has_weak_diagonal(const kr_equilibrated *matrix, int32_t row) {
  const double size = kr_magnitude(kr_diagonal_at(matrix->a, row));
  return matrix->scales[0][row] * size * matrix->scales[1][row] < weak;
}

/* Splits each cycle of the permutation `next` into pairs, and keeps the coupled pairs that have a
   weak diagonal entry. An odd cycle leaves one row single, if possible one that is not weak. */
static void pair_up(const kr_equilibrated *matrix, int32_t *next, int32_t *matching) {
  for (int32_t first = 0; first < matrix->a->rows; first++) {
    int32_t row = first;
    bool is_odd = true;
    for (int32_t k = next[first]; k >= 0 && k != first; k = next[k]) {
      is_odd = !is_odd;
      row = kr_has_weak_diagonal(matrix, k) ? row : k;
    }
    for (bool is_alone = is_odd; next[row] >= 0; is_alone = false) {
      const int32_t other = is_alone ? row : next[row];
      const int32_t after = next[other];
      if (other != row &&
          (kr_has_weak_diagonal(matrix, row) || kr_has_weak_diagonal(matrix, other)) &&
          kr_entry_at(matrix->a, row, other) != 0) {
        matching[row] = other;
        matching[other] = row;
      }
      next[row] = next[other] = -1;
      row = after;
    }
  }
}

/* Whether the row has a large entry, mirrored in its column, that couples it to a strong row. */
static bool has_strong_neighbour(const kr_equilibrated *matrix, const bool *is_weak, int32_t row) {
  const double large = 0.1;
  const kr_host_csr *a = matrix->a;
  double *const *scales = matrix->scales;
  KR_FOR_ROW(k, a, row) {
    const int32_t other = a->col_idx[k];
    if (!is_weak[other] && scales[0][row] * kr_magnitude_at(a, k) * scales[1][other] >= large &&
        kr_entry_at(a, other, row) != 0) {
      return true;
    }
  }
  return false;
}

static bool is_saddle(const kr_equilibrated *matrix, const bool *is_weak, int32_t weak_rows) {
  const int64_t least_row_length = 5; /* on average; chains and networks have less */
  const int64_t max_spread = 10;      /* of the longest row over that */
  const kr_host_csr *a = matrix->a;
  bool is_like = weak_rows <= a->rows / 2 && kr_csr_nnz(a) >= least_row_length * a->rows;
  for (int32_t row = 0; row < a->rows && is_like; row++) {
    is_like = kr_row_length(a, row) <= max_spread * (kr_csr_nnz(a) / a->rows) &&
              (!is_weak[row] || has_strong_neighbour(matrix, is_weak, row));
  }
  return is_like;
}

typedef struct weakness {
  const kr_equilibrated *matrix;
  bool *of_row;
} weakness;

static void find_weak_rows(void *arguments, int32_t first, int32_t end) {
  const weakness *w = arguments;
  for (int32_t row = first; row < end; row++) {
    w->of_row[row] = kr_has_weak_diagonal(w->matrix, row);
  }
}

kr_status kr_plan_pivots(kr_budget *budget, const kr_equilibrated *matrix, bool is_symmetric,
                         bool may_delay, kr_pivot_plan *plan) {
  KR_SCOPED_ARENA(scratch, budget);
  const kr_host_csr *a = matrix->a;
  bool *is_weak = NULL;
  int32_t weak_rows = 0;
  KR_TRY(KR_ARENA_ALLOC(&scratch, is_weak, a->rows));
  kr_for_row_blocks(budget, a->rows, kr_csr_nnz(a), find_weak_rows, &(weakness){matrix, is_weak});
  for (int32_t row = 0; row < a->rows; row++) {
    plan->matching[row] = row;
    weak_rows += is_weak[row];
  }
  plan->is_saddle = weak_rows > 0 && is_saddle(matrix, is_weak, weak_rows);
  plan->is_unmatched = may_delay && plan->is_saddle;
  if (weak_rows == 0 || plan->is_unmatched) {
    return KR_OK;
  }

  int32_t *matched = plan->matching;
  KR_TRY(is_symmetric ? KR_ARENA_ALLOC(&scratch, matched, a->rows) : KR_OK);
  KR_TRY(kr_max_product_matching(budget, a, matrix->scales, matched));
  if (is_symmetric) {
    pair_up(matrix, matched, plan->matching);
  }
  return KR_OK;
}
