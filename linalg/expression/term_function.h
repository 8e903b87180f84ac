/* The row function that a user would have written for a sum of terms. */
#ifndef KRAIT_LINALG_EXPRESSION_TERM_FUNCTION_H
#define KRAIT_LINALG_EXPRESSION_TERM_FUNCTION_H

#include "kernels/ops/sliced_matrix.h"

/* The caller frees `out->text`, after a failure too. It stays null if the terms, or their distinct
   scales and coefficients, are too many. Shapes and strides are compiled in; scales other than 1
   and -1 are arguments, so that new operands need no new kernel. */
kr_status kr_write_term_function(const kr_matrix *a, kr_row_function *out);

#endif
