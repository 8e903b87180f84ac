/* Checks output paths before any work: they must be writable, and overwrite no input and no other
   output. */
#ifndef KRAIT_CLI_OUTPUT_H
#define KRAIT_CLI_OUTPUT_H

#include <stddef.h>

#include "cli/failure.h"

/* Any of the paths may be null. */
kr_status check_output(const char *path, const char *const *inputs, size_t count);

/* The same, and that its suffix names no format in which an array cannot be written. */
kr_status check_array_output(const char *path, const char *const *inputs, size_t count);
kr_status check_distinct(const char *first, const char *second);

/* Refuses "-", for a command that prints its results to standard output. */
kr_status refuse_standard_output(const char *path);

/* Likewise, and refuses a name that promises another format than SVG. */
kr_status check_picture(const char *path);

#endif
