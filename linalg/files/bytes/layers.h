/* Stream layers for compression, archives and text encodings. */
#ifndef KRAIT_LINALG_FILES_BYTES_LAYERS_H
#define KRAIT_LINALG_FILES_BYTES_LAYERS_H

#include "linalg/files/bytes/stream.h"

/* Pushes layers onto `*stream` until it gives an archive, or else ASCII or UTF-8 text with no
   byte-order mark. */
kr_status kr_stream_unwrap(kr_stream **stream);

/* Whether an unwrapped stream is a tar or zip archive. */
bool kr_stream_is_archive(const kr_stream *stream);

kr_status kr_push_gzip(kr_stream **stream);
kr_status kr_push_decompressor(kr_stream **stream); /* of bzip2, xz or zstd */
kr_status kr_push_archive(kr_stream **stream);

/* Moves an archive on to its next regular file. `*member` gives that file's bytes, under the name
   "archive(file)", and is the caller's to close; after the last it is null. */
kr_status kr_archive_next(kr_stream *archive, const char **path, kr_stream **member);

#endif
