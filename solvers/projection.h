/* P A P, where P projects off the span of some orthonormal vectors. */
#ifndef KRAIT_SOLVERS_PROJECTION_H
#define KRAIT_SOLVERS_PROJECTION_H

#include "solvers/driver/null_space.h"

/* It borrows the vectors. On failure `*out` is null. */
kr_status kr_projected_operator(kr_operator *a, kr_null_space *vectors, kr_operator **out);

#endif
