#include "cli/output.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* `dash` is the descriptor that "-" stands for. */
static bool find_file(const char *path, int dash, struct stat *out) {
  return path && (strcmp(path, "-") == 0 ? fstat(dash, out) : stat(path, out)) == 0 &&
         S_ISREG(out->st_mode);
}

kr_status check_output(const char *path, const char *const *inputs, size_t count) {
  struct stat output;
  struct stat input;
  for (size_t k = 0; k < count && find_file(path, STDOUT_FILENO, &output); k++) {
    REQUIRE(!find_file(inputs[k], STDIN_FILENO, &input) || !is_same(&input, &output),
            "%s is an input; write to another file", path);
  }
  return path ? kr_path_check_writable(path) : KR_OK;
}

kr_status check_array_output(const char *path, const char *const *inputs, size_t count) {
  TRY(check_output(path, inputs, count));
  return path ? kr_path_check_format(path, false) : KR_OK;
}

/* Returns the name within the folder. */
static const char *find_folder(const char *path, struct stat *out) {
  const char *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path;
  char folder[PATH_MAX + 1];
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  return stat(folder, out) == 0 ? name : NULL;
}

kr_status check_distinct(const char *first, const char *second) {
  if (!first || !second) {
    return KR_OK;
  }
  struct stat a;
  struct stat b;
  const bool both_exist =
      find_file(first, STDOUT_FILENO, &a) && find_file(second, STDOUT_FILENO, &b);
  const char *name_a = both_exist ? "" : find_folder(first, &a);
  const char *name_b = both_exist ? "" : find_folder(second, &b);
  REQUIRE(!name_a || !name_b || strcmp(name_a, name_b) != 0 || !is_same(&a, &b),
          "two outputs name the same file, %s", first);
  return KR_OK;
}

kr_status refuse_standard_output(const char *path) {
  REQUIRE(!path || strcmp(path, "-") != 0,
          "standard output carries the results; name a file in place of -");
  return KR_OK;
}

kr_status check_picture(const char *path) {
  static const char *const others[] = {".png", ".pdf", ".jpg", ".jpeg", ".eps"};
  const char *ending = path ? strrchr(path, '.') : NULL;
  for (size_t k = 0; ending && k < sizeof others / sizeof *others; k++) {
    REQUIRE(strcasecmp(ending, others[k]) != 0, "--plot is '%s', but it writes only SVG", path);
  }
  return refuse_standard_output(path);
}
