/* The sizes of an operator's rows, and the work on vectors that depends on them, a row at a time.

   The size of row i of A - shift I is |a_ii - shift| + the sum of its other magnitudes. The two
   parts are kept apart, so that they serve any shift. */
#ifndef KRAIT_KERNELS_OPS_ROW_SIZES_H
#define KRAIT_KERNELS_OPS_ROW_SIZES_H

#include "kernels/base/random.h"
#include "kernels/ops/components.h"

typedef struct kr_row_sizes {
  kr_dtype dtype; /* the operator's */
  int64_t rows;
  void *diagonal;     /* null if the operator is not square */
  void *off_diagonal; /* real */
  double fixed_ratio;
} kr_row_sizes;

/* A row is *fixed* if its off-diagonal sum is at most this fraction of its diagonal entry, so that
   it only fixes its own unknown: an identity row, or a penalty. Any other is *free*. */
#define KR_FIXED_ROW_RATIO 1e-4

KR_INLINE bool kr_is_fixed(double diagonal, double off_diagonal, double ratio) {
  return diagonal > 0 && off_diagonal <= ratio * diagonal;
}

/* The largest KR_CONTRAST of a matrix that counts as regular. */
#define KR_REGULAR_CONTRAST 100

typedef enum kr_row_step {
  /* Finding the sizes. */
  KR_ROWS_SUM,        /* from the matrix */
  KR_ROWS_SUM_GHOSTS, /* adds the matrix's rows to those at `indices` */
  KR_ROWS_TAKE_PROBE, /* from out = A in, for a random `in` after `probes` others */

  /* These only update kr_row_extremes. */
  KR_ROWS_RANGE,
  KR_ROWS_COUPLINGS, /* of the matrix */
  KR_ROWS_COMPARE,   /* the matrix times `in`, with `b`; it needs no sizes */

  /* The connected components of the matrix, in int32_t `out`, which starts zeroed. */
  KR_ROWS_JOIN,  /* makes a forest of them */
  KR_ROWS_ROOTS, /* then gives the last root as KR_LATEST_ROOT; 0 means one component */

  /* On vectors. */
  KR_ROWS_FILL,      /* out = factor */
  KR_ROWS_RANDOMIZE, /* out = factor in u, for random u with 0.5 <= |u| < 1.5; null `in` is ones */
  KR_ROWS_DIVIDE,    /* out = factor in / size, or 0 in an empty row */
  KR_ROWS_MULTIPLY,  /* out = factor in size */
  KR_ROWS_RESCALE_ALL,   /* out = in factor / size, or its root for two sides; but not if empty */
  KR_ROWS_RESCALE_FIXED, /* the same in fixed rows, and out = in elsewhere */
  KR_ROWS_RELAX,         /* out += in / (a_ii - shift), in fixed rows */
  KR_ROWS_DENOISE        /* out = in, but 0 in fixed rows where that is only the rounding of `b` */
} kr_row_step;

typedef struct kr_row_task {
  kr_row_step step;
  kr_row_sizes sizes;
  kr_complex shift;
  double damping; /* a row's size becomes hypot(size, damping) */

  const kr_matrix *matrix;
  const int32_t *indices;
  bool is_euclidean; /* off-diagonal entries are summed in the 2-norm */
  int probes;
  uint64_t seed;

  kr_dtype dtype; /* of the vectors */
  double factor;
  bool is_two_sided;
  const void *in, *b;
  void *out;
} kr_row_task;

/* Each is a maximum over the rows, of a number that is not negative. */
enum {
  KR_LARGEST_FREE,
  KR_INVERSE_SMALLEST_FREE,
  KR_LARGEST_FIXED,
  KR_INVERSE_SMALLEST_FIXED,
  KR_WEAKEST_DIAGONAL,   /* off-diagonal / diagonal, over free rows that have a diagonal */
  KR_STRONGEST_DIAGONAL, /* its inverse */
  KR_LARGEST_DIAGONAL,
  KR_INVERSE_SMALLEST_DIAGONAL, /* infinite if one is zero */
  KR_LARGEST_ENTRY,             /* off the diagonal */
  KR_HAS_ZERO_DIAGONAL,         /* in a row that is not empty */
  KR_HAS_PENALTY,               /* a fixed row with other entries */
  KR_HAS_EMPTY_ROW,
  KR_HAS_NAN,
  KR_LATEST_ROOT, /* a row with no entry before the diagonal; or the first row of a component */
  KR_CONTRAST,    /* of the entries; each step that gives it says how */
  KR_ROW_EXTREMES
};

