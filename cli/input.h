/* Reading the files that a command is given. */
#ifndef KRAIT_CLI_INPUT_H
#define KRAIT_CLI_INPUT_H

#include <stdbool.h>

#include "cli/processes.h"

/* Rows for a command's table of flags. */
#define ZERO_BASED_FLAG \
  { "--zero-based", NULL, "Matrix Market indices count from 0" }
#define DECIMAL_FLAG \
  { "--decimal", "auto|point|comma", "what a comma is, where a file leaves doubt" }

/* Options for kr_file_read. */
typedef struct reading {
  char options[128];
} reading;

/* From the values of those two flags, which may be null. */
kr_status choose_reading(const char *zero_based, const char *decimal, bool single, int threads,
                         reading *out);

/* Has the reader split no block or node between processes. It returns the block_size among the
   solver's options, or 0. */
int64_t keep_blocks_whole(const char *solver_options, reading *how);

bool is_dash(const char *path);

/* Refuses more than one "-". Any of the paths may be null. */
kr_status check_standard_input(const char *const *paths, size_t count);

/* It prints the file's warnings. `rows` is as for read_rows. The caller destroys `*file`, also
   after a failure. */
kr_status read_input(const char *path, const reading *how, const extent *rows, kr_file **file,
                     kr_file_info *info);

#endif
