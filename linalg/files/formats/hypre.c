/* What HYPRE_IJMatrixPrint and HYPRE_IJVectorPrint write: a file for each rank, NAME.00000 and on.
   Each begins with the first and the last of its rows and, for a matrix, of its columns. */
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "linalg/array/shape.h"
#include "linalg/files/bytes/layers.h"
#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/triplets.h"
#include "linalg/files/text/fields.h"

enum { DIGITS = 5 }; /* of the rank in a name */

typedef struct ranges {
  int count; /* of numbers on the line: 4, 2, or anything else if this is no such file */
  int64_t bounds[4];
} ranges;

/* The whole numbers with which a line begins; `rest` gets what follows them. */
static ranges numbers_on(const char *line, const char **rest) {
  ranges r = {0};
  for (*rest = line; r.count < 4; r.count++) {
    char *end = NULL;
    const char *text = kr_skip_spaces(*rest);
    r.bounds[r.count] = kr_is_digit(text[*text == '-']) ? strtoll(text, &end, 10) : 0;
    if (!end || !kr_ends_plain_field(*end) || r.bounds[r.count] < -1 ||
        r.bounds[r.count] >= KR_MAX_INDEX) {
      break;
    }
    *rest = end;
  }
  return r;
}

static ranges ranges_on(const char *line) {
  const char *rest = NULL;
  const ranges r = numbers_on(line, &rest);
  return kr_ends_line(*kr_skip_spaces(rest)) ? r : (ranges){0};
}

/* A vector could be a table of two columns, so it must have a rank in its name, or be long enough
   for its numbering to be no chance. */
bool kr_is_hypre(const kr_lines *lines) {
  const int enough = 4;
  const ranges r = ranges_on(lines->next);
  const char *line = kr_line_after(lines->next);
  if (r.count != 2 || r.bounds[0] > r.bounds[1]) {
    return r.count == 4 && r.bounds[0] <= r.bounds[1] && line < lines->end &&
           kr_shape_of_line(line).groups == 3;
  }
  int64_t next = r.bounds[0];
  for (const char *rest = NULL; line < lines->end; line = kr_line_after(line), next++) {
    const ranges own = numbers_on(line, &rest);
    if (own.count == 0 || own.bounds[0] != next || kr_shape_of_line(line).groups != 2) {
      return false;
    }
  }
  return next - r.bounds[0] >= enough ||
         (next > r.bounds[0] && fnmatch("*.0000[0-9]", lines->location.name, 0) == 0);
}

/* `whole` has the ranges of the parts so far. */
static kr_status read_part(kr_lines *lines, const kr_read_settings *settings, ranges *whole,
                           kr_file *file) {
  const char *line = NULL;
  KR_TRY(kr_lines_next(lines, &line));
  const ranges r = line ? ranges_on(line) : (ranges){0};
  KR_EXPECT(lines->location,
            r.count == whole->count && r.bounds[0] == whole->bounds[1] + 1 &&
                r.bounds[1] >= whole->bounds[1],
            "this is not the part of hypre's file that goes on from row %" PRId64
            "; it may be left from a run with more ranks",
            whole->bounds[1] + 1);
  whole->bounds[1] = r.bounds[1];
  whole->bounds[3] = kr_max(whole->bounds[3], r.bounds[3]);
  const kr_listing listing = {
      r.count / 2, 1, .entries = r.count == 2 ? r.bounds[1] - r.bounds[0] + 1 : KR_UNCOUNTED,
      .base = (int)whole->bounds[0]};
  KR_TRY(kr_read_triplets(lines, settings, &listing, file));
  return kr_warn_if_cut(lines, file);
}

static kr_status read_part_at(const char *path, const kr_read_settings *settings, ranges *whole,
                              kr_file *file) {
  kr_stream *stream = NULL;
  kr_status status = kr_open_for_reading(path, settings, &stream);
  if (status == KR_OK) {
    kr_lines lines = kr_lines_on(stream);
    status = read_part(&lines, settings, whole, file);
    free(lines.buffer);
  }
  kr_stream_close(stream);
  return status;
}

static kr_status read_later_parts(const char *first, const kr_read_settings *settings,
                                  ranges *whole, kr_file *file) {
  bool exists = fnmatch("*.00000", first, 0) == 0;
  for (int part = 1; exists; part++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%0*d", (int)strlen(first) - DIGITS, first, DIGITS, part);
    exists = file->rank == 0 && access(path, F_OK) == 0;
    KR_TRY(kr_allreduce_or(file->context, &exists));
    KR_TRY(exists ? read_part_at(path, settings, whole, file) : KR_OK);
  }
  return KR_OK;
}

kr_status kr_read_hypre(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  ranges whole = ranges_on(lines->next);
  const int64_t base = whole.bounds[0];
  KR_EXPECT(
      lines->location, (base == 0 || base == 1) && (whole.count == 2 || whole.bounds[2] == base),
      "this is hypre's file for the rows from %" PRId64 " on; name the first part, NAME.00000",
      base);
  kr_file_begin(file, kr_dtype_to_read(settings, false), true);
  file->rows = file->cols = KR_MAX_INDEX;
  whole.bounds[1] = base - 1;
  KR_TRY(read_part(lines, settings, &whole, file));
  KR_TRY(read_later_parts(lines->location.name, settings, &whole, file));
  lines->lacks_line_end = false; /* read_part has warned of that */

  KR_TRY(kr_fit_sizes(file));
  const int64_t rows = whole.bounds[1] + 1 - base;
  const int64_t cols = whole.count == 2 ? 1 : whole.bounds[3] + 1 - base;
  KR_EXPECT(kr_whole_of(file), file->rows <= rows && file->cols <= cols,
            "it has entries beyond %" PRId64 "x%" PRId64
            "; hypre writes a part for each rank, and "
            "all must lie beside the first, as NAME.00001 and on",
            rows, cols);
  file->rows = rows;
  file->cols = cols;
  return kr_check_sizes(kr_whole_of(file), file, false);
}
