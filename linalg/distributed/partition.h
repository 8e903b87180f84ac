/* kr_mpi_operator_partitioned and the calls on its kr_partition. */
#ifndef KRAIT_LINALG_DISTRIBUTED_PARTITION_H
#define KRAIT_LINALG_DISTRIBUTED_PARTITION_H

#include "krait/sparse.h"

struct kr_partition;

kr_status kr_partitioned_create(kr_context *context, const kr_sparse *rows, int64_t block_size,
                                kr_operator **out, struct kr_partition **plan);
kr_status kr_partition_move(const struct kr_partition *partition, int is_backward,
                            const kr_array *from, const kr_array *to);
void kr_partition_destroy(struct kr_partition *partition);

#endif
