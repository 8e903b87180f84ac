/* A plain table of real numbers, as a spreadsheet, numpy.savetxt or a loop of prints leaves it. */
#include <inttypes.h>
#include <stdlib.h>

#include "linalg/array/shape.h"
#include "linalg/files/formats/formats.h"
#include "linalg/files/text/fields.h"
#include "linalg/sparse/coordinates.h"

typedef struct heading {
  bool exists, has_comma;
  bool has_number;  /* so that it may be a row with a bad first cell */
  bool is_indented; /* by a tab */
  bool labels_rows; /* its first cell is empty, as pandas and R leave it, or names an index */
  int64_t cells;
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

static bool names_an_index(const char *line) {
  static const char *const names[] = {"i",   "id",   "idx", "index",
                                      "row", "node", "dof", "unnamed: 0"};
  bool is_named = false;
  for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
    const char *end = kr_skip_spelling(kr_skip_blanks(line), names[k]);
    is_named |= end && kr_ends_field(*end) && kr_has_field(end);
  }
  return is_named;
}

/* The end of the cell at `c`, which may be in quotes. */
static const char *skip_cell(const char *c) {
  c = kr_skip_spaces(c);
  for (bool is_quoted = false; !kr_ends_line(*c) && (is_quoted || *c == '"' || !kr_ends_field(*c));
       c++) {
    is_quoted ^= *c == '"';
  }
  return c;
}

static int64_t count_cells(const char *line) {
  int64_t count = 0;
  for (const char *c = line; kr_has_field(c); count++) {
    c = skip_cell(c);
    c += !kr_ends_line(*c);
  }
  return count;
}

static heading describe_heading(const char *line) {
  heading h = {.exists = true,
               .is_indented = *line == '\t',
               .labels_rows = kr_is_separator(*kr_skip_blanks(line)) || names_an_index(line),
               .cells = count_cells(line)};
  bool is_quoted = false;
  for (const char *c = line; !kr_ends_line(*c); c++) {
    is_quoted ^= *c == '"';
    h.has_comma |= *c == ',' && !is_quoted;
    h.has_number |= !is_quoted && (kr_is_separator(*c) || *c == '\t') && begins_with_number(c + 1);
  }
  return h;
}

/* R's write.table has no cell above its labels, and quotes them but not its numbers. */
static bool has_quoted_label(const char *line, heading h) {
  const char *second = kr_skip_spaces(skip_cell(line));
  second = kr_skip_spaces(second + kr_is_separator(*second));
  return h.exists && *line == '"' && *second != '"' && kr_has_field(second) && is_numeric(second);
}

static bool is_row(const char *line, heading h, const kr_read_settings *settings) {
  const bool may_have_label =
      settings->row_labels == KR_SAID_YES || h.labels_rows || has_quoted_label(line, h);
  return begins_with_number(line) || (may_have_label && kr_has_field(skip_cell(line)) &&
                                      is_numeric(kr_skip_padding(skip_cell(line))));
}

/* Leaves `line` at the first row. */
static kr_status skip_heading(kr_lines *lines, const kr_read_settings *settings, kr_commas *commas,
                              kr_fields *line, heading *out) {
  KR_TRY(kr_next_fields(lines, commas, line));
  KR_EXPECT(lines->location, line->line, "the file is empty, but for blanks and comments");
  const kr_location first = lines->location;
  KR_EXPECT(
      first, *kr_skip_blanks(line->line) != '<',
      "this is not a Matrix Market file, but a web page or XML; its download may have failed");
  for (int k = 0;
       k < KR_TITLE_LINES && line->line && settings->heading != KR_SAID_NO &&
       (!is_row(line->line, *out, settings) || (k == 0 && settings->heading == KR_SAID_YES));
       k++) {
    *out = describe_heading(line->line);
    KR_TRY(kr_next_fields(lines, commas, line));
  }
  KR_EXPECT(
      first, line->line && is_row(line->line, *out, settings),
      "this is not a Matrix Market file, which begins with %%%%MatrixMarket; nor is it a table of "
      "numbers, or Harwell-Boeing, PETSc's binary, NumPy's, MATLAB's, Octave's or hypre's");
  out->labels_rows |=
      (out->is_indented && *line->line != '\t') || has_quoted_label(line->line, *out);
  out->labels_rows =
      settings->row_labels == KR_UNSAID ? out->labels_rows : settings->row_labels == KR_SAID_YES;
  out->has_number &= settings->heading == KR_UNSAID;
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

/* What the numbers show of labels that nothing has marked. */
typedef struct numbering {
  double first, last; /* in the first column */
  bool rises;         /* in whole numbers */
  bool has_numbered_top;
} numbering;

static void follow(numbering *n, int64_t row, double value) {
  n->rises = (row == 0 || (n->rises && value > n->last)) && value >= 0 && value == floor(value);
  n->first = row == 0 ? value : n->first;
  n->last = value;
}

/* pandas numbers the columns that have no names. */
static bool counts_from_zero(const char *line) {
  int64_t count = 0;
  for (const char *c = line; kr_has_field(c); count++) {
    char *end = NULL;
    c = kr_skip_padding(c);
    if (!kr_is_digit(*c) || strtoll(c, &end, 10) != count || !kr_ends_field(*end)) {
      return false;
    }
    c = end;
  }
  return count > 1;
}

/* A small square matrix may look so by chance, and a label would make it oblong. */
static kr_status refuse_likely_labels(const kr_read_settings *settings, heading h, numbering n,
                                      bool has_points, kr_file *file) {
  const bool is_square = file->rows == file->cols;
  const bool counts = n.rises && n.first <= 1 && n.last - n.first == (double)file->rows - 1;
  KR_EXPECT(kr_whole_of(file),
            settings->heading != KR_UNSAID || h.exists || !n.has_numbered_top || file->rows == 1 ||
                (is_square && (file->rows == 2 || !has_points)),
            "its first line numbers the columns, and may be a heading; pass --heading yes, or no "
            "if it is data");
  if (settings->row_labels != KR_UNSAID || h.labels_rows || file->cols < 2 || file->rows < 2) {
    return KR_OK;
  }
  const bool is_likely = h.exists ? counts || (n.rises && (file->rows > 2 || h.cells < file->cols))
                                  : counts && !is_square;
  KR_EXPECT(kr_whole_of(file), !is_likely,
            "its first column numbers the rows, and may be their labels; pass --row-labels yes, or "
            "no if it is data%s",
            file->cols == 3 && !h.exists ? ", or --format triplets for a list of entries" : "");
  const int64_t enough_to_tell = 4;
  return counts && file->rows >= enough_to_tell
             ? kr_file_warn(file,
                            "its first column counts the rows, but is read as data like the rest")
             : KR_OK;
}

static kr_status read_row(kr_fields *line, heading h, numbering *n, kr_file *file) {
  line->rest = h.labels_rows ? skip_cell(line->rest) : line->rest;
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
  file->is_table = file->is_by_rows = true;
  kr_commas commas = {.mark = (kr_decimal_mark)settings->decimal};
  kr_fields line;
  heading h = {0};
  numbering n = {0};
  KR_TRY(skip_heading(lines, settings, &commas, &line, &h));
  n.has_numbered_top = counts_from_zero(line.line);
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
  return refuse_likely_labels(settings, h, n, commas.has_points, file);
}
