/* The dense work of a multifrontal factorisation, on the host: Duff and Reid, ACM Trans. Math.
   Softw. 9 (1983).

   A front's first rows and columns are *candidates*: they are fully summed, and may become pivots.
   They are the pivots that its children delayed, and then its own. Only lower triangles are stored,
   so L D U has two *sides*, A and A^T, and keeps the diagonal in the first. */
#ifndef KRAIT_KERNELS_OPS_FRONT_H
#define KRAIT_KERNELS_OPS_FRONT_H

#include "kernels/ops/supernodal.h"

enum {
  KR_FRONT_TILE = 192,  /* the columns of one task, and of one piece of a contribution block */
  KR_FRONT_DEPTH = 256, /* the most pivots in one product */

  /* A symmetric front carries more columns, by which it estimates its rounding errors: random
     probes, and the magnitude of the terms on the diagonal. */
  KR_FRONT_PROBES = 4,
  KR_FRONT_EXTRAS = KR_FRONT_PROBES + 1
};

/* A contribution block is stored in tiles of columns, each from its own first row down. */
KR_INLINE int64_t kr_entries_before_tile(int64_t rows, int64_t tile) {
  return tile * KR_FRONT_TILE * (rows - (tile - 1) * (KR_FRONT_TILE / 2));
}

/* In the first tiles of a block whose rows have these rising indices, as far as all are under
 * `end`.
 */
KR_INLINE int64_t kr_entries_in_tiles_under(int32_t rows, const int32_t *indices, int32_t end) {
  int64_t tiles = 0;
  while ((tiles + 1) * KR_FRONT_TILE <= rows && indices[(tiles + 1) * KR_FRONT_TILE - 1] < end) {
    tiles++;
  }
  return kr_entries_before_tile(rows, tiles);
}

/* Of one side. */
KR_INLINE int64_t kr_contribution_entries(int32_t rows) {
  const int64_t last = rows % KR_FRONT_TILE;
  return kr_entries_before_tile(rows, rows / KR_FRONT_TILE) + last * last;
}

/* The Schur complement that a front leaves, with its delayed pivots first. */
typedef struct kr_contribution {
  void *sides[2]; /* any extra columns follow the first */
  int32_t rows;
  const int32_t *slots; /* each row's place in the parent's front, rising */
} kr_contribution;

/* A's entries for one side, in double precision. Row r of this CSR matrix is column r of the side.
 */
typedef struct kr_front_source {
  const int32_t *row_ptr, *col_idx;
  const double *values;
  bool is_conjugated;
  const int32_t *originals; /* its row at each position */
  const int32_t *positions; /* of its columns */
  const double *row_scales, *column_scales;
} kr_front_source;

/* What the fronts of one factorisation share. */
typedef struct kr_front_rules {
  kr_factor_form form;
  kr_front_source sources[2];
  bool is_absolute;      /* store the inverse of |D| */
  double null_tolerance; /* a column with no larger entry is zero */
  double roundings;      /* that a sum may have suffered */
  bool uses_blas;
  void *work; /* KR_FRONT_TILE * KR_FRONT_DEPTH elements for each thread */
} kr_front_rules;

typedef struct kr_inertia {
  int64_t positive, negative, zero;
} kr_inertia;

typedef struct kr_front {
  const kr_front_rules *rules;
  const kr_tasks *tasks;
  int32_t rows, candidates;
  int32_t delayed, first_position; /* of the candidates: how many were delayed, and then the own */
  const int32_t *slot_of;          /* by position, for the own candidates and the border */
  const kr_contribution *children;
  int32_t child_count;

  /* Each side's columns of the candidates, any extra columns, and two for D, all `stride` apart. */
  void *panel;
  int64_t stride;

  /* Results. The pivots come first, and the candidates that remain are delayed. */
  int32_t pivots;
  int32_t *order[2];  /* the slot that each candidate's row, and its column, came from */
  bool *is_perturbed; /* by pivot */
  kr_inertia inertia;
  bool has_overflowed;
} kr_front;

KR_INLINE int kr_front_extras(kr_factor_form form) {
  return form == KR_LDU ? 0 : KR_FRONT_EXTRAS;
}

KR_INLINE int64_t kr_front_columns(kr_factor_form form, int32_t candidates) {
  return (int64_t)kr_sides_of(form) * candidates + kr_front_extras(form) + 2;
}

/* For one dtype. The results do not depend on the number of threads. */
typedef struct kr_front_kernels {
  /* Fills the panel, from A and from the children's columns whose slots are candidates. */
  void (*assemble)(kr_front *front);

  /* Eliminates as many candidates as are stable: all of them, if the front has no other rows. */
  void (*factor)(kr_front *front);

  /* Copies the pivots' columns of L below the pivots, and after them those of (D U)^T. For side 1,
     those of U^T and L D. */
  void (*pack_operands)(kr_front *front, int side, void *out);

  /* Forms the contribution block, with the children's other columns. With `is_updated`, it holds
     -L D U already. */
  void (*contribute)(kr_front *front, bool is_updated, void *const sides[2]);

  /* Copies the pivots' columns and the inverse of D to the node's values. */
  void (*store)(kr_front *front, const kr_supernode *node);

  /* One node's part of a solve. */
  kr_task_fn forward, backward;

  /* `uses_blas` needs these around it. BLAS must not use threads of its own, since that would
     change the order of its sums. */
  kr_status (*acquire_blas)(void);
  void (*release_blas)(void);
} kr_front_kernels;

#endif
