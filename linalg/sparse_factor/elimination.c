#include "linalg/sparse_factor/elimination.h"

kr_status kr_factors_start(kr_arena *arena, const kr_elimination *job, kr_factors *out) {
  const int32_t n = job->a->rows;
  *out = (kr_factors){0};
  KR_TRY(kr_rows_create(arena, n, n, job->a->parts, job->expected, &out->upper));
  KR_TRY(kr_rows_create(arena, n, n, job->a->parts, 2 * (int64_t)n, &out->inverse_pivots));
  KR_TRY(KR_TAKE(arena, out->rows, n));
  KR_TRY(KR_TAKE(arena, out->cols, n));
  return KR_TAKE(arena, out->perturbed, n);
}

kr_status kr_sieve_start(kr_arena *arena, const kr_elimination *job, kr_sieve *out) {
  *out = (kr_sieve){job, .spare = (job->fill - 1) * kr_rows_count(job->a) / 2};
  KR_TRY(KR_TAKE(arena, out->sizes, job->a->rows));
  return KR_TAKE(arena, out->room, job->fill > 0 ? job->a->rows : 0);
}

/* The value that would stand at `rank` in descending order: Hoare's selection. */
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

/* Of those that tie for the last places, the first are kept. */
static void keep_largest(kr_sieve *sieve, int32_t count, int32_t kept) {
  for (int32_t k = 0; k < count; k++) {
    sieve->room[k] = sieve->sizes[k];
  }
  const double bar = select_largest(sieve->room, count, kept);
  for (int32_t k = 0; k < count; k++) {
    kept -= sieve->sizes[k] > bar;
  }
  for (int32_t k = 0; k < count; k++) {
    const bool stays = sieve->sizes[k] > bar || (sieve->sizes[k] == bar && kept-- > 0);
    sieve->sizes[k] = stays ? sieve->sizes[k] : 0;
  }
}

bool kr_sift(kr_sieve *sieve, int32_t step, int32_t own, int32_t count) {
  const kr_elimination *job = sieve->job;
  int32_t nonzero = 0;
  int32_t kept = 0;
  for (int32_t k = 0; k < count; k++) {
    const bool stays = sieve->sizes[k] > job->drop_tolerance;
    nonzero += sieve->sizes[k] > 0;
    kept += stays;
    sieve->sizes[k] = stays ? sieve->sizes[k] : 0;
  }
  const double allowed = own + sieve->spare / (job->a->rows - step);
  if (job->fill > 0 && kept > allowed) {
    kept = (int32_t)allowed;
    keep_largest(sieve, count, kept);
  }
  sieve->spare -= kept - own;
  return kept < nonzero;
}

kr_status kr_check_progress(const kr_elimination *job, double work, double largest) {
  const double ruinous = 1e30; /* for a matrix whose entries are at most 1 */
  if (!(largest < ruinous)) {
    return KR_FAIL(KR_NOT_FACTORED,
                   "the factors grew without bound; use precond=ildl or ilut, with a smaller "
                   "drop_tolerance and more fill");
  }
  if (job->most_work > 0 && work > job->most_work) {
    return KR_FAIL(KR_NOT_FACTORED, "it took far more work than was foreseen");
  }
  return KR_OK;
}

void kr_number_by_steps(kr_rows *a, const int32_t *step_of) {
  for (int32_t k = 0; k < kr_rows_count(a); k++) {
    a->columns[k] = step_of[a->columns[k]];
  }
}
