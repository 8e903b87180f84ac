#include "solvers/precond/matrix_stats.h"

#include "kernels/ops/row_sizes.h"
#include "linalg/csr/row_blocks.h"

/* Over a block of rows, or over all. */
typedef struct sums {
  int64_t positive, negative, zero, nonreal, free_rows;
  int32_t first_zero;
  double size; /* of all entries */

  /* Among the free rows: of the diagonal; of the other entries; and of those and their magnitudes,
     in the units of the diagonal. */
  double trace, plain, scaled, magnitudes;
} sums;

typedef struct survey {
  const kr_host_csr *a;
  double *units; /* 1 / sqrt|a_ii|, or 0 in a fixed row */
  sums *blocks;
} survey;

static kr_status require_finite(const kr_host_csr *a) {
  const int64_t reals = (int64_t)kr_csr_nnz(a) * a->reals_per_entry;
  int64_t k = 0;
  while (k < reals && isfinite(a->values[k])) {
    k++;
  }
  for (int32_t row = 0; k < reals; row++) {
    KR_REQUIRE(a->row_ptr[row + 1] <= k / a->reals_per_entry,
               "A(%d,%d) is a NaN or an infinity (counting from 1)", row + 1,
               a->col_idx[k / a->reals_per_entry] + 1);
  }
  return KR_OK;
}

/* Rows that only fix their own unknown say nothing of the rest, and a penalty would swamp it. */
static void survey_diagonal(void *arguments, int32_t first, int32_t end) {
  const double max_phase = 0.05;
  const survey *s = arguments;
  const kr_host_csr a = *s->a;
  sums own = {0};
  for (int32_t row = first; row < end; row++) {
    double complex entry = 0;
    double rest = 0;
    KR_FOR_ROW(k, &a, row) {
      if (a.col_idx[k] == row) {
        entry = kr_value_at(&a, k);
      } else {
        rest += kr_magnitude_at(&a, k);
      }
    }
    const double diagonal = creal(entry);
    const bool is_free = diagonal != 0 && !kr_is_fixed(fabs(diagonal), rest, KR_FIXED_ROW_RATIO);
    s->units[row] = is_free ? kr_inverse_root(fabs(diagonal)) : 0;
    own.free_rows += s->units[row] > 0;
    own.trace += s->units[row] > 0 ? diagonal : 0;
    own.size += fabs(diagonal) + fabs(cimag(entry)) + rest;
    own.nonreal += fabs(cimag(entry)) > max_phase * fabs(diagonal);
    own.positive += diagonal > 0;
    own.negative += diagonal < 0;
    own.first_zero = own.zero == 0 ? row : own.first_zero;
    own.zero += diagonal == 0 && (rest > 0 || entry != 0);
  }
  s->blocks[first / KR_BLOCK_ROWS] = own;
}

static void survey_couplings(void *arguments, int32_t first, int32_t end) {
  const survey *s = arguments;
  const kr_host_csr a = *s->a;
  sums own = s->blocks[first / KR_BLOCK_ROWS];
  for (int32_t row = first; row < end; row++) {
    double plain = 0;
    double scaled = 0;
    double magnitudes = 0;
    KR_FOR_ROW(k, &a, row) {
      const double unit = a.col_idx[k] != row ? s->units[a.col_idx[k]] : 0;
      const double value = unit > 0 ? creal(kr_value_at(&a, k)) : 0;
      plain += value;
      scaled += value * unit;
      magnitudes += kr_magnitude_at(&a, k) * unit;
    }
    if (s->units[row] > 0) {
      own.plain += plain;
      own.scaled += scaled * s->units[row];
      own.magnitudes += magnitudes * s->units[row];
    }
  }
  s->blocks[first / KR_BLOCK_ROWS] = own;
}

static sums run(const kr_budget *budget, survey *s, kr_rows_fn pass) {
  sums total = {0};
  kr_for_row_blocks(budget, s->a->rows, kr_csr_nnz(s->a), pass, s);
  for (const sums *block = s->blocks; block < s->blocks + kr_row_blocks(s->a->rows); block++) {
    total.first_zero = total.zero == 0 ? block->first_zero : total.first_zero;
    total.positive += block->positive;
    total.negative += block->negative;
    total.zero += block->zero;
    total.nonreal += block->nonreal;
    total.free_rows += block->free_rows;
    total.size += block->size;
    total.plain += block->plain;
    total.trace += block->trace;
    total.scaled += block->scaled;
    total.magnitudes += block->magnitudes;
  }
  return total;
}

kr_status kr_compute_matrix_stats(kr_budget *budget, const kr_host_csr *a, kr_matrix_stats *out) {
  KR_SCOPED_ARENA(scratch, budget);
  survey s = {.a = a};
  KR_TRY(KR_ARENA_ALLOC(&scratch, s.units, a->rows));
  KR_TRY(KR_ARENA_ALLOC(&scratch, s.blocks, kr_row_blocks(a->rows)));
  sums total = run(budget, &s, survey_diagonal);
  KR_TRY(isfinite(total.size) ? KR_OK : require_finite(a));
  *out = (kr_matrix_stats){total.positive, total.negative,
                           total.zero,     total.first_zero,
                           total.nonreal,  .sign = total.negative > total.positive ? -1 : 1};
  if (!kr_has_one_sign(out)) {
    return KR_OK;
  }

  total = run(budget, &s, survey_couplings);
  const double scaled = out->sign * total.scaled;
  const double quotients[] = {total.free_rows > 0 ? 1 + total.plain / total.trace : 1,
                              1 + scaled / (double)kr_max(total.free_rows, 1)};
  out->is_rescaled = fabs(quotients[1]) < fabs(quotients[0]) / 2;
  out->smoothness = quotients[out->is_rescaled];
  out->opposed = total.magnitudes > 0 ? (1 - scaled / total.magnitudes) / 2 : 1;
  return KR_OK;
}
