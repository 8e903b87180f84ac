/* Entries with no header, as MATLAB's spconvert takes them. The largest indices give the sizes. */
#include "linalg/array/shape.h"
#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/triplets.h"
#include "linalg/files/text/fields.h"

typedef struct first_line {
  int64_t row, col;
  double parts[2];
  int count; /* of parts */
} first_line;

static kr_status read_first_line(kr_lines *lines, const kr_read_settings *settings,
                                 first_line *out) {
  kr_commas commas = {.mark = (kr_decimal_mark)settings->decimal, .fields = 3};
  kr_fields line;
  KR_TRY(kr_next_fields(lines, &commas, &line));
  const bool has_heading =
      line.line && settings->heading != KR_SAID_NO &&
      (settings->heading == KR_SAID_YES || kr_is_letter(*kr_skip_blanks(line.line)));
  KR_TRY(has_heading ? kr_next_fields(lines, &commas, &line) : KR_OK);
  KR_EXPECT(lines->location, line.line, "the file is empty, but for blanks and comments");
  KR_TRY(kr_take_count(&line, "the row index", &out->row));
  KR_TRY(kr_take_count(&line, "the column index", &out->col));
  KR_EXPECT(line.location, settings->zero_based || kr_min(out->row, out->col) > 0,
            "an index is 0; pass --zero-based if this file counts from 0");
  do {
    KR_TRY(kr_take_real(&line, "the value", kr_dtype_to_read(settings, false),
                        &out->parts[out->count++]));
  } while (out->count < 2 && kr_has_field(line.rest));
  KR_TRY(kr_take_end(&line, "the entry"));
  return kr_commas_conclude(&commas, lines->location.name);
}

/* Many programs begin with a line of the sizes and the number of entries. An entry can look so too,
   if it is in the last corner and its value could count the entries of such a matrix. */
static kr_status holds_sizes(const kr_file *file, const kr_read_settings *settings,
                             const first_line *first, bool *out) {
  const double value = first->parts[0];
  double others = (double)file->entries.count;
  KR_TRY(kr_allreduce_sum(file->context, &others, sizeof others));
  const bool bounds_others =
      others > 1 && first->count == 1 && first->row >= file->rows && first->col >= file->cols;
  const bool could_count =
      value == floor(value) && 2 * value >= (double)kr_min(first->row, first->col);
  *out = bounds_others && value == others;
  KR_EXPECT(kr_whole_of(file),
            *out || !bounds_others || !could_count || settings->heading != KR_UNSAID,
            "its first line may give the sizes and %.0f entries, but %.0f follow; pass --heading "
            "no if it is an entry",
            value, others);
  return KR_OK;
}

kr_status kr_read_bare_triplets(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  first_line first = {0};
  KR_TRY(read_first_line(lines, settings, &first));
  const kr_listing listing = {2, first.count, .entries = KR_UNCOUNTED,
                              .base = !settings->zero_based};
  kr_file_begin(file, kr_dtype_to_read(settings, first.count == 2), true);
  file->rows = file->cols = KR_MAX_INDEX;
  KR_TRY(kr_read_triplets(lines, settings, &listing, file));
  KR_TRY(kr_fit_sizes(file));

  bool is_header = false;
  KR_TRY(holds_sizes(file, settings, &first, &is_header));
  const int64_t past = is_header ? 0 : 1 - listing.base;
  file->rows = kr_max(file->rows, first.row + past);
  file->cols = kr_max(file->cols, first.col + past);
  KR_TRY(kr_check_sizes(kr_whole_of(file), file, false));
  return is_header
             ? kr_file_warn(file, "its first line is taken as the sizes and the number of entries")
             : kr_file_put(file, first.row - listing.base, first.col - listing.base,
                           (kr_complex){first.parts[0], first.parts[1]});
}
