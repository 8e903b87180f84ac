/* Text that is kept in memory until it can replace a file whole. */
#ifndef KRAIT_CLI_BUFFERED_FILE_H
#define KRAIT_CLI_BUFFERED_FILE_H

#include <stdio.h>

#include "cli/failure.h"

/* It must stay in one place while it is open. */
typedef struct buffered_file {
  FILE *stream;
  const char *path;
  char *text;
  size_t length;
} buffered_file;

kr_status buffered_file_open(buffered_file *self, const char *path);

/* Writes the file, and frees the draft in any case. */
kr_status buffered_file_save(buffered_file *self);

#endif
