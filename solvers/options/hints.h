/* A caller's kr_hints, checked and copied to the host. */
#ifndef KRAIT_SOLVERS_OPTIONS_HINTS_H
#define KRAIT_SOLVERS_OPTIONS_HINTS_H
#include <complex.h>

#include "krait/precond.h"
#include "linalg/memory/arena.h"

enum { KR_MOST_NEAR_NULL = 32 };

/* `count` numbers for each unknown. */
typedef struct kr_near_null {
  int count;
  double complex *values;
} kr_near_null;

typedef struct kr_known {
  kr_near_null near_null;
  int32_t *fields;
  kr_operator *inverses[2]; /* of the first block, and of the Schur complement */
} kr_known;

/* Null `hints` leaves nothing known. After a failure `*known` is as it was. The arrays count
   against no budget. */
kr_status kr_known_set(kr_known *known, const kr_operator *a, const kr_hints *hints);
void kr_known_release(kr_known *known);

#endif
