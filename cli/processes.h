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

/* The same for a square matrix, whose rows may move among the processes. Each `block_size` of them
   stay together, or any nodes if that is 0. `*rows` then describes them as they lie. */
kr_status make_partitioned_matrix(kr_context *context, const kr_sparse *given, int64_t block_size,
                                  extent *rows, kr_operator **out);

/* Replaces an array on the host, if there is one, by the same in the order of that matrix, or back.
   Its first axis counts rows or blocks. */
kr_status reorder(bool to_file_order, kr_array *array, kr_buffer **owner);

/* Gives the rows and columns that a message of the library names their numbers in the file. */
kr_status renumber_message(char *message, size_t size);

kr_status write_rows(const kr_array *rows, const char *path, const char *comment);

#endif
