#include "mpi/transport.h"

#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

_Static_assert(sizeof(MPI_Request) <= sizeof(kr_mpi_request), "kr_mpi_request is too small");

typedef struct channel {
  MPI_Comm comm;
  int posted;
  MPI_Request *requests; /* null only while a failure to allocate it is being reported */
} channel;

kr_status kr_mpi_check(int error) {
  if (error == MPI_SUCCESS) {
    return KR_OK;
  }
  char message[MPI_MAX_ERROR_STRING + 16] = "MPI failed: ";
  MPI_Error_string(error, message + strlen(message), &(int){0});
  return kr_set_error(KR_DEVICE_ERROR, message);
}

static MPI_Comm comm_of(void *link) {
  return ((channel *)link)->comm;
}

static kr_status allreduce(void *link, kr_reduce_op op, double *values, int count) {
  return kr_mpi_check(MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE,
                                    op == KR_ALLREDUCE_SUM ? MPI_SUM : MPI_MAX, comm_of(link)));
}

static kr_status iallreduce(void *link, double *values, int count, kr_mpi_request *mpi_request) {
  return kr_mpi_check(MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM,
                                     comm_of(link), (MPI_Request *)mpi_request));
}

static kr_status iallreduce_wait(void *link, kr_mpi_request *mpi_request) {
  (void)link;
  return kr_mpi_check(MPI_Wait((MPI_Request *)mpi_request, MPI_STATUS_IGNORE));
}

static kr_status broadcast(void *link, int root, void *data, int bytes) {
  return kr_mpi_check(MPI_Bcast(data, bytes, MPI_BYTE, root, comm_of(link)));
}

static kr_status allgather(void *link, int64_t own, int64_t *of_each) {
  return kr_mpi_check(MPI_Allgather(&own, 1, MPI_INT64_T, of_each, 1, MPI_INT64_T, comm_of(link)));
}

static kr_status alltoall(void *link, const int64_t *to_each, int64_t *from_each) {
  return kr_mpi_check(
      MPI_Alltoall(to_each, 1, MPI_INT64_T, from_each, 1, MPI_INT64_T, comm_of(link)));
}

/* MPI counts with an int, so messages go in words, which lets them be four times as long. */
static int words_in(kr_message message) {
  return (int)(message.bytes / (int64_t)sizeof(uint32_t));
}

static kr_status send(void *link, kr_message m) {
  channel *self = link;
  return kr_mpi_check(MPI_Isend(m.data, words_in(m), MPI_UINT32_T, m.rank, 0, self->comm,
                                &self->requests[self->posted++]));
}

static kr_status receive(void *link, kr_message m) {
  channel *self = link;
  return kr_mpi_check(MPI_Irecv(m.data, words_in(m), MPI_UINT32_T, m.rank, 0, self->comm,
                                &self->requests[self->posted++]));
}

/* One at a time, since gcc takes MPICH's MPI_STATUSES_IGNORE for an array that is too short. */
static kr_status wait_for_all(void *link) {
  channel *self = link;
  const int count = self->posted;
  self->posted = 0;
  int error = MPI_SUCCESS;
  for (int k = 0; k < count; k++) {
    const int own = MPI_Wait(&self->requests[k], MPI_STATUS_IGNORE);
    error = error == MPI_SUCCESS ? own : error;
  }
  return kr_mpi_check(error);
}

static void close_channel(void *link) {
  channel *self = link;
  int has_ended = 0;
  if (MPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended) {
    MPI_Comm_free(&self->comm);
  }
  if (self->requests) {
    free(self);
  }
}

static const kr_transport transport = {
    .allreduce = allreduce,
    .iallreduce = iallreduce,
    .iallreduce_wait = iallreduce_wait,
    .broadcast = broadcast,
    .allgather = allgather,
    .alltoall = alltoall,
    .send = send,
    .receive = receive,
    .wait = wait_for_all,
    .close = close_channel,
};

/* MPI has no standard query for CUDA support, so KRAIT_MPI_CUDA_AWARE decides if it is set. */
static bool takes_device_memory(const kr_context *context) {
  const char *said = getenv("KRAIT_MPI_CUDA_AWARE");
  if (strncmp(kr_context_device(context), "cuda", 4) != 0) {
    return false;
  }
#if defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_HAVE_MPI_EXT_CUDA
  return said ? strcmp(said, "1") == 0 : MPIX_Query_cuda_support() == 1;
#else
  return said && strcmp(said, "1") == 0;
#endif
}

kr_status kr_mpi_join(const kr_mpi_entry *entry, MPI_Comm comm, kr_status status,
                      kr_context *context) {
  channel bare = {.requests = NULL};
  const kr_status duplicated = kr_mpi_check(MPI_Comm_dup(comm, &bare.comm));
  if (duplicated != KR_OK) {
    return duplicated;
  }
  kr_membership self = {&transport, &bare, .takes_device_memory = takes_device_memory(context)};
  MPI_Comm_set_errhandler(bare.comm, MPI_ERRORS_RETURN);
  MPI_Comm_rank(bare.comm, &self.rank);
  MPI_Comm_size(bare.comm, &self.count);

  /* Allocate two requests for each rank. If that fails, `bare` carries the error to the others. */
  channel *whole = malloc(sizeof *whole + 2 * (size_t)self.count * sizeof(MPI_Request));
  if (whole) {
    *whole = (channel){bare.comm, .requests = (MPI_Request *)(whole + 1)};
    self.link = whole;
  } else if (status == KR_OK) {
    status = kr_set_error(KR_OUT_OF_MEMORY, "out of memory on the host for MPI's requests");
  }
  return entry->join(&self, status, context);
}
