/* A file's bytes, read through a stack of layers that each decompress or decode the one below. */
#ifndef KRAIT_LINALG_FILES_BYTES_STREAM_H
#define KRAIT_LINALG_FILES_BYTES_STREAM_H

#include <stdbool.h>
#include <stddef.h>

#include "kernels/base/error.h"
#include "krait/context.h"

enum {
  KR_PEEK_BYTES = 512, /* a tar header, which is the longest signature */
  KR_BLOCK_BYTES = 1 << 16,
  /* A file counts as endless after this many bytes without data, about a second's reading. */
  KR_MAX_FILLER_BYTES = 256 << 20,
};

typedef struct kr_stream kr_stream;

/* A layer's own struct begins with this. */
struct kr_stream {
  /* Gives from 1 to `capacity` bytes, or none at the end. */
  kr_status (*produce)(kr_stream *self, char *to, size_t capacity, size_t *got);
  void (*end)(kr_stream *self); /* may be null */
  kr_stream *below;             /* which this one owns */
  kr_stream *origin;            /* the lowest, which reads the disk or the pipe */
  const char *name;
  int64_t size; /* or -1, if that is not known beforehand */
  int64_t produced;
  bool has_ended;
  size_t begin, peeked; /* ahead[begin, peeked) has been peeked but not yet read */
  char ahead[KR_PEEK_BYTES];
};

/* The path, or "standard input" for "-". */
const char *kr_stream_name(const char *path);

/* `thread_context`'s threads may help to read. The caller closes `*out`, also after a failure. */
kr_status kr_stream_open(const char *path, const kr_context *thread_context, kr_stream **out);

/* The collective form. Only rank 0 opens the path, and all ranks must make the same reads. */
kr_status kr_stream_open_shared(const char *path, const kr_context *thread_context,
                                kr_context *mpi_context, kr_stream **out);
void kr_stream_close(kr_stream *stream);

/* Puts a zeroed layer of `bytes` on top of `*stream`. */
kr_status kr_stream_push(kr_stream **stream, size_t bytes,
                         kr_status (*produce)(kr_stream *, char *, size_t, size_t *));

/* Gives fewer than `capacity` bytes only at the end. */
kr_status kr_stream_read(kr_stream *stream, char *to, size_t capacity, size_t *got);

/* Reads to the end, which is where checksums are. */
kr_status kr_stream_drain(kr_stream *stream);

/* Fills `ahead`, before the first read, unless that has been done. */
kr_status kr_stream_peek(kr_stream *stream);

/* Whether what was peeked has these bytes at `offset`. */
bool kr_stream_has(const kr_stream *stream, size_t offset, const char *bytes, size_t count);

#endif
