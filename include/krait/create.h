/* Making arrays with contents, as NumPy's functions of the same names do. Those that take no order
   allocate in C order. */
#ifndef KRAIT_CREATE_H
#define KRAIT_CREATE_H

#include "krait/array.h"

KR_API kr_status kr_array_zeros(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                                kr_order order, kr_array *out, kr_buffer **owner);

/* `value`, usually a scalar, is assigned as by kr_array_assign. */
KR_API kr_status kr_array_full(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                               kr_order order, const kr_array *value, kr_array *out,
                               kr_buffer **owner);

/* Ones at (i, i + offset), and zeros elsewhere. */
KR_API kr_status kr_array_eye(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                              int64_t offset, kr_order order, kr_array *out, kr_buffer **owner);

/* start, start + step, ... short of `stop`. For an integer dtype `start` and `step` must be whole
   and every element must fit. */
KR_API kr_status kr_array_arange(kr_context *context, kr_dtype dtype, double start, double stop,
                                 double step, kr_array *out, kr_buffer **owner);

/* `count` evenly spaced numbers, of which the first is `start` and the last exactly `stop`. */
KR_API kr_status kr_array_linspace(kr_context *context, kr_dtype dtype, double start, double stop,
                                   int64_t count, kr_array *out, kr_buffer **owner);

/* An axis of a grid: an arange with `step`, or, if that is 0, a linspace of `count`. */
typedef struct kr_grid_axis {
  double start, stop, step;
  int64_t count;
} kr_grid_axis;

/* The coordinates of a grid's points: out[k, i, j, ...] is coordinate k of point (i, j, ...). */
KR_API kr_status kr_array_mgrid(kr_context *context, kr_dtype dtype, int ndim,
                                const kr_grid_axis *axes, kr_array *out, kr_buffer **owner);

/* A stream of random numbers; start one with {.seed = 42}. Each draw advances `position` by one for
   an element, or two for a complex one. Elements are drawn in C order, and have the same bits on
   every device, with any strides and any number of threads. */
typedef struct kr_random {
  uint64_t seed, position;
} kr_random;

/* Fills `out` from [low, high), in both parts if it is complex. Rounding can give `high` itself,
   except for integers and for [0, 1). */
KR_API kr_status kr_random_uniform(kr_random *stream, double low, double high, const kr_array *out);

/* Fills a floating-point `out` from a normal distribution, in both parts if it is complex. */
KR_API kr_status kr_random_normal(kr_random *stream, double mean, double deviation,
                                  const kr_array *out);

/* Joins arrays along one of their axes, or stacks them along a new one. Dtypes and devices are as
   in ufunc.h. */
KR_API kr_status kr_concatenate(int count, const kr_array *arrays, int axis, const kr_array *out);
KR_API kr_status kr_concatenate_new(int count, const kr_array *arrays, int axis, kr_array *out,
                                    kr_buffer **owner);
KR_API kr_status kr_stack(int count, const kr_array *arrays, int axis, const kr_array *out);
KR_API kr_status kr_stack_new(int count, const kr_array *arrays, int axis, kr_array *out,
                              kr_buffer **owner);

#endif
