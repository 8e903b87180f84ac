/* Times a whole solve over MPI for ranks_multigrid.py, from each rank's CSR arrays to its x:

     mpirun solve_mpi FOLDER REPEATS OPTIONS

   The folder has raw arrays: starts and columns in int32; values, b and perhaps points in double.
   The rows are divided evenly, at nodes if there are points. x goes to the same folder. */
#include <fcntl.h>
#include <inttypes.h>
#include <krait/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/stopwatch.h"

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static void require(int holds, const char *message) {
  check(holds ? KR_OK : kr_set_error(KR_INVALID_ARGUMENT, message));
}

/* A benchmark's memory goes with its process. */
static kr_array new_array(kr_dtype dtype, int64_t rows, int64_t cols) {
  kr_array array;
  kr_buffer *owner = NULL;
  check(kr_array_empty(NULL, dtype, cols > 1 ? 2 : 1, (int64_t[]){rows, cols}, KR_C_ORDER, &array,
                       &owner));
  return array;
}

static int64_t count_doubles(const char *name) {
  struct stat about;
  return stat(name, &about) == 0 ? about.st_size / (int64_t)sizeof(double) : 0;
}

static kr_array read_rows(const char *name, kr_dtype dtype, int64_t first, int64_t rows,
                          int64_t cols) {
  const kr_array array = new_array(dtype, rows, cols);
  const int64_t size = array.strides[0];
  const int file = open(name, O_RDONLY | O_CLOEXEC);
  require(pread(file, array.data, (size_t)(rows * size), first * size) == rows * size, name);
  close(file);
  return array;
}

typedef struct share {
  int64_t first, node_size;
  kr_sparse rows;
  kr_array b, points, x;
} share;

static share read_share(int rank, int ranks) {
  const int64_t total = count_doubles("b");
  share s = {.node_size = count_doubles("points") > 0 ? 3 : 1};
  s.first = total / s.node_size * rank / ranks * s.node_size;
  const int64_t rows = total / s.node_size * (rank + 1) / ranks * s.node_size - s.first;
  s.rows = (kr_sparse){KR_CSR, .rows = rows, .cols = total};
  s.rows.row_index = read_rows("starts", KR_I32, s.first, rows + 1, 1);
  int32_t *starts = s.rows.row_index.data;
  s.rows.col_index = read_rows("columns", KR_I32, starts[0], starts[rows] - starts[0], 1);
  s.rows.values = read_rows("values", KR_F64, starts[0], starts[rows] - starts[0], 1);
  for (int64_t row = rows; row >= 0; row--) {
    starts[row] -= starts[0];
  }
  s.b = read_rows("b", KR_F64, s.first, rows, 1);
  s.points = s.node_size > 1 ? read_rows("points", KR_F64, s.first / 3, rows / 3, 3) : s.points;
  s.x = new_array(KR_F64, rows, 1);
  return s;
}

static kr_array moved(const kr_partition *partition, const kr_array *given, int64_t rows,
                      int64_t cols) {
  const kr_array out = new_array(KR_F64, rows, cols);
  check(kr_mpi_partition_move(partition, 0, given, &out));
  return out;
}

/* Returns the seconds to make the operator, and for all. */
static void solve(kr_context *context, const share *given, const char *options, kr_report *report,
                  double seconds[2]) {
  share s = *given;
  kr_operator *a = NULL;
  kr_partition *partition = NULL;
  kr_solver *solver = NULL;
  kr_operator_info info;
  MPI_Barrier(MPI_COMM_WORLD);
  const double began = seconds_now();
  check(kr_mpi_operator_partitioned(context, &s.rows, 0, &a, &partition));
  check(kr_operator_describe(a, &info));
  if (partition) {
    s.b = moved(partition, &s.b, info.rows, 1);
    s.points = s.node_size > 1 ? moved(partition, &s.points, info.rows / 3, 3) : s.points;
    s.x = new_array(KR_F64, info.rows, 1);
  }
  seconds[0] = seconds_now() - began;

  check(kr_solver_create(a, options, &solver));
  check(
      kr_solver_set_hints(solver, &(kr_hints){.coordinates = s.node_size > 1 ? &s.points : NULL}));
  check(kr_solver_solve(solver, &s.b, &s.x, report));
  check(partition ? kr_mpi_partition_move(partition, 1, &s.x, &given->x) : KR_OK);
  seconds[1] = seconds_now() - began;
  kr_solver_destroy(solver);
  kr_mpi_partition_destroy(partition);
  kr_operator_destroy(a);
}

static double peak_megabytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (double)usage.ru_maxrss / 1000;
}

int main(int argc, char **argv) {
  int rank = 0;
  int ranks = 0;
  kr_context *context = NULL;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  require(argc == 4 && chdir(argv[1]) == 0, "see bench/drivers/solve_on_ranks.c for the arguments");
  check(kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &context));

  const double at_start = peak_megabytes();
  const share s = read_share(rank, ranks);
  for (long k = strtol(argv[2], NULL, 10); k > 0; k--) {
    kr_report report;
    double figures[3];
    solve(context, &s, argv[3], &report, figures);
    figures[2] = peak_megabytes() - at_start;
    MPI_Allreduce(MPI_IN_PLACE, figures, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0) {
      printf(
          "{\"making\": %.4f, \"whole\": %.4f, \"megabytes\": %.1f, \"setup\": %.4f, \"solve\": "
          "%.4f, "
          "\"iterations\": %" PRId64 "}\n",
          figures[0], figures[1], figures[2], report.setup_seconds, report.solve_seconds,
          report.iterations);
    }
  }

  const int file = open("x", O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const int64_t bytes = s.rows.rows * (int64_t)sizeof(double);
  require(pwrite(file, s.x.data, (size_t)bytes, s.first * (int64_t)sizeof(double)) == bytes, "x");
  close(file);
  return MPI_Finalize();
}
