/* The krait-mpi command: krait solve and krait eigs, over the ranks of MPI_COMM_WORLD. */
#include <fcntl.h>
#include <krait/mpi.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/processes.h"
#include "mpi/cli/row_order.h"

const char program_name[] = "krait-mpi";
const char launcher[] = "mpirun -n 4 ";

static int rank, ranks;
static kr_context *host; /* for files, and for agreeing */
static kr_status agreed; /* a failure known to all ranks, which then stop communicating */

int process_count(void) {
  return ranks;
}

int process_number(void) {
  return rank;
}

kr_status agree(kr_status status) {
  agreed = agreed ? agreed : kr_context_agree(host, status);
  return agreed;
}

kr_status add_up(double *values, int count) {
  TRY(in_step());
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return KR_OK;
}

kr_status open_context(const char *device, kr_context **out) {
  TRY(in_step());
  return kr_mpi_context_create(MPI_COMM_WORLD, device, out);
}

kr_status read_rows(const char *path, const char *options, const extent *rows, kr_file **out) {
  TRY(in_step());
  return kr_mpi_file_read(host, path, options, rows ? rows->own : KR_MPI_BALANCE, out);
}

kr_status make_matrix(kr_context *context, const kr_sparse *rows, extent cols, kr_operator **out) {
  TRY(in_step());
  return kr_mpi_operator_sparse(context, rows, cols.own, out);
}

kr_status write_rows(const kr_array *rows, const char *path, const char *comment) {
  TRY(in_step());
  return kr_mpi_array_write(host, rows, path, comment);
}

/* The other ranks would only repeat what the first says. */
static void silence(void) {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere >= 0) {
    dup2(nowhere, STDOUT_FILENO);
    stderr = stdout; /* the descriptor stays, for a crash or for MPI's own messages */
  }
}

static kr_status start(void) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  TRY(kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &host));
  if (rank > 0) {
    silence();
  }
  return KR_OK;
}

int main(int argc, char **argv) {
  static const command *const commands[] = {&solve_command, &eigs_command, NULL};
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  const kr_status status = start();
  const int exit_status = status == KR_OK ? run_program(commands, argv + 1) : end_program(status);
  forget_row_order();
  kr_context_destroy(host);
  MPI_Finalize();
  return exit_status;
}
