/* Matrices from partial differential equations and graphs. */
#ifndef KRAIT_TESTS_SUPPORT_MODELS_H
#define KRAIT_TESTS_SUPPORT_MODELS_H
#include "tests/support/matrices.h"

/* The Laplacian on a square or a cube, less `shift` I. With `neumann` it is that of the graph. */
matrix *grid_laplacian(int ndim, int64_t side, bool neumann, double shift);

/* A square that is held along two edges. Its conductances along the axes are these, each times
   1 + wobble u for a random u in [-1, 1]. */
matrix *sheet(int64_t side, double across, double along, double wobble);

void add_conductor(matrix *a, int64_t from, int64_t to, double conductance);

/* [[F, B^T], [B, 0]] on a square. F is two Laplacians and B takes forward differences, as in Stokes
   flow. The second field starts at row 2 side^2. */
matrix *flow(int64_t side);

/* The same with an upwind wind along the first axis in F, at this Reynolds number. */
matrix *oseen(int64_t side, double reynolds);

/* A cube's Laplacian with convection, which is not symmetric. */
matrix *convection(int64_t side, double speed);

/* A square lattice of springs with diagonals, held along one edge. Each node has its two
   displacements. `*modes` gets the three rigid motions, by rows. */
matrix *truss(int64_t side, number **modes);

/* diag(left) A diag(right)^H */
matrix *scaled_by(const number *left, const matrix *a, const number *right);

/* For a complex dtype, A turned by random phases, which keeps its eigenvalues. */
const matrix *in_dtype(kr_dtype dtype, const matrix *a);

int64_t *random_order(int64_t n);

/* Row i moves to rows[i], and column j to cols[j]. Null leaves them. */
matrix *permuted(const matrix *a, const int64_t *rows, const int64_t *cols);

#endif
