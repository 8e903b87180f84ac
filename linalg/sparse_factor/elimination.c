#include "linalg/sparse_factor/elimination.h"

#include "kernels/ops/pivot_tests.h"

kr_status kr_factors_start(kr_arena *arena, const kr_elimination *job, kr_factors *out) {
  const int32_t n = job->a->rows;
  *out = (kr_factors){0};
  KR_TRY(kr_csr_create(arena, n, n, job->a->reals_per_entry, job->expected, &out->upper));
  KR_TRY(kr_csr_create(arena, n, n, job->a->reals_per_entry, 2 * (int64_t)n, &out->inverse_pivots));
  KR_TRY(KR_ARENA_ALLOC(arena, out->rows, n));
  KR_TRY(KR_ARENA_ALLOC(arena, out->cols, n));
  return KR_ARENA_ALLOC(arena, out->perturbed, n);
}

kr_status kr_drop_rule_start(kr_arena *arena, const kr_elimination *job, kr_drop_rule *out) {
  *out = (kr_drop_rule){job, .spare = (job->fill - 1) * kr_csr_nnz(job->a) / 2};
  KR_TRY(KR_ARENA_ALLOC(arena, out->sizes, job->a->rows));
  return KR_ARENA_ALLOC(arena, out->work_sizes, job->fill > 0 ? job->a->rows : 0);
}

/* The value at index `rank` in descending order, by Hoare's quickselect. It reorders `values`. */
static double select_largest(double *values, int32_t count, int32_t rank) {
  for (int32_t low = 0, high = count - 1; low < high;) {
    const double pivot = values[rank];
    int32_t i = low;
    int32_t j = high;
    while (i <= j) {
      while (values[i] > pivot) {
        i++;
      }
      while (values[j] < pivot) {
        j--;
      }
      if (i <= j) {
        const double moved = values[i];
        values[i++] = values[j];
        values[j--] = moved;
      }
    }
    low = j < rank ? i : low;
    high = rank < i ? j : high;
  }
  return values[rank];
}

/* Zeroes all but the `kept` largest sizes. Earlier entries win ties. */
static void keep_largest(kr_drop_rule *drop_rule, int32_t count, int32_t kept) {
  for (int32_t k = 0; k < count; k++) {
    drop_rule->work_sizes[k] = drop_rule->sizes[k];
  }
  const double cutoff = select_largest(drop_rule->work_sizes, count, kept);
  for (int32_t k = 0; k < count; k++) {
    kept -= drop_rule->sizes[k] > cutoff;
  }
  for (int32_t k = 0; k < count; k++) {
    const bool stays =
        drop_rule->sizes[k] > cutoff || (drop_rule->sizes[k] == cutoff && kept-- > 0);
    drop_rule->sizes[k] = stays ? drop_rule->sizes[k] : 0;
  }
}

bool kr_drop_entries(kr_drop_rule *drop_rule, int32_t step, int32_t own, int32_t count) {
  const kr_elimination *job = drop_rule->job;
  int32_t nonzero = 0;
  int32_t kept = 0;
  for (int32_t k = 0; k < count; k++) {
    const bool stays = drop_rule->sizes[k] > job->drop_tolerance;
    nonzero += drop_rule->sizes[k] > 0;
    kept += stays;
    drop_rule->sizes[k] = stays ? drop_rule->sizes[k] : 0;
  }
  const double allowed = own + drop_rule->spare / (job->a->rows - step);
  if (job->fill > 0 && kept > allowed) {
    kept = (int32_t)allowed;
    keep_largest(drop_rule, count, kept);
  }
  drop_rule->spare -= kept - own;
  return kept < nonzero;
}

kr_status kr_check_progress(const kr_elimination *job, double work, double largest) {
  if (!(largest < KR_MAX_FACTOR_ENTRY)) {
    return KR_FAIL(KR_NOT_FACTORED,
                   "the factors grew without bound; use precond=ildl or ilut, with a smaller "
                   "drop_tolerance and more fill");
  }
  KR_TRY(kr_check_interrupt(job->budget));
  if (job->max_work > 0 && work > job->max_work) {
    return KR_FAIL(KR_NOT_FACTORED, "it took far more work than was foreseen");
  }
  return KR_OK;
}

void kr_number_by_steps(kr_host_csr *a, const int32_t *step_of) {
  for (int32_t k = 0; k < kr_csr_nnz(a); k++) {
    a->col_idx[k] = step_of[a->col_idx[k]];
  }
}
