#include "linalg/fourier/window.h"

#include "linalg/routines/assign.h"

typedef kr_status (*visitor)(const kr_array *of_array, const kr_array *of_window);

static kr_array stretch(const kr_array *array, int axis, int64_t first, int64_t length) {
  kr_array view = *array;
  view.data = (char *)view.data + first * view.strides[axis];
  view.shape[axis] = length;
  return view;
}

/* Visits each box where the window overlaps the array or a periodic image, from axis `k` on. */
// NOLINTNEXTLINE(misc-no-recursion): once for each of at most three axes.
static kr_status visit_boxes(const kr_window *w, int k, const kr_array *array,
                             const kr_array *padded, visitor visit) {
  if (k == w->rank) {
    return visit(array, padded);
  }
  const int axis = array->ndim - w->rank + k;
  const int64_t n = array->shape[axis];
  int64_t i = w->is_periodic ? 0 : kr_max(-w->start[k], 0);
  while (i < padded->shape[axis] && (w->is_periodic || i + w->start[k] < n)) {
    const int64_t first = ((i + w->start[k]) % n + n) % n;
    const int64_t length = kr_min(n - first, padded->shape[axis] - i);
    const kr_array of_array = stretch(array, axis, first, length);
    const kr_array of_window = stretch(padded, axis, i, length);
    KR_TRY(visit_boxes(w, k + 1, &of_array, &of_window, visit));
    i += length;
  }
  return KR_OK;
}

kr_status kr_fill_window(const kr_window *window, const kr_array *array, const kr_array *padded) {
  KR_TRY(window->is_periodic ? KR_OK : kr_clear(padded));
  return visit_boxes(window, 0, array, padded, kr_copy);
}

static kr_status add_to(const kr_array *sum, const kr_array *term) {
  return kr_update(KR_OP_add, sum, term);
}

kr_status kr_fold_window(const kr_window *window, const kr_array *padded, const kr_array *array) {
  KR_TRY(kr_clear(array));
  return visit_boxes(window, 0, array, padded, add_to);
}
