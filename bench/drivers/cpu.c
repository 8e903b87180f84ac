/* The CPU's solvers. PETSc runs beside them, from petsc_ksp.py. */
#include <math.h>
#include <stddef.h>

#include "bench/drivers/solver.h"
#include "cli/stopwatch.h"

const char device_name[] = "cpu";
const timed_solver *const solvers[] = {&stored_solver, &stencil_solver, &jacobi_solver, NULL};

/* y = x + y, in place as most of MINRES's streams are, and far larger than any cache. */
double memory_bandwidth(kr_context *context) {
  const int64_t n = (int64_t)1 << 27;
  kr_array both;
  kr_buffer *owner = NULL;
  check(kr_array_empty(context, KR_F64, 1, &(int64_t){2 * n}, KR_C_ORDER, &both, &owner));
  double *x = both.data;
  double *y = x + n;
#pragma omp parallel for schedule(static)
  for (int64_t k = 0; k < n; k++) {
    x[k] = y[k] = 1;
  }

  double fastest = INFINITY;
  for (int repeat = 0; repeat < 5; repeat++) {
    const double began = seconds_now();
#pragma omp parallel for simd schedule(static)
    for (int64_t k = 0; k < n; k++) {
      y[k] += x[k];
    }
    fastest = fmin(fastest, seconds_now() - began);
  }
  kr_buffer_destroy(owner);
  return 3 * (double)n * sizeof(double) / fastest;
}
