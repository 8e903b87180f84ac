#ifndef KRAIT_SOLVERS_EIGEN_SHIFT_INVERT_H
#define KRAIT_SOLVERS_EIGEN_SHIFT_INVERT_H

#include "solvers/eigen/pencil.h"
#include "solvers/eigen/thick_restart.h"

/* Where an end of the spectrum is thought to be. */
typedef struct kr_spectral_edge {
  double value;  /* within the spectrum */
  double margin; /* by which the end may lie beyond it */
} kr_spectral_edge;

/* From the best two Ritz values. */
kr_spectral_edge kr_edge_from(const double values[2]);

/* Finds and checks the pairs, with factors or else with solves. An end of the spectrum needs
   factors. Otherwise `edge` is the target, with no margin. */
kr_status kr_shift_invert(kr_pencil *p, bool has_factors, kr_spectral_edge edge);

#endif
