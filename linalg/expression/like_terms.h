/* Collecting like terms, which read the same element of x, so that a product has fewer to sum. */
#ifndef KRAIT_LINALG_EXPRESSION_LIKE_TERMS_H
#define KRAIT_LINALG_EXPRESSION_LIKE_TERMS_H

#include "linalg/expression/coefficients.h"

/* Terms that differ only in their scales become one. So does the largest group of other like terms,
   which as a rule is the diagonal; that adds one array to `all`. More would store the matrix. */
kr_status kr_collect_like_terms(kr_coefficients *all, kr_linear_terms *terms);

#endif
