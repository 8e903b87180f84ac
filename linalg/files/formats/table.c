/* A plain table of real numbers, as a spreadsheet, numpy.savetxt or a loop of prints leaves it. */
#include <inttypes.h>

#include "linalg/array/shape.h"
#include "linalg/files/formats/formats.h"
#include "linalg/files/text/fields.h"
#include "linalg/sparse/coordinates.h"

typedef struct heading {
  bool exists, has_comma;
  bool has_number;  /* so that it may be a row with a bad first cell */
  bool is_indented; /* by a tab */
  bool labels_rows; /* its first cell is empty, as pandas and R leave it above the row labels */
} heading;

/* Whether a field is meant as a number, though it may be a bad one such as $14 or NA. */
static bool is_numeric(const char *field) {
  static const char *const words[] = {"nan", "inf", "infinity", "na", "n/a"};
  const char *c = field;
  while (!kr_ends_field(*c) && !kr_is_digit(*c) && !kr_is_letter(*c)) {
    c++;
  }
  bool is_word = false;
  for (size_t k = 0; k < sizeof words / sizeof *words; k++) {
    const char *end = kr_skip_spelling(c, words[k]);
    is_word |= end && kr_ends_field(*end);
  }
  return is_word || kr_is_digit(*c) || *field == '*' || kr_is_failed_cell(field);
}

static bool begins_with_number(const char *line) {
  return is_numeric(kr_skip_blanks(line));
}

static heading describe_heading(const char *line) {
  heading h = {.exists = true,
               .is_indented = *line == '\t',
               .labels_rows = kr_is_separator(*kr_skip_blanks(line))};
  bool is_quoted = false;
  for (const char *c = line; !kr_ends_line(*c); c++) {
    is_quoted ^= *c == '"';
    h.has_comma |= *c == ',' && !is_quoted;
    h.has_number |= !is_quoted && (kr_is_separator(*c) || *c == '\t') && begins_with_number(c + 1);
  }
  return h;
}

/* Leaves `line` at the first row. */
static kr_status skip_heading(kr_lines *lines, kr_commas *commas, kr_fields *line, heading *out) {
  KR_TRY(kr_next_fields(lines, commas, line));
  KR_EXPECT(lines->location, line->line, "the file is empty, but for blanks and comments");
  const kr_location first = lines->location;
  KR_EXPECT(
      first, *kr_skip_blanks(line->line) != '<',
      "this is not a Matrix Market file, but a web page or XML; its download may have failed");
  for (int k = 0; k < KR_TITLE_LINES && line->line && !begins_with_number(line->line); k++) {
    *out = describe_heading(line->line);
    KR_TRY(kr_next_fields(lines, commas, line));
  }
  KR_EXPECT(first, line->line && begins_with_number(line->line),
            "this is not a Matrix Market file, which begins with %%%%MatrixMarket; nor is it "
            "Harwell-Boeing, or a table of numbers");
  out->labels_rows |= out->is_indented && *line->line != '\t';
  return KR_OK;
}

/* "14,5" on a line of its own is one number or two. The heading or another buffered line
   decides. */
static kr_status settle_commas(const kr_lines *lines, const kr_fields *first, heading h) {
  kr_commas *commas = first->commas;
  const kr_line_shape top = kr_shape_of_line(first->line);
  commas->fields = top.groups;
  if (commas->mark != KR_MARK_UNKNOWN || commas->fields > 1) {
    return KR_OK;
  }
  KR_EXPECT(
      first->location,
      !h.exists || h.has_comma || !kr_begins_with_thousands(first->line) || top.could_be_decimal,
      "the comma of '%.*s' may group thousands; take it out, or pass --decimal point if it "
      "parts two columns",
      kr_quoted_length(first->line), first->line);

  bool is_one_column = h.exists && !h.has_comma;
  bool has_columns = h.has_comma;
  for (const char *line = first->line; line < lines->end; line = kr_line_after(line)) {
    const kr_line_shape shape = kr_shape_of_line(line);
    is_one_column |= shape.commas_are_inside || (shape.groups > 0 && shape.commas == 0);
    has_columns |= !shape.commas_are_inside && !shape.could_be_decimal;
  }
  if (!is_one_column && !has_columns) {
    return kr_refuse_unclear_comma(first->location, first->line);
  }
  commas->mark = has_columns && top.commas > 0 ? KR_MARK_POINT : KR_MARK_UNKNOWN;
  return KR_OK;
}

