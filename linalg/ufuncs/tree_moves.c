/* Subscripts, roll, pad, diff, concatenate and stack, as views and splits. */
#include <inttypes.h>

#include "linalg/array/views.h"
#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/tree.h"

static kr_shape shape_at(const kr_tree *tree, int vertex) {
  return kr_vertex_at(tree, vertex)->shape;
}

static kr_dtype dtype_at(const kr_tree *tree, int vertex) {
  return kr_vertex_at(tree, vertex)->type.dtype;
}

/* A view that changes nothing yet. */
static kr_vertex view_of(const kr_tree *tree, int argument, kr_fold fold) {
  const kr_shape shape = shape_at(tree, argument);
  return (kr_vertex){KR_VERTEX_VIEW,
                     .count = 1,
                     .arguments = {argument},
                     .type.dtype = dtype_at(tree, argument),
                     .shape = shape,
                     .map = kr_own_indices(shape.ndim),
                     .fold = fold};
}

/* The `length` elements from index `start` on, along one axis. */
typedef struct window {
  int axis;
  int64_t start, length;
  kr_fold fold;
} window;

static kr_status add_window(kr_tree *tree, int argument, window w, int *out) {
  kr_vertex view = view_of(tree, argument, w.fold);
  view.shape.extents[w.axis] = w.length;
  view.map.of[w.axis].start = w.start;
  return kr_tree_add(tree, &view, out);
}

/* The two sides have one dtype, and broadcast to `shape`. */
static kr_status add_split(kr_tree *tree, const int sides[2], const kr_shape *shape, int axis,
                           int64_t cut, int *out) {
  const kr_vertex split = {KR_VERTEX_SPLIT,
                           axis,
                           .count = 2,
                           .arguments = {sides[0], sides[1]},
                           .type.dtype = dtype_at(tree, sides[0]),
                           .shape = *shape,
                           .cut = cut};
  return kr_tree_add(tree, &split, out);
}

/* A scalar, repeated to a shape. */
static kr_status add_filled(kr_tree *tree, int scalar, const kr_shape *shape, int *out) {
  kr_vertex view = view_of(tree, scalar, KR_FOLD_TO_EDGE);
  view.shape = *shape;
  return kr_tree_add(tree, &view, out);
}

/* Two arrays of one dtype, whose shapes agree on the other axes. */
static kr_status join(kr_tree *tree, int first, int second, int axis, int *out) {
  kr_shape shape = shape_at(tree, first);
  const int64_t cut = shape.extents[axis];
  const int64_t length = cut + shape_at(tree, second).extents[axis];
  if (cut == 0 || cut == length) {
    *out = cut == 0 ? second : first;
    return KR_OK;
  }
  int sides[2];
  shape.extents[axis] = length;
  KR_TRY(add_window(tree, first, (window){axis, 0, length, KR_FOLD_TO_EDGE}, &sides[0]));
  KR_TRY(add_window(tree, second, (window){axis, -cut, length, KR_FOLD_TO_EDGE}, &sides[1]));
  return add_split(tree, sides, &shape, axis, cut, out);
}

static kr_status add_subscript(kr_tree *tree, int argument, const kr_subscript *subscript,
                               int *out) {
  kr_vertex view = view_of(tree, argument, KR_FOLD_TO_EDGE);
  const kr_shape from = view.shape;
  kr_array stand_in = {.data = &view, .dtype = KR_U8, .ndim = from.ndim};
  memcpy(stand_in.shape, from.extents, sizeof from.extents);
  kr_array result;
  KR_TRY(kr_apply_subscript(&stand_in, subscript, &result));
  view.shape = kr_shape_of(&result);

  int unnamed = from.ndim;
  for (int k = 0; k < subscript->count; k++) {
    unnamed -=
        subscript->items[k].kind == KR_ITEM_INDEX || subscript->items[k].kind == KR_ITEM_SLICE;
  }
  int axis = 0;
  int own = 0;
  for (const kr_subscript_item *item = subscript->items; item < subscript->items + subscript->count;
       item++) {
    if (item->kind == KR_ITEM_INDEX) {
      view.map.of[axis] = kr_fixed_index(item->start + (item->start < 0 ? from.extents[axis] : 0));
      axis++;
    } else if (item->kind == KR_ITEM_SLICE) {
      const int64_t start = kr_slice_start(from.extents[axis], item->start, item->step);
      view.map.of[axis++] = (kr_index){own, start, result.shape[own] > 1 ? item->step : 1};
      own++;
    }
    for (int k = 0; item->kind == KR_ITEM_ELLIPSIS && k < unnamed; k++) {
      view.map.of[axis++].axis = own++;
    }
    own += item->kind == KR_ITEM_NEW_AXIS;
  }
  while (axis < from.ndim) {
    view.map.of[axis++].axis = own++;
  }
  return kr_tree_add(tree, &view, out);
}

