#include "kernels/runtime/context.h"
#include "tests/support/devices.h"

/* The last row's first 16 columns run from 0 to 15, but not in order. */
CPU_TEST(triangle, a_rows_columns_may_come_in_any_order) {
  enum { N = 17 };
  int32_t starts[N + 1] = {[N] = N - 1};
  int32_t columns[N - 1];
  double values[N - 1];
  double x[N] = {0};
  double y[N];
  double expected = 0;
  for (int k = 0; k < N - 1; k++) {
    columns[k] = k == 0 || k == N - 2 ? k : N - 2 - k;
    values[k] = k;
    x[k] = k * k;
    expected -= k * columns[k] * columns[k];
  }
  const kr_triangular t = {KR_F64, KR_UNIT_LOWER, N, N - 1, .csr = {starts, columns, values}};
  OK(KR_BACKEND(context, sparse.sptrsv, &t, x, y));
  cr_assert(y[N - 1] == expected);
}
