/* The driver runs any method, on one system or on many side by side. */
#ifndef KRAIT_SOLVERS_DRIVER_DRIVER_H
#define KRAIT_SOLVERS_DRIVER_DRIVER_H

#include "solvers/driver/problem.h"

/* Runs one attempt; a later call resumes the columns that can continue. It fails only if a callback
   or the device does, and each column's `result` then says how far the solve came. */
kr_status kr_drive(kr_problem *problem);

#endif
