#include "tests/mpi/ranks/harness.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/runtime/context.h"
#include "mpi/transport.h"
#include "tests/support/guarded.h"

int rank, ranks;
kr_context *context;

typedef struct test {
  const char *name;
  void (*body)(void);
  int devices;
} test;

static test tests[128];
static int test_count;
static char running[128];
static int idle_rank; /* which has no rows, or -1 */

void add_test(const char *name, void (*body)(void), int devices) {
  tests[test_count++] = (test){name, body, devices};
}

void fail(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("not ok - %s\n# %s:%d, rank %d, idle rank %d: ", running, file, line, rank, idle_rank);
  vprintf(format, arguments);
  va_end(arguments);
  printf("\n");
  fflush(stdout);
  MPI_Abort(MPI_COMM_WORLD, 1);
  abort();
}

bool is_same_everywhere(const void *data, size_t bytes) {
  uint64_t hash = 0;
  for (size_t k = 0; k < bytes; k++) {
    hash = 1099511628211 * hash + ((const unsigned char *)data)[k];
  }
  uint64_t bounds[] = {hash, ~hash};
  MPI_Allreduce(MPI_IN_PLACE, bounds, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
  return bounds[0] == ~bounds[1];
}

void check_failure(const char *file, int line, kr_status found, kr_status expected,
                   const char *words) {
  const char *message = kr_last_error();
  if (found != expected || !strstr(message, words)) {
    fail(file, line, "status %d, and not %d with '%s': %s", found, expected, words, message);
  }
  if (!is_same_everywhere(message, strlen(message))) {
    fail(file, line, "the ranks' messages differ: %s", message);
  }
}

const char *text_of(const char *format, ...) {
  enum { ROOM = 1024 };
  char *text = scratch(ROOM, 1);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, ROOM, format, arguments);
  va_end(arguments);
  return text;
}

share share_of(int which, int total) {
  const int mpi_context = ranks - (idle_rank >= 0);
  const int before = which - (idle_rank >= 0 && which > idle_rank);
  const int first = total * before / mpi_context;
  return (share){first, which == idle_rank ? 0 : total * (before + 1) / mpi_context - first};
}

static kr_status open_context(const char *device) {
  if (strcmp(device, "guarded") != 0) {
    return kr_mpi_context_create(MPI_COMM_WORLD, device, &context);
  }
  const kr_status status = kr_context_open(&guarded_backend, 0, &context);
  return kr_mpi_join(kr_private_mpi_entry(KR_MPI_ENTRY_VERSION), MPI_COMM_WORLD, status, context);
}

static void run_once(const test *t) {
  t->body();
  destroy_kept();
  kr_context_trim(context);
  CHECK(context->allocations == 0, "%ld blocks are left", (long)context->allocations);
}

static void run(const test *t, const char *device, const char *filter) {
  snprintf(running, sizeof running, "%s_on_%s", t->name, device);
  if (fnmatch(filter, running, FNM_EXTMATCH) != 0) {
    return;
  }
  const bool is_open = open_context(device) == KR_OK;
  CHECK(is_open || (strcmp(device, "cuda") == 0 && !getenv("KRAIT_TEST_NEEDS_GPU")), "%s",
        kr_last_error());
  for (int turn = 0; is_open && turn < (ranks > 1 ? 2 : 1); turn++) {
    idle_rank = turn == 0 ? -1 : ranks - 2;
    run_once(t);
  }
  kr_context_destroy(context);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    printf("ok - %s%s\n", running, is_open ? "" : " # SKIP there is no GPU");
    fflush(stdout);
  }
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv) {
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const char *filter = argc > 1 ? argv[1] : "*";
  for (const test *t = tests; t < tests + test_count; t++) {
    const char *const devices[] = {"cpu", "cuda", "guarded"};
    for (int k = 0; k < t->devices && k < COUNT(devices); k++) {
      run(t, devices[k], filter);
    }
  }
  return MPI_Finalize();
}
