/* Writing a text file, gzipped if its name says so, that replaces the old one only when
   complete. */
#ifndef KRAIT_LINALG_FILES_BYTES_OUTPUT_H
#define KRAIT_LINALG_FILES_BYTES_OUTPUT_H

#include <limits.h>
#include <zlib.h>

#include "krait/error.h"

typedef struct kr_output {
  const char *path;
  char target[PATH_MAX];    /* the path with its links followed; empty for a device or a pipe */
  char temporary[PATH_MAX]; /* the new file, which is renamed to `target`; empty likewise */
  int descriptor;
  gzFile file;
} kr_output;

/* The caller closes `out`, also after a failure. */
kr_status kr_output_open(const char *path, kr_output *out);
kr_status kr_output_write(kr_output *output, const char *text, size_t length);

/* Puts the file in place if `status` is KR_OK, and otherwise removes it. Returns the first
   failure. */
kr_status kr_output_close(kr_output *output, kr_status status);

#endif
