/* The implicit symmetric QR algorithm with Wilkinson's shift: Golub and Van Loan, Matrix
   Computations, 4th edition, section 8.3.5. */
#include "solvers/functions/tridiagonal.h"

#include <stdlib.h>

/* Its rotations act on rows (first, first + 1) to (last - 1, last), in that order. */
typedef struct sweep {
  int64_t first, last;
} sweep;

typedef struct rotation {
  double c, s;
} rotation;

static double wilkinson_shift(const double *d, const double *e, int64_t last) {
  const double half = (d[last - 1] - d[last]) / 2;
  return d[last] - e[last - 1] * e[last - 1] / (half + copysign(hypot(half, e[last - 1]), half));
}

/* Chases the bulge z down the diagonal d and the subdiagonal e, which are of about unit size. */
static kr_status take_sweep(kr_tridiagonal *t, double *e, sweep range) {
  double *d = t->values;
  double *w = t->weights;
  double x = d[range.first] - wilkinson_shift(d, e, range.last);
  double z = e[range.first];
  for (int64_t k = range.first; k < range.last; k++) {
    const double r = kr_abs((kr_complex){x, z});
    const rotation g = r > 0 ? (rotation){x / r, z / r} : (rotation){1, 0};
    KR_TRY(kr_list_append(&t->rotations, &g, 1, sizeof g));
    if (k > range.first) {
      e[k - 1] = r;
    }

    const double q = g.s * (d[k + 1] - d[k]) + 2 * g.c * e[k];
    d[k] += g.s * q;
    d[k + 1] -= g.s * q;
    x = e[k] = g.c * q - e[k];
    if (k + 1 < range.last) {
      z = g.s * e[k + 1];
      e[k + 1] *= g.c;
    }

    const double upper = g.c * w[k] + g.s * w[k + 1];
    w[k + 1] = g.c * w[k + 1] - g.s * w[k];
    w[k] = upper;
  }
  return kr_list_append(&t->sweeps, &range, 1, sizeof range);
}

kr_status kr_diagonalize(const kr_lanczos_column *t, int64_t size, kr_tridiagonal *out) {
  KR_TRY(kr_host_resize(3 * size, sizeof *out->values, (void **)&out->values));
  out->size = size;
  out->weights = out->values + size;
  out->sweeps.count = out->rotations.count = 0;
  double *e = out->weights + size;
  double norm = 0;
  for (int64_t k = 0; k < size; k++) {
    out->values[k] = t[k].alpha;
    out->weights[k] = k == 0;
    e[k] = t[k].beta;
    norm = fmax(norm, fabs(t[k].alpha) + (k > 0 ? e[k - 1] : 0));
  }

  for (int64_t last = size - 1; last > 0;) {
    int64_t first = last;
    while (first > 0 && fabs(e[first - 1]) > DBL_EPSILON / 2 * norm) {
      first--;
    }
    KR_TRY(first < last ? take_sweep(out, e, (sweep){first, last}) : KR_OK);
    last -= first == last;
  }
  return KR_OK;
}

void kr_tridiagonal_release(kr_tridiagonal *t) {
  free(t->values);
  free(t->sweeps.items);
  free(t->rotations.items);
}

void kr_tridiagonal_rotate(const kr_tridiagonal *t, double complex *y) {
  const sweep *sweeps = t->sweeps.items;
  const rotation *rotations = t->rotations.items;
  int64_t left = t->rotations.count;
  for (int64_t j = t->sweeps.count - 1; j >= 0; j--) {
    for (int64_t k = sweeps[j].last - 1; k >= sweeps[j].first; k--) {
      const rotation g = rotations[--left];
      const double complex upper = g.c * y[k] - g.s * y[k + 1];
      y[k + 1] = g.s * y[k] + g.c * y[k + 1];
      y[k] = upper;
    }
  }
}
