#include "linalg/sparse/coordinates.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"
#include "linalg/array/array.h"
#include "linalg/array/shape.h"

/* One of the two index arrays, and the side of the matrix that it indexes. */
typedef struct axis {
  const char *name;
  kr_array array;
  int64_t extent, base;
  bool compressed; /* `array` holds row or column pointers, as in CSR or CSC */
} axis;

static kr_status allocate_indices(int64_t count, int32_t **out) {
  KR_TRY(kr_host_allocate(count, sizeof(int32_t), (void **)out));
  kr_prefer_huge_pages(*out, (double)count * sizeof(int32_t));
  return KR_OK;
}

static kr_status check_range(const axis *side, int64_t count) {
  for (int64_t k = 0; k < count; k++) {
    const int64_t index = kr_index_at(&side->array, k);
    KR_REQUIRE(index >= side->base && index - side->base < side->extent,
               "%s[%" PRId64 "] is %" PRId64 ", outside %" PRId64 " to %" PRId64
               " (index_base is %" PRId64 ")",
               side->name, k + kr_origin(), index, side->base, side->extent - 1 + side->base,
               side->base);
  }
  return KR_OK;
}

kr_status kr_check_indices(const char *name, const kr_array *indices, int64_t extent, int base) {
  const axis side = {name, *indices, extent, base, .compressed = false};
  return check_range(&side, indices->shape[0]);
}

static kr_status check_starts(const axis *side, int64_t count) {
  const int64_t first = kr_index_at(&side->array, 0);
  const int64_t last = kr_index_at(&side->array, side->extent);
  KR_REQUIRE(first == side->base && last == count + side->base,
             "%s runs from %" PRId64 " to %" PRId64 ", but for %" PRId64
             " values and index_base %" PRId64 " it must run from %" PRId64 " to %" PRId64,
             side->name, first, last, count, side->base, side->base, count + side->base);

  for (int64_t line = 0; line < side->extent; line++) {
    const int64_t begin = kr_index_at(&side->array, line);
    const int64_t end = kr_index_at(&side->array, line + 1);
    KR_REQUIRE(begin <= end && end <= last,
               "%s[%" PRId64 "] is %" PRId64 ", after %" PRId64 "; starts must rise to %" PRId64,
               side->name, line + 1 + kr_origin(), end, begin, last);
  }
  return KR_OK;
}

/* `side->array` must be contiguous and on the host. */
static kr_status take_axis(const axis *side, int64_t count, bool may_borrow, kr_index_array *out) {
  KR_TRY(side->compressed ? check_starts(side, count) : check_range(side, count));
  if (may_borrow && side->base == 0 && side->array.dtype == KR_I32) {
    *out = (kr_index_array){side->array.data, .is_borrowed = true};
    return KR_OK;
  }
  const int64_t length = side->array.shape[0];
  KR_TRY(allocate_indices(length, &out->at));
  for (int64_t k = 0; k < length; k++) {
    out->at[k] = (int32_t)(kr_index_at(&side->array, k) - side->base);
  }
  return KR_OK;
}

static axis axis_of(const kr_sparse *m, bool of_rows) {
  return of_rows ? (axis){"row_index", m->row_index, m->rows, m->index_base, m->format == KR_CSR}
                 : (axis){"col_index", m->col_index, m->cols, m->index_base, m->format == KR_CSC};
}

static kr_status check_shape(axis side, int64_t count) {
  const kr_array *given = &side.array;
  const int64_t length = side.compressed ? side.extent + 1 : count;
  KR_TRY(kr_array_check(given, side.name));
  KR_REQUIRE(given->dtype == KR_I32 || given->dtype == KR_I64,
             "%s is %s; indices are int32 or int64", side.name, kr_dtype_name(given->dtype));
  KR_REQUIRE(given->ndim == 1 && given->shape[0] == length,
             "%s has shape %s, but must hold %" PRId64 " %s", side.name,
             kr_format_shape(given).text, length,
             side.compressed ? "starts" : "indices, one for each value");
  return KR_OK;
}

static kr_status read_axis(axis side, int64_t count, kr_index_array *out) {
  const kr_array given = side.array;
  kr_buffer *copy = NULL;
  kr_status status = kr_array_stage(&given, kr_context_resolve(NULL), &side.array, &copy);
  if (status == KR_OK) {
    status = take_axis(&side, count, copy == NULL, out);
  }
  kr_buffer_destroy(copy);
  return status;
}

