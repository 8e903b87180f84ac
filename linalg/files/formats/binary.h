/* Numbers as a binary file has them, at any alignment. */
#ifndef KRAIT_LINALG_FILES_FORMATS_BINARY_H
#define KRAIT_LINALG_FILES_FORMATS_BINARY_H

#include "linalg/files/bytes/stream.h"
#include "linalg/files/contents/file.h"

typedef struct kr_binary_type {
  char kind; /* as NumPy's: 'b', 'i' or 'u' of 1 to 8 bytes, 'f' of 4 or 8, 'c' of 8 or 16 */
  int size;
  bool is_big_endian;
} kr_binary_type;

typedef struct kr_binary_array {
  kr_binary_type type;
  const char *data;
} kr_binary_array;

kr_complex kr_binary_value(kr_binary_type type, const char *data, int64_t k);
int64_t kr_binary_index(kr_binary_type type, const char *data, int64_t k);

/* Appends up to `most` bytes to a list, which grows only as they come. */
kr_status kr_read_bytes(kr_stream *stream, int64_t most, kr_list *bytes);
void kr_bytes_end(kr_list *bytes);

#endif
