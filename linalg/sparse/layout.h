/* Building the slices of a kr_matrix on the host, and uploading them to a device. */
#ifndef KRAIT_LINALG_SPARSE_LAYOUT_H
#define KRAIT_LINALG_SPARSE_LAYOUT_H

#include "linalg/memory/list.h"
#include "linalg/operator/operator.h"

/* The size of the hash table through which slices share lists of bands. A grid has a few dozen. */
enum { KR_KNOWN_PATTERNS = 1024 };

typedef struct kr_layout {
  kr_list slices, bands, columns, segments, first_segment; /* as in kr_matrix */
  kr_list windows, groups;                                 /* as in kr_grouping */
  int64_t value_steps, constant_steps, group_steps;        /* the sizes of the value arrays */
  int64_t rowwise_entries;
  int32_t longest_row;
  int32_t known[KR_KNOWN_PATTERNS]; /* by hash: the list's first index in `bands` */
} kr_layout;

/* Gives a slice its bands, sharing an earlier slice's list if the two are equal. */
kr_status kr_layout_set_bands(kr_layout *layout, const kr_band *bands, int64_t count,
                              kr_slice *slice);

/* The CSR pattern of one slice's rows. */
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

/* Makes `slice` banded if that is its cheapest form, and otherwise leaves it unchanged. */
kr_status kr_layout_try_bands(kr_layout *layout, const kr_slice_rows *rows,
                              bool allows_dense_columns, kr_slice *slice);

/* Chooses the form of each slice of a sparse matrix whose pattern is on the host. */
kr_status kr_layout_csr(const kr_csr *pattern, int64_t row_count, bool gather, kr_layout *layout);

/* Moves the rowwise slices' rows of up to 64 entries into groups of equal length. That costs a few
   SpMVs, and as much memory as those rows' CSR arrays. */
kr_status kr_layout_group_rows(const kr_csr *pattern, const kr_matrix *a, kr_layout *layout);

/* Fills in `a`, except for its sizes and CSR arrays. The values are allocated but not set. */
kr_status kr_layout_upload(const kr_layout *layout, kr_context *context, kr_matrix *a);

/* Roughly the bytes that kr_layout_upload allocates, if no rows are grouped. */
int64_t kr_layout_bytes(const kr_layout *layout, kr_dtype dtype);
void kr_layout_destroy(kr_layout *layout);

/* Shared by sparse and stencil operators. */
kr_status kr_matrix_apply(kr_operator *op, const kr_array *x, const kr_array *y);
kr_status kr_matrix_find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out);
void kr_matrix_release(kr_context *context, kr_matrix *a);

#endif
