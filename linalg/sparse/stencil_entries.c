/* A stencil's matrix, written out. */
#include "linalg/sparse/stencil.h"

#include <string.h>

#include "kernels/base/error.h"

typedef struct on_host {
  const kr_slice *slices;
  const kr_band *bands;
  kr_array coefficients; /* in C order */
} on_host;

static kr_status fetch(kr_context *context, const void *data, int64_t bytes, kr_scope *scope,
                       const void **out) {
  void *copy = NULL;
  KR_TRY(kr_scope_scratch(scope, NULL, (size_t)bytes, &copy));
  *out = copy;
  return bytes > 0 ? KR_BACKEND(context, memory.download, data, (size_t)bytes, copy) : KR_OK;
}

/* Counts the entries and, if `out` has its arrays, writes them. */
static int64_t list_entries(const kr_matrix *a, const on_host *host, const kr_sparse *out) {
  const int64_t size = kr_scalar_size(a->dtype);
  int64_t count = 0;
  for (int64_t row = 0; row < a->rows; row++) {
    const kr_slice slice = host->slices[row / KR_SLICE_ROWS];
    for (int k = 0; k < slice.width; k++) {
      const kr_band band = host->bands[slice.pattern + k];
      if (!kr_has_lane(band.lanes, row)) {
        continue;
      }
      const int64_t source = slice.kind == KR_SLICE_CONSTANT
                                 ? band.step
                                 : band.step / kr_slice_count(a) * a->rows + row;
      if (out->values.data) {
        ((int64_t *)out->row_index.data)[count] = row;
        ((int64_t *)out->col_index.data)[count] = row + band.offset;
        memcpy((char *)out->values.data + count * size,
               (const char *)host->coefficients.data + source * size, (size_t)size);
      }
      count++;
    }
  }
  return count;
}

kr_status kr_stencil_entries(const kr_matrix *a, const kr_array *coefficients, kr_scope *scope,
                             kr_sparse *out) {
  kr_context *context = kr_context_resolve(coefficients->context);
  on_host host;
  KR_TRY(kr_scope_copy(scope, NULL, coefficients, &host.coefficients));
  KR_TRY(fetch(context, a->slices, kr_slice_count(a) * (int64_t)sizeof(kr_slice), scope,
               (const void **)&host.slices));
  int64_t bands = 0;
  for (int64_t k = 0; k < kr_slice_count(a); k++) {
    bands = kr_max(bands, host.slices[k].pattern + host.slices[k].width);
  }
  KR_TRY(fetch(context, a->bands, bands * (int64_t)sizeof(kr_band), scope,
               (const void **)&host.bands));

  *out = (kr_sparse){KR_COO, .rows = a->rows, .cols = a->cols};
  const int64_t count = list_entries(a, &host, out);
  KR_TRY(kr_scope_array(scope, NULL, KR_I64, 1, &count, &out->row_index));
  KR_TRY(kr_scope_array(scope, NULL, KR_I64, 1, &count, &out->col_index));
  KR_TRY(kr_scope_array(scope, NULL, a->dtype, 1, &count, &out->values));
  list_entries(a, &host, out);
  return KR_OK;
}
