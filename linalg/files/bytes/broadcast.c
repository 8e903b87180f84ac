/* Rank 0 reads a file and broadcasts its bytes, so it may be a pipe, and the other ranks need no
   access to it. */
#include <string.h>

#include "kernels/runtime/collectives.h"
#include "linalg/files/bytes/stream.h"

enum { BROADCAST_BYTES = 1 << 20 };

typedef struct broadcast_stream {
  kr_stream stream;
  kr_context *mpi_context;
  size_t taken, held;
  char bytes[BROADCAST_BYTES];
} broadcast_stream;

static kr_status produce(kr_stream *stream, char *to, size_t capacity, size_t *got) {
  broadcast_stream *self = (broadcast_stream *)stream;
  if (self->taken == self->held) {
    self->taken = self->held = 0;
    KR_TRY(stream->below ? kr_stream_read(stream->below, self->bytes, BROADCAST_BYTES, &self->held)
                         : KR_OK);
    KR_TRY(kr_bcast(self->mpi_context, 0, &self->held, sizeof self->held));
    KR_TRY(kr_bcast(self->mpi_context, 0, self->bytes, self->held));
  }
  *got = self->held - self->taken < capacity ? self->held - self->taken : capacity;
  memcpy(to, self->bytes + self->taken, *got);
  self->taken += *got;
  return KR_OK;
}

kr_status kr_stream_open_shared(const char *path, const kr_context *thread_context,
                                kr_context *mpi_context, kr_stream **out) {
  *out = NULL;
  KR_TRY(kr_rank(mpi_context) == 0 ? kr_stream_open(path, thread_context, out) : KR_OK);
  const int64_t size = *out ? (*out)->size : -1;
  KR_TRY(kr_stream_push(out, sizeof(broadcast_stream), produce));
  kr_stream *stream = *out;
  ((broadcast_stream *)stream)->mpi_context = mpi_context;
  stream->origin = stream; /* so that all ranks compute the same compression ratio */
  stream->name = kr_stream_name(path);
  stream->size = size;
  return kr_bcast(mpi_context, 0, &stream->size, sizeof stream->size);
}
