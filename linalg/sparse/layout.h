/* Building the slices of a kr_matrix from its CSR pattern, on its device. */
#ifndef KRAIT_LINALG_SPARSE_LAYOUT_H
#define KRAIT_LINALG_SPARSE_LAYOUT_H

#include "linalg/csr/passes.h"
#include "linalg/operator/operator.h"

typedef enum kr_layout_kind {
  KR_LAYOUT_FASTEST, /* for one that is applied many times */
  KR_LAYOUT_LEAN, /* without groups of rows, for a matrix that is applied too few times for them */
  KR_LAYOUT_ROWWISE /* nothing but CSR, for an irregular one that only takes SpMVs and relaxations
                     */
} kr_layout_kind;

/* Fills in `a`, which has its sizes and its CSR pattern. The values are allocated but not set. The
   arena, which is on the host, is charged for them. On failure `a` may still need releasing. */
kr_status kr_lay_out(kr_arena *arena, kr_context *context, kr_layout_kind kind, kr_matrix *a);

/* On the host, moves the rowwise slices' rows of up to 64 entries into groups of equal length. That
   costs a few SpMVs, and as much memory as those rows' CSR arrays. */
kr_status kr_group_rows(kr_context *context, kr_matrix *a);

/* Shared by sparse and stencil operators. */
kr_status kr_matrix_apply(kr_operator *op, const kr_array *x, const kr_array *y);
kr_status kr_matrix_find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out);
void kr_matrix_release(kr_context *context, kr_matrix *a);

/* The arrays that hold values, with their lengths, which are 0 for those that it lacks. */
enum { KR_VALUE_ARRAYS = 4 };

typedef struct kr_value_array {
  void **data;
  int64_t count;
} kr_value_array;

kr_value_array kr_value_array_of(kr_matrix *a, int k);

/* Gives a copy of a kr_matrix value arrays of its own, which are not set. On failure they may still
   need releasing. */
kr_status kr_allocate_own_values(kr_context *context, kr_matrix *a);
void kr_release_own_values(kr_context *context, kr_matrix *a);

#endif