kr_status kr_check_description(const kr_sparse *m) {
  KR_REQUIRE(m, "the matrix is null");
  KR_TRY(kr_check_reserved_fields(m->reserved, sizeof m->reserved, "the matrix"));
  KR_REQUIRE(m->format == KR_CSR || m->format == KR_CSC || m->format == KR_COO,
             "the format is %d; it must be KR_CSR, KR_CSC or KR_COO", (int)m->format);
  KR_REQUIRE(m->index_base == 0 || m->index_base == 1, "index_base is %d; it must be 0 or 1",
             m->index_base);
  KR_REQUIRE(m->rows >= 0 && m->cols >= 0, "the size, %" PRId64 "x%" PRId64 ", is negative",
             m->rows, m->cols);
  KR_REQUIRE(!m->one_triangle || ((m->symmetry == KR_SYMMETRIC || m->symmetry == KR_HERMITIAN) &&
                                  m->rows == m->cols),
             "one_triangle needs a square matrix that is KR_SYMMETRIC or KR_HERMITIAN");
  KR_TRY(kr_array_check(&m->values, "values"));
  KR_REQUIRE(
      m->values.ndim == 1 && kr_is_scalar_type(m->values.dtype),
      "values is %s with shape %s; it must be 1-D, and float32, float64, complex64 or complex128",
      kr_dtype_name(m->values.dtype), kr_format_shape(&m->values).text);
  if (kr_max(kr_max(m->rows, m->cols), m->values.shape[0]) > KR_MAX_INDEX) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "the matrix is %" PRId64 "x%" PRId64 " with %" PRId64
                   " values; the limit for each is %d, beyond which use a callback",
                   m->rows, m->cols, m->values.shape[0], KR_MAX_INDEX);
  }
  KR_TRY(check_shape(axis_of(m, true), m->values.shape[0]));
  return check_shape(axis_of(m, false), m->values.shape[0]);
}

/* Mirroring entries from both triangles would silently double the matrix. */
static kr_status check_one_triangle(const kr_coordinates *c, int base) {
  const int32_t *rows = c->rows.at;
  const int32_t *cols = c->cols.at;
  int64_t below = -1;
  int64_t above = -1;
  for (int64_t k = 0; k < c->count; k++) {
    below = rows[k] > cols[k] ? k : below;
    above = rows[k] < cols[k] ? k : above;
    KR_REQUIRE(below < 0 || above < 0,
               "one_triangle is set, but (%d,%d) is below the diagonal and (%d,%d) is above it",
               rows[below] + base, cols[below] + base, rows[above] + base, cols[above] + base);
  }
  return KR_OK;
}

static kr_status expand_starts(int64_t lines, kr_index_array *indices) {
  const int32_t *starts = indices->at;
  int32_t *expanded = NULL;
  KR_TRY(allocate_indices(starts[lines], &expanded));
  for (int32_t line = 0; line < lines; line++) {
    for (int32_t k = starts[line]; k < starts[line + 1]; k++) {
      expanded[k] = line;
    }
  }
  kr_indices_destroy(indices);
  indices->at = expanded;
  return KR_OK;
}

kr_status kr_read_row_index(const kr_sparse *matrix, kr_index_array *out) {
  KR_TRY(kr_check_description(matrix));
  return read_axis(axis_of(matrix, true), matrix->values.shape[0], out);
}

kr_status kr_coordinates_of(const kr_sparse *matrix, kr_coordinates *out) {
  *out = (kr_coordinates){0};
  KR_TRY(kr_check_description(matrix));
  out->count = matrix->values.shape[0];
  KR_TRY(read_axis(axis_of(matrix, true), out->count, &out->rows));
  KR_TRY(read_axis(axis_of(matrix, false), out->count, &out->cols));
  KR_TRY(matrix->format == KR_CSR ? expand_starts(matrix->rows, &out->rows) : KR_OK);
  KR_TRY(matrix->format == KR_CSC ? expand_starts(matrix->cols, &out->cols) : KR_OK);
  return matrix->one_triangle ? check_one_triangle(out, matrix->index_base) : KR_OK;
}

void kr_indices_destroy(kr_index_array *indices) {
  free(indices->is_borrowed ? NULL : indices->at);
  *indices = (kr_index_array){0};
}

void kr_coordinates_destroy(kr_coordinates *coordinates) {
  kr_indices_destroy(&coordinates->rows);
  kr_indices_destroy(&coordinates->cols);
}
