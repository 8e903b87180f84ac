#include "linalg/files/bytes/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/base/dtype.h"
#include "kernels/runtime/memory.h"

/* Real matrices shrink less than 50-fold, and gzip reaches 1000-fold on one line repeated. */
enum { MAX_EXPANSION = 500 };

typedef struct source {
  kr_stream stream;
  int descriptor;
  const kr_context *thread_context;
} source;

typedef struct transfer {
  int descriptor;
  off_t offset;
  char *to;
  atomic_bool falls_short;
} transfer;

static void read_range(void *arguments, int64_t begin, int64_t end) {
  transfer *t = arguments;
  if (pread(t->descriptor, t->to + begin, (size_t)(end - begin), t->offset + begin) !=
      end - begin) {
    t->falls_short = true;
  }
}

/* Reads a large block with parallel preads, since one thread cannot copy a cached file as fast as
   several parse it. After any failure it returns false, and a plain read reports the error. */
static bool read_on_threads(const source *self, char *to, int64_t count) {
  const int64_t worth_sharing = 1 << 20;
  if (count < worth_sharing || self->stream.produced + count > self->stream.size) {
    return false;
  }
  transfer t = {self->descriptor, lseek(self->descriptor, 0, SEEK_CUR), .falls_short = false};
  t.to = to;
  kr_host_parallel_for(self->thread_context, count, count, read_range, &t);
  return !t.falls_short && lseek(self->descriptor, count, SEEK_CUR) >= 0;
}

static kr_status read_descriptor(kr_stream *stream, char *to, size_t capacity, size_t *got) {
  const source *self = (source *)stream;
  if (read_on_threads(self, to, (int64_t)capacity)) {
    *got = capacity;
    return KR_OK;
  }
  ssize_t count = 0;
  do {
    count = read(self->descriptor, to, capacity);
  } while (count < 0 && errno == EINTR);
  if (count < 0) {
    return KR_FAIL(KR_INVALID_FILE, "%s: cannot read it: %m", stream->name);
  }
  *got = (size_t)count;
  return KR_OK;
}

static void close_descriptor(kr_stream *stream) {
  close(((source *)stream)->descriptor);
}

static bool is_input(const char *path) {
  return strcmp(path, "-") == 0;
}

const char *kr_stream_name(const char *path) {
  return is_input(path) ? "standard input" : path;
}

kr_status kr_stream_open(const char *path, const kr_context *thread_context, kr_stream **out) {
  *out = NULL;
  KR_TRY(kr_stream_push(out, sizeof(source), read_descriptor));
  source *self = (source *)*out;
  self->thread_context = thread_context;
  self->stream.name = kr_stream_name(path);
  self->descriptor = is_input(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  if (self->descriptor < 0) {
    return KR_FAIL(KR_INVALID_FILE, "%s: cannot open it: %m", self->stream.name);
  }
  self->stream.end = close_descriptor;
  struct stat status;
  if (fstat(self->descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    self->stream.size = status.st_size;
  }
  return KR_OK;
}

void kr_stream_close(kr_stream *stream) {
  while (stream) {
    kr_stream *below = stream->below;
    if (stream->end) {
      stream->end(stream);
    }
    free(stream);
    stream = below;
  }
}

kr_status kr_stream_push(kr_stream **stream, size_t bytes,
                         kr_status (*produce)(kr_stream *, char *, size_t, size_t *)) {
  kr_stream *layer = NULL;
  KR_TRY(kr_host_allocate(1, bytes, (void **)&layer));
  layer->produce = produce;
  layer->below = *stream;
  layer->origin = *stream ? (*stream)->origin : layer;
  layer->name = *stream ? (*stream)->name : NULL;
  layer->size = -1;
  *stream = layer;
  return KR_OK;
}

kr_status kr_stream_read(kr_stream *stream, char *to, size_t capacity, size_t *got) {
  const size_t waiting = stream->peeked - stream->begin;
  *got = waiting < capacity ? waiting : capacity;
  memmove(to, stream->ahead + stream->begin, *got);
  stream->begin += *got;

  while (*got < capacity && !stream->has_ended) {
    size_t more = 0;
    KR_TRY(stream->produce(stream, to + *got, capacity - *got, &more));
    stream->has_ended = more == 0;
    stream->produced += (int64_t)more;
    *got += more;
    if (stream->produced > kr_max(KR_MAX_FILLER_BYTES, MAX_EXPANSION * stream->origin->produced)) {
      return KR_FAIL(KR_INVALID_FILE,
                     "%s: it expands more than %d-fold, to over %d MiB, and may never end; if it "
                     "is sound, unpack it first",
                     stream->name, MAX_EXPANSION, KR_MAX_FILLER_BYTES >> 20);
    }
  }
  return KR_OK;
}

kr_status kr_stream_drain(kr_stream *stream) {
  char block[4096];
  for (size_t got = 1, total = 0; got > 0; total += got) {
    if (total > KR_MAX_FILLER_BYTES) {
      return KR_FAIL(KR_INVALID_FILE, "%s: it goes on for over %d MiB after its end", stream->name,
                     KR_MAX_FILLER_BYTES >> 20);
    }
    KR_TRY(kr_stream_read(stream, block, sizeof block, &got));
  }
  return KR_OK;
}

kr_status kr_stream_peek(kr_stream *stream) {
  if (stream->peeked > 0) {
    return KR_OK;
  }
  size_t got = 0;
  KR_TRY(kr_stream_read(stream, stream->ahead, KR_PEEK_BYTES, &got));
  stream->begin = 0;
  stream->peeked = got;
  return KR_OK;
}

bool kr_stream_has(const kr_stream *stream, size_t offset, const char *bytes, size_t count) {
  return offset + count <= stream->peeked && memcmp(stream->ahead + offset, bytes, count) == 0;
}