typedef struct kr_row_extremes {
  double of[KR_ROW_EXTREMES];
} kr_row_extremes;

KR_INLINE void kr_raise_extreme(kr_row_extremes *extremes, int which, double value) {
  extremes->of[which] = kr_larger(extremes->of[which], value);
}

KR_INLINE double kr_off_diagonal(const kr_row_sizes *sizes, int64_t row) {
  return kr_load(sizes->off_diagonal, kr_real_type(sizes->dtype), row).re;
}

/* A sum that overflows is stored as the largest number. */
KR_INLINE void kr_set_off_diagonal(const kr_row_sizes *sizes, int64_t row, double sum) {
  const double largest = kr_is_single(sizes->dtype) ? FLT_MAX : DBL_MAX;
  const kr_complex value = {sum > largest ? largest : sum, 0};
  kr_store(sizes->off_diagonal, kr_real_type(sizes->dtype), row, value);
}

KR_INLINE kr_complex kr_shifted_diagonal(const kr_row_task *t, int64_t row) {
  kr_complex entry = {0, 0};
  if (t->sizes.diagonal) {
    entry = kr_load(t->sizes.diagonal, t->sizes.dtype, row);
    entry.re -= t->shift.re;
    entry.im -= t->shift.im;
  }
  return entry;
}

KR_INLINE double kr_row_size(const kr_row_task *t, int64_t row) {
  const double sum = kr_abs(kr_shifted_diagonal(t, row)) + kr_off_diagonal(&t->sizes, row);
  const kr_complex parts = {sum > DBL_MAX ? DBL_MAX : sum, t->damping};
  return kr_abs(parts);
}

KR_INLINE bool kr_is_fixed_row(const kr_row_task *t, int64_t row) {
  return kr_is_fixed(kr_abs(kr_shifted_diagonal(t, row)), kr_off_diagonal(&t->sizes, row),
                     t->sizes.fixed_ratio);
}

/* The contrast is the ratio of the row's largest entry off the diagonal to its smallest. */
KR_INLINE void kr_sum_row(const kr_row_task *t, const kr_matrix *a, int64_t row,
                          kr_row_extremes *extremes) {
  const bool is_ghosts = t->step == KR_ROWS_SUM_GHOSTS;
  const int64_t place = is_ghosts ? t->indices[row] : row;
  const int64_t own_column = t->sizes.diagonal && !is_ghosts ? row : -1;
  kr_complex diagonal = {0, 0};
  double sum = is_ghosts ? kr_off_diagonal(&t->sizes, place) : 0;
  double largest = 0;
  double smallest = DBL_MAX;
  bool is_root = true;
  for (kr_row_cursor cursor = kr_row_open(a, row); kr_row_next(a, &cursor);) {
    if (cursor.col == own_column) {
      diagonal.re += cursor.value.re;
      diagonal.im += cursor.value.im;
    } else {
      const double size = kr_abs(cursor.value);
      sum = t->is_euclidean ? hypot(sum, size) : sum + size;
      largest = kr_larger(largest, size);
      smallest = size > 0 && size < smallest ? size : smallest;
      is_root &= cursor.col > row || size == 0;
    }
  }
  if (own_column >= 0) {
    kr_store(t->sizes.diagonal, t->sizes.dtype, row, diagonal);
  }
  kr_set_off_diagonal(&t->sizes, place, sum);
  kr_raise_extreme(extremes, KR_CONTRAST, largest > 0 ? largest / smallest : 0);
  kr_raise_extreme(extremes, KR_LARGEST_ENTRY, largest);
  kr_raise_extreme(extremes, KR_LATEST_ROOT, is_root ? (double)row : 0);
}

/* (A u)_i / u_i has the mean a_ii, and a deviation of about the 2-norm of the rest of the row
   (Bekas, Kokiopoulou and Saad, Appl. Numer. Math. 57, 2007). Both are updated as by Welford, with
   hypot for squares that would overflow. Without a diagonal it is the root mean square of A u. */
