/* The driver runs any method, on one system or on many side by side. */
#ifndef KRAIT_SOLVERS_DRIVER_DRIVER_H
#define KRAIT_SOLVERS_DRIVER_DRIVER_H

#include "solvers/driver/problem.h"

/* Makes one attempt; a later one resumes the columns that it can. It fails only if a callback or
   the device does, and the verdicts then say how far the solve came. */
kr_status kr_drive(kr_problem *problem);

#endif
