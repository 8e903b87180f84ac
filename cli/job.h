/* The state of one `krait solve`, and the reading of its flags and files. */
#ifndef KRAIT_CLI_JOB_H
#define KRAIT_CLI_JOB_H

#include "cli/command.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "cli/vectors.h"

enum {
  OUTPUT,
  JSON,
  GUESS,
  DEVICE,
  THREADS,
  PRECISION,
  HISTORY,
  PLOT,
  SHIFTS,
  NULL_SPACE,
  NEAR_NULL,
  COORDINATES,
  FIELDS,
  RHS_VARIABLE,
  READING
};

typedef struct shifts {
  int64_t count;
  kr_complex *values;
} shifts;

typedef struct job {
  const arguments *args;
  int threads;
  reading how;

  kr_file *file;
  extent rows, cols;  /* in the order of the files */
  extent solved_cols; /* in that of the solve */
  int64_t block_size; /* the rows that must stay together, or 0 */
  kr_context *context;
  kr_operator *a;
  kr_solver *solver;
  vector b, x, null_space, near_null, coordinates, fields;
  shifts shifts;
  history history;
  progress progress;
  summary summary;
} job;

/* Also refuses outputs that could not be written, or would replace an input. */
kr_status read_flags(job *j);

/* `matrix` lasts as long as the job's `file`. */
kr_status read_files(job *j, kr_sparse *matrix);

#endif
