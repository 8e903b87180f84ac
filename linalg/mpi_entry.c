#include "linalg/mpi_entry.h"

#include "linalg/distributed/matrix.h"
#include "linalg/files/contents/file.h"

static kr_status operator_sparse(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                                 kr_operator **out) {
  return kr_prefix_error("kr_mpi_operator_sparse",
                         kr_distributed_create(context, rows, own_cols, out));
}

const kr_mpi_entry *kr_private_mpi_entry(int version) {
  static const kr_mpi_entry entry = {kr_ranks_join, operator_sparse, kr_file_read_distributed,
                                     kr_array_write_distributed};
  return version == KR_MPI_ENTRY_VERSION ? &entry : NULL;
}
