/* The operations that differ between one process (alone.c) and MPI (mpi/cli/). They are collective.
   A process that fails locally just returns, and the others learn of it in their next call here. So
   `in_step` must come between anything that can fail locally and a collective call of the
   library. */
#ifndef KRAIT_CLI_PROCESSES_H
#define KRAIT_CLI_PROCESSES_H

#include <stdbool.h>

#include "cli/failure.h"

/* Of a dimension: this process's part, and the whole. */
typedef struct extent {
  int64_t first, own, total;
} extent;

extern const char program_name[];
extern const char launcher[]; /* what comes before that in an example */

/* These two are not collective. Only process 0 prints. */
int process_count(void);
int process_number(void);

/* Gives every process the first failure of any. */
kr_status agree(kr_status status);

static inline kr_status in_step(void) {
  return agree(KR_OK);
}

/* Replaces each value with its sum over the processes. */
kr_status add_up(double *values, int count);

kr_status open_context(const char *device, kr_context **out);

/* With null `rows`, it divides them by their nonzeros. */
kr_status read_rows(const char *path, const char *options, const extent *rows, kr_file **out);
kr_status make_matrix(kr_context *context, const kr_sparse *rows, extent cols, kr_operator **out);
kr_status write_rows(const kr_array *rows, const char *path, const char *comment);

#endif