kr_status kr_tree_subscript(kr_tree *tree, int argument, const char *subscript, int *out) {
  kr_scanner scanner = kr_scan(subscript);
  kr_subscript parsed;
  KR_TRY(kr_parse_subscript(&scanner, &parsed));
  KR_TRY(kr_tree_cast(tree, argument, dtype_at(tree, argument), &argument));
  return add_subscript(tree, argument, &parsed, out);
}

/* A table's sole row or column stands for all. */
static kr_status read_integer(const kr_tree *tree, kr_integer_table table, int row, int col,
                              int64_t *out) {
  const kr_written_integer written =
      tree->syntax->integers[table.first + row % table.rows * table.cols + col % table.cols];
  *out = written.value;
  if (written.operand == KR_NONE) {
    return KR_OK;
  }
  const kr_array *given = &tree->operands[written.operand];
  KR_TRY(kr_array_check(given, "a shift, a width or an axis"));
  KR_REQUIRE(kr_is_host_scalar(given) && (given->dtype == KR_I32 || given->dtype == KR_I64),
             "a shift, a width or an axis must be an int32 or int64 scalar on the host, not %s %s",
             kr_dtype_name(given->dtype), kr_format_shape(given).text);
  const int64_t value = given->dtype == KR_I32 ? *(int32_t *)given->data : *(int64_t *)given->data;
  KR_REQUIRE(!__builtin_mul_overflow(value, written.value, out), "the integer is too large");
  return KR_OK;
}

static kr_status resolve_axis(int64_t given, int ndim, const kr_shape *shape, int *out) {
  KR_REQUIRE(given >= -KR_MAX_NDIM && given < KR_MAX_NDIM, "an array has at most %d axes",
             KR_MAX_NDIM);
  *out = (int)given;
  return kr_resolve_axis(out, ndim, shape->ndim, shape->extents);
}

/* Leaves `*out` alone if none was given. */
static kr_status read_one(const kr_tree *tree, kr_integer_table table, int64_t *out) {
  KR_REQUIRE(table.rows * table.cols <= 1, "expected one integer, not a tuple");
  return table.rows > 0 ? read_integer(tree, table, 0, 0, out) : KR_OK;
}

/* Rolls the first `axes` axes as if they were one. Where an index on the last of them wraps, it
   borrows from the others, as a digit does. */
// NOLINTNEXTLINE(misc-no-recursion): to a depth of KR_MAX_NDIM.
static kr_status roll_flat(kr_tree *tree, int argument, int axes, int64_t shift, int *out) {
  const kr_shape shape = shape_at(tree, argument);
  *out = argument;
  if (axes == 0 || kr_shape_size(&shape) == 0) {
    return KR_OK;
  }
  const int64_t n = shape.extents[axes - 1];
  const int64_t digit = (shift % n + n) % n;
  const int64_t carried = shift / n - (shift % n < 0);
  int sides[2];
  KR_TRY(add_window(tree, argument, (window){axes - 1, -digit, n, KR_FOLD_AROUND}, &argument));
  KR_TRY(roll_flat(tree, argument, axes - 1, carried, &sides[1]));
  if (axes == 1 || digit == 0) {
    *out = sides[1];
    return KR_OK;
  }
  KR_TRY(roll_flat(tree, argument, axes - 1, carried + 1, &sides[0]));
  return add_split(tree, sides, &shape, axes - 1, digit, out);
}

static kr_status roll(kr_tree *tree, const kr_move *move, int argument, int *out) {
  const kr_integer_table shifts = move->amounts;
  const kr_integer_table axes = move->axes;
  KR_REQUIRE(shifts.rows == 1 && axes.rows <= 1 &&
                 (shifts.cols == 1 || axes.cols <= 1 || shifts.cols == axes.cols),
             "roll needs an integer or a tuple of them for the shift, and as many axes");
  *out = argument;
  for (int k = 0; k < kr_max(shifts.cols, axes.cols); k++) {
    const kr_shape shape = shape_at(tree, *out);
    int64_t shift = 0;
    KR_TRY(read_integer(tree, shifts, 0, k, &shift));
    if (axes.rows == 0) {
      KR_TRY(roll_flat(tree, *out, shape.ndim, shift, out));
      continue;
    }
    int64_t given = 0;
    int axis = 0;
    KR_TRY(read_integer(tree, axes, 0, k, &given));
    KR_TRY(resolve_axis(given, shape.ndim, &shape, &axis));
    const int64_t n = shape.extents[axis];
    KR_TRY(add_window(tree, *out, (window){axis, -(shift % kr_max(n, 1)), n, KR_FOLD_AROUND}, out));
  }
  return KR_OK;
}

