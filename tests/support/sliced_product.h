/* The product with a matrix in the GPU's layout, or with a row function's terms, by plain
   sequential loops. */
#ifndef KRAIT_TESTS_SUPPORT_SLICED_PRODUCT_H
#define KRAIT_TESTS_SUPPORT_SLICED_PRODUCT_H

#include "kernels/backend.h"

enum { LONGEST_ROW = 256 }; /* of a matrix that has a function */

kr_status multiply_slices(const kr_matrix *a, const void *x, void *y);

#endif
