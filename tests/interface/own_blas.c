/* A program with a BLAS and a LAPACK of its own, which Krait must not call. tools/check_install.sh
   links it with the installed library. */
#include <krait/krait.h>
#include <math.h>
#include <stdlib.h>

#define OWN(name)   \
  void name(void);  \
  void name(void) { \
    abort();        \
  }

OWN(cblas_dgemm)
OWN(dgemm_)
OWN(dgesv_)
OWN(dgetrf_)
OWN(dgetrs_)

enum { N = 300 };

static double a[N][N], inverse[N][N];

/* The inverse of I + e e^T is I - e e^T / (N + 1). */
int main(void) {
  for (int k = 0; k < N * N; k++) {
    inverse[k / N][k % N] = k / N == k % N;
    a[k / N][k % N] = 1 + inverse[k / N][k % N];
  }
  kr_array matrix;
  kr_array x;
  return kr_array_wrap(NULL, a, KR_F64, 2, (const int64_t[]){N, N}, NULL, &matrix) != KR_OK ||
         kr_array_wrap(NULL, inverse, KR_F64, 2, (const int64_t[]){N, N}, NULL, &x) != KR_OK ||
         kr_lu_solve(&matrix, &x, &x) != KR_OK || fabs(inverse[1][2] + 1.0 / (N + 1)) > 1e-12;
}
