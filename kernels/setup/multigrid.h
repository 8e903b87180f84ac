/* The arguments of the passes that build multigrid. solvers/precond/multigrid/ has the steps. */
#ifndef KRAIT_KERNELS_SETUP_MULTIGRID_H
#define KRAIT_KERNELS_SETUP_MULTIGRID_H

#include "kernels/ops/device_csr.h"

/* One level, while the hierarchy is being built. */
typedef struct kr_setup_level {
  kr_device_csr a;  /* its columns past its rows are ghosts, which `units` and a single near-null
                       vector have too */
  double *diagonal; /* D, which is positive whatever A's is */
  double *units;    /* 1 / sqrt(d_i), or 0 in a row that only fixes its unknown */
  double largest;   /* eigenvalue of D^-1 A, or a bound */
  bool is_hermitian;
  bool is_anisotropic; /* as kr_is_anisotropic says of the first level */

  /* `vectors` scalars for each row; or null, for one vector of ones. */
  int vectors;
  double *near_null;

  /* Consecutive unknowns that belong together, such as the components of a displacement. */
  int32_t nodes;
  int32_t *node_of; /* null if each is a node */
} kr_setup_level;

/* With one unknown at a node and one near-null vector v, as for a diffusion equation. */
KR_INLINE bool kr_is_scalar_level(const kr_setup_level *level) {
  return !level->node_of && level->vectors == 1;
}

/* A diagonal entry of at most `zero` counts as none, and `stand_in` replaces it. */
typedef struct kr_row_bounding {
  kr_setup_level level;
  double zero, stand_in;
  bool raises; /* D, so that Gershgorin's bound is at most 2 */
  kr_dtype dtype;
  void *weights; /* D^-1, for each element of the real view; or null */
} kr_row_bounding;

typedef struct kr_diagonal_pair {
  const double *now, *before;
} kr_diagonal_pair;

typedef struct kr_near_null_guess {
  kr_setup_level level;
  bool is_rescaled; /* the vectors are D^-1/2 times constants */
  double stand_in;  /* for a zero on the diagonal */
} kr_near_null_guess;

/* On a scalar level, a connection is strong for a node if it has this share of its strongest. */
KR_INLINE double kr_strong_share(const kr_setup_level *level) {
  return level->is_anisotropic ? 0.5 : 0.25;
}

typedef struct kr_connections {
  kr_device_csr graph; /* symmetric, with the strengths as values */
  double *thresholds;  /* by node: the least that is strong for it; infinite if nothing is */
} kr_connections;

typedef struct kr_strength {
  kr_setup_level level;
  kr_device_csr a; /* the level's matrix, or twice its Hermitian part */
  kr_connections out;
} kr_strength;

typedef struct kr_aggregation {
  kr_connections connections;
  int32_t block_nodes; /* that one item of propose_roots takes in turn */
  int round;           /* from 1 to 255 */
  bool fills_gaps;

  /* By node. */
  int32_t *root_of; /* or -1 */
  uint8_t *states, *covered_in;
  uint64_t *claims; /* for the ghosts too */
  int32_t *joined;  /* `root_of` after a round of joining */
  int32_t *numbers; /* of the roots' aggregates, with their count at the end */

  const int32_t *node_of;
  int32_t *aggregate_of; /* by row; that count for a row in no aggregate */
} kr_aggregation;

typedef struct kr_tentative {
  kr_setup_level fine, coarse;
  const int32_t *aggregate_of;
  kr_device_csr members; /* row k lists, as its columns, the rows of aggregate k */
  double *basis;         /* like the near-null vectors */
  double *coefficients;  /* a square of them for each aggregate */
  int32_t *firsts;       /* the first coarse unknown of each aggregate */
  kr_device_csr out;
} kr_tentative;

/* The matrix of a step of Jacobi's iteration with `a`, which is the level's or its adjoint. */
typedef struct kr_jacobi_step {
  kr_setup_level level;
  kr_device_csr a, out;
} kr_jacobi_step;

#endif
