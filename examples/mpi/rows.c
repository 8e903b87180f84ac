/* A ring of springs, each of whose masses is also tied down. Each rank assembles its own rows, with
   global column numbers, and Krait finds the halo. */
#include <krait/mpi.h>
#include <math.h>
#include <stdio.h>

enum { N = 1000, ENTRIES = 3 * N }; /* on each rank */

int main(int argc, char **argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int64_t first = (int64_t)N * rank;
  const int64_t total = (int64_t)N * ranks;

  /* The load is an eigenvector, so the answer is known. */
  const double angle = 2 * acos(-1) / (double)total;
  const double eigenvalue = 2.001 - 2 * cos(angle);
  static int64_t starts[N + 1];
  static int64_t columns[ENTRIES];
  static double values[ENTRIES];
  static double load[N];
  static double displacement[N];
  for (int64_t i = 0; i < N; i++) {
    for (int64_t k = 0; k < 3; k++) {
      columns[3 * i + k] = (first + i + k - 1 + total) % total;
      values[3 * i + k] = k == 1 ? 2.001 : -1;
    }
    starts[i + 1] = 3 * (i + 1);
    load[i] = cos(angle * (double)(first + i));
  }

  const kr_sparse rows = {.format = KR_CSR,
                          .rows = N,
                          .cols = total,
                          .row_index = kr_array_vector(NULL, starts, KR_I64, N + 1),
                          .col_index = kr_array_vector(NULL, columns, KR_I64, ENTRIES),
                          .values = kr_array_vector(NULL, values, KR_F64, ENTRIES)};
  const kr_array b = kr_array_vector(NULL, load, KR_F64, N);
  const kr_array x = kr_array_vector(NULL, displacement, KR_F64, N);
  kr_context *context = NULL;
  kr_operator *a = NULL;
  kr_report report;
  int failed = kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &context) ||
               kr_mpi_operator_sparse(context, &rows, N, &a) ||
               kr_solve(a, &b, &x, "precond=ic", &report);
  if (rank == 0) {
    puts(failed ? kr_last_error() : report.message);
  }
  kr_operator_destroy(a);
  kr_context_destroy(context);
  MPI_Finalize();

  for (int i = 0; i < N; i++) {
    failed |= !(fabs(eigenvalue * displacement[i] - load[i]) < 1e-6);
  }
  return failed;
}
