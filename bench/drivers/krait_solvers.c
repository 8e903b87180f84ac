#include "bench/drivers/solver.h"

#include <stdio.h>

void *prepare_krait(const problem *p, kr_operator *a, const char *options) {
  kr_solver *solver = NULL;
  check(kr_solver_create(a, options, &solver));
  char method[64];
  snprintf(method, sizeof method, "method=%s convergence=residual", p->method);
  check(kr_solver_set_options(solver, method));
  check(kr_solver_set_tolerances(solver, 0, 0));
  return solver;
}

void solve_with_krait(void *solver, const problem *p, int iterations) {
  kr_report report;
  check(kr_solver_set_max_iterations(solver, iterations));
  const kr_status status = kr_solver_solve(solver, &p->b, &p->x, &report);
  if (report.iterations != iterations) {
    check(status == KR_OK ? kr_set_error(KR_NOT_SOLVED, "the solve ended early") : status);
  }
}

static void *prepare_stored(const problem *p) {
  return prepare_krait(p, p->a, "precond=none");
}

static void *prepare_jacobi(const problem *p) {
  return prepare_krait(p, p->a, "precond=jacobi");
}

static void *prepare_stencil(const problem *p) {
  static const int32_t offsets[7][3] = {{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {0, 0, 0},
                                        {0, 0, 1},  {0, 1, 0},  {1, 0, 0}};
  double coefficients[7] = {-1, -1, -1, 6 - p->grid_shift, -1, -1, -1};
  const kr_stencil stencil = {.ndim = 3,
                              .shape = {p->grid, p->grid, p->grid},
                              .count = 7,
                              .offsets = offsets[0],
                              .coefficients = kr_array_vector(NULL, coefficients, KR_F64, 7)};
  kr_operator *a = NULL;
  check(kr_operator_stencil(p->context, &stencil, &a));
  return prepare_krait(p, a, "precond=none");
}

const timed_solver stored_solver = {"stored", prepare_stored, solve_with_krait};
const timed_solver jacobi_solver = {"jacobi", prepare_jacobi, solve_with_krait};
const timed_solver stencil_solver = {"stencil", prepare_stencil, solve_with_krait};
