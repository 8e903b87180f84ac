/* Reductions and running totals. The rules of ufunc.h hold.

   Sums and products are accumulated in 64 bits, and sums pairwise. The same call gives the same
   bits every time, with any number of threads. */
#ifndef KRAIT_REDUCE_H
#define KRAIT_REDUCE_H

#include "krait/ufunc.h"

/* What to reduce over. A null pointer to one, or a zeroed one, means every element. */
typedef struct kr_over {
  int32_t count; /* of `axes`; 0 for all */
  int32_t axes[KR_MAX_NDIM];
  int32_t keepdims;     /* whether they stay in the result, with a length of 1 */
  const kr_array *mask; /* booleans that broadcast with the array, true where it counts; or null */
  int64_t reserved[6];
} kr_over;

/* KR_MIN to KR_ARGMAX fail on an empty axis, and KR_MEAN gives NaN. Where a mask leaves nothing,
   KR_MEAN gives NaN, KR_MIN and KR_MAX the dtype's highest and lowest values, and KR_ARGMIN and
   KR_ARGMAX -1. */
typedef enum kr_reduction {
  KR_SUM = 1,
  KR_PROD = 2,
  KR_NORM = 3, /* the root of the sum of squared magnitudes, which never overflows early */
  KR_ANY = 4,
  KR_ALL = 5,
  KR_MEAN = 6,
  KR_MIN = 7,
  KR_MAX = 8,
  KR_ARGMIN = 9, /* the first, or the first NaN, counted in C order over the reduced axes */
  KR_ARGMAX = 10
} kr_reduction;

KR_API kr_status kr_reduce(kr_reduction reduction, const kr_array *array, const kr_over *over,
                           const kr_array *out);
KR_API kr_status kr_reduce_new(kr_reduction reduction, const kr_array *array, const kr_over *over,
                               kr_array *out, kr_buffer **owner);

/* The cumulative KR_SUM, KR_PROD, KR_MIN, KR_MAX, KR_ANY or KR_ALL along an axis, or KR_FLAT. */
KR_API kr_status kr_accumulate(kr_reduction reduction, const kr_array *array, int axis,
                               const kr_array *out);
KR_API kr_status kr_accumulate_new(kr_reduction reduction, const kr_array *array, int axis,
                                   kr_array *out, kr_buffer **owner);

/* For a ufunc f of two operands: f(f(f(a0, a1), a2), ...), and each of its partial results. Only a
   built-in f for which order does not matter can reduce several axes at once, or take a mask. */
KR_API kr_status kr_ufunc_reduce(const kr_ufunc *ufunc, const kr_array *array, const kr_over *over,
                                 const kr_array *out);
KR_API kr_status kr_ufunc_reduce_new(const kr_ufunc *ufunc, const kr_array *array,
                                     const kr_over *over, kr_array *out, kr_buffer **owner);
KR_API kr_status kr_ufunc_accumulate(const kr_ufunc *ufunc, const kr_array *array, int axis,
                                     const kr_array *out);
KR_API kr_status kr_ufunc_accumulate_new(const kr_ufunc *ufunc, const kr_array *array, int axis,
                                         kr_array *out, kr_buffer **owner);

/* Finds the first NaN or infinity in C order. `*position` becomes its number in that order, or -1
   if there is none. If there is one, and `index` is not null, it gets its index on each axis. */
KR_API kr_status kr_find_nonfinite(const kr_array *array, int64_t *position, int64_t *index);

#endif
