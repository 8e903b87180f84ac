/* --threads and --device. */
#ifndef KRAIT_CLI_MACHINE_H
#define KRAIT_CLI_MACHINE_H

#include "cli/device_choice.h"

/* A row for a command's table of flags. */
#define THREADS_FLAG \
  { "--threads", "N", "the most CPU threads (default: OpenMP's)" }

/* Applies the flag's value, which may be null, to work that has no context. `*out` is 0 for the
   default. */
kr_status take_threads(const char *value, int *out);

/* Opens the device of that name. Null or "auto" takes a GPU if every process has enough work for
   one; otherwise a single process gets in `*later` what it needs to move there during a solve. */
kr_status open_device(const char *name, const kr_sparse *matrix, int threads, device_choice *later,
                      kr_context **out);

#endif
