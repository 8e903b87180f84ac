/* A system to time: A x = b with b = A x*, where x*_i = 1 + sin(i^2). */
#ifndef KRAIT_BENCH_DRIVERS_PROBLEM_H
#define KRAIT_BENCH_DRIVERS_PROBLEM_H

#include <krait/krait.h>

typedef struct problem {
  kr_context *context;
  const char *method;
  int64_t grid;        /* the points along each axis, or 0 for a file */
  double grid_shift;   /* the matrix is the Laplacian minus this times I */
  int64_t rows, reals; /* reals in a vector */
  kr_dtype dtype;      /* KR_F64 or KR_C128 */
  kr_operator *a;
  double setup_seconds; /* to make it from CSR arrays on the host */
  double copy_seconds;  /* only to copy them to the device */
  kr_sparse on_host;    /* in CSR form */
  double *b_on_host;
  kr_array b, x;
} problem;

/* Ends the program if a call fails. A benchmark's memory goes with its process. */
void check(kr_status status);

/* `name` is a file's path, a cube's size such as "32", or a square's such as "64^2". The Laplacian
   is made indefinite for MINRES, and left definite for the other methods. "32~" has variable
   coefficients: it is D A D, where d_i = 1 + sin(i) / 4, i from 0. */
problem load_problem(kr_context *context, const char *method, const char *name);

kr_array new_vector(const problem *p, kr_context *context);

/* ||b - A x|| / ||b||, by a plain loop on the host. */
double true_residual(const problem *p);

#endif
