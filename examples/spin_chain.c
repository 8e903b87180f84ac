/* A Green's function of a chain of spins, (H - E) x = b at E = -9. H is a matrix product operator:
   one small tensor for each spin, contracted with the state. As a matrix it would fill 4 GiB, and
   it is never formed. It runs unchanged on a GPU: pass "cuda". */
#include <complex.h>
#include <krait/krait.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPINS = 14, STATES = 1 << SPINS, BOND = 4 };
enum { ALTERNATING = 0x1555 }; /* a state has a bit for each spin */

static const double complex hop = 0.8 + 0.6 * I; /* its phase makes H complex */
static const double field = 0.3;

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

/* H = sum over k of (hop S+_k S-_k+1 + its adjoint + field Sz_k), state by state. */
static double complex apply_plainly(const double complex *x, int state) {
  double complex sum = 0;
  for (int k = 0; k < SPINS; k++) {
    const int bit = 1 << (SPINS - 1 - k);
    sum += (state & bit ? field : -field) / 2 * x[state];
    if (bit > 1 && !(state & bit) != !(state & bit / 2)) {
      sum += (state & bit ? hop : conj(hop)) * x[state ^ bit ^ bit / 2];
    }
  }
  return sum;
}

int main(int argc, char **argv) {
  kr_context *context = NULL;
  check(kr_context_create(argc > 1 ? argv[1] : "cpu", &context));

  /* w[left][right][out][in]. A bond is 0 before a term, 1 or 2 within a hop, and 3 after it. */
  double complex w[BOND][BOND][2][2] = {0};
  for (int s = 0; s < 2; s++) {
    w[0][0][s][s] = w[3][3][s][s] = 1;
    w[0][3][s][s] = (s - 0.5) * field;
  }
  w[0][1][1][0] = hop;
  w[0][2][0][1] = conj(hop);
  w[1][3][0][1] = w[2][3][1][0] = 1;

  kr_array sites[SPINS];
  int64_t shape[SPINS];
  for (int k = 0; k < SPINS; k++) {
    check(kr_array_wrap(NULL, w, KR_C128, 4, (int64_t[]){BOND, BOND, 2, 2}, NULL, &sites[k]));
    shape[k] = 2;
  }
  check(kr_array_index(&sites[0], "0", &sites[0]));
  check(kr_array_index(&sites[SPINS - 1], ":, 3", &sites[SPINS - 1]));

  kr_operator *h = NULL;
  check(kr_operator_einsum(context,
                           "oAa,opBb,pqCc,qrDd,rsEe,stFf,tuGg,uvHh,vwIi,wxJj,xyKk,yzLl,zZMm,ZNn,"
                           "abcdefghijklmn->ABCDEFGHIJKLMN",
                           SPINS, sites, SPINS, shape, KR_HERMITIAN, &h));

  static double complex b[STATES], x[STATES];
  b[ALTERNATING] = 1;
  const kr_array source = kr_array_vector(NULL, b, KR_C128, STATES);
  const kr_array solution = kr_array_vector(NULL, x, KR_C128, STATES);
  kr_report report;
  check(kr_solve(h, &source, &solution, "shift=-9 rtol=1e-10", &report));

  double squares = 0;
  for (int state = 0; state < STATES; state++) {
    const double complex r = b[state] - (apply_plainly(x, state) + 9 * x[state]);
    squares += creal(r * conj(r));
  }
  printf("%s\nG = %.8f; by a plain loop the squared residual is %.1e\n", report.message,
         creal(x[ALTERNATING]), squares);

  kr_operator_destroy(h);
  kr_context_destroy(context);
  return !(squares < 2e-20);
}
