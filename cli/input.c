#include "cli/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/text.h"

kr_status choose_reading(const char *zero_based, const char *decimal, bool single, int threads,
                         reading *out) {
  decimal = decimal ? decimal : "auto";
  REQUIRE(strcmp(decimal, "auto") == 0 || strcmp(decimal, "point") == 0 ||
              strcmp(decimal, "comma") == 0,
          "--decimal is '%s'; it must be auto, point or comma", decimal);
  snprintf(out->options, sizeof out->options, "precision=%s zero_based=%s decimal=%s%s%.0d",
           single ? "single" : "double", zero_based ? "true" : "false", decimal,
           threads > 0 ? " threads=" : "", threads);
  return KR_OK;
}

int64_t keep_blocks_whole(const char *solver_options, reading *how) {
  const int64_t any_node = 60; /* which 1 to 6 unknowns divide */
  int64_t size = 0;
  for (const char *c = solver_options; (c = strstr(c, "block_size=")); c++) {
    size = (int64_t)strtod(strchr(c, '=') + 1, NULL);
  }
  append(how->options, sizeof how->options, " block_size=%" PRId64, size > 0 ? size : any_node);
  return size;
}

bool is_dash(const char *path) {
  return path && strcmp(path, "-") == 0;
}

kr_status check_standard_input(const char *const *paths, size_t count) {
  int dashes = 0;
  for (size_t k = 0; k < count; k++) {
    dashes += is_dash(paths[k]);
  }
  REQUIRE(dashes < 2, "only one file can come from standard input");
  return KR_OK;
}

static kr_status describe(const kr_file *file, kr_file_info *info) {
  TRY(kr_file_describe(file, info));
  if (*info->warning) {
    print_plain(stderr, "Warning: %s.", info->warning);
  }
  return KR_OK;
}

kr_status read_input(const char *path, const reading *how, const extent *rows, kr_file **file,
                     kr_file_info *info) {
  TRY(read_rows(path, how->options, rows, file));
  TRY(describe(*file, info));
  return info->rhs ? describe(info->rhs, &(kr_file_info){0}) : KR_OK;
}
