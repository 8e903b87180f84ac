#include "linalg/files/archive_members.h"

#include <fnmatch.h>
#include <string.h>

typedef struct span {
  const char *text;
  size_t length;
} span;

static span last_part(const char *path, size_t length) {
  const char *slash = memrchr(path, '/', length);
  const char *begin = slash ? slash + 1 : path;
  return (span){begin, length - (size_t)(begin - path)};
}

/* The file's name without its extensions, or empty if they are not a matrix file's. Hidden files,
   such as macOS's ._NAME.mtx, count as empty too. */
static span stem_of(const char *path) {
  const span name = last_part(path, strlen(path));
  const char *const endings = ".@(mtx|rb|hb|[rcpi][suhzr][ae])?(.gz|.bz2|.xz|.zst)";
  const char *dot = strchr(name.text, '.');
  while (dot && fnmatch(endings, dot, FNM_EXTMATCH | FNM_CASEFOLD) != 0) {
    dot = strchr(dot + 1, '.');
  }
  return (span){name.text, dot && *name.text != '.' ? (size_t)(dot - name.text) : 0};
}

/* Whether `name` begins with `start` and then `more`. */
static bool continues(span name, span start, const char *more) {
  return name.length >= start.length + strlen(more) &&
         memcmp(name.text, start.text, start.length) == 0 &&
         memcmp(name.text + start.length, more, strlen(more)) == 0;
}

static bool is_rhs_of(span name, span matrix) {
  return name.length == matrix.length + 2 && continues(name, matrix, "_b");
}

kr_member_role kr_role_of(const char *path) {
  const span stem = stem_of(path);
  const span folder = last_part(path, stem.text > path ? (size_t)(stem.text - path) - 1 : 0);
  if (stem.length == 0) {
    return KR_ROLE_OTHER;
  }
  if (stem.length == folder.length && continues(stem, folder, "")) {
    return KR_ROLE_MATRIX;
  }
  if (folder.length > 0 && continues(stem, folder, "_")) {
    return is_rhs_of(stem, folder) ? KR_ROLE_RHS : KR_ROLE_OTHER;
  }
  return stem.length > 2 && is_rhs_of(stem, (span){stem.text, stem.length - 2}) ? KR_ROLE_RHS
                                                                                : KR_ROLE_MATRIX;
}

bool kr_is_rhs_of(const char *rhs_path, const char *matrix_path) {
  return is_rhs_of(stem_of(rhs_path), stem_of(matrix_path));
}
