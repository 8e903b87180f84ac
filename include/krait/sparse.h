/* Sparse matrices as operators. */
#ifndef KRAIT_SPARSE_H
#define KRAIT_SPARSE_H

#include "krait/operator.h"

typedef enum kr_sparse_format { KR_CSR = 1, KR_CSC = 2, KR_COO = 3 } kr_sparse_format;

/* Describes a sparse matrix in the caller's 1-D arrays, each on the host or on a GPU. It owns
   nothing. Entries may come in any order, and those in the same place add up.

              row_index                  col_index
     KR_CSR   rows + 1 starts of rows    the column of each value
     KR_CSC   the row of each value      cols + 1 starts of columns
     KR_COO   the row of each value      the column of each value                             */
typedef struct kr_sparse {
  kr_sparse_format format;
  kr_symmetry symmetry;
  int32_t one_triangle; /* nonzero: either triangle is given, and `symmetry` gives the other */
  int32_t index_base;   /* 0 or 1; it applies to starts too */
  int64_t rows, cols;
  kr_array row_index, col_index; /* KR_I32 or KR_I64 */
  kr_array values;               /* their dtype becomes the operator's */
  int64_t reserved[8];
} kr_sparse;

/* Copies the matrix to the context's device. Rows, columns and entries (of both triangles) are each
   limited to 2^31 - 64; more gives KR_UNSUPPORTED. */
KR_API kr_status kr_operator_sparse(kr_context *context, const kr_sparse *matrix,
                                    kr_operator **out);

/* As kr_operator_set_grid, for a callback whose entries lie within this pattern. Its `values` are
   ignored. It takes about as many products as the longest row has entries, and at most 1,024. */
KR_API kr_status kr_operator_set_pattern(kr_operator *op, const kr_sparse *pattern);

/* Describes the entries of a sparse operator: the whole matrix in 0-based CSR form with sorted,
   distinct columns, on the operator's device. The arrays are read-only, and valid until the
   operator is changed or destroyed. */
KR_API kr_status kr_operator_get_entries(const kr_operator *op, kr_sparse *out);

#endif