/* Puts `width` copies of a scalar before (0) or after (1) an array. */
static kr_status extend(kr_tree *tree, int scalar, int axis, int end, int64_t width, int *array) {
  kr_shape shape = shape_at(tree, *array);
  int parts[] = {*array, *array};
  shape.extents[axis] = width;
  KR_TRY(add_filled(tree, scalar, &shape, &parts[end]));
  return join(tree, parts[0], parts[1], axis, array);
}

static kr_status pad_axis(kr_tree *tree, const kr_move *move, int fill, int axis, int *array) {
  const int64_t n = shape_at(tree, *array).extents[axis];
  int64_t widths[2];
  for (int end = 0; end < 2; end++) {
    KR_TRY(read_integer(tree, move->amounts, axis, end, &widths[end]));
    KR_REQUIRE(widths[end] >= 0 && widths[end] <= KR_MAX_INDEX,
               "a width is %" PRId64 "; it must be from 0 to %d", widths[end], KR_MAX_INDEX);
    if (move->mode == KR_PAD_CONSTANT && widths[end] > 0) {
      KR_TRY(extend(tree, fill, axis, end, widths[end], array));
    }
  }
  if (move->mode == KR_PAD_CONSTANT || widths[0] + widths[1] == 0) {
    return KR_OK;
  }
  KR_REQUIRE(n > 0, "axis %d is empty, so only mode='constant' can pad it", axis);
  const kr_fold fold = move->mode == KR_PAD_WRAP ? KR_FOLD_AROUND : KR_FOLD_TO_EDGE;
  return add_window(tree, *array, (window){axis, -widths[0], n + widths[0] + widths[1], fold},
                    array);
}

static kr_status pad(kr_tree *tree, const kr_move *move, const int *arguments, int array,
                     int *out) {
  const kr_shape shape = shape_at(tree, array);
  KR_REQUIRE(
      move->amounts.cols <= 2 && (move->amounts.rows == 1 || move->amounts.rows == shape.ndim),
      "the width must be an integer, a pair, or a pair for each axis of shape %s",
      kr_format_extents(shape.ndim, shape.extents).text);
  int fill = move->ends[0] > 0 ? arguments[move->ends[0]] : KR_NONE;
  if (fill == KR_NONE) {
    KR_TRY(kr_tree_add(tree, &(kr_vertex){KR_VERTEX_LITERAL, .type = kr_integer(0)}, &fill));
  } else {
    KR_REQUIRE(move->mode == KR_PAD_CONSTANT && shape_at(tree, fill).ndim == 0,
               "constant_values must be a scalar, and is only for mode='constant'");
  }
  KR_TRY(kr_tree_cast(tree, fill, dtype_at(tree, array), &fill));
  for (int axis = 0; axis < shape.ndim; axis++) {
    KR_TRY(pad_axis(tree, move, fill, axis, &array));
  }
  *out = array;
  return KR_OK;
}

/* Appends `next` to `*array`, in a dtype that holds both. */
static kr_status append(kr_tree *tree, int next, int axis, int *array) {
  const kr_shape shapes[] = {shape_at(tree, *array), shape_at(tree, next)};
  bool agree = shapes[0].ndim == shapes[1].ndim;
  for (int k = 0; agree && k < shapes[0].ndim; k++) {
    agree = k == axis || shapes[0].extents[k] == shapes[1].extents[k];
  }
  KR_REQUIRE(agree, "the shapes %s and %s must agree, except on axis %d",
             kr_format_extents(shapes[0].ndim, shapes[0].extents).text,
             kr_format_extents(shapes[1].ndim, shapes[1].extents).text, axis);
  const kr_dtype dtype = kr_promote(dtype_at(tree, *array), dtype_at(tree, next));
  KR_TRY(kr_tree_cast(tree, *array, dtype, array));
  KR_TRY(kr_tree_cast(tree, next, dtype, &next));
  return join(tree, *array, next, axis, array);
}

