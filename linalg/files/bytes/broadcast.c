/* The first rank reads a file, and relays its bytes to all. So the others need no access to it, and
   it may be a pipe. */
#include <string.h>

#include "kernels/runtime/collectives.h"
#include "linalg/files/bytes/stream.h"

enum { RELAY_BYTES = 1 << 20 };

typedef struct relay {
  kr_stream stream;
  kr_context *sharers;
  size_t taken, held;
  char bytes[RELAY_BYTES];
} relay;

static kr_status produce(kr_stream *stream, char *to, size_t room, size_t *got) {
  relay *self = (relay *)stream;
  if (self->taken == self->held) {
    self->taken = self->held = 0;
    KR_TRY(stream->below ? kr_stream_read(stream->below, self->bytes, RELAY_BYTES, &self->held)
                         : KR_OK);
    KR_TRY(kr_tell_all(self->sharers, 0, &self->held, sizeof self->held));
    KR_TRY(kr_tell_all(self->sharers, 0, self->bytes, self->held));
  }
  *got = self->held - self->taken < room ? self->held - self->taken : room;
  memcpy(to, self->bytes + self->taken, *got);
  self->taken += *got;
  return KR_OK;
}

kr_status kr_stream_open_shared(const char *path, const kr_context *team, kr_context *sharers,
                                kr_stream **out) {
  *out = NULL;
  KR_TRY(kr_rank(sharers) == 0 ? kr_stream_open(path, team, out) : KR_OK);
  const int64_t size = *out ? (*out)->size : -1;
  KR_TRY(kr_stream_push(out, sizeof(relay), produce));
  kr_stream *stream = *out;
  ((relay *)stream)->sharers = sharers;
  stream->origin = stream; /* so that all ranks measure an expansion alike */
  stream->name = kr_stream_name(path);
  stream->size = size;
  return kr_tell_all(sharers, 0, &stream->size, sizeof stream->size);
}
