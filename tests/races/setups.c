/* Threaded set-ups and solves, for ./dev races. Criterion cannot start under
   ThreadSanitizer, so this is a plain program. */
#include <krait/krait.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 370 * 370, MAX_ENTRIES = 7 * MAX_ROWS };

static int32_t rows[MAX_ENTRIES], columns[MAX_ENTRIES];
static double values[MAX_ENTRIES], b[MAX_ROWS], x[MAX_ROWS];
static int count;

static void add(int row, int column, double value) {
  rows[count] = row;
  columns[count] = column;
  values[count++] = value;
  b[row] += value * sin(column);
}

/* A grid's Laplacian, with a third of its diagonal so small that pivots are delayed, unless it is
 * to be definite. */
static kr_sparse grid(int side, int n, int is_definite) {
  count = 0;
  for (int row = 0; row < n; row++) {
    b[row] = 0;
    add(row, row, is_definite ? 4.1 : row % 3 ? 3.7 : 0.05);
    for (int step = 1; step < n; step *= side) {
      if (row / step % side > 0) {
        add(row, row - step, -1);
        add(row - step, row, -1);
      }
    }
  }
  return (kr_sparse){.format = KR_COO,
                     .rows = n,
                     .cols = n,
                     .row_index = kr_array_vector(NULL, rows, KR_I32, count),
                     .col_index = kr_array_vector(NULL, columns, KR_I32, count),
                     .values = kr_array_vector(NULL, values, KR_F64, count)};
}

static int stop_set_up(void *user, const kr_progress *progress) {
  return (int)progress->is_setting_up;
}

/* With a monitor, the solve may be stopped instead. */
static int fails(int side, int n, const char *options, kr_monitor_fn monitor) {
  const kr_sparse sparse = grid(side, n, strstr(options, "amg") != NULL);
  const kr_array given = kr_array_vector(NULL, b, KR_F64, n);
  const kr_array found = kr_array_vector(NULL, x, KR_F64, n);
  kr_operator *a = NULL;
  kr_solver *solver = NULL;
  kr_report report = {0};
  kr_status status = kr_operator_sparse(NULL, &sparse, &a);
  status = status ? status : kr_solver_create(a, options, &solver);
  status = status ? status : kr_solver_set_monitor(solver, monitor, NULL);
  status = status ? status : kr_solver_solve(solver, &given, &found, &report);
  kr_solver_destroy(solver);
  kr_operator_destroy(a);

  int wrong = 0;
  for (int row = 0; row < n; row++) {
    wrong += !(fabs(x[row] - sin(row)) < 1e-6);
  }
  printf("%s, %d rows: %s\n", options, n, status ? kr_last_error() : report.message);
  return report.outcome != KR_STOPPED && (status != KR_OK || wrong > 0);
}

int main(void) {
  int failures = fails(24, 24 * 24 * 24, "precond=ldl ordering=dissection", NULL);
  failures += fails(22, 22 * 22 * 22, "precond=lu ordering=dissection", NULL);
  failures += fails(320, 320 * 320, "precond=ldl", NULL);
  failures += fails(370, MAX_ROWS, "precond=amg", NULL);
  failures += fails(40, 40 * 40 * 40, "precond=lu ordering=dissection", stop_set_up);
  return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
