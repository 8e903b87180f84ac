/* A caller's kr_hints, checked and copied to the host. */
#ifndef KRAIT_SOLVERS_OPTIONS_HINTS_H
#define KRAIT_SOLVERS_OPTIONS_HINTS_H
#include <complex.h>

#include "krait/precond.h"

enum { KR_MAX_NEAR_NULL = 32 };

/* `count` numbers for each unknown. */
typedef struct kr_near_null {
  int count;
  double complex *values;
} kr_near_null;

typedef struct kr_host_hints {
  kr_near_null near_null;
  int node_size; /* the unknowns for each row of the coordinates, or 0 without those */
  int32_t *fields;
  kr_operator *inverses[2]; /* of the first block, and of the Schur complement */
} kr_host_hints;

/* Null `hints` clears `*kept`, and a failure leaves it unchanged. No memory budget is charged. */
kr_status kr_host_hints_set(kr_host_hints *kept, const kr_operator *a, const kr_hints *hints);
void kr_host_hints_release(kr_host_hints *hints);

#endif
