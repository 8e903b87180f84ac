/* Detects compression, archives and text encodings by their magic bytes. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "kernels/base/dtype.h"
#include "linalg/files/bytes/layers.h"

#define HAS(stream, offset, literal) kr_stream_has(stream, offset, literal, sizeof(literal) - 1)

/* A download is at times compressed twice, but a file that unpacks to itself would never end. */
enum { MAX_LAYERS = 4 };

typedef struct utf16 {
  kr_stream stream;
  iconv_t converter;
  size_t pending;   /* bytes in `input`, of a character that the last block cut in two */
  char *next, *end; /* the part of `output` that is not yet read */
  char input[KR_BLOCK_BYTES], output[KR_BLOCK_BYTES / 2 * 3];
} utf16;

static kr_status convert_block(utf16 *self) {
  kr_stream *below = self->stream.below;
  size_t got = 0;
  KR_TRY(kr_stream_read(below, self->input + self->pending, KR_BLOCK_BYTES - self->pending, &got));
  self->pending += got;

  char *from = self->input;
  size_t capacity = sizeof self->output;
  self->next = self->end = self->output;
  if (iconv(self->converter, &from, &self->pending, &self->end, &capacity) == (size_t)-1 &&
      (errno != EINVAL || below->has_ended)) {
    return KR_FAIL(KR_INVALID_FILE, "%s: its UTF-16 text is %s", below->name,
                   errno == EINVAL ? "cut short" : "malformed");
  }
  memmove(self->input, from, self->pending);
  return KR_OK;
}

static kr_status produce_utf8(kr_stream *stream, char *to, size_t capacity, size_t *got) {
  utf16 *self = (utf16 *)stream;
  KR_TRY(self->next == self->end ? convert_block(self) : KR_OK);
  *got = (size_t)kr_min(self->end - self->next, (int64_t)capacity);
  memcpy(to, self->next, *got);
  self->next += *got;
  return KR_OK;
}

static void close_converter(kr_stream *stream) {
  iconv_close(((utf16 *)stream)->converter);
}

/* Skips UTF-8's byte-order mark, or converts UTF-16, whose mark gives iconv the byte order. */
static kr_status decode(kr_stream **stream) {
  if (!HAS(*stream, 0, "\xff\xfe") && !HAS(*stream, 0, "\xfe\xff")) {
    (*stream)->begin = HAS(*stream, 0, "\xef\xbb\xbf") ? 3 : 0;
    return KR_OK;
  }
  KR_TRY(kr_stream_push(stream, sizeof(utf16), produce_utf8));
  utf16 *self = (utf16 *)*stream;
  self->converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)self->converter == -1) {
    return KR_FAIL(errno == ENOMEM ? KR_OUT_OF_MEMORY : KR_UNSUPPORTED,
                   "%s: iconv cannot convert its UTF-16 text: %m", self->stream.name);
  }
  self->stream.end = close_converter;
  return KR_OK;
}

static bool is_gzip(const kr_stream *stream) {
  return HAS(stream, 0, "\x1f\x8b");
}

/* After "BZh" and its level, bzip2 has a block's or the end's magic number. zstd may begin with a
   skippable frame. */
static bool needs_decompressor(const kr_stream *stream) {
  const bool is_bzip2 =
      HAS(stream, 0, "BZh") && (HAS(stream, 4, "1AY&SY") || HAS(stream, 4, "\x17"));
  const bool is_zstd = HAS(stream, 0, "\x28\xb5\x2f\xfd") || HAS(stream, 1, "\x2a\x4d\x18");
  const bool is_xz = HAS(stream, 0, "\3757zXZ");
  return is_bzip2 || is_zstd || is_xz;
}

bool kr_stream_is_archive(const kr_stream *stream) {
  const bool is_tar = HAS(stream, 257, "ustar\0") || HAS(stream, 257, "ustar  \0"); /* POSIX, GNU */
  const bool is_zip = HAS(stream, 0, "PK\3\4");
  return is_tar || is_zip;
}

kr_status kr_stream_unwrap(kr_stream **stream) {
  for (int layers = 0; layers <= MAX_LAYERS; layers++) {
    KR_TRY(kr_stream_peek(*stream));
    if (is_gzip(*stream)) {
      KR_TRY(kr_push_gzip(stream));
    } else if (needs_decompressor(*stream)) {
      KR_TRY(kr_push_decompressor(stream));
    } else {
      return decode(stream);
    }
  }
  return KR_FAIL(KR_INVALID_FILE, "%s: it is compressed more than %d times over", (*stream)->name,
                 MAX_LAYERS);
}
