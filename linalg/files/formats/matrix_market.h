/* Matrix Market: Boisvert, Pozo and Remington, NISTIR 5935 (1996). */
#ifndef KRAIT_LINALG_FILES_FORMATS_MATRIX_MARKET_H
#define KRAIT_LINALG_FILES_FORMATS_MATRIX_MARKET_H

#include "linalg/files/contents/triangles.h"
#include "linalg/files/formats/formats.h"

/* What the banner and the sizes say of the lines below them. */
typedef struct kr_market_header {
  int indices; /* on a line: 2, 1 for a vector, or 0 in array form */
  int parts;   /* of a value: 1, 2 if complex, or 0 for a pattern */
  kr_mirror mirror;
  int64_t entries;
} kr_market_header;

kr_status kr_read_market_entries(kr_lines *lines, const kr_read_settings *settings,
                                 const kr_market_header *header, kr_file *file);

#endif
