/* NumPy's basic indexing, from text. */
#include "linalg/array/views.h"

static bool ends_bound(const kr_scanner *in) {
  return *in->at == ':' || *in->at == ',' || *in->at == ']' || !*in->at;
}

/* Leaves `*out` alone if the bound is left out. */
static kr_status parse_bound(kr_scanner *in, int64_t *out) {
  return ends_bound(in) ? KR_OK : kr_read_integer(in, out);
}

static kr_status parse_item(kr_scanner *in, kr_subscript_item *item) {
  *item = (kr_subscript_item){KR_ITEM_INDEX, KR_OPEN_END, KR_OPEN_END, 1};
  if (kr_accept(in, "...")) {
    item->kind = KR_ITEM_ELLIPSIS;
    return KR_OK;
  }
  if (kr_accept(in, "None") || kr_accept(in, "newaxis")) {
    item->kind = KR_ITEM_NEW_AXIS;
    return KR_OK;
  }
  if (kr_name_length(in->at) > 0) {
    return KR_SYNTAX_ERROR(in, in->at,
                           "expected an integer; for arrays, use kr_take or kr_extract");
  }
  KR_TRY(*in->at == ':' ? KR_OK : kr_read_integer(in, &item->start));
  if (!kr_accept(in, ":")) {
    return KR_OK;
  }
  item->kind = KR_ITEM_SLICE;
  KR_TRY(parse_bound(in, &item->stop));
  return kr_accept(in, ":") ? parse_bound(in, &item->step) : KR_OK;
}

kr_status kr_parse_subscript(kr_scanner *in, kr_subscript *out) {
  bool has_ellipsis = false;
  out->count = 0;
  do {
    const char *start = in->at;
    if (out->count == sizeof out->items / sizeof *out->items) {
      return KR_SYNTAX_ERROR(in, start, "an array has at most %d axes", KR_MAX_NDIM);
    }
    kr_subscript_item *item = &out->items[out->count++];
    KR_TRY(parse_item(in, item));
    if (item->kind == KR_ITEM_ELLIPSIS && has_ellipsis) {
      return KR_SYNTAX_ERROR(in, start, "a subscript can have only one '...'");
    }
    has_ellipsis |= item->kind == KR_ITEM_ELLIPSIS;
  } while (kr_accept(in, ",") && *in->at && *in->at != ']');
  return KR_OK;
}

/* New axes are inserted last, after indices have removed axes, to stay within KR_MAX_NDIM. */
kr_status kr_apply_subscript(const kr_array *array, const kr_subscript *subscript, kr_array *out) {
  int named = 0;
  for (int k = 0; k < subscript->count; k++) {
    named += subscript->items[k].kind == KR_ITEM_INDEX || subscript->items[k].kind == KR_ITEM_SLICE;
  }
  KR_REQUIRE(named <= array->ndim, "%d indices are too many for shape %s", named,
             kr_format_shape(array).text);

  *out = *array;
  int new_axes[sizeof subscript->items / sizeof *subscript->items];
  int new_count = 0;
  for (int k = 0, axis = 0; k < subscript->count; k++) {
    const kr_subscript_item *item = &subscript->items[k];
    if (item->kind == KR_ITEM_INDEX) {
      KR_TRY(kr_select_index(out, axis, item->start));
    } else if (item->kind == KR_ITEM_SLICE) {
      KR_TRY(kr_slice_axis(out, axis++, item->start, item->stop, item->step));
    } else if (item->kind == KR_ITEM_ELLIPSIS) {
      axis += array->ndim - named;
    } else {
      new_axes[new_count++] = axis;
    }
  }
  while (new_count > 0) {
    KR_TRY(kr_insert_axes(out, new_axes[--new_count], 1, NULL));
  }
  return KR_OK;
}

static kr_status index_by_text(const kr_array *array, const char *text, kr_array *view) {
  KR_REQUIRE(text, "the subscript is null");
  kr_scanner in = kr_scan(text);
  kr_subscript subscript;
  KR_TRY(kr_parse_subscript(&in, &subscript));
  if (*in.at) {
    return KR_SYNTAX_ERROR(&in, in.at, "expected ','");
  }
  return kr_apply_subscript(array, &subscript, view);
}

kr_status kr_array_index(const kr_array *array, const char *subscript, kr_array *out) {
  KR_RETURN_VIEW(index_by_text(array, subscript, &view));
}
