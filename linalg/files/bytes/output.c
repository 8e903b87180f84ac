#include "linalg/files/bytes/output.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/base/error.h"
#include "krait/file.h"

static kr_status fail(const kr_output *output) {
  return KR_FAIL(errno == ENOMEM ? KR_OUT_OF_MEMORY : KR_WRITE_ERROR, "%s: cannot write it: %m",
                 output->path);
}

static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

/* Whether a path of this length fits in PATH_MAX. If not, errno says so. */
static bool fits(int length) {
  errno = ENAMETOOLONG;
  return length < PATH_MAX;
}

/* Not realpath, which fails if the last link leads to a file that is yet to be made. */
static bool follow_links(const char *path, char target[PATH_MAX]) {
  const int most_links = 40;
  bool is_sound = fits(snprintf(target, PATH_MAX, "%s", path));
  for (int k = 0; is_sound && k < most_links; k++) {
    char link[PATH_MAX] = "";
    if (readlink(target, link, sizeof link - 1) < 0) {
      return true;
    }
    const int kept = *link == '/' ? 0 : folder_length(target);
    is_sound = fits(kept + snprintf(target + kept, (size_t)(PATH_MAX - kept), "%s", link));
  }
  return false;
}

/* Creates it beside the target, since a rename cannot cross file systems. mkstemp would not give a
   new file the mode that the umask asks for. */
static bool create_temporary(kr_output *output, mode_t mode) {
  const int attempts = 100;
  char *name = output->temporary;
  errno = EEXIST;
  for (int k = 0; errno == EEXIST && k < attempts; k++) {
    const int length = snprintf(name, PATH_MAX, "%.*s.krait-%d-%d", folder_length(output->target),
                                output->target, gettid(), k);
    output->descriptor =
        fits(length) ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode) : -1;
    if (output->descriptor >= 0) {
      return true;
    }
  }
  *name = '\0';
  return false;
}

/* Replacing the file that standard output or error goes to, as /dev/stdout may name it, would lose
   all else that goes there. */
static int find_standard_stream(const struct stat *file) {
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
    struct stat stream;
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev &&
        stream.st_ino == file->st_ino) {
      return descriptor;
    }
  }
  return -1;
}

/* A trial does not open a FIFO, since closing it would give its reader an end of file. */
static bool open_descriptor(kr_output *output, bool is_trial) {
  if (strcmp(output->path, "-") == 0) {
    return (output->descriptor = dup(STDOUT_FILENO)) >= 0;
  }
  struct stat old;
  const bool exists = stat(output->path, &old) == 0;
  if (exists && find_standard_stream(&old) >= 0) {
    return (output->descriptor = dup(find_standard_stream(&old))) >= 0;
  }
  if (exists ? access(output->path, W_OK) != 0 : errno != ENOENT || !*output->path) {
    return false;
  }
  if (exists && !S_ISREG(old.st_mode)) {
    return (is_trial && S_ISFIFO(old.st_mode)) ||
           (output->descriptor = open(output->path, O_WRONLY | O_CLOEXEC)) >= 0;
  }
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  if (!follow_links(output->path, output->target) || !create_temporary(output, mode)) {
    return false;
  }
  if (exists) {
    (void)fchmod(output->descriptor, mode); /* undoes the umask; some file systems have no modes */
  }
  return true;
}

static kr_status start(const char *path, bool is_trial, kr_output *out) {
  *out = (kr_output){.path = path, .descriptor = -1};
  KR_REQUIRE(path, "the path is null");
  KR_REQUIRE(fnmatch("*.@(bz2|xz|zst|zip|tar|tar.gz|tgz)", path, FNM_EXTMATCH | FNM_CASEFOLD) != 0,
             "%s: Krait writes only plain text, or gzip of it for a name that ends in .gz; it "
             "makes no archives",
             path);
  return open_descriptor(out, is_trial) ? KR_OK : fail(out);
}

kr_status kr_output_open(const char *path, kr_output *out) {
  KR_TRY(start(path, false, out));
  const bool compresses = fnmatch("*.gz", path, FNM_CASEFOLD) == 0;
  errno = ENOMEM; /* zlib leaves it alone when that is the reason */
  out->file = gzdopen(out->descriptor, compresses ? "wb" : "wbT");
  return out->file ? KR_OK : fail(out);
}

kr_status kr_output_write(kr_output *output, const char *text, size_t length) {
  return gzfwrite(text, 1, length, output->file) == length ? KR_OK : fail(output);
}

/* A file that is to replace another must first be on the disk. */
static bool flush(kr_output *output) {
  return gzflush(output->file, Z_FINISH) == Z_OK &&
         (!*output->temporary || fsync(output->descriptor) == 0);
}

kr_status kr_output_close(kr_output *output, kr_status status) {
  status = status == KR_OK && !flush(output) ? fail(output) : status;
  if (output->file) {
    status = gzclose(output->file) != Z_OK && status == KR_OK ? fail(output) : status;
  } else if (output->descriptor >= 0) {
    close(output->descriptor);
  }
  if (*output->temporary && status == KR_OK && rename(output->temporary, output->target) != 0) {
    status = fail(output);
  }
  if (*output->temporary && status != KR_OK) {
    unlink(output->temporary);
  }
  return status;
}

kr_status kr_text_write(const char *text, const char *path) {
  KR_REQUIRE(text, "kr_text_write: the text is null");
  kr_output output;
  const kr_status status = kr_output_open(path, &output);
  return kr_output_close(&output, status ? status : kr_output_write(&output, text, strlen(text)));
}

kr_status kr_path_check_writable(const char *path) {
  kr_output output;
  const kr_status status = start(path, true, &output);
  (void)kr_output_close(&output, KR_WRITE_ERROR); /* which discards it */
  return status;
}
