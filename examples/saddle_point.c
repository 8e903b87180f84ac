/* Finds the smoothest flow u near a given field f that has no divergence, on a periodic grid:

     [ L + I   D^T ] [u]   [f]
     [ D       0   ] [p] = [0]

   The matrix is put together from three stencils. The pressure p is known only up to a constant,
   which the solver is told. Pass "cuda" to run it on a GPU. */
#include <krait/krait.h>
#include <stdio.h>

enum { M = 64, CELLS = M * M };
enum { L, DX, DY, SMOOTHING, DX_T, DY_T, WHOLE, OPERATORS };

static kr_status stencil(kr_context *context, int count, const int32_t *offsets, double *values,
                         kr_operator **out) {
  const kr_stencil description = {
      .ndim = 2,
      .shape = {M, M},
      .boundary = {{KR_PERIODIC, KR_PERIODIC}, {KR_PERIODIC, KR_PERIODIC}},
      .count = count,
      .offsets = offsets,
      .coefficients = kr_array_vector(NULL, values, KR_F64, count),
  };
  return kr_operator_stencil(context, &description, out);
}

static kr_status assemble(kr_context *context, kr_operator *op[OPERATORS]) {
  const int32_t star[] = {0, 0, -1, 0, 1, 0, 0, -1, 0, 1};
  kr_status status = stencil(context, 5, star, (double[]){4, -1, -1, -1, -1}, &op[L]);
  status =
      status ? status : stencil(context, 2, (int32_t[]){0, 0, 1, 0}, (double[]){-1, 1}, &op[DX]);
  status =
      status ? status : stencil(context, 2, (int32_t[]){0, 0, 0, 1}, (double[]){-1, 1}, &op[DY]);
  status = status ? status : kr_operator_shift(op[L], (kr_complex){-1, 0}, &op[SMOOTHING]);
  status = status ? status : kr_operator_adjoint(op[DX], &op[DX_T]);
  status = status ? status : kr_operator_adjoint(op[DY], &op[DY_T]);

  kr_operator *const blocks[3][3] = {
      {op[SMOOTHING], NULL, op[DX_T]},
      {NULL, op[SMOOTHING], op[DY_T]},
      {op[DX], op[DY], NULL},
  };
  return status ? status : kr_operator_block_matrix(3, 3, (kr_operator *const *)blocks, &op[WHOLE]);
}

static kr_status solve(kr_solver *solver) {
  static double source[3][CELLS] = {[0][CELLS / 2 + M / 2] = 1};
  static double fields[3][CELLS];
  static double constant_pressure[3][CELLS];
  for (int k = 0; k < CELLS; k++) {
    constant_pressure[2][k] = 1;
  }
  const int64_t n = 3 * (int64_t)CELLS;
  const kr_array b = kr_array_vector(NULL, source, KR_F64, n);
  const kr_array x = kr_array_vector(NULL, fields, KR_F64, n);
  const kr_array null_space = kr_array_vector(NULL, constant_pressure, KR_F64, n);

  kr_report report;
  kr_status status = kr_solver_set_null_space(solver, &null_space);
  status = status ? status : kr_solver_solve(solver, &b, &x, &report);
  if (status == KR_OK) {
    printf("%s: %s\n", report.method, report.message);
  }
  return status;
}

int main(int argc, char **argv) {
  kr_context *context = NULL;
  kr_operator *op[OPERATORS] = {NULL};
  kr_solver *solver = NULL;
  kr_status status = kr_context_create(argc > 1 ? argv[1] : "cpu", &context);
  status = status ? status : assemble(context, op);
  status = status ? status : kr_solver_create(op[WHOLE], NULL, &solver);
  status = status ? status : solve(solver);
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
  }
  kr_solver_destroy(solver);
  for (int k = 0; k < OPERATORS; k++) {
    kr_operator_destroy(op[k]);
  }
  kr_context_destroy(context);
  return status != KR_OK;
}
