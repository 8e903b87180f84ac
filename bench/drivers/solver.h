/* One of the solvers in a comparison. */
#ifndef KRAIT_BENCH_DRIVERS_SOLVER_H
#define KRAIT_BENCH_DRIVERS_SOLVER_H

#include "bench/drivers/problem.h"

typedef struct timed_solver {
  const char *name;
  /* Makes its operator and workspace, outside the timing. */
  void *(*prepare)(const problem *p);
  /* Runs exactly that many iterations from zero, and returns with the result in p->x. */
  void (*solve)(void *state, const problem *p, int iterations);
} timed_solver;

extern const timed_solver stored_solver, stencil_solver, jacobi_solver;

/* For other solvers that are Krait with an operator of their own. */
void *prepare_krait(const problem *p, kr_operator *a, const char *options);
void solve_with_krait(void *solver, const problem *p, int iterations);

/* Each program defines these for its device. The list ends with a null. */
extern const char device_name[];
extern const timed_solver *const solvers[];
double memory_bandwidth(kr_context *context); /* bytes read and written a second */

#endif