/* diff's `prepend` (0) or `append` (1). A scalar stands for a layer of one. */
static kr_status attach(kr_tree *tree, int part, int axis, int end, int *array) {
  kr_shape layer = shape_at(tree, *array);
  layer.extents[axis] = 1;
  KR_TRY(kr_tree_cast(tree, part, dtype_at(tree, part), &part));
  KR_TRY(shape_at(tree, part).ndim == 0 ? add_filled(tree, part, &layer, &part) : KR_OK);
  const int second = end == 0 ? *array : part;
  *array = end == 0 ? part : *array;
  return append(tree, second, axis, array);
}

static kr_status diff(kr_tree *tree, const kr_move *move, const int *arguments, int array,
                      int *out) {
  const kr_shape shape = shape_at(tree, array);
  int64_t order = 1;
  int64_t given = -1;
  int axis = 0;
  KR_TRY(read_one(tree, move->amounts, &order));
  KR_TRY(read_one(tree, move->axes, &given));
  KR_REQUIRE(order >= 0, "the order of a difference cannot be %" PRId64, order);
  KR_TRY(order > 0 ? resolve_axis(given, shape.ndim, &shape, &axis) : KR_OK);
  for (int end = 0; order > 0 && end < 2; end++) {
    KR_TRY(move->ends[end] > 0 ? attach(tree, arguments[move->ends[end]], axis, end, &array)
                               : KR_OK);
  }

  for (int64_t k = 0; k < order; k++) {
    const int64_t length = kr_max(shape_at(tree, array).extents[axis] - 1, 0);
    int sides[2];
    KR_TRY(add_window(tree, array, (window){axis, 1, length, KR_FOLD_TO_EDGE}, &sides[0]));
    KR_TRY(add_window(tree, array, (window){axis, 0, length, KR_FOLD_TO_EDGE}, &sides[1]));
    const kr_op op = dtype_at(tree, array) == KR_BOOL ? KR_OP_not_equal : KR_OP_subtract;
    KR_TRY(kr_tree_apply(tree, op, sides, &array));
  }
  *out = array;
  return KR_OK;
}

static kr_status add_new_axis(kr_tree *tree, int axis, int *array) {
  kr_subscript subscript = {.count = axis + 1};
  for (int k = 0; k <= axis; k++) {
    subscript.items[k] = (kr_subscript_item){k < axis ? KR_ITEM_SLICE : KR_ITEM_NEW_AXIS,
                                             KR_OPEN_END, KR_OPEN_END, 1};
  }
  return add_subscript(tree, *array, &subscript, array);
}

/* All parts get the common dtype at once, since promotion is not associative. */
static kr_status concatenate(kr_tree *tree, const kr_move *move, const int *arguments, int *out) {
  const bool stacks = move->kind == KR_STACK;
  const kr_shape shape = shape_at(tree, arguments[0]);
  int64_t given = 0;
  int axis = 0;
  KR_TRY(read_one(tree, move->axes, &given));
  KR_TRY(resolve_axis(given, shape.ndim + stacks, &shape, &axis));
  kr_dtype_set common = ~(kr_dtype_set)0;
  for (int k = 0; k < move->arguments; k++) {
    const kr_shape other = shape_at(tree, arguments[k]);
    KR_REQUIRE(!stacks || kr_same_extents(&other, &shape),
               "stack takes arrays of one shape, not %s and %s",
               kr_format_extents(shape.ndim, shape.extents).text,
               kr_format_extents(other.ndim, other.extents).text);
    common &= kr_safe_casts(dtype_at(tree, arguments[k]));
  }

  int whole = KR_NONE;
  for (int k = 0; k < move->arguments; k++) {
    int part = arguments[k];
    KR_TRY(kr_tree_cast(tree, part, kr_least_of(common), &part));
    KR_TRY(stacks ? add_new_axis(tree, axis, &part) : KR_OK);
    KR_TRY(k > 0 ? append(tree, part, axis, &whole) : KR_OK);
    whole = k > 0 ? whole : part;
  }
  *out = whole;
  return KR_OK;
}

kr_status kr_tree_move(kr_tree *tree, const kr_move *move, const int *arguments, int *out) {
  int array = arguments[0];
  KR_TRY(kr_tree_cast(tree, array, dtype_at(tree, array), &array)); /* a literal becomes 0-D */
  switch (move->kind) {
    case KR_ROLL:
      return roll(tree, move, array, out);
    case KR_PAD:
      return pad(tree, move, arguments, array, out);
    case KR_DIFF:
      return diff(tree, move, arguments, array, out);
    default:
      return concatenate(tree, move, arguments, out);
  }
}