KR_INLINE void kr_take_probe(const kr_row_task *t, int64_t row) {
  const kr_row_sizes *s = &t->sizes;
  const double count = t->probes + 1;
  const double before = t->probes > 0 ? kr_off_diagonal(s, row) : 0;
  kr_complex sample = kr_load(t->out, t->dtype, row);
  if (!s->diagonal) {
    kr_set_off_diagonal(s, row,
                        hypot(before * sqrt(t->probes / count), kr_abs(sample) / sqrt(count)));
    return;
  }

  const double u = kr_load(t->in, t->dtype, row).re;
  kr_complex mean = {0, 0};
  mean = t->probes > 0 ? kr_load(s->diagonal, s->dtype, row) : mean;
  const kr_complex gap = {sample.re / u - mean.re, sample.im / u - mean.im};
  mean.re += gap.re / count;
  mean.im += gap.im / count;
  kr_store(s->diagonal, s->dtype, row, mean);
  const double kept = t->probes > 0 ? sqrt((count - 2) / (count - 1)) : 0;
  kr_set_off_diagonal(s, row, t->probes > 0 ? hypot(before * kept, kr_abs(gap) / sqrt(count)) : 0);
}

KR_INLINE void kr_range_row(const kr_row_task *t, int64_t row, kr_row_extremes *extremes) {
  const double diagonal = kr_abs(kr_shifted_diagonal(t, row));
  const double rest = kr_off_diagonal(&t->sizes, row);
  const double size = kr_row_size(t, row);
  kr_raise_extreme(extremes, KR_LARGEST_DIAGONAL, diagonal);
  kr_raise_extreme(extremes, KR_INVERSE_SMALLEST_DIAGONAL, 1 / diagonal);
  if (!(size > 0)) {
    kr_raise_extreme(extremes, KR_HAS_NAN, size != 0);
    kr_raise_extreme(extremes, KR_HAS_EMPTY_ROW, size == 0);
  } else if (kr_is_fixed_row(t, row)) {
    kr_raise_extreme(extremes, KR_LARGEST_FIXED, size);
    kr_raise_extreme(extremes, KR_INVERSE_SMALLEST_FIXED, 1 / size);
    kr_raise_extreme(extremes, KR_HAS_PENALTY, rest > 0);
  } else {
    kr_raise_extreme(extremes, KR_LARGEST_FREE, size);
    kr_raise_extreme(extremes, KR_INVERSE_SMALLEST_FREE, 1 / size);
    kr_raise_extreme(extremes, KR_WEAKEST_DIAGONAL, diagonal > 0 ? rest / diagonal : 0);
    kr_raise_extreme(extremes, KR_STRONGEST_DIAGONAL, rest > 0 ? diagonal / rest : 0);
    kr_raise_extreme(extremes, KR_HAS_ZERO_DIAGONAL, diagonal == 0);
  }
}

/* Whether the coupling is ignored: `row` is fixed, as by a penalty, and the off-diagonal sum of
   `other` is at most KR_REGULAR_CONTRAST times its diagonal entry. */
KR_INLINE bool kr_is_cut_off(const kr_row_task *t, int64_t row, int64_t other) {
  return kr_is_fixed_row(t, row) && kr_off_diagonal(&t->sizes, other) <=
                                        KR_REGULAR_CONTRAST * kr_abs(kr_shifted_diagonal(t, other));
}

/* The contrast is how far |a_ij| / sqrt|a_ii a_jj| is from 1, which the units of the unknowns do
   not change. The scan stops once the contrast exceeds KR_REGULAR_CONTRAST. */
KR_INLINE void kr_compare_couplings(const kr_row_task *t, const kr_matrix *a, int64_t row,
                                    kr_row_extremes *extremes) {
  const double own = sqrt(kr_abs(kr_shifted_diagonal(t, row)));
  kr_row_cursor cursor = kr_row_open(a, row);
  while (extremes->of[KR_CONTRAST] <= KR_REGULAR_CONTRAST && kr_row_next(a, &cursor)) {
    const double size = kr_abs(cursor.value);
    const int64_t col = cursor.col;
    if (size > 0 && col != row && !kr_is_cut_off(t, row, col) && !kr_is_cut_off(t, col, row)) {
      const double pivots = own * sqrt(kr_abs(kr_shifted_diagonal(t, col)));
      kr_raise_extreme(extremes, KR_CONTRAST,
                       pivots > 0 ? kr_larger(size / pivots, pivots / size) : DBL_MAX);
    }
  }
}

/* The contrast is |b - A in|, over the size of the row; a NaN makes it the largest number. */
KR_INLINE void kr_compare_product(const kr_row_task *t, const kr_matrix *a, int64_t row,
                                  kr_row_extremes *extremes) {
  kr_complex gap = kr_load(t->b, t->dtype, row);
  double size = 0;
  for (kr_row_cursor cursor = kr_row_open(a, row); kr_row_next(a, &cursor);) {
    const kr_complex x = kr_load(t->in, t->dtype, cursor.col);
    gap.re -= cursor.value.re * x.re - cursor.value.im * x.im;
    gap.im -= cursor.value.re * x.im + cursor.value.im * x.re;
    size += kr_abs(cursor.value);
  }
  const double contrast = gap.re == 0 && gap.im == 0 ? 0 : kr_abs(gap) / size;
  kr_raise_extreme(extremes, KR_CONTRAST, contrast <= DBL_MAX ? contrast : DBL_MAX);
}

