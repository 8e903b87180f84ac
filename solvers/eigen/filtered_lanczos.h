#ifndef KRAIT_SOLVERS_EIGEN_FILTERED_LANCZOS_H
#define KRAIT_SOLVERS_EIGEN_FILTERED_LANCZOS_H

#include "solvers/eigen/shift_invert.h"

typedef struct kr_lanczos_result {
  int successor; /* a method that should be quicker; or KR_EIGEN_AUTO if the pairs were found */
  kr_spectral_edge edge;
} kr_lanczos_result;

/* Finds and checks the pairs at an end of the spectrum, from products alone. If it `may_yield`, it
   may instead give way to another method. */
kr_status kr_filtered_lanczos(kr_pencil *p, bool may_yield, kr_lanczos_result *out);

#endif
