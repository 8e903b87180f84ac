#include "linalg/sparse/layout.h"

#include <stdlib.h>

static uint64_t hash_bands(const kr_band *bands, int64_t count) {
  const uint64_t golden = 0x9e3779b97f4a7c15; /* 2^64 / golden ratio, for Fibonacci hashing */
  uint64_t hash = 0;
  for (int64_t k = 0; k < count; k++) {
    hash = (hash + (uint64_t)bands[k].offset) * golden;
    hash = (hash + bands[k].lanes) * golden;
  }
  return hash >> 40;
}

kr_status kr_layout_set_bands(kr_layout *layout, const kr_band *bands, int64_t count,
                              kr_slice *slice) {
  int32_t *known = &layout->known[hash_bands(bands, count) % KR_KNOWN_PATTERNS];
  const kr_band *stored = layout->bands.items;
  const bool shared =
      count == 0 || (*known + count <= layout->bands.count &&
                     memcmp(stored + *known, bands, (size_t)count * sizeof *bands) == 0);
  if (!shared) {
    if (layout->bands.count + count > INT32_MAX) {
      return KR_FAIL(KR_UNSUPPORTED, "the matrix needs more than 2^31 bands");
    }
    *known = (int32_t)layout->bands.count;
    KR_TRY(kr_list_append(&layout->bands, bands, count, sizeof *bands));
  }
  slice->pattern = *known;
  slice->width = (uint16_t)count;
  return KR_OK;
}

static kr_status upload_list(kr_context *context, const kr_list *list, size_t size, void **out) {
  return kr_allocate_copy(context, list->items, list->count, size, out);
}

static kr_status upload_grouping(const kr_layout *layout, kr_context *context, size_t value_size,
                                 kr_grouping *out) {
  if (layout->groups.count == 0) {
    return KR_OK;
  }
  out->steps = layout->group_steps;
  const int64_t entries = out->steps * KR_GROUP_ROWS;
  KR_TRY(upload_list(context, &layout->windows, sizeof *out->windows, (void **)&out->windows));
  KR_TRY(upload_list(context, &layout->groups, sizeof *out->groups, (void **)&out->groups));
  KR_TRY(kr_allocate(context, entries, sizeof *out->columns, (void **)&out->columns));
  return kr_allocate(context, entries, value_size, &out->values);
}

kr_status kr_layout_upload(const kr_layout *layout, kr_context *context, kr_matrix *a) {
  const size_t value_size = (size_t)kr_dtype_size(a->dtype);
  KR_TRY(upload_list(context, &layout->slices, sizeof *a->slices, (void **)&a->slices));
  KR_TRY(upload_list(context, &layout->bands, sizeof *a->bands, (void **)&a->bands));
  KR_TRY(upload_list(context, &layout->columns, sizeof *a->columns, (void **)&a->columns));
  KR_TRY(kr_allocate(context, layout->value_steps * KR_SLICE_ROWS, value_size, &a->values));
  KR_TRY(kr_allocate(context, layout->constant_steps, value_size, &a->constants));
  KR_TRY(upload_grouping(layout, context, value_size, &a->grouping));

  a->value_steps = layout->value_steps;
  a->constant_steps = layout->constant_steps;
  a->longest_row = layout->longest_row;
  a->is_mostly_rowwise = layout->rowwise_entries > a->nonzeros / 2;
  a->segment_count = (int32_t)layout->segments.count;
  if (a->segment_count == 0) {
    return KR_OK;
  }
  KR_TRY(upload_list(context, &layout->segments, sizeof *a->segments, (void **)&a->segments));
  KR_TRY(upload_list(context, &layout->first_segment, sizeof *a->first_segment,
                     (void **)&a->first_segment));
  return kr_allocate(context, a->segment_count, value_size, &a->segment_sums);
}

int64_t kr_layout_bytes(const kr_layout *layout, kr_dtype dtype) {
  return (layout->value_steps * KR_SLICE_ROWS + layout->constant_steps) * kr_scalar_size(dtype) +
         layout->slices.count * (int64_t)sizeof(kr_slice) +
         layout->bands.count * (int64_t)sizeof(kr_band) +
         (layout->columns.count + layout->first_segment.count) * (int64_t)sizeof(int32_t);
}

void kr_layout_destroy(kr_layout *layout) {
  free(layout->slices.items);
  free(layout->bands.items);
  free(layout->columns.items);
  free(layout->segments.items);
  free(layout->first_segment.items);
  free(layout->windows.items);
  free(layout->groups.items);
}

kr_status kr_matrix_apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  return KR_BACKEND(op->context, sparse.spmv, op->matrix, x->data, y->data);
}

kr_status kr_matrix_find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out) {
  return KR_BACKEND(op->context, sparse.find_asymmetry, op->matrix, conjugate, out);
}

void kr_matrix_release(kr_context *context, kr_matrix *a) {
  void *const arrays[] = {
      a->csr.row_ptr,     a->csr.col_idx,      a->csr.values,     a->slices,
      a->bands,           a->columns,          a->values,         a->constants,
      a->segments,        a->first_segment,    a->segment_sums,   a->grouping.windows,
      a->grouping.groups, a->grouping.columns, a->grouping.values};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
    kr_release(context, arrays[k]);
  }
}