KR_INLINE kr_complex kr_times_real(kr_complex z, double factor) {
  const kr_complex product = {z.re * factor, z.im * factor};
  return product;
}

KR_INLINE kr_complex kr_relaxed(const kr_row_task *t, int64_t row, kr_complex r) {
  kr_complex x = kr_load(t->out, t->dtype, row);
  if (kr_is_fixed_row(t, row)) {
    const kr_complex pivot = kr_shifted_diagonal(t, row);
    const double size = kr_abs(pivot);
    const kr_complex phase = {pivot.re / size, pivot.im / size};
    x.re += (r.re * phase.re + r.im * phase.im) / size;
    x.im += (r.im * phase.re - r.re * phase.im) / size;
  }
  return x;
}

KR_INLINE double kr_rescaling_factor(const kr_row_task *t, int64_t row) {
  const double size = kr_row_size(t, row);
  const double least = kr_is_single(t->dtype) ? FLT_MIN : DBL_MIN;
  if (!(size >= least) || (t->step == KR_ROWS_RESCALE_FIXED && !kr_is_fixed_row(t, row))) {
    return 1;
  }
  return t->is_two_sided ? sqrt(t->factor) / sqrt(size) : t->factor / size;
}

/* The element of `out`, for the steps on vectors. */
KR_INLINE kr_complex kr_row_result(const kr_row_task *t, int64_t row) {
  const double roundings = 4;
  const kr_complex one = {1, 0};
  const kr_complex in = t->in ? kr_load(t->in, t->dtype, row) : one;
  switch (t->step) {
    case KR_ROWS_RANDOMIZE: {
      const double u = kr_random_at(t->seed, row);
      return kr_times_real(in, t->factor * (u + copysign(0.5, u)));
    }
    case KR_ROWS_DIVIDE: {
      const double size = kr_row_size(t, row);
      return kr_times_real(kr_times_real(in, t->factor), size >= DBL_MIN ? 1 / size : 0);
    }
    case KR_ROWS_MULTIPLY:
      return kr_times_real(kr_times_real(in, t->factor), kr_row_size(t, row));
    case KR_ROWS_RESCALE_ALL:
    case KR_ROWS_RESCALE_FIXED:
      return kr_times_real(in, kr_rescaling_factor(t, row));
    case KR_ROWS_RELAX:
      return kr_relaxed(t, row, in);
    case KR_ROWS_DENOISE: {
      const double noise = roundings * kr_epsilon(t->dtype) * kr_abs(kr_load(t->b, t->dtype, row));
      return kr_times_real(in, !(kr_abs(in) <= noise && kr_is_fixed_row(t, row)));
    }
    default:
      return kr_times_real(one, t->factor);
  }
}

KR_INLINE int64_t kr_row_task_length(const kr_row_task *t) {
  return t->step == KR_ROWS_SUM_GHOSTS ? t->matrix->rows : t->sizes.rows;
}

/* `a` is a copy of the task's matrix, which a GPU can read. */
KR_INLINE void kr_do_row_task(const kr_row_task *t, const kr_matrix *a, int64_t row,
                              kr_row_extremes *extremes) {
  switch (t->step) {
    case KR_ROWS_SUM:
    case KR_ROWS_SUM_GHOSTS:
      kr_sum_row(t, a, row, extremes);
      break;
    case KR_ROWS_TAKE_PROBE:
      kr_take_probe(t, row);
      break;
    case KR_ROWS_RANGE:
      kr_range_row(t, row, extremes);
      break;
    case KR_ROWS_COUPLINGS:
      kr_compare_couplings(t, a, row, extremes);
      break;
    case KR_ROWS_COMPARE:
      kr_compare_product(t, a, row, extremes);
      break;
    case KR_ROWS_JOIN:
      kr_join_row(a, (int32_t *)t->out, (int32_t)row);
      break;
    case KR_ROWS_ROOTS:
      kr_raise_extreme(extremes, KR_LATEST_ROOT, ((const int32_t *)t->out)[row] ? 0 : (double)row);
      break;
    default:
      kr_store(t->out, t->dtype, row, kr_row_result(t, row));
  }
}

#endif
