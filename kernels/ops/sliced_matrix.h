/* How the back ends hold a sparse matrix or a stencil.

   Rows are cut into slices of 32, and each slice is stored in the cheapest form that it allows.
   Where its entries lie on a few diagonals ("bands"), it needs no column indices and x is read
   without gathers; where each band is also constant, it needs almost no values. Slices with equal
   bands share one list of them. A stencil is simply a matrix of such slices with nothing else
   stored.

   On the CPU, a slice's rows may also all begin or end in the same columns, as where constraints
   border a grid. Those are stored as bands too, and called dense columns. The rows of the other
   slices are sorted by length within a window, and stored in groups of four (as in SELL-C-sigma:
   Kreutzer et al., SIAM J. Sci. Comput. 36, 2014). */
#ifndef KRAIT_KERNELS_OPS_SLICED_MATRIX_H
#define KRAIT_KERNELS_OPS_SLICED_MATRIX_H

#include "kernels/ops/linear_terms.h"
#include "kernels/ops/row_function.h"

/* A warp on the GPU, or eight AVX2 registers of doubles. A row's lane is its index in a slice. */
enum { KR_SLICE_ROWS = 32 };

typedef enum kr_slice_kind {
  KR_SLICE_ROWWISE,  /* each row is in a group, or else is read from the CSR arrays */
  KR_SLICE_GATHERED, /* `width` steps, each with a column and a value for every lane (GPU) */
  KR_SLICE_BANDED,   /* `width` bands, each with a value for every lane */
  KR_SLICE_CONSTANT  /* `width` bands, each with one value */
} kr_slice_kind;

typedef struct __attribute__((aligned(16))) kr_slice {
  uint8_t kind;
  uint8_t left : 4, right : 4; /* leading and trailing bands that are dense columns (CPU) */
  uint16_t width;
  int32_t pattern;    /* its first band or, if gathered, its first step in `columns` */
  int32_t values;     /* its first step in `values` and `constants` */
  uint32_t long_rows; /* a bit for each lane that is read from the CSR arrays instead */
} kr_slice;

typedef struct __attribute__((aligned(16))) kr_band {
  int64_t offset; /* column minus row or, for a dense column, its index */
  uint32_t lanes; /* a bit for each lane that has an entry */
  int32_t step;   /* where its values are, counted from the slice's first step */
} kr_band;

/* A range of the CSR arrays within one long row, which one warp sums. */
typedef struct kr_segment {
  int32_t row, begin, end;
} kr_segment;

enum { KR_GROUP_ROWS = 4, KR_WINDOW_REALS = 256 };

/* Rows of equal length, indexed from the start of their window. If there are fewer than four, the
   last is repeated: a padding of zeros would turn an infinity in x into a NaN. */
typedef struct kr_row_group {
  uint8_t rows[KR_GROUP_ROWS];
  uint8_t length;
} kr_row_group;

/* The index of a window's first group, and of that group's first step. */
typedef struct kr_row_window {
  int32_t group, step;
} kr_row_window;

typedef struct kr_grouping {
  kr_row_window *windows; /* with one more that ends the last; null if there are no groups */
  kr_row_group *groups;
  int64_t steps;
  int32_t *columns; /* four for each step */
  void *values;
} kr_grouping;

/* Columns are distinct within a row, and sorted unless it is a kr_triangular's. */
typedef struct kr_csr {
  int32_t *row_ptr, *col_idx;
  void *values;
} kr_csr;

/* All pointers are into the device's memory. */
typedef struct kr_matrix {
  kr_dtype dtype;
  int64_t rows, cols, nonzeros;
  kr_csr csr;          /* null for a stencil */
  int64_t first_row;   /* that `csr` has: 0, except where one row of `terms` is written out */
  int32_t longest_row; /* in `csr`, or of `terms` */

  bool is_mostly_rowwise; /* most entries are in rowwise slices */
  kr_slice *slices;
  kr_band *bands;
  int32_t *columns; /* 32 for each gathered step; -1 where a lane has no entry */
  void *values;     /* 32 for each step */
  void *constants;  /* one for each step */
  int64_t value_steps, constant_steps;

  int32_t segment_count;
  kr_segment *segments;
  int32_t *first_segment; /* rows + 1 of them */
  void *segment_sums;     /* scratch */

  kr_grouping grouping;

  /* On the host, and in place of all the arrays above. A back end that `compiles_rows` applies the
     function, and reads entries from the terms if there are any. Any other has only terms. */
  const kr_linear_terms *terms;
  const kr_row_function *function;
} kr_matrix;

/* How the caller's values become CSR values: entry e is the sum of the values that
   sources[starts[e] .. starts[e + 1]) name. */
typedef struct kr_assembly {
  int32_t *starts;   /* null if each entry has one source */
  uint32_t *sources; /* null if the values are in CSR order already */
} kr_assembly;

/* In a source, this bit asks for the conjugate of the value. */
#define KR_SOURCE_CONJUGATE 0x80000000U

/* A request for the inverse diagonal of the Jacobi preconditioner for a - shift I. */
typedef struct kr_jacobi {
  kr_complex shift;
  kr_dtype dtype; /* of the solve; a complex one gets each weight twice */
  void *weights;
  double *signed_diagonals; /* optional cache of each row's kr_signed_diagonal */
} kr_jacobi;

typedef struct kr_range {
  double low, high;
} kr_range;

/* An entry a_ij is asymmetric if it differs from a_ji by more than this many roundings. */
enum { KR_SYMMETRY_ROUNDINGS = 64 };

typedef struct kr_asymmetry {
  int64_t row, col; /* row is -1 if there is no such entry */
  kr_complex value, mirror;
} kr_asymmetry;

/* Whether there is a matrix, and more is known of it than its products. */
KR_INLINE bool kr_has_rows(const kr_matrix *a) {
  return a && (a->terms || !a->function);
}

KR_INLINE int64_t kr_slice_count(const kr_matrix *a) {
  return kr_divide_up(a->rows, KR_SLICE_ROWS);
}

KR_INLINE int64_t kr_window_rows(const kr_matrix *a) {
  return KR_WINDOW_REALS / kr_reals_per_entry(a->dtype);
}

KR_INLINE bool kr_has_lane(uint32_t lanes, int64_t row) {
  return (lanes >> (row % KR_SLICE_ROWS) & 1U) != 0;
}

/* The index of a row's element in a step of `values` or `columns`. */
KR_INLINE int64_t kr_slot(int64_t step, int64_t row) {
  return step * KR_SLICE_ROWS + row % KR_SLICE_ROWS;
}

#endif
