/* An array as text, in NumPy's layout: a line for each row, with the columns aligned. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernels/elements/half.h"
#include "linalg/array/buffer.h"
#include "linalg/array/views.h"
#include "linalg/text/numerals.h"

/* As in NumPy, an array of over 1000 elements shows only 3 items at each end of an axis. */
enum { WHOLE_UP_TO = 1000, EDGE = 3 };

typedef struct writer {
  char *text; /* null during the first traversal, which only measures the elements */
  size_t size, length;
  size_t width; /* of the widest element */
  int ndim;
  bool summarises;
} writer;

static void repeat(writer *w, char c, size_t count) {
  for (size_t k = 0; k < count; k++, w->length++) {
    if (w->text && w->length + 1 < w->size) {
      w->text[w->length] = c;
    }
  }
}

static void put(writer *w, const char *text) {
  for (; *text; text++) {
    repeat(w, *text, 1);
  }
}

/* Uses three digits if they round-trip, and otherwise five, which always do. */
static kr_numeral format_half(uint16_t bits) {
  const double value = kr_widen_f16(bits);
  const kr_numeral numeral = kr_format_digits(value, 3);
  const bool reads_back = kr_from_f64_f16(kr_parse_real(numeral.text, KR_F64, NULL)) == bits;
  return reads_back && fabs(value) < 1000 ? numeral : kr_format_digits(value, 5);
}

static kr_numeral format_element(const kr_element *element, kr_dtype dtype) {
  kr_numeral numeral;
  const int unused_bits = 64 - 8 * (int)kr_min(kr_dtype_size(dtype), 8);
  if (dtype == KR_BOOL) {
    snprintf(numeral.text, sizeof numeral.text, "%s", element->natural ? "True" : "False");
  } else if (kr_is_signed(dtype)) {
    snprintf(numeral.text, sizeof numeral.text, "%" PRId64,
             (int64_t)(element->natural << unused_bits) >> unused_bits);
  } else if (kr_is_unsigned(dtype)) {
    snprintf(numeral.text, sizeof numeral.text, "%" PRIu64, element->natural);
  } else if (dtype == KR_F16) {
    numeral = format_half((uint16_t)element->natural);
  } else {
    float parts[2];
    memcpy(parts, element, sizeof parts);
    numeral = kr_format_number(
        kr_load(kr_is_single(dtype) ? (const void *)parts : element, dtype, 0), dtype);
  }
  return numeral;
}

static kr_status write_element(writer *w, const kr_array *array) {
  kr_element element = {.number = {0, 0}};
  const kr_array on_host = kr_array_scalar(&element, array->dtype);
  KR_TRY(kr_copy(array, &on_host));
  const kr_numeral numeral = format_element(&element, array->dtype);
  const size_t length = strlen(numeral.text);
  w->width = length > w->width ? length : w->width;
  repeat(w, ' ', w->width - length);
  put(w, numeral.text);
  return KR_OK;
}

static void separate(writer *w, int ndim) {
  put(w, ",");
  repeat(w, '\n', (size_t)ndim - 1);
  repeat(w, ' ', ndim == 1 ? 1 : (size_t)(w->ndim - ndim + 1));
}

// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
static kr_status write_array(writer *w, const kr_array *array) {
  if (array->ndim == 0) {
    return write_element(w, array);
  }
  const int64_t n = kr_element_count(array) > 0 ? array->shape[0] : 0;
  put(w, "[");
  for (int64_t i = 0; i < n; i++) {
    if (i > 0) {
      separate(w, array->ndim);
    }
    if (w->summarises && i == EDGE && n - EDGE > EDGE) {
      put(w, "...");
      i = n - EDGE - 1;
      continue;
    }
    kr_array item = *array;
    KR_TRY(kr_select_index(&item, 0, i));
    KR_TRY(write_array(w, &item));
  }
  put(w, "]");
  return KR_OK;
}

static kr_status format(const kr_array *array, size_t size, char *text, size_t *length) {
  KR_SCOPED_TEMPORARIES(scope);
  KR_TRY(kr_array_check(array, "the array"));
  KR_REQUIRE(text || size == 0, "the text is null");
  writer w = {.ndim = array->ndim, .summarises = kr_element_count(array) > WHOLE_UP_TO};
  kr_array shown = *array;
  if (!w.summarises) { /* one transfer, rather than one for each element */
    KR_TRY(kr_scope_copy(&scope, NULL, array, &shown));
  }
  KR_TRY(write_array(&w, &shown));

  w.text = text;
  w.size = size;
  w.length = 0;
  KR_TRY(write_array(&w, &shown));
  if (size > 0) {
    text[w.length < size ? w.length : size - 1] = '\0';
  }
  if (length) {
    *length = w.length;
  }
  return KR_OK;
}

kr_status kr_array_format(const kr_array *array, size_t size, char *text, size_t *length) {
  return kr_prefix_error(__func__, format(array, size, text, length));
}
