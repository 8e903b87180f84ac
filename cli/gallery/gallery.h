/* Model problems on grids with unit spacing. Points are numbered in C order. */
#ifndef KRAIT_CLI_GALLERY_GALLERY_H
#define KRAIT_CLI_GALLERY_GALLERY_H

#include <krait/krait.h>

typedef struct gallery_request {
  int ndim;
  int64_t shape[3];
  double shift;
  kr_boundary boundary; /* laplacian */
  double flux;          /* magnetic */
} gallery_request;

/* The lower triangle in COO form, in double precision. It starts zeroed, and the caller destroys it
   also after a failure. */
typedef struct gallery_matrix {
  kr_sparse sparse;
  kr_buffer *owners[3];
} gallery_matrix;

/* Minus the Laplacian, minus shift I. */
kr_status gallery_laplacian(const gallery_request *request, gallery_matrix *out);

/* The same with zero beyond the boundary, where each step along the last axis gains the phase
   2 pi flux i, for i the index along the axis before it: the Harper-Hofstadter model in the Landau
   gauge. */
kr_status gallery_magnetic(const gallery_request *request, gallery_matrix *out);

/* [[L - shift I, G], [G^T, 0]] for Stokes flow with no-slip walls, on the marker-and-cell grid:
   velocities on the inner faces, axis by axis, and then pressures in the cells. The last cell's
   pressure is fixed at 0 and left out, which makes the matrix nonsingular. */
kr_status gallery_stokes(const gallery_request *request, gallery_matrix *out);

void gallery_destroy(gallery_matrix *matrix);

#endif
