/* Text that is kept in memory until it can replace a file whole. */
#ifndef KRAIT_CLI_BUFFERED_FILE_H
#define KRAIT_CLI_BUFFERED_FILE_H

#include <stdio.h>

#include "cli/failure.h"

/* It must not move while it is open, since `stream` points to `text` and `length`. */
typedef struct buffered_file {
  FILE *stream;
  const char *path;
  char *text;
  size_t length;
} buffered_file;

kr_status buffered_file_open(buffered_file *self, const char *path);

/* Writes the file with kr_text_write, and frees the text even after a failure. */
kr_status buffered_file_save(buffered_file *self);

#endif
