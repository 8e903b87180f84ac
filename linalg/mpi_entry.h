/* The internal functions that libkrait_mpi may call. The library exports one function to reach
   them, which is not part of its ABI. */
#ifndef KRAIT_LINALG_MPI_ENTRY_H
#define KRAIT_LINALG_MPI_ENTRY_H

#include "kernels/runtime/transport.h"
#include "krait/file.h"

/* Increment this after any change to the table below or to transport.h. */
enum { KR_MPI_ENTRY_VERSION = 2 };

struct kr_partition;

/* `join` is kr_ranks_join. The others implement krait/mpi.h, and need non-null outputs. */
typedef struct kr_mpi_entry {
  kr_status (*join)(const kr_membership *self, kr_status status, kr_context *context);
  kr_status (*operator_sparse)(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                               kr_operator **out);
  kr_status (*file_read)(kr_context *context, const char *path, const char *options,
                         int64_t own_rows, kr_file **out);
  kr_status (*array_write)(kr_context *context, const kr_array *rows, const char *path,
                           const char *comment);
  kr_status (*operator_partitioned)(kr_context *context, const kr_sparse *rows, int64_t block_size,
                                    kr_operator **out, struct kr_partition **partition);
  kr_status (*partition_move)(const struct kr_partition *partition, int is_backward,
                              const kr_array *from, const kr_array *to);
  void (*partition_destroy)(struct kr_partition *partition);
} kr_mpi_entry;

/* Null unless `version` is the library's. */
KR_API const kr_mpi_entry *kr_private_mpi_entry(int version);

#endif
