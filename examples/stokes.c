/* One implicit time step of Stokes flow on a periodic, staggered grid:

     [ L + I   D^T ] [u]   [f]
     [ D       0   ] [p] = [0]

   The matrix is put together from three stencils. Its preconditioner has multigrid for each
   velocity and I + L^-1 for the pressure, so the iterations do not grow with the grid. The pressure
   is known only up to a constant, which the solver is told. Pass "cuda" to run it on a GPU. */
#include <krait/krait.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 64, CELLS = M * M, UNKNOWNS = 3 * CELLS };
enum {
  L,  /* minus the Laplacian */
  DX, /* D is [DX DY] */
  DY,
  F, /* L + I */
  DX_T,
  DY_T,
  WHOLE,
  F_INVERSE,
  L_INVERSE,
  S_INVERSE, /* I + L^-1, for the Schur complement */
  PRECONDITIONER,
  OPERATORS
};

static double source[3][M][M] = {[0][M / 2][M / 2] = 1};
static double fields[3][M][M];

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

static void make_stencil(kr_context *context, int count, const int32_t *offsets, double *values,
                         kr_operator **out) {
  const kr_stencil description = {
      .ndim = 2,
      .shape = {M, M},
      .boundary = {{KR_PERIODIC, KR_PERIODIC}, {KR_PERIODIC, KR_PERIODIC}},
      .count = count,
      .offsets = offsets,
      .coefficients = kr_array_vector(NULL, values, KR_F64, count),
  };
  check(kr_operator_stencil(context, &description, out));
}

static void assemble(kr_context *context, kr_operator *op[OPERATORS]) {
  const int32_t star[] = {0, 0, -1, 0, 1, 0, 0, -1, 0, 1};
  make_stencil(context, 5, star, (double[]){4, -1, -1, -1, -1}, &op[L]);
  make_stencil(context, 2, (int32_t[]){0, 0, 1, 0}, (double[]){-1, 1}, &op[DX]);
  make_stencil(context, 2, (int32_t[]){0, 0, 0, 1}, (double[]){-1, 1}, &op[DY]);
  check(kr_operator_shift(op[L], (kr_complex){-1, 0}, &op[F]));
  check(kr_operator_adjoint(op[DX], &op[DX_T]));
  check(kr_operator_adjoint(op[DY], &op[DY_T]));

  kr_operator *const blocks[3][3] = {
      {op[F], NULL, op[DX_T]},
      {NULL, op[F], op[DY_T]},
      {op[DX], op[DY], NULL},
  };
  check(kr_operator_block_matrix(3, 3, (kr_operator *const *)blocks, &op[WHOLE]));

  check(kr_operator_preconditioner(op[F], "precond=amg", NULL, &op[F_INVERSE]));
  check(kr_operator_preconditioner(op[L], "precond=amg", NULL, &op[L_INVERSE]));
  check(kr_operator_shift(op[L_INVERSE], (kr_complex){-1, 0}, &op[S_INVERSE]));
  kr_operator *const inverses[] = {op[F_INVERSE], op[F_INVERSE], op[S_INVERSE]};
  check(kr_operator_block_diagonal(3, inverses, NULL, &op[PRECONDITIONER]));
}

static double at(int field, int i, int j) {
  return fields[field][(i + M) % M][(j + M) % M];
}

/* By how much the equations are missed, in plain loops. */
static double largest_defect(void) {
  double defect = 0;
  for (int i = 0; i < M; i++) {
    for (int j = 0; j < M; j++) {
      for (int k = 0; k < 2; k++) {
        const double viscous =
            5 * at(k, i, j) - at(k, i - 1, j) - at(k, i + 1, j) - at(k, i, j - 1) - at(k, i, j + 1);
        const double gradient = at(2, i - !k, j - k) - at(2, i, j);
        defect = fmax(defect, fabs(viscous + gradient - source[k][i][j]));
      }
      defect = fmax(defect, fabs(at(0, i + 1, j) - at(0, i, j) + at(1, i, j + 1) - at(1, i, j)));
    }
  }
  return defect;
}

int main(int argc, char **argv) {
  kr_context *context = NULL;
  kr_operator *op[OPERATORS] = {NULL};
  check(kr_context_create(argc > 1 ? argv[1] : "cpu", &context));
  assemble(context, op);

  static double constant_pressure[3][CELLS];
  for (int k = 0; k < CELLS; k++) {
    constant_pressure[2][k] = 1;
  }
  const kr_array null_space = kr_array_vector(NULL, constant_pressure, KR_F64, UNKNOWNS);
  const kr_array b = kr_array_vector(NULL, source, KR_F64, UNKNOWNS);
  const kr_array x = kr_array_vector(NULL, fields, KR_F64, UNKNOWNS);

  kr_solver *solver = NULL;
  kr_report report;
  check(kr_solver_create(op[WHOLE], NULL, &solver));
  check(kr_solver_set_preconditioner(solver, op[PRECONDITIONER]));
  check(kr_solver_set_null_space(solver, &null_space));
  check(kr_solver_solve(solver, &b, &x, &report));
  printf("%s: %s\nthe largest defect is %.1e\n", report.method, report.message, largest_defect());

  kr_solver_destroy(solver);
  for (int k = 0; k < OPERATORS; k++) {
    kr_operator_destroy(op[k]);
  }
  kr_context_destroy(context);
  return !(largest_defect() < 1e-8);
}
