/* How the ranks of a context reach one another. The library has no link to MPI: libkrait_mpi fills
   in this table. Buffers are on the host unless it is said otherwise. */
#ifndef KRAIT_KERNELS_RUNTIME_TRANSPORT_H
#define KRAIT_KERNELS_RUNTIME_TRANSPORT_H

#include <stdbool.h>
#include <stdint.h>

#include "krait/error.h"

typedef enum kr_reduce_op { KR_ALLREDUCE_SUM, KR_ALLREDUCE_MAX } kr_reduce_op;

/* Holds the MPI_Request of a non-blocking all-reduce. */
typedef struct kr_mpi_request {
  void *request;
} kr_mpi_request;

/* `bytes` is a multiple of 4, and at most KR_LONGEST_MESSAGE. */
typedef struct kr_message {
  int rank;
  void *data;
  int64_t bytes;
} kr_message;

#define KR_LONGEST_MESSAGE ((int64_t)4 * INT32_MAX)

typedef struct kr_transport {
  /* Collectives. An all-reduce is in place, and gives every rank the same bits. */
  kr_status (*allreduce)(void *link, kr_reduce_op op, double *values, int count);
  kr_status (*iallreduce)(void *link, double *values, int count, kr_mpi_request *mpi_request);
  kr_status (*iallreduce_wait)(void *link, kr_mpi_request *mpi_request);
  kr_status (*broadcast)(void *link, int root, void *data, int bytes);
  kr_status (*allgather)(void *link, int64_t own, int64_t *of_each);
  kr_status (*alltoall)(void *link, const int64_t *to_each, int64_t *from_each);

  /* Between two waits, at most one message goes to each rank and one comes from each. */
  kr_status (*send)(void *link, kr_message message);
  kr_status (*receive)(void *link, kr_message message);
  kr_status (*wait)(void *link);

  void (*close)(void *link);
} kr_transport;

typedef struct kr_membership {
  const kr_transport *transport;
  void *link;
  int rank, count;
  bool takes_device_memory; /* send and receive accept device pointers */
} kr_membership;

#endif
