/* Times MINRES over MPI for ranks.py, on the cube of problem.h:

     mpirun iteration_mpi DEVICE GRID ITERATIONS CHECK_ITERATIONS REPEATS REDUCTIONS...

   It prints what iteration.c prints for each form of the sums, and then the set-up's cost. */
#include <inttypes.h>
#include <krait/mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "cli/stopwatch.h"

enum { POINTS = 7, FIRST_FORM = 6 };

typedef struct slab {
  int rank, ranks;
  int64_t grid, total, first, rows;
  kr_context *context;
  kr_operator *a;
  kr_array b, x;
  double *b_on_host;
} slab;

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

/* A benchmark's memory goes with its process. */
static kr_array new_array(kr_context *context, kr_dtype dtype, int64_t count) {
  kr_array array;
  kr_buffer *owner = NULL;
  check(kr_array_empty(context, dtype, 1, &count, KR_C_ORDER, &array, &owner));
  return array;
}

/* Returns how many entries the row has. */
static int list_row(const slab *s, int64_t row, int32_t *columns, double *values) {
  const int64_t g = s->grid;
  const int64_t steps[POINTS] = {-g * g, -g, -1, 0, 1, g, g * g};
  int count = 0;
  for (int k = 0; k < POINTS; k++) {
    const int64_t along = steps[k] ? row / llabs(steps[k]) % g + (k < 3 ? -1 : 1) : 0;
    if (along >= 0 && along < g) {
      columns[count] = (int32_t)(row + steps[k]);
      values[count++] = steps[k] ? -1 : 5.5;
    }
  }
  return count;
}

/* `x` begins with element `first`. */
static double row_product(const slab *s, int64_t row, const double *x, int64_t first) {
  int32_t columns[POINTS];
  double values[POINTS];
  double sum = 0;
  for (int k = 0, count = list_row(s, row, columns, values); k < count; k++) {
    sum += values[k] * x[columns[k] - first];
  }
  return sum;
}

static void make_b(slab *s) {
  const int64_t reach = s->grid * s->grid;
  const int64_t first = s->first - reach;
  double *known = calloc((size_t)(s->rows + 2 * reach), sizeof *known);
  for (int64_t k = 0; k < s->rows + 2 * reach; k++) {
    known[k] = 1 + sin(pow((double)(first + k + 1), 2));
  }
  const kr_array b = new_array(NULL, KR_F64, s->rows);
  s->b_on_host = b.data;
  for (int64_t k = 0; k < s->rows; k++) {
    s->b_on_host[k] = row_product(s, s->first + k, known, first);
  }
  free(known);
  s->b = new_array(s->context, KR_F64, s->rows);
  s->x = new_array(s->context, KR_F64, s->rows);
  check(kr_array_copy(&b, &s->b));
}

/* Returns the seconds that Krait took. */
static double assemble(slab *s) {
  kr_sparse rows = {KR_CSR,
                    .rows = s->rows,
                    .cols = s->total,
                    .row_index = new_array(NULL, KR_I32, s->rows + 1),
                    .col_index = new_array(NULL, KR_I32, POINTS * s->rows),
                    .values = new_array(NULL, KR_F64, POINTS * s->rows)};
  int32_t *starts = rows.row_index.data;
  starts[0] = 0;
  for (int64_t k = 0; k < s->rows; k++) {
    starts[k + 1] =
        starts[k] + list_row(s, s->first + k, (int32_t *)rows.col_index.data + starts[k],
                             (double *)rows.values.data + starts[k]);
  }
  rows.col_index.shape[0] = rows.values.shape[0] = starts[s->rows];

  MPI_Barrier(MPI_COMM_WORLD);
  const double began = seconds_now();
  check(kr_mpi_operator_sparse(s->context, &rows, s->rows, &s->a));
  return seconds_now() - began;
}

/* Returns the slowest rank's seconds. */
static double solve(const slab *s, kr_solver *solver, int iterations) {
  kr_report report;
  check(kr_solver_set_max_iterations(solver, iterations));
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = -seconds_now();
  const kr_status status = kr_solver_solve(solver, &s->b, &s->x, &report);
  seconds += seconds_now();
  if (report.iterations != iterations) {
    check(status == KR_OK ? kr_set_error(KR_NOT_SOLVED, "the solve ended early") : status);
  }
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

/* The residual, by a plain loop over all of x. */
static double true_residual(const slab *s) {
  double *x = calloc((size_t)s->total, sizeof *x);
  const kr_array own = kr_array_vector(NULL, x + s->first, KR_F64, s->rows);
  check(kr_array_copy(&s->x, &own));
  MPI_Allreduce(MPI_IN_PLACE, x, (int)s->total, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  double squares[2] = {0, 0};
  for (int64_t row = s->first; row < s->first + s->rows; row++) {
    const double b = s->b_on_host[row - s->first];
    squares[0] += pow(b - row_product(s, row, x, 0), 2);
    squares[1] += b * b;
  }
  free(x);
  MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sqrt(squares[0] / squares[1]);
}

static double peak_megabytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (double)usage.ru_maxrss / 1000;
}

static int count_from(const char *word) {
  return (int)strtol(word, NULL, 10);
}

/* Returns the peak of memory before the first check, which gathers x. */
static double time_form(const slab *s, const char *form, char **counts) {
  const int iterations = count_from(counts[0]);
  char options[128];
  snprintf(options, sizeof options,
           "method=minres precond=none rtol=0 convergence=residual reductions=%s", form);
  kr_solver *solver = NULL;
  check(kr_solver_create(s->a, options, &solver));
  solve(s, solver, count_from(counts[1]));
  const double megabytes = peak_megabytes();
  const double early_residual = true_residual(s);

  printf("{\"solver\": \"%s\", \"rows\": %" PRId64 ", \"microseconds\": [", form, s->total);
  for (int k = 0; k < count_from(counts[2]); k++) {
    printf("%s%.3f", k > 0 ? ", " : "", 1e6 * solve(s, solver, iterations) / iterations);
  }
  printf("], \"early_residual\": %.17g, \"residual\": %.17g}\n", early_residual, true_residual(s));
  kr_solver_destroy(solver);
  return megabytes;
}

int main(int argc, char **argv) {
  slab s = {0};
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &s.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &s.ranks);
  if (argc <= FIRST_FORM || (s.rank > 0 && !freopen("/dev/null", "w", stdout))) {
    check(kr_set_error(KR_INVALID_ARGUMENT, "see bench/drivers/ranks.c for the arguments"));
  }
  s.grid = count_from(argv[2]);
  s.total = s.grid * s.grid * s.grid;
  s.first = s.total * s.rank / s.ranks;
  s.rows = s.total * (s.rank + 1) / s.ranks - s.first;
  check(kr_mpi_context_create(MPI_COMM_WORLD, argv[1], &s.context));

  const double at_start = peak_megabytes();
  make_b(&s);
  const double seconds = assemble(&s);
  double megabytes = time_form(&s, argv[FIRST_FORM], argv + 3) - at_start;
  for (int k = FIRST_FORM + 1; k < argc; k++) {
    time_form(&s, argv[k], argv + 3);
  }
  MPI_Allreduce(MPI_IN_PLACE, &megabytes, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  printf("{\"setup_seconds\": %.3f, \"megabytes\": %.1f}\n", seconds, megabytes);
  return MPI_Finalize();
}
