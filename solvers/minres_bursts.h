/* The host's side of MINRES on a device that keeps the scalars: it enqueues a burst of iterations,
   and only then waits to see how they went. The results do not depend on the lengths of the
   bursts. */
#ifndef KRAIT_SOLVERS_MINRES_BURSTS_H
#define KRAIT_SOLVERS_MINRES_BURSTS_H

#include "solvers/method.h"

/* Iterates until the state stops, or the monitor does. */
kr_status kr_minres_iterate_in_bursts(kr_run *run, kr_minres *s, kr_minres_vectors *v);

#endif
