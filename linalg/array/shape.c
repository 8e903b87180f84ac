#include "linalg/array/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

kr_shape_text kr_format_extents(int ndim, const int64_t *extents) {
  kr_shape_text shape = {"("};
  size_t used = 1;
  for (int axis = 0; axis < ndim; axis++) {
    used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRId64,
                             axis > 0 ? ", " : "", extents[axis]);
  }
  snprintf(shape.text + used, sizeof shape.text - used, ")");
  return shape;
}

kr_shape_text kr_format_shape(const kr_array *array) {
  return kr_format_extents(array->ndim, array->shape);
}

/* Names are built on every call, so one digit avoids printf, which costs as much as a small
   call. */
kr_name kr_name_of(const char *word, int number) {
  kr_name name = {{0}};
  number += kr_origin();
  if (number > 9) {
    snprintf(name.text, sizeof name.text, "%s %d", word, number);
  } else {
    memcpy(mempcpy(name.text, word, strlen(word)), (char[]){' ', (char)('0' + number)}, 2);
  }
  return name;
}

kr_status kr_check_order(kr_order order) {
  KR_REQUIRE(order == KR_C_ORDER || order == KR_FORTRAN_ORDER, "%d is not a kr_order", (int)order);
  return KR_OK;
}

kr_status kr_resolve_axis(int *axis, int ndim, int shown, const int64_t *extents) {
  KR_REQUIRE(*axis != KR_FLAT, "this call does not take KR_FLAT for an axis");
  KR_REQUIRE(*axis >= -ndim && *axis < ndim, "axis %d is out of range for shape %s", *axis,
             kr_format_extents(shown, extents).text);
  *axis += *axis < 0 ? ndim : 0;
  return KR_OK;
}

kr_shape kr_shape_of(const kr_array *array) {
  kr_shape shape = {.ndim = array->ndim};
  for (int axis = 0; axis < array->ndim; axis++) {
    shape.extents[axis] = array->shape[axis];
  }
  return shape;
}

void kr_unravel(int ndim, const int64_t *extents, int64_t position, int64_t *index) {
  for (int axis = ndim - 1; axis >= 0; axis--) {
    index[axis] = position % extents[axis];
    position /= extents[axis];
  }
}

bool kr_broadcast_with(kr_shape *shape, int ndim, const int64_t *extents) {
  const int added = ndim - shape->ndim;
  if (added > 0) {
    for (int axis = ndim - 1; axis >= 0; axis--) {
      shape->extents[axis] = axis >= added ? shape->extents[axis - added] : 1;
    }
    shape->ndim = ndim;
  }
  int64_t *own = shape->extents + shape->ndim - ndim;
  for (int axis = 0; axis < ndim; axis++) {
    if (own[axis] == 1) {
      own[axis] = extents[axis];
    } else if (extents[axis] != 1 && extents[axis] != own[axis]) {
      return false;
    }
  }
  return true;
}

bool kr_broadcasts_to(int ndim, const int64_t *extents, int to_ndim, const int64_t *to_extents) {
  for (int axis = 0; axis < ndim && ndim <= to_ndim; axis++) {
    if (extents[axis] != 1 && extents[axis] != to_extents[axis + to_ndim - ndim]) {
      return false;
    }
  }
  return ndim <= to_ndim;
}