/* A hash of the line's runs of tabs. A run may align columns or may hold empty cells, so all rows
   must have the same runs. */
static uint64_t pattern_of_tabs(const char *line) {
  uint64_t pattern = 0;
  for (const char *c = line; kr_has_field(c);) {
    uint64_t tabs = c == line;
    for (; kr_ends_field(*c); c++) {
      tabs += *c == '\t';
    }
    pattern = 31 * pattern + (tabs > 1 ? tabs : 0);
    while (!kr_ends_field(*c)) {
      c++;
    }
  }
  return pattern;
}

static kr_status check_row(const kr_fields *line, uint64_t tabs) {
  KR_EXPECT(line->location, line->line[strcspn(line->line, "(%#\r\n")] != '(',
            "parentheses may mark a complex or a negative number, and a table has only plain real "
            "ones; for complex numbers put a Matrix Market banner and the sizes above it");
  KR_EXPECT(line->location, pattern_of_tabs(line->line) == tabs,
            "a value may be missing: this row's tabs are not where the first row has them");
  return KR_OK;
}

/* Whether the first column looks like indices: whole numbers, from 0 or 1 to n. */
typedef struct numbering {
  double first;
  bool holds;
} numbering;

static void follow(numbering *n, int64_t row, double value) {
  *n = row == 0 ? (numbering){value, value == 0 || value == 1} : *n;
  n->holds &= value == n->first + (double)row;
}

static kr_status read_row(kr_fields *line, heading h, numbering *n, kr_file *file) {
  int64_t label = 0;
  KR_TRY(h.labels_rows ? kr_take_count(line, "the row's label", &label) : KR_OK);
  int64_t count = 0;
  for (; kr_has_field(line->rest); count++) {
    kr_complex value = {0, 0};
    KR_TRY(kr_take_real(line, "a value", file->dtype, &value.re));
    KR_TRY(kr_file_add_element(file, file->rows, count, value));
    if (count == 0) {
      follow(n, file->rows, value.re);
    }
  }
  file->cols = file->rows++ == 0 ? count : file->cols;
  KR_EXPECT(line->location, count == file->cols,
            "this row has %" PRId64 " numbers, but the first has %" PRId64, count, file->cols);
  return KR_OK;
}

kr_status kr_read_table(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  kr_file_begin(file, kr_dtype_to_read(settings, false), false);
  file->is_table = true;
  kr_commas commas = {.mark = (kr_decimal_mark)settings->decimal};
  kr_fields line;
  heading h = {0};
  numbering n = {0};
  KR_TRY(skip_heading(lines, &commas, &line, &h));
  KR_TRY(settle_commas(lines, &line, h));
  KR_TRY(h.has_number && !h.labels_rows
             ? kr_file_warn(file,
                            "the line above its first row has numbers, but is taken as a heading")
             : KR_OK);
  for (const uint64_t tabs = pattern_of_tabs(line.line); line.line;) {
    KR_TRY(check_row(&line, tabs));
    KR_TRY(read_row(&line, h, &n, file));
    lines->numbers = file->rows * file->cols;
    KR_EXPECT(lines->location, lines->numbers <= KR_MAX_INDEX, "a table has at most %d numbers",
              KR_MAX_INDEX);
    KR_TRY(kr_next_fields(lines, &commas, &line));
  }
  KR_TRY(kr_commas_conclude(&commas, lines->location.name));
  const int64_t enough_to_tell = 4;
  return n.holds && file->cols > 1 && file->rows >= enough_to_tell
             ? kr_file_warn(file,
                            "its first column counts the rows, but is read as data like the rest")
             : KR_OK;
}
