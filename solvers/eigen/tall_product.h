/* Products of tall, column-major matrices with few columns. Their widths change from step to step,
   so they go straight to the library's GEMM, for which nothing is compiled. A CPU's threads share
   them in slices of rows, since a BLAS's own threads do that badly. */
#ifndef KRAIT_SOLVERS_EIGEN_TALL_PRODUCT_H
#define KRAIT_SOLVERS_EIGEN_TALL_PRODUCT_H

#include "krait/array.h"

/* V = alpha U C + beta V. All three are on one device. */
kr_status kr_tall_times_small(double alpha, const kr_array *u, const kr_array *c, double beta,
                              const kr_array *v);

/* G = U^H V, where G is packed and on the host. */
kr_status kr_tall_gram(const kr_array *u, const kr_array *v, const kr_array *g);

#endif
