/* Selecting elements by a mask or by their indices. The rules of ufunc.h hold. A call that must
   count a mask or check indices waits for its GPU. */
#ifndef KRAIT_SELECT_H
#define KRAIT_SELECT_H

#include "krait/ufunc.h"

/* out = array[mask]. The mask is boolean, with the shape of the array's first axes. In the result
   those become one axis, with an entry for each true element in C order. */
KR_API kr_status kr_extract(const kr_array *array, const kr_array *mask, const kr_array *out);
KR_API kr_status kr_extract_new(const kr_array *array, const kr_array *mask, kr_array *out,
                                kr_buffer **owner);

/* array[mask] = values, which broadcast to the shape of array[mask]. */
KR_API kr_status kr_place(const kr_array *values, const kr_array *mask, const kr_array *array);

/* The indices of the elements that are not zero, as int64 with the shape (ndim, their count). */
KR_API kr_status kr_nonzero(const kr_array *array, const kr_array *out);
KR_API kr_status kr_nonzero_new(const kr_array *array, kr_array *out, kr_buffer **owner);

/* What to do with an index that is out of bounds. */
typedef enum kr_bounds {
  KR_BOUNDS_CHECK = 0, /* fail, naming it, before anything is written; -n to n - 1 are in bounds */
  KR_BOUNDS_WRAP = 1,  /* take it modulo n */
  KR_BOUNDS_CLIP = 2   /* take the nearer of 0 and n - 1 */
} kr_bounds;

/* out = array[:, ..., indices] on that axis, or on KR_FLAT. The indices are integers, of any
   shape. */
KR_API kr_status kr_take(const kr_array *array, const kr_array *indices, int axis, kr_bounds bounds,
                         const kr_array *out);
KR_API kr_status kr_take_new(const kr_array *array, const kr_array *indices, int axis,
                             kr_bounds bounds, kr_array *out, kr_buffer **owner);

/* array[:, ..., indices] = values, and += values. The values broadcast to the shape that kr_take
   would give. Those of a repeated index are put or added in order, on every device.

   On a GPU one thread takes all those of an index, so a few indices that repeat millions of
   times are slow. The values have the array's kind or a lower one, and are rounded to its dtype
   first. */
KR_API kr_status kr_put(const kr_array *values, const kr_array *indices, int axis, kr_bounds bounds,
                        const kr_array *array);
KR_API kr_status kr_scatter_add(const kr_array *values, const kr_array *indices, int axis,
                                kr_bounds bounds, const kr_array *array);

/* Whether each element of the array equals some element of `set`. */
KR_API kr_status kr_isin(const kr_array *array, const kr_array *set, const kr_array *out);
KR_API kr_status kr_isin_new(const kr_array *array, const kr_array *set, kr_array *out,
                             kr_buffer **owner);

#endif
