/* Reading the files that a command is given. */
#ifndef KRAIT_CLI_INPUT_H
#define KRAIT_CLI_INPUT_H

#include <stdbool.h>

#include "cli/processes.h"

/* The flags that say how to read, which end a command's table from `first` on. */
enum { READ_ZERO_BASED, READ_DECIMAL, READ_FORMAT, READ_HEADING, READ_ROW_LABELS, READ_VARIABLE };

// clang-format off
#define READING_FLAGS(first)                                                                   \
  [first] = {"--zero-based", NULL, "Matrix Market's or the triplets' indices count from 0"},   \
  {"--decimal", "auto|point|comma", "what a comma is, where a file leaves doubt"},             \
  {"--format", "auto|triplets", "triplets: the matrix is lines of a row, a column and a value"}, \
  {"--heading", "auto|yes|no", "whether a table's first line is a heading"},                   \
  {"--row-labels", "auto|yes|no", "whether a table's first column is labels"},                 \
  {"--variable", "NAME", "the matrix, in a file that has several"}
#define RHS_VARIABLE_FLAG {"--rhs-variable", "NAME", "b, in a file that has several vectors"}
// clang-format on

/* Options for kr_file_read. */
typedef struct reading {
  char options[512];
} reading;

/* `values` are those of these flags. The result is for a vector that has no role. */
kr_status choose_reading(const char *const *values, bool single, int threads, reading *out);

/* For "matrix", "rhs" or "mass". Either name may be null. */
reading reading_for(reading how, const char *role, const char *variable, const char *rhs_variable);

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
