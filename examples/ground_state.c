/* The ground state of an open XX chain of spins, and the spectral function of raising its first
   spin. The chain is one of free fermions, whose formulas check both. Pass "cuda" for a GPU. */
#include <complex.h>
#include <krait/krait.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPINS = 14, STATES = 1 << SPINS, FREQUENCIES = 13 }; /* a state has a bit for each spin */

static const double pi = 3.14159265358979323846;
static const double broadening = 0.05;

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

/* H = sum over k of (S+_k S-_k+1 + its adjoint) / 2, which exchanges unlike neighbours. */
static kr_operator *make_hamiltonian(kr_context *context) {
  static int32_t rows[STATES * SPINS], cols[STATES * SPINS];
  static double values[STATES * SPINS];
  int64_t count = 0;
  for (int state = 0; state < STATES; state++) {
    for (int k = 0; k + 1 < SPINS; k++) {
      if ((state >> k & 1) != (state >> (k + 1) & 1)) {
        rows[count] = state;
        cols[count] = state ^ 3 << k;
        values[count++] = 0.5;
      }
    }
  }
  const kr_sparse entries = {KR_COO,
                             .rows = STATES,
                             .cols = STATES,
                             .row_index = kr_array_vector(NULL, rows, KR_I32, count),
                             .col_index = kr_array_vector(NULL, cols, KR_I32, count),
                             .values = kr_array_vector(NULL, values, KR_F64, count)};
  kr_operator *h = NULL;
  check(kr_operator_sparse(context, &entries, &h));
  return h;
}

/* A fermion's levels are cos(k pi / (SPINS + 1)), and the ground state fills the negative ones. */
static double exact_energy(void) {
  double sum = 0;
  for (int k = 1; k <= SPINS; k++) {
    sum += fmin(0, cos(k * pi / (SPINS + 1)));
  }
  return sum;
}

static double exact_spectrum(double frequency) {
  double complex sum = 0;
  for (int k = 1; k <= SPINS / 2; k++) {
    const double angle = k * pi / (SPINS + 1);
    sum += 2 * pow(sin(angle), 2) / (SPINS + 1) / (cos(angle) - frequency - broadening * I);
  }
  return cimag(sum) / pi;
}

int main(int argc, char **argv) {
  kr_context *context = NULL;
  check(kr_context_create(argc > 1 ? argv[1] : "cpu", &context));
  kr_operator *h = make_hamiltonian(context);

  static double ground[STATES], raised[STATES];
  double energy = 0;
  const kr_array values = kr_array_vector(NULL, &energy, KR_F64, 1);
  const kr_array vectors = kr_array_vector(NULL, ground, KR_F64, STATES);
  kr_report report;
  check(kr_eigs(h, NULL, "which=lowest", &values, &vectors, &report));
  printf("%s\nE0 = %.12f\n\n", report.message, energy);

  for (int state = 0; state < STATES; state += 2) {
    raised[state + 1] = ground[state];
  }
  kr_complex z[FREQUENCIES], green[FREQUENCIES];
  for (int k = 0; k < FREQUENCIES; k++) {
    z[k] = (kr_complex){energy + 0.1 * k, broadening};
  }
  const kr_array b = kr_array_vector(NULL, raised, KR_F64, STATES);
  check(kr_operator_resolvent(h, &b, FREQUENCIES, z, NULL, green, NULL));

  double error = fabs(energy - exact_energy());
  for (int k = 0; k < FREQUENCIES; k++) {
    printf("A(%.1f) = %.6f\n", 0.1 * k, green[k].im / pi);
    error = fmax(error, fabs(green[k].im / pi - exact_spectrum(0.1 * k)));
  }
  printf("The formulas differ by %.1e.\n", error);

  kr_operator_destroy(h);
  kr_context_destroy(context);
  return !(error < 1e-6);
}
