/* A CPU sums terms a line at a time, and a short line costs as much as a long one. So the last axes
   can be joined into one. A term that then has gaps, or factors that do not run on from line to
   line, gets a new coefficient with zeros in the gaps, which it shares with those that read x
   alike. */
#ifndef KRAIT_LINALG_EXPRESSION_LONG_LINES_H
#define KRAIT_LINALG_EXPRESSION_LONG_LINES_H

#include "linalg/expression/coefficients.h"

/* `out` gets no terms unless they make the product much faster. The caller frees its array. */
kr_status kr_lengthen_lines(kr_coefficients *all, const kr_linear_terms *a, kr_linear_terms *out);

#endif
