#include "linalg/files/contents/size_checks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "linalg/array/shape.h"
#include "linalg/sparse/coordinates.h"

static double container_limit(const char *path) {
  char text[32] = "";
  FILE *file = fopen(path, "re");
  const bool has_number = file && fgets(text, sizeof text, file) && *text >= '1' && *text <= '9';
  if (file) {
    (void)fclose(file);
  }
  return has_number ? (double)strtoull(text, NULL, 10) : INFINITY;
}

static double most_memory(void) {
  struct rlimit addresses = {RLIM_INFINITY, 0};
  struct rlimit data = addresses;
  (void)getrlimit(RLIMIT_AS, &addresses);
  (void)getrlimit(RLIMIT_DATA, &data);
  const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  const double container = fmin(container_limit("/sys/fs/cgroup/memory.max"),
                                container_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
  return fmin(fmin(machine, container), fmin((double)addresses.rlim_cur, (double)data.rlim_cur));
}

kr_status kr_check_memory(const char *what, double bytes) {
  const double not_worth_asking = 1e7;
  const double limit = bytes > not_worth_asking ? most_memory() : INFINITY;
  if (bytes > limit) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "%s needs at least %.0f MB of memory, and this process can have %.0f MB", what,
                   bytes / 1e6, limit / 1e6);
  }
  return KR_OK;
}

static kr_status check_memory_at(kr_location where, const kr_file *file, const char *what,
                                 double bytes) {
  const kr_status status = kr_check_memory(what, bytes / file->ranks);
  if (status != KR_OK) {
    kr_record_error_at(where, "%s", kr_last_error());
  }
  return status;
}

kr_status kr_check_sizes(kr_location where, const kr_file *file, bool has_symmetry) {
  const double vectors_on_each_side = 4; /* no method needs fewer */
  char size[64];
  snprintf(size, sizeof size, "the size, %" PRId64 "x%" PRId64 ",", file->rows, file->cols);
  KR_EXPECT(where,
            kr_min(file->rows, file->cols) >= 0 && kr_max(file->rows, file->cols) <= KR_MAX_INDEX,
            "%s is beyond the limit of %d for each side", size, KR_MAX_INDEX);
  KR_EXPECT(where, !has_symmetry || file->rows == file->cols,
            "the size is %" PRId64 "x%" PRId64 ", but a matrix with a symmetry must be square",
            file->rows, file->cols);
  return check_memory_at(
      where, file, size,
      vectors_on_each_side * (double)((file->rows + file->cols) * kr_dtype_size(file->dtype)));
}

kr_status kr_check_count(kr_location where, const kr_stream *stream, const kr_file *file,
                         int64_t entries) {
  KR_EXPECT(where, entries <= KR_MAX_INDEX,
            "the header claims %" PRId64 " entries; the limit is %d", entries, KR_MAX_INDEX);
  const int64_t shortest_entry = 2; /* bytes: a digit, and a blank or a line's end */
  if (stream && stream->size >= 0 && entries > stream->size / shortest_entry) {
    return KR_OK; /* the file is too short for them, which reading it will show */
  }
  char claim[64];
  snprintf(claim, sizeof claim, "the header's claim of %" PRId64 " entries", entries);
  const int64_t indices = file->has_entries ? 2 * (int64_t)sizeof(int32_t) : 0;
  const int64_t each = kr_dtype_size(file->dtype) + indices;
  return check_memory_at(where, file, claim, (double)(entries * each));
}
