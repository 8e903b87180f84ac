/* Projection, deflation, and what operators without entries get, across the ranks. */
#include "tests/mpi/ranks/systems.h"

enum { N = 48 };

static void check_answer(kr_solver *solver, matrix b, matrix x, const char *options) {
  const solution s = solve_with(solver, N, b);
  CHECK(s.status == KR_OK, "%s: %s", options, s.report.message);
  CHECK(distance(s.x, x) < 1e-6, "%s: it is off by %g", options, distance(s.x, x));
}

/* Removes from the vector x its part along the vector v. */
static matrix projected(matrix x, matrix v) {
  const number share = product(adjoint(v), x).at[0] / product(adjoint(v), v).at[0];
  const matrix out = zeros(x.dtype, N, 1);
  for (int i = 0; i < N; i++) {
    out.at[i] = x.at[i] - share * v.at[i];
  }
  return out;
}

TEST(vectors_are_projected_out_or_deflated) {
  const char *const cases[] = {"precond=none", "precond=jacobi", "precond=ic0",
                               "method=gmres", "method=idr",     "reductions=one"};
  const matrix a = ring(KR_C128, N, KR_HERMITIAN, 1);
  const matrix v = noise(KR_C128, N, 1, 1);
  const matrix x = projected(noise(KR_C128, N, 1, 2), v);
  const kr_array own = own_rows(v);
  for (int k = 0; k < COUNT(cases); k++) {
    kr_solver *solver = solver_of(distributed(a), cases[k]);
    OK(kr_solver_set_projection(solver, &own));
    check_answer(solver, product(a, x), x, cases[k]);

    solver = solver_of(distributed(a), cases[k]);
    OK(kr_solver_set_deflation(solver, &own));
    check_answer(solver, product(a, x), x, cases[k]);
  }
}

TEST(a_callback_gets_jacobi_from_its_diagonal) {
  const matrix a = ring(KR_F64, N, KR_SYMMETRIC, 1);
  const matrix x = noise(KR_F64, N, 1, 1);
  const matrix diagonal = zeros(KR_F64, N, 1);
  for (int i = 0; i < N; i++) {
    diagonal.at[i] = AT(a, i, i) *= 1 + 100 * i;
  }
  kr_operator *op = callback(a, KR_SYMMETRIC, NULL);
  OK(kr_operator_set_diagonal(op, (kr_array[]){own_rows(diagonal)}));
  check_answer(solver_of(op, "precond=jacobi max_iterations=15"), product(a, x), x, "jacobi");
  FAILS(kr_operator_set_grid(op, 1, (int64_t[]){N}, (int64_t[]){ranks > 1 ? 1 : -1}),
        ranks > 1 ? KR_UNSUPPORTED : KR_INVALID_ARGUMENT, ranks > 1 ? "span ranks" : "negative");
}

TEST(nystrom_finds_a_few_large_eigenvalues) {
  const matrix factor = noise(KR_F64, N, 10, 1);
  const matrix a = scaled(product(factor, adjoint(factor)), 1000, 0);
  const matrix x = noise(KR_F64, N, 1, 2);
  for (int i = 0; i < N; i++) {
    AT(a, i, i) += 1;
  }
  kr_operator *op = callback(a, KR_SYMMETRIC, NULL);
  check_answer(solver_of(op, "precond=nystrom max_iterations=10"), product(a, x), x, "nystrom");
  check_answer(solver_of(op, ""), product(a, x), x, "no options");
}
