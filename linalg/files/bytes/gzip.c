/* gzip, through zlib. libarchive reads it too, but does not test its checksum. */
#include <zlib.h>

#include "linalg/files/bytes/layers.h"

typedef struct gzip {
  kr_stream stream;
  z_stream state;
  bool is_between_members;
  Bytef input[KR_BLOCK_BYTES];
} gzip;

static kr_status explain(const gzip *self, int error) {
  if (error == Z_MEM_ERROR) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "%s: out of memory for its gzip data", self->stream.name);
  }
  return KR_FAIL(KR_INVALID_FILE, "%s: the gzip data is %s", self->stream.name,
                 error == Z_BUF_ERROR ? "cut short" : "damaged");
}

static kr_status refill(gzip *self) {
  size_t got = 0;
  KR_TRY(kr_stream_read(self->stream.below, (char *)self->input, sizeof self->input, &got));
  self->state.next_in = self->input;
  self->state.avail_in = (uInt)got;
  return KR_OK;
}

/* Members may follow one another, and zeros may pad the last. */
static kr_status produce(kr_stream *stream, char *to, size_t capacity, size_t *got) {
  gzip *self = (gzip *)stream;
  z_stream *z = &self->state;
  z->next_out = (Bytef *)to;
  z->avail_out = (uInt)capacity;
  while (z->next_out == (Bytef *)to) {
    KR_TRY(z->avail_in == 0 ? refill(self) : KR_OK);
    if (self->is_between_members && (z->avail_in == 0 || *z->next_in == 0)) {
      return kr_stream_drain(stream->below);
    }
    const int result = inflate(z, Z_NO_FLUSH);
    self->is_between_members = result == Z_STREAM_END;
    if (result != Z_OK && (result != Z_STREAM_END || inflateReset(z) != Z_OK)) {
      return explain(self, result);
    }
  }
  *got = capacity - z->avail_out;
  return KR_OK;
}

static void end(kr_stream *stream) {
  inflateEnd(&((gzip *)stream)->state);
}

kr_status kr_push_gzip(kr_stream **stream) {
  const int with_gzip_header = 16;
  KR_TRY(kr_stream_push(stream, sizeof(gzip), produce));
  gzip *self = (gzip *)*stream;
  const int result = inflateInit2(&self->state, MAX_WBITS + with_gzip_header);
  if (result != Z_OK) {
    return explain(self, result);
  }
  self->stream.end = end;
  return KR_OK;
}
