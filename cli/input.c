#include "cli/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/text.h"

static kr_status add_choice(const flag *f, const char *option, const char *value, reading *out) {
  char choices[64];
  char wanted[64];
  snprintf(choices, sizeof choices, "|%s|", f->value);
  snprintf(wanted, sizeof wanted, "|%s|", value ? value : "auto");
  REQUIRE(strstr(choices, wanted) && (!value || !strchr(value, '|')),
          "%s is '%s'; it must be one of %s", f->name, value, f->value);
  append(out->options, sizeof out->options, " %s=%s", option, value ? value : "auto");
  return KR_OK;
}

kr_status choose_reading(const char *const *values, bool single, int threads, reading *out) {
  static const flag flags[] = {READING_FLAGS(0)};
  const char *const options[] = {[READ_DECIMAL] = "decimal", "format", "heading", "row_labels"};
  snprintf(out->options, sizeof out->options, "role=other precision=%s zero_based=%s",
           single ? "single" : "double", values[READ_ZERO_BASED] ? "true" : "false");
  if (threads > 0) {
    append(out->options, sizeof out->options, " threads=%d", threads);
  }
  for (int k = READ_DECIMAL; k <= READ_ROW_LABELS; k++) {
    TRY(add_choice(&flags[k], options[k], values[k], out));
  }
  return KR_OK;
}

reading reading_for(reading how, const char *role, const char *variable, const char *rhs_variable) {
  append(how.options, sizeof how.options, " role=%s", role);
  if (variable) {
    append(how.options, sizeof how.options, " variable=%.100s", variable);
  }
  if (rhs_variable) {
    append(how.options, sizeof how.options, " rhs_variable=%.100s", rhs_variable);
  }
  return how;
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
