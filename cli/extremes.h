/* Estimates of a matrix's extreme eigenvalues and singular values. */
#ifndef KRAIT_CLI_EXTREMES_H
#define KRAIT_CLI_EXTREMES_H

#include <stdbool.h>

#include "cli/failure.h"

/* Their values are NaN where they do not apply, or could not be found. */
typedef struct extremes {
  kr_spectrum eigenvalues;     /* of a square matrix's Hermitian part, (A + A^H) / 2 */
  kr_spectrum singular_values; /* of a matrix that is not Hermitian */
} extremes;

/* `size` is the magnitude of its largest entry. It takes about a second at most. */
kr_status estimate_extremes(kr_operator *a, bool is_hermitian, double size, extremes *out);

#endif
