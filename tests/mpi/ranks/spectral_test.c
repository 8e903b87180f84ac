/* Eigenpairs and functions across the ranks. The references are LAPACK's, through kr_eigh. */
#include "tests/mpi/ranks/systems.h"

enum { N = 49, PAIRS = 4 };

typedef struct decomposition {
  double values[N];
  matrix vectors;
} decomposition;

static decomposition by_lapack(matrix a) {
  decomposition d;
  const kr_array whole = on_host(a);
  OK(kr_eigh(&whole, (kr_array[]){kr_array_vector(NULL, d.values, KR_F64, N)}, &whole));
  d.vectors = from_host(&whole);
  return d;
}

static void check_pairs(matrix a, kr_operator *op, double mass, const char *options,
                        const double *expected) {
  double values[PAIRS];
  const kr_array vectors = own_rows(zeros(a.dtype, N, PAIRS));
  const matrix b = scaled(zeros(a.dtype, N, N), 0, -mass);
  OK(kr_eigs(op, mass != 1 ? distributed(b) : NULL, options,
             (kr_array[]){kr_array_vector(NULL, values, KR_F64, PAIRS)}, &vectors, NULL));
  CHECK(is_same_everywhere(values, sizeof values), "%s: the ranks have different values", options);
  const matrix x = whole_of(&vectors, N);
  const matrix lambda = zeros(a.dtype, PAIRS, PAIRS);
  for (int k = 0; k < PAIRS; k++) {
    AT(lambda, k, k) = mass * values[k];
    CHECK(fabs(mass * values[k] - expected[k]) < 1e-10, "%s: value %d is %g", options, k,
          values[k]);
  }
  CHECK(distance(product(a, x), product(x, lambda)) < 1e-8, "%s: the residual is large", options);
  CHECK(distance(product(adjoint(x), product(b, x)), scaled(lambda, 0, -1)) < 1e-10,
        "%s: the vectors are not orthonormal", options);
}

REAL_DEVICE_TEST(eigenpairs_are_found_with_and_without_a_local_preconditioner) {
  const char *const cases[] = {"", "method=lobpcg", "precond=ic0", "precond=amg", "target=-1"};
  const matrix models[] = {grid(7), ring(KR_C128, N, KR_HERMITIAN, 1)};
  for (int m = 0; m < COUNT(models); m++) {
    const matrix a = models[m];
    const decomposition d = by_lapack(a);
    for (int k = 0; k < COUNT(cases); k++) {
      check_pairs(a, distributed(a), 1, cases[k], d.values);
    }
    check_pairs(a, distributed(a), 2, "", d.values);
    check_pairs(a, callback(a, KR_HERMITIAN, NULL), 1, "which=highest", d.values + N - PAIRS);
  }
}

TEST(a_failure_on_one_rank_ends_the_search_on_all) {
  double values[PAIRS];
  const kr_array all = kr_array_vector(NULL, values, KR_F64, PAIRS);
  for (int k = 0; k < 2; k++) {
    gathering *state = NULL;
    kr_operator *op = callback(grid(7), KR_HERMITIAN, &state);
    state->fails_at = 25;
    FAILS(kr_eigs(op, NULL, k ? "method=lobpcg" : NULL, &all, NULL, NULL), KR_CALLBACK_ERROR, "");
  }
  if (ranks > 1) {
    REFUSED(
        kr_eigs(distributed(grid(7)), NULL, is_last() ? "which=highest" : NULL, &all, NULL, NULL),
        "which");
  }
}

TEST(functions_of_a_distributed_operator_are_applied) {
  const matrix a = ring(KR_C128, N, KR_HERMITIAN, 1);
  const matrix b = noise(KR_C128, N, 1, 1);
  const decomposition d = by_lapack(a);
  const matrix along = product(adjoint(d.vectors), b);
  number resolvent = 0;
  for (int k = 0; k < N; k++) {
    resolvent += conj(along.at[k]) * along.at[k] / (d.values[k] - (3 + I));
    along.at[k] *= cexp(-2 * I * d.values[k]);
  }

  kr_complex value;
  const kr_array x = own_rows(b);
  OK(kr_operator_resolvent(distributed(a), &x, 1, &(kr_complex){3, 1}, NULL, &value, NULL));
  CHECK(cabs(value.re + I * value.im - resolvent) < 1e-8 * cabs(resolvent),
        "the resolvent is wrong");
  OK(kr_operator_apply_exp(distributed(a), (kr_complex){0, -2}, &x, &x, NULL, NULL));
  CHECK(distance(whole_of(&x, N), product(d.vectors, along)) < 1e-8, "the exponential is wrong");
}
