/* Harwell-Boeing (Duff, Grimes and Lewis, RAL-92-086) and Rutherford-Boeing (the same,
   RAL-TR-97-031): compressed columns in Fortran's formats, under a header of these lines.

     a matrix                                   Rutherford-Boeing's file of vectors
     1  title                                   1  title
     2  counts of lines, the fifth for any b    2  "rhs", side, 'd'ense or 's'parse, a name, the
     3  type, rows, columns, entries               field in column 16, rows, columns, entries
     4  formats                                 3  formats
     5  only with b: its type, columns, entries                                                  */
#include <inttypes.h>
#include <stdlib.h>

#include "linalg/files/contents/size_checks.h"
#include "linalg/files/contents/triangles.h"
#include "linalg/files/formats/formats.h"
#include "linalg/files/text/records.h"

/* Columns count from 0 here. The last count of lines is that of the right-hand sides. */
enum { TYPE_LETTERS = 3, LAYOUT_COLUMN = 4, FIELD_COLUMN = 15, LINE_COUNTS = 5 };

/* A matrix or its right-hand sides. */
typedef struct section {
  kr_file *file;
  int64_t entries;
  bool is_pattern;
  kr_mirror mirror;
  kr_format pointers, indices, values;
} section;

static bool is_one_of(char c, const char *letters) {
  return kr_is_letter(c) && strchr(letters, kr_lower(c));
}

static const char *line_at(const kr_lines *lines, int index) {
  const char *line = lines->next;
  for (int k = 0; k < index && line < lines->end; k++) {
    line = kr_line_after(line);
  }
  return line < lines->end ? line + strspn(line, " ") : "\n";
}

static bool holds_matrix(const kr_lines *lines) {
  const char *type = line_at(lines, 2);
  return kr_is_digit(*line_at(lines, 1)) && is_one_of(type[0], "rcpiq") &&
         is_one_of(type[1], "suhzr") && is_one_of(type[2], "ae") && *line_at(lines, 3) == '(';
}

static bool holds_vectors(const kr_lines *lines) {
  const char *type = line_at(lines, 1);
  return (kr_skip_spelling(type, "rhs") || kr_skip_spelling(type, "sln") ||
          kr_skip_spelling(type, "est")) &&
         kr_end_of_line(type) - type > FIELD_COLUMN && *line_at(lines, 2) == '(';
}

bool kr_is_harwell_boeing(const kr_lines *lines) {
  return holds_matrix(lines) || holds_vectors(lines);
}

static kr_status read_pointers(kr_lines *lines, const section *s, kr_list *starts) {
  kr_records records = {lines, s->pointers, "column pointer", .left = s->file->cols + 1};
  for (int64_t col = 0, last = 1; col <= s->file->cols; col++) {
    int64_t start = 0;
    KR_TRY(kr_next_count(&records, &start));
    KR_EXPECT(lines->location,
              start >= last && start <= s->entries + 1 && (col > 0 || start == 1) &&
                  (col < s->file->cols || start == s->entries + 1),
              "column pointer %" PRId64 " is %" PRId64 "; they must rise from 1 to %" PRId64,
              col + 1, start, s->entries + 1);
    KR_TRY(kr_list_append(starts, &start, 1, sizeof start));
    last = start;
  }
  return KR_OK;
}

/* Over MPI, `kept` gets the file's index of each entry that this rank keeps. */
static kr_status read_indices(kr_lines *lines, const section *s, const int64_t *starts,
                              kr_list *kept) {
  kr_file *file = s->file;
  kr_records records = {lines, s->indices, "row index", .left = s->entries};
  for (int64_t col = 0; col < file->cols; col++) {
    for (int64_t k = starts[col]; k < starts[col + 1]; k++) {
      int64_t row = 0;
      KR_TRY(kr_next_count(&records, &row));
      KR_EXPECT(lines->location, row >= 1 && row <= file->rows,
                "a row index is %" PRId64 ", outside 1 to %" PRId64, row, file->rows);
      if (kr_file_keeps(file, row - 1, col)) {
        KR_TRY(kr_entries_add(&file->entries, row - 1, col, (kr_complex){1, 0}));
        KR_TRY(file->context ? kr_list_append(kept, &(int64_t){k - 1}, 1, sizeof k) : KR_OK);
      }
    }
  }
  return KR_OK;
}

static kr_status read_pattern(kr_lines *lines, const section *s, kr_list *kept) {
  kr_list starts = {0};
  kr_status status = read_pointers(lines, s, &starts);
  status = status ? status : read_indices(lines, s, starts.items, kept);
  free(starts.items);
  return status;
}

