/* Every format and wrapping. What is accepted must be a sound matrix. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

static void check(kr_file *file) {
  kr_file_info info;
  HOLDS(kr_file_describe(file, &info) == KR_OK);
  kr_array array;
  HOLDS(info.rows * info.cols > 10000 || kr_file_array(file, &array) == KR_OK);

  kr_sparse a;
  if (kr_file_sparse(file, &a) == KR_OK) {
    int64_t position = 0;
    HOLDS(kr_find_nonfinite(&a.values, &position, NULL) == KR_OK && position < 0);
    kr_operator *op = NULL;
    a.symmetry = a.one_triangle ? KR_SYMMETRIC : KR_GENERAL;
    HOLDS(a.rows > 10000 || a.cols > 10000 || kr_operator_sparse(NULL, &a, &op) == KR_OK);
    kr_operator_destroy(op);
  }
  if (info.rhs) {
    check(info.rhs);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const options[] = {NULL,
                                        "precision=single zero_based=true",
                                        "decimal=comma",
                                        "decimal=point",
                                        "format=triplets",
                                        "role=rhs heading=yes row_labels=yes"};
  if (size > 7 && memcmp(data, "MATLAB ", 7) == 0) {
    return -1; /* which matio parses */
  }
  const int descriptor = memfd_create("input", 0);
  HOLDS(write(descriptor, data, size) == (ssize_t)size);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  for (int k = 0; k < 2; k++) {
    kr_file *file = NULL;
    const kr_status status = kr_file_read(path, options[k * (1 + size % 5)], &file);
    if (status == KR_OK) {
      check(file);
    } else {
      HOLDS(status != KR_INVALID_ARGUMENT && strncmp(kr_last_error(), path, strlen(path)) == 0);
    }
    kr_file_destroy(file);
  }
  close(descriptor);
  return 0;
}
