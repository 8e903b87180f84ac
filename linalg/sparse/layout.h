/* Building the slices of a kr_matrix on the host, and placing them on a device. */
#ifndef KRAIT_LINALG_SPARSE_LAYOUT_H
#define KRAIT_LINALG_SPARSE_LAYOUT_H

#include "linalg/memory/list.h"
#include "linalg/operator/operator.h"

/* How many different lists of bands are remembered for sharing. A grid has a few dozen. */
enum { KR_KNOWN_PATTERNS = 1024 };

/* It starts zeroed. */
typedef struct kr_layout {
  kr_list slices, bands, columns, segments, first_segment; /* as in kr_matrix */
  kr_list windows, groups;                                 /* as in kr_grouping */
  int64_t value_steps, constant_steps, group_steps;        /* room to make for values */
  int64_t rowwise_entries;
  int32_t longest_row;
  int32_t known[KR_KNOWN_PATTERNS]; /* by hash: where such a list began */
} kr_layout;

/* Gives a slice its bands, sharing an earlier slice's if they are the same. */
kr_status kr_layout_set_bands(kr_layout *layout, const kr_band *bands, int64_t count,
                              kr_slice *slice);

/* One slice's part of a pattern. */
typedef struct kr_slice_rows {
  int64_t first;
  int count;
  const int32_t *starts, *columns;
} kr_slice_rows;

static inline int32_t kr_length_in(const kr_slice_rows *rows, int lane) {
  return lane < rows->count ? rows->starts[lane + 1] - rows->starts[lane] : 0;
}

static inline uint32_t kr_first_lanes(int count) {
  return UINT32_MAX >> (KR_SLICE_ROWS - count);
}

/* Makes `slice` one of bands if that is its cheapest form, and otherwise leaves it as it is. */
kr_status kr_layout_try_bands(kr_layout *layout, const kr_slice_rows *rows,
                              bool allows_dense_columns, kr_slice *slice);

/* Chooses the form of each slice of a sparse matrix whose pattern is on the host. */
kr_status kr_layout_csr(const kr_csr *pattern, int64_t row_count, bool gather, kr_layout *layout);

/* Takes what rows it can of the rowwise slices into groups. That costs a few products, and as much
   memory as their CSR arrays. */
kr_status kr_layout_group_rows(const kr_csr *pattern, const kr_matrix *a, kr_layout *layout);

/* Fills in all of `a` but its sizes, its CSR arrays and its values' contents. */
kr_status kr_layout_upload(const kr_layout *layout, kr_context *context, kr_matrix *a);

/* About what that takes, where no rows are grouped. */
int64_t kr_layout_bytes(const kr_layout *layout, kr_dtype dtype);
void kr_layout_destroy(kr_layout *layout);

/* What sparse and stencil operators share. */
kr_status kr_matrix_apply(kr_operator *op, const kr_array *x, const kr_array *y);
kr_status kr_matrix_find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out);
void kr_matrix_release(kr_context *context, kr_matrix *a);

#endif