static kr_status read_values(kr_lines *lines, const section *s, const int64_t *kept) {
  kr_file *file = s->file;
  const kr_entries *e = &file->entries;
  kr_records records = {lines, s->values, "value",
                        .left = s->entries * kr_reals_per_entry(file->dtype)};
  for (int64_t number = 0, k = 0; number < s->entries; number++) {
    kr_complex value = {0, 0};
    KR_TRY(kr_next_real(&records, file->dtype, &value.re));
    KR_TRY(kr_is_complex(file->dtype) ? kr_next_real(&records, file->dtype, &value.im) : KR_OK);
    if (file->is_dense) {
      KR_TRY(kr_file_add_element(file, number % file->rows, number / file->rows, value));
    } else if (k < e->count && (!kept || kept[k] == number)) {
      kr_store(e->values, e->dtype, k, value);
      KR_TRY(e->rows[k] == e->cols[k]
                 ? kr_check_diagonal(lines->location, s->mirror, e->dtype, value)
                 : KR_OK);
      k++;
    }
  }
  return records.implied_a_point
             ? kr_file_warn(file, "values have no decimal point, so Fortran's format puts one in")
             : KR_OK;
}

/* The collection itself has unsymmetric matrices, stored whole, under a symmetric type. */
static kr_status read_section(kr_lines *lines, const section *s) {
  kr_list kept = {0};
  kr_status status = s->file->is_dense ? KR_OK : read_pattern(lines, s, &kept);
  status = status || s->is_pattern ? status : read_values(lines, s, kept.items);
  free(kept.items);
  KR_TRY(status);
  kr_conflict conflict;
  KR_TRY(kr_reconcile_triangles(s->file, s->mirror, &conflict));
  return !conflict.exists ? KR_OK
                          : kr_file_warn(s->file,
                                         "its type has a symmetry, but it holds both triangles and "
                                         "they disagree; it is read as stored, with no symmetry");
}

/* Reads a header line. Its fields start `skipped` columns after its first character that is not a
   blank. */
static kr_status take_header(kr_lines *lines, int skipped, kr_commas *commas, kr_fields *out) {
  const char *line = NULL;
  KR_TRY(kr_lines_next(lines, &line));
  KR_EXPECT(lines->location, line, "the file ends within its header");
  line += strspn(line, " ");
  *commas = (kr_commas){.mark = KR_MARK_POINT};
  *out = (kr_fields){line, line + kr_min(skipped, kr_end_of_line(line) - line), lines->location,
                     commas};
  return KR_OK;
}

static kr_status take_sizes(const kr_lines *lines, kr_fields *line, bool has_rows, section *s) {
  kr_file *file = s->file;
  KR_TRY(has_rows ? kr_take_count(line, "the number of rows", &file->rows) : KR_OK);
  KR_TRY(kr_take_count(line, "the number of columns", &file->cols));
  KR_TRY(kr_check_sizes(lines->location, file, s->mirror != KR_MIRROR_NONE));
  s->entries = file->rows * file->cols;
  KR_TRY(file->is_dense ? KR_OK : kr_take_count(line, "the number of entries", &s->entries));
  return kr_check_count(lines->location, lines->stream, file, s->entries);
}

/* Reads the Fortran formats of the section, and then that of `rhs`, unless it is null. */
static kr_status read_formats(kr_lines *lines, section *s, section *rhs) {
  kr_commas commas;
  kr_fields line;
  KR_TRY(take_header(lines, 0, &commas, &line));
  if (!s->file->is_dense) {
    KR_TRY(kr_take_format(line.location, &line.rest, &s->pointers));
    KR_TRY(kr_take_format(line.location, &line.rest, &s->indices));
  }
  KR_TRY(s->is_pattern ? KR_OK : kr_take_format(line.location, &line.rest, &s->values));
  if (rhs) {
    *rhs = (section){.pointers = s->pointers, .indices = s->indices, .values = s->values};
    while (line.rest[strspn(line.rest, " ")] == '(') { /* a pattern may list an unused one */
      KR_TRY(kr_take_format(line.location, &line.rest, &rhs->values));
    }
  }
  return KR_OK;
}

