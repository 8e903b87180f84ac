/* What Octave's `save -text` writes: for each variable some lines of "# key: value", and then its
   numbers. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "linalg/array/buffer.h"
#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/triplets.h"
#include "linalg/files/formats/variables.h"
#include "linalg/files/text/fields.h"

/* What follows "# key: ", or null. */
static const char *value_of(const char *line, const char *key) {
  const char *end =
      kr_starts_comment(*line) ? kr_skip_spelling(kr_skip_spaces(line + 1), key) : NULL;
  return end && *end == ':' ? kr_skip_spaces(end + 1) : NULL;
}

bool kr_is_octave(const kr_lines *lines) {
  const char *line = lines->next;
  line = kr_starts_comment(*line) && !value_of(line, "name") ? kr_line_after(line) : line;
  return line < lines->end && value_of(line, "name") && kr_line_after(line) < lines->end &&
         value_of(kr_line_after(line), "type");
}

typedef struct reader {
  kr_lines *lines;
  const kr_read_settings *settings;
  kr_commas commas;
  char type[KR_NAME_BYTES];
  bool is_not_finite; /* the variable, whose other rows are then passed over */
} reader;

static void copy_value(const char *value, char out[KR_NAME_BYTES]) {
  snprintf(out, KR_NAME_BYTES, "%.*s", (int)kr_min(kr_end_of_line(value) - value, KR_NAME_BYTES),
           value);
}

/* `*out` is left alone unless the next line has that key. */
static kr_status take_key(reader *r, const char *key, int64_t *out) {
  KR_TRY(kr_lines_fill(r->lines));
  const char *value = r->lines->next < r->lines->end ? value_of(r->lines->next, key) : NULL;
  kr_fields line = {.rest = value, .commas = &r->commas};
  KR_TRY(value ? kr_lines_next(r->lines, &line.line) : KR_OK);
  line.location = r->lines->location;
  return value ? kr_take_count(&line, key, out) : KR_OK;
}

static kr_status take_value(const reader *r, kr_fields *line, const kr_file *file,
                            kr_complex *out) {
  *out = (kr_complex){0, 0};
  KR_TRY(kr_take_real(line, "a value", file->dtype, &out->re));
  r->lines->numbers++;
  return kr_is_complex(file->dtype)
             ? kr_take_real(line, "the imaginary part", file->dtype, &out->im)
             : KR_OK;
}

/* Octave writes Inf, NaN and NA. */
static bool has_non_finite(const char *line) {
  const size_t length = (size_t)(kr_end_of_line(line) - line);
  return memchr(line, 'I', length) || memchr(line, 'N', length);
}

/* A full matrix has a row on each line, and a diagonal one an element. */
static kr_status read_rows(reader *r, bool is_diagonal, kr_file *file) {
  const int64_t count = is_diagonal      ? kr_min(file->rows, file->cols)
                        : file->cols > 0 ? file->rows
                                         : 0;
  file->is_by_rows = !is_diagonal;
  for (int64_t row = 0; row < count; row++) {
    kr_fields line;
    KR_TRY(kr_next_fields(r->lines, &r->commas, &line));
    KR_EXPECT(r->lines->location, line.line, "the file ends after %" PRId64 " of %" PRId64 " rows",
              row, count);
    r->is_not_finite = has_non_finite(line.line);
    if (r->is_not_finite) {
      return KR_OK;
    }
    for (int64_t col = is_diagonal ? row : 0; col < (is_diagonal ? row + 1 : file->cols); col++) {
      kr_complex value;
      KR_TRY(take_value(r, &line, file, &value));
      KR_TRY(kr_file_put(file, row, col, value));
    }
    KR_TRY(kr_take_end(&line, "the row"));
  }
  return KR_OK;
}

