#include "linalg/mpi_entry.h"

#include "linalg/distributed/matrix.h"
#include "linalg/files/contents/file.h"

static kr_status operator_sparse(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                                 kr_operator **out) {
  return kr_blame("kr_mpi_operator_sparse", kr_distributed_create(context, rows, own_cols, out));
}

const kr_gateway *kr_private_gateway(int version) {
  static const kr_gateway gateway = {kr_ranks_join, operator_sparse, kr_file_read_shares,
                                     kr_array_write_shares};
  return version == KR_GATEWAY_VERSION ? &gateway : NULL;
}