static kr_status read_type(kr_lines *lines, const kr_read_settings *settings, section *s) {
  kr_commas commas;
  kr_fields line;
  KR_TRY(take_header(lines, TYPE_LETTERS, &commas, &line));
  const char *type = line.line;
  KR_EXPECT(line.location, kr_lower(type[2]) == 'a',
            "the type '%.3s' is elemental; Krait reads only assembled matrices", type);
  KR_EXPECT(line.location, kr_lower(type[0]) != 'q',
            "the type '%.3s' keeps its values in another file", type);
  const char *mirrors = "ushz"; /* in the order of kr_mirror */
  s->mirror = kr_lower(type[1]) == 'r' ? KR_MIRROR_NONE
                                       : (kr_mirror)(strchr(mirrors, kr_lower(type[1])) - mirrors);
  s->is_pattern = kr_lower(type[0]) == 'p';
  kr_file_begin(s->file, kr_dtype_to_read(settings, kr_lower(type[0]) == 'c'), true);
  return take_sizes(lines, &line, true, s);
}

/* 'F'ull, or like the 'M'atrix; then letters if guesses or solutions follow, which are not read. */
static kr_status read_rhs_type(kr_lines *lines, kr_file *matrix, section *rhs, bool *has_more) {
  kr_commas commas;
  kr_fields line;
  KR_TRY(take_header(lines, TYPE_LETTERS, &commas, &line));
  const char *type = line.line;
  KR_EXPECT(line.location, is_one_of(type[0], "fm"),
            "the right-hand sides' type is '%.*s'; it must begin with F or M",
            kr_quoted_length(type), type);
  *has_more = is_one_of(type[1], "gx") || (!kr_ends_line(type[1]) && is_one_of(type[2], "x"));
  KR_TRY(kr_file_create(lines->location.name, matrix->context, &matrix->rhs));
  rhs->file = matrix->rhs;
  rhs->file->rows = matrix->rows;
  kr_file_begin(rhs->file, matrix->dtype, kr_lower(type[0]) == 'm');
  return take_sizes(lines, &line, false, rhs);
}

static kr_status read_matrix(kr_lines *lines, const kr_read_settings *settings, kr_file *file,
                             bool *has_more) {
  kr_commas commas;
  kr_fields line;
  KR_TRY(take_header(lines, 0, &commas, &line));
  int64_t counts[LINE_COUNTS] = {0};
  for (int k = 0; k < LINE_COUNTS && kr_has_field(line.rest); k++) {
    KR_TRY(kr_take_count(&line, "a count of lines", &counts[k]));
  }
  const bool has_rhs = counts[LINE_COUNTS - 1] > 0;

  section matrix = {.file = file};
  section rhs = {0};
  KR_TRY(read_type(lines, settings, &matrix));
  KR_TRY(read_formats(lines, &matrix, has_rhs ? &rhs : NULL));
  KR_TRY(has_rhs ? read_rhs_type(lines, file, &rhs, has_more) : KR_OK);
  KR_TRY(read_section(lines, &matrix));
  return has_rhs ? read_section(lines, &rhs) : KR_OK;
}

static kr_status read_vectors(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  kr_commas commas;
  kr_fields line;
  KR_TRY(take_header(lines, FIELD_COLUMN + 1, &commas, &line));
  const char layout = line.line[LAYOUT_COLUMN];
  const char field = line.line[FIELD_COLUMN];
  KR_EXPECT(line.location, is_one_of(layout, "ds"),
            "the vectors are elemental, or of no known layout; Krait reads dense and sparse ones");
  KR_EXPECT(line.location, is_one_of(field, "rci"), "the field, in column 16, must be r, c or i");
  kr_file_begin(file, kr_dtype_to_read(settings, kr_lower(field) == 'c'), kr_lower(layout) == 's');
  section vectors = {.file = file};
  KR_TRY(take_sizes(lines, &line, true, &vectors));
  KR_TRY(read_formats(lines, &vectors, NULL));
  return read_section(lines, &vectors);
}

kr_status kr_read_harwell_boeing(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  const bool is_matrix = holds_matrix(lines);
  const char *title = NULL;
  KR_TRY(kr_lines_next(lines, &title));
  KR_TRY(kr_file_add_comment(file, title, kr_end_of_line(title)));
  bool has_more = false;
  KR_TRY(is_matrix ? read_matrix(lines, settings, file, &has_more)
                   : read_vectors(lines, settings, file));

  kr_fields line;
  KR_TRY(kr_next_fields(lines, NULL, &line));
  KR_TRY(line.line && !has_more
             ? kr_file_warn(file, "it goes on after its last entry, and the rest is not read")
             : KR_OK);
  lines->numbers *= 3; /* allows for guesses and solutions, which are each as long as b */
  while (line.line) {
    KR_TRY(kr_next_fields(lines, NULL, &line));
  }
  return KR_OK;
}
