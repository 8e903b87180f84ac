/* Telling a wrapping by its first bytes. */
#include <string.h>

#include "linalg/files/bytes/layers.h"

#define HAS(stream, offset, literal) kr_stream_has(stream, offset, literal, sizeof(literal) - 1)

/* A download is at times compressed twice, but a file that unpacks to itself would never end. */
enum { MAX_LAYERS = 4 };

/* From UTF-16, in whose units byte `low` is the less significant. Numbers are ASCII, so the other
   characters, of comments and headings, become question marks. */
static kr_status narrow(kr_stream *stream, int low, char *to, size_t room, size_t *got) {
  unsigned char units[KR_BLOCK_BYTES];
  KR_TRY(kr_stream_read(stream->below, (char *)units,
                        2 * room < sizeof units ? 2 * room : sizeof units, got));
  *got /= 2;
  for (size_t k = 0; k < *got; k++) {
    const unsigned char *unit = units + 2 * k;
    to[k] = (char)(unit[1 - low] == 0 && unit[low] < 0x80 ? unit[low] : '?');
  }
  return KR_OK;
}

static kr_status narrow_little_endian(kr_stream *stream, char *to, size_t room, size_t *got) {
  return narrow(stream, 0, to, room, got);
}

static kr_status narrow_big_endian(kr_stream *stream, char *to, size_t room, size_t *got) {
  return narrow(stream, 1, to, room, got);
}

/* Skips a byte-order mark, and after that of UTF-16 narrows the text. */
static kr_status decode(kr_stream **stream) {
  kr_stream *bytes = *stream;
  const bool is_little = HAS(bytes, 0, "\xff\xfe");
  if (is_little || HAS(bytes, 0, "\xfe\xff")) {
    bytes->begin = 2;
    return kr_stream_push(stream, sizeof **stream,
                          is_little ? narrow_little_endian : narrow_big_endian);
  }
  bytes->begin = HAS(bytes, 0, "\xef\xbb\xbf") ? 3 : 0;
  return KR_OK;
}

static bool is_gzip(const kr_stream *stream) {
  return HAS(stream, 0, "\x1f\x8b");
}

/* bzip2 goes on with a block or with its end, and zstd may begin with a frame that is skipped. */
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