/* An array of integers gives its sizes after "ndims", and its elements down the columns. */
static kr_status read_sizes(reader *r, int64_t *axes, int64_t *entries, kr_file *file) {
  file->rows = file->cols = strstr(r->type, "scalar") ? 1 : -1;
  KR_TRY(take_key(r, "ndims", axes));
  KR_TRY(take_key(r, "nnz", entries));
  KR_TRY(take_key(r, "rows", &file->rows));
  KR_TRY(take_key(r, "columns", &file->cols));
  if (*axes == 2) {
    kr_fields line;
    KR_TRY(kr_next_fields(r->lines, &r->commas, &line));
    KR_EXPECT(r->lines->location, line.line, "the file ends before the sizes");
    KR_TRY(kr_take_count(&line, "the number of rows", &file->rows));
    KR_TRY(kr_take_count(&line, "the number of columns", &file->cols));
  }
  return KR_OK;
}

static kr_status read_variable(reader *r, const char *name, kr_list *variables,
                               const kr_file *whole) {
  const bool is_sparse = strstr(r->type, "sparse") != NULL;
  const bool is_diagonal = strstr(r->type, "diagonal") != NULL;
  int64_t axes = 0;
  kr_listing listing = {2 * is_sparse, 1 + (strstr(r->type, "complex") != NULL), .entries = -1,
                        .base = 1, .has_more = true};
  kr_file sizes = {0};
  KR_TRY(read_sizes(r, &axes, &listing.entries, &sizes));
  if (axes > 2) {
    return KR_OK;
  }
  KR_EXPECT(r->lines->location,
            sizes.rows >= 0 && sizes.cols >= 0 && (listing.entries >= 0 || !is_sparse),
            "%s lacks its sizes", name);

  kr_file *file = NULL;
  KR_TRY(kr_start_variable(variables, whole, name, &file));
  kr_file_begin(file, kr_dtype_to_read(r->settings, listing.parts == 2), is_sparse || is_diagonal);
  file->rows = sizes.rows;
  file->cols = sizes.cols;
  KR_TRY(kr_check_sizes(r->lines->location, file, false));
  listing.entries = is_sparse     ? listing.entries
                    : is_diagonal ? file->rows
                                  : file->rows * file->cols;
  KR_TRY(kr_check_count(r->lines->location, r->lines->stream, file, listing.entries));
  return is_sparse || axes == 2 ? kr_read_triplets(r->lines, r->settings, &listing, file)
                                : read_rows(r, is_diagonal, file);
}

static bool is_numeric(const char *type) {
  const char *last = strrchr(type, ' ') ? strrchr(type, ' ') + 1 : type;
  return (strcmp(last, "matrix") == 0 || strcmp(last, "scalar") == 0) &&
         !strstr(type, "permutation") && !strstr(type, "null");
}

/* Any other variable is passed over, and a struct's fields come as variables of their own. */
kr_status kr_read_octave(kr_lines *lines, const kr_read_settings *given, kr_file *file) {
  kr_read_settings settings = *given;
  settings.decimal = KR_MARK_POINT;
  reader r = {lines, &settings, .commas.mark = KR_MARK_POINT};
  KR_SCOPED(kr_variables_end) kr_list variables = {0};
  char name[KR_NAME_BYTES] = "";
  bool is_within_other = false;
  for (const char *line = ""; line;) {
    KR_TRY(kr_lines_next(lines, &line));
    if (line && value_of(line, "name")) {
      copy_value(value_of(line, "name"), name);
    } else if (line && value_of(line, "type")) {
      copy_value(value_of(line, "type"), r.type);
      const int64_t before = variables.count;
      r.is_not_finite = false;
      KR_TRY(is_numeric(r.type) ? read_variable(&r, name, &variables, file) : KR_OK);
      is_within_other = variables.count == before || r.is_not_finite;
      if (r.is_not_finite) {
        ((kr_variable *)variables.items)[before].is_not_finite = true;
      }
    } else {
      KR_EXPECT(lines->location, !line || is_within_other || !kr_has_field(line),
                "%s has more numbers than its sizes say", name);
    }
  }
  return kr_choose_variables(&variables, given, (kr_variable_reader){0}, file);
}
