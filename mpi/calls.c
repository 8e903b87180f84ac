/* The calls of krait/mpi.h. Most forward to libkrait, which does not link MPI. */
#include <krait/mpi.h>
#include <stdio.h>

#include "mpi/transport.h"

static kr_status refuse(const char *call, const char *reason) {
  char message[128];
  snprintf(message, sizeof message, "%s: %s", call, reason);
  return kr_set_error(KR_INVALID_ARGUMENT, message);
}

/* Declares `entry`. */
#define OPEN_ENTRY                                                                  \
  const kr_mpi_entry *entry = kr_private_mpi_entry(KR_MPI_ENTRY_VERSION);           \
  if (!entry) {                                                                     \
    return refuse(__func__, "libkrait_mpi and libkrait are of different versions"); \
  }

static bool is_running(void) {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun && !has_ended;
}

static const char *fault_of(MPI_Comm comm) {
  if (!is_running()) {
    return "it must be called between MPI_Init and MPI_Finalize";
  }
  if (comm == MPI_COMM_NULL) {
    return "the communicator is MPI_COMM_NULL";
  }
  int joins_two_groups = 0;
  MPI_Comm_test_inter(comm, &joins_two_groups);
  return joins_two_groups ? "it is an intercommunicator" : NULL;
}

kr_status kr_mpi_context_create(MPI_Comm comm, const char *device, kr_context **out) {
  OPEN_ENTRY
  const char *fault = out ? fault_of(comm) : "out is null";
  if (out) {
    *out = NULL;
  }
  if (fault) {
    return refuse(__func__, fault);
  }
  kr_context *context = NULL;
  kr_status status = kr_mpi_open_device(comm, device, &context);
  status = kr_mpi_join(entry, comm, status, context);
  if (status != KR_OK) {
    kr_context_destroy(context);
    return status;
  }
  *out = context;
  return KR_OK;
}

kr_status kr_mpi_context_create_fortran(MPI_Fint comm, const char *device, kr_context **out) {
  return kr_mpi_context_create(is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, device, out);
}

kr_status kr_mpi_operator_sparse(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                                 kr_operator **out) {
  OPEN_ENTRY
  return out ? entry->operator_sparse(context, rows, own_cols, out)
             : refuse(__func__, "out is null");
}

kr_status kr_mpi_operator_partitioned(kr_context *context, const kr_sparse *rows,
                                      int64_t block_size, kr_operator **out,
                                      kr_partition **partition) {
  OPEN_ENTRY
  return out && partition ? entry->operator_partitioned(context, rows, block_size, out, partition)
                          : refuse(__func__, "an output is null");
}

kr_status kr_mpi_partition_move(const kr_partition *partition, int is_backward,
                                const kr_array *from, const kr_array *to) {
  OPEN_ENTRY
  return partition ? entry->partition_move(partition, is_backward, from, to)
                   : refuse(__func__, "the partition is null");
}

void kr_mpi_partition_destroy(kr_partition *partition) {
  if (partition) {
    kr_private_mpi_entry(KR_MPI_ENTRY_VERSION)->partition_destroy(partition);
  }
}

kr_status kr_mpi_file_read(kr_context *context, const char *path, const char *options,
                           int64_t own_rows, kr_file **out) {
  OPEN_ENTRY
  return out ? entry->file_read(context, path, options, own_rows, out)
             : refuse(__func__, "out is null");
}

kr_status kr_mpi_array_write(kr_context *context, const kr_array *rows, const char *path,
                             const char *comment) {
  OPEN_ENTRY
  return entry->array_write(context, rows, path, comment);
}
