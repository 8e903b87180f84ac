#include "linalg/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/error.h"

static kr_status fail(const kr_output *output) {
  return KR_FAIL(KR_WRITE_ERROR, "%s: cannot write it: %m", output->path);
}

/* Beside the target, since a rename cannot cross file systems. Not mkstemp, which ignores the
   umask. */
static int create_temporary(kr_output *output) {
  const int attempts = 100;
  const char *slash = strrchr(output->target, '/');
  const int folder = slash ? (int)(slash - output->target) + 1 : 0;
  int descriptor = -1;
  errno = EEXIST;
  for (int k = 0; descriptor < 0 && errno == EEXIST && k < attempts; k++) {
    errno = ENAMETOOLONG;
    if (snprintf(output->temporary, PATH_MAX, "%.*s.krait-%d-%d", folder, output->target, gettid(),
                 k) < PATH_MAX) {
      descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
  }
  if (descriptor < 0) {
    output->temporary[0] = '\0';
  }
  return descriptor;
}

static int open_descriptor(kr_output *output) {
  struct stat old;
  const bool exists = stat(output->path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    return open(output->path, O_WRONLY | O_CLOEXEC);
  }
  if (exists && (access(output->path, W_OK) != 0 || !realpath(output->path, output->target))) {
    return -1;
  }
  if (!exists && snprintf(output->target, PATH_MAX, "%s", output->path) >= PATH_MAX) {
    return -1; /* stat has said why */
  }
  const int descriptor = create_temporary(output);
  if (descriptor >= 0 && exists) {
    (void)fchmod(descriptor, old.st_mode & 0777); /* some file systems have no modes to keep */
  }
  return descriptor;
}

kr_status kr_output_open(const char *path, kr_output *out) {
  *out = (kr_output){.path = path, .descriptor = -1};
  KR_REQUIRE(path, "the path is null");
  out->descriptor = open_descriptor(out);
  if (out->descriptor < 0) {
    return fail(out);
  }
  const char *suffix = strrchr(path, '.');
  out->file = gzdopen(out->descriptor, suffix && strcmp(suffix, ".gz") == 0 ? "wb" : "wbT");
  return out->file ? KR_OK : fail(out);
}

kr_status kr_output_print(kr_output *output, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int written = gzvprintf(output->file, format, arguments);
  va_end(arguments);
  return written > 0 ? KR_OK : fail(output);
}

kr_status kr_output_close(kr_output *output, kr_status status) {
  const bool replacing = output->temporary[0] != '\0';
  if (status == KR_OK &&
      (gzflush(output->file, Z_FINISH) != Z_OK || (replacing && fsync(output->descriptor) != 0))) {
    status = fail(output);
  }
  if (output->file) {
    status = gzclose(output->file) != Z_OK && status == KR_OK ? fail(output) : status;
  } else if (output->descriptor >= 0) {
    close(output->descriptor);
  }
  if (replacing && status == KR_OK && rename(output->temporary, output->target) != 0) {
    status = fail(output);
  }
  if (replacing && status != KR_OK) {
    unlink(output->temporary);
  }
  return status;
}
