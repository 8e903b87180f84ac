/* Solves a Helmholtz problem on a grid at several frequencies, with a stencil and one reusable
   solver. Pass "cuda" to run it on a GPU. */
#include <krait/krait.h>
#include <stdio.h>

enum { M = 100 };

static kr_status sweep(kr_solver *solver) {
  static double source[M][M] = {[M / 2][M / 2] = 1};
  static double field[M][M];
  const kr_array b = kr_array_vector(NULL, source, KR_F64, (int64_t)M * M);
  const kr_array x = kr_array_vector(NULL, field, KR_F64, (int64_t)M * M);

  kr_status status = KR_OK;
  for (int k = 1; status == KR_OK && k <= 3; k++) {
    kr_report report;
    kr_solver_set_shift(solver, 0.01 * k * k, 0);
    status = kr_solver_solve(solver, &b, &x, &report);
    printf("k = 0.%d: %s\n", k, report.message);
  }
  return status;
}

int main(int argc, char **argv) {
  const int32_t offsets[5][2] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
  double coefficients[5] = {4, -1, -1, -1, -1};
  const kr_stencil laplacian = {
      .ndim = 2,
      .shape = {M, M},
      .boundary = {{KR_DIRICHLET, KR_NEUMANN}, {KR_PERIODIC, KR_PERIODIC}},
      .count = 5,
      .offsets = offsets[0],
      .coefficients = kr_array_vector(NULL, coefficients, KR_F64, 5),
  };

  kr_context *context = NULL;
  kr_operator *a = NULL;
  kr_solver *solver = NULL;
  kr_status status = kr_context_create(argc > 1 ? argv[1] : "cpu", &context);
  status = status ? status : kr_operator_stencil(context, &laplacian, &a);
  status = status ? status : kr_solver_create(a, "rtol=1e-9", &solver);
  status = status ? status : sweep(solver);
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
  }
  kr_solver_destroy(solver);
  kr_operator_destroy(a);
  kr_context_destroy(context);
  return status != KR_OK;
}
