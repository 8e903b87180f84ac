#include "cli/gallery/assembly.h"

kr_status check_size(const gallery_request *request, int entries_per_point) {
  double entries = entries_per_point;
  for (int axis = 0; axis < request->ndim; axis++) {
    entries *= (double)request->shape[axis];
  }
  REQUIRE(entries <= INT32_MAX, "the matrix would have about %.2g entries; the limit is 2^31",
          entries);
  return KR_OK;
}

grid make_grid(int ndim, const int64_t *shape) {
  grid g = {.ndim = ndim, .points = 1};
  for (int axis = ndim - 1; axis >= 0; axis--) {
    g.shape[axis] = shape[axis];
    g.strides[axis] = g.points;
    g.points *= shape[axis];
  }
  return g;
}

kr_status start_matrix(int64_t rows, int64_t capacity, kr_dtype dtype, gallery_matrix *out) {
  kr_sparse *a = &out->sparse;
  *a = (kr_sparse){
      .format = KR_COO, .symmetry = KR_HERMITIAN, .one_triangle = 1, .rows = rows, .cols = rows};
  TRY(kr_array_empty(NULL, KR_I32, 1, &capacity, KR_C_ORDER, &a->row_index, &out->owners[0]));
  TRY(kr_array_empty(NULL, KR_I32, 1, &capacity, KR_C_ORDER, &a->col_index, &out->owners[1]));
  TRY(kr_array_empty(NULL, dtype, 1, &capacity, KR_C_ORDER, &a->values, &out->owners[2]));
  a->row_index.shape[0] = a->col_index.shape[0] = a->values.shape[0] = 0;
  return KR_OK;
}

void add_entry(gallery_matrix *matrix, int64_t row, int64_t col, double complex value) {
  kr_sparse *a = &matrix->sparse;
  const int64_t k = a->values.shape[0];
  ((int32_t *)a->row_index.data)[k] = (int32_t)row;
  ((int32_t *)a->col_index.data)[k] = (int32_t)col;
  if (a->values.dtype == KR_C128) {
    ((double complex *)a->values.data)[k] = value;
  } else {
    ((double *)a->values.data)[k] = creal(value);
  }
  a->row_index.shape[0] = a->col_index.shape[0] = a->values.shape[0] = k + 1;
}

void gallery_destroy(gallery_matrix *matrix) {
  for (int k = 0; k < 3; k++) {
    kr_buffer_destroy(matrix->owners[k]);
  }
}
