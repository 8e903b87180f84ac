/* Stencils on regular grids as operators, with no stored matrix. */
#ifndef KRAIT_STENCIL_H
#define KRAIT_STENCIL_H

#include "krait/operator.h"

/* What a stencil finds beyond the end of an axis of length n. */
typedef enum kr_boundary {
  KR_DIRICHLET = 0, /* zero: u[-1] = 0 */
  KR_NEUMANN = 1,   /* the mirror image about the cell face: u[-1] = u[0], u[-2] = u[1] */
  KR_PERIODIC = 2   /* the other end, which must be periodic too: u[-1] = u[n - 1] */
} kr_boundary;

/* Describes (A u)[p] = sum over k of coefficients[k] u[p + offsets[k]], for each grid point p.
   A vector holds the grid in C order: the last axis varies fastest. */
typedef struct kr_stencil {
  int32_t ndim; /* 1, 2 or 3 */
  kr_symmetry symmetry;
  int64_t shape[3];
  kr_boundary boundary[3][2]; /* for each axis, at its low and its high end */
  int64_t count;              /* of offsets, from 1 to 1024 */
  const int32_t *offsets;     /* on the host: `count` rows of `ndim` */
  /* On any device. Shape (count) for constant coefficients; (count, shape...) for a coefficient at
     each point p. Their dtype becomes the operator's. */
  kr_array coefficients;
  int64_t reserved[8];
} kr_stencil;

/* Copies the description and the coefficients. On several MPI ranks, each gives its slab:
   shape[0] counts its own layers, which may be none, and the boundaries are the whole grid's. */
KR_API kr_status kr_operator_stencil(kr_context *context, const kr_stencil *stencil,
                                     kr_operator **out);

#endif
