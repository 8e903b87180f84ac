#include "linalg/mpi_entry.h"

#include "linalg/distributed/matrix.h"
#include "linalg/distributed/partition.h"
#include "linalg/files/contents/file.h"

static kr_status operator_sparse(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                                 kr_operator **out) {
  return kr_prefix_error("kr_mpi_operator_sparse",
                         kr_distributed_create(context, rows, own_cols, out));
}

static kr_status operator_partitioned(kr_context *context, const kr_sparse *rows,
                                      int64_t block_size, kr_operator **out,
                                      struct kr_partition **partition) {
  return kr_prefix_error("kr_mpi_operator_partitioned",
                         kr_partitioned_create(context, rows, block_size, out, partition));
}

static kr_status partition_move(const struct kr_partition *partition, int is_backward,
                                const kr_array *from, const kr_array *to) {
  return kr_prefix_error("kr_mpi_partition_move",
                         kr_partition_move(partition, is_backward, from, to));
}

const kr_mpi_entry *kr_private_mpi_entry(int version) {
  static const kr_mpi_entry entry = {
      kr_ranks_join,        operator_sparse, kr_file_read_distributed, kr_array_write_distributed,
      operator_partitioned, partition_move,  kr_partition_destroy};
  return version == KR_MPI_ENTRY_VERSION ? &entry : NULL;
}
