/* Reading a Matrix Market file down to its sizes. */
#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/matrix_market.h"
#include "linalg/files/text/fields.h"

/* The banner's words, in the order of the lists in read_banner. */
enum { MATRIX, VECTOR };
enum { COORDINATE, ARRAY };
enum { REAL, COMPLEX, INTEGER, PATTERN, DOUBLE };

/* What follows "%%MatrixMarket", or null. One percent sign is accepted, as a careless printf
   gives. */
static const char *skip_banner(const char *line) {
  const char *c = kr_skip_blanks(line);
  const char *end = *c == '%' ? kr_skip_spelling(c + strspn(c, "%"), "matrixmarket") : NULL;
  return end && kr_ends_field(*end) ? end : NULL;
}

/* Whether it has the banner's first words, with anything before them. */
static bool has_banners_words(const char *line) {
  for (const char *c = line; !kr_ends_line(*c); c++) {
    const char *end = kr_skip_spelling(c, "matrixmarket");
    if (end && (kr_skip_spelling(kr_skip_spaces(end), "matrix ") ||
                kr_skip_spelling(kr_skip_spaces(end), "vector "))) {
      return true;
    }
  }
  return false;
}

static kr_status keep_comment(kr_file *file, const char *line) {
  const char *mark = kr_skip_padding(line);
  return kr_starts_comment(*mark)
             ? kr_file_add_comment(file, mark + 1 + (mark[1] == ' '), kr_end_of_line(mark))
             : KR_OK;
}

/* Consumes comments up to the first line that has a field or is a banner. `near_miss` gets the
   number of the first line that resembles a banner. */
static kr_status take_comments(kr_lines *lines, kr_file *file, int64_t *near_miss) {
  for (const char *line = NULL;;) {
    KR_TRY(kr_lines_fill(lines));
    if (lines->next == lines->end || kr_has_field(lines->next) ||
        (near_miss && skip_banner(lines->next))) {
      return KR_OK;
    }
    KR_TRY(kr_lines_next(lines, &line));
    KR_TRY(keep_comment(file, line));
    if (near_miss && *near_miss == 0 &&
        (kr_skip_spelling(line, "%%") || kr_skip_spelling(line, "%matrix") ||
         has_banners_words(line))) {
      *near_miss = lines->location.line;
    }
  }
}

kr_status kr_find_banner(kr_lines *lines, kr_file *file, bool *found) {
  kr_location near_miss = {lines->location.name, 0};
  KR_TRY(take_comments(lines, file, &near_miss.line));
  const char *line = lines->next;
  for (int k = 0; k <= KR_TITLE_LINES && line < lines->end; k++, line = kr_line_after(line)) {
    if (skip_banner(line)) {
      lines->next = line;
      lines->location.line += k;
      *found = true;
      return KR_OK;
    }
    near_miss.line = near_miss.line == 0 && has_banners_words(line) ? lines->location.line + k + 1
                                                                    : near_miss.line;
  }
  *found = false;
  KR_EXPECT(near_miss, near_miss.line == 0, "the banner must begin with %%%%MatrixMarket");
  return KR_OK;
}

static kr_status read_banner(kr_lines *lines, kr_market_header *header, bool *is_vector) {
  static const char *const objects[] = {"matrix", "vector", NULL};
  static const char *const formats[] = {"coordinate", "array", NULL};
  static const char *const fields[] = {"real", "complex", "integer", "pattern", "double", NULL};
  static const char *const mirrors[] = {"general", "symmetric", "hermitian", "skew-symmetric",
                                        NULL};

  kr_fields line = {0};
  KR_TRY(kr_lines_next(lines, &line.line));
  line.rest = skip_banner(line.line);
  line.location = lines->location;
  int object = 0;
  int format = 0;
  int field = 0;
  int mirror = 0;
  KR_TRY(kr_take_word(&line, "the banner's object", objects, &object));
  KR_TRY(kr_take_word(&line, "the banner's format", formats, &format));
  KR_TRY(kr_take_word(&line, "the banner's field", fields, &field));
  KR_TRY(kr_take_word(&line, "the banner's symmetry", mirrors, &mirror));
  KR_EXPECT(line.location, format == COORDINATE || field != PATTERN,
            "an array cannot be a pattern");
  KR_EXPECT(line.location, object == MATRIX || mirror == KR_MIRROR_NONE,
            "a vector cannot have a symmetry");

  *is_vector = object == VECTOR;
  header->indices = format == ARRAY ? 0 : 2 - *is_vector;
  header->parts = field == PATTERN ? 0 : 1 + (field == COMPLEX);
  header->mirror = (kr_mirror)mirror;
  return kr_take_end(&line, "the banner");
}

static kr_status read_sizes(kr_lines *lines, bool is_vector, kr_market_header *header,
                            kr_file *file) {
  kr_commas commas = {.fields = 2 - is_vector + (header->indices > 0)};
  kr_fields line;
  KR_TRY(take_comments(lines, file, NULL));
  KR_TRY(kr_next_fields(lines, &commas, &line));
  KR_EXPECT(lines->location, line.line, "the file ends before the line with its sizes");
  file->cols = 1;
  KR_TRY(kr_take_count(&line, "the number of rows", &file->rows));
  KR_TRY(is_vector ? KR_OK : kr_take_count(&line, "the number of columns", &file->cols));
  KR_TRY(kr_commas_conclude(&commas, lines->location.name));
  KR_TRY(kr_check_sizes(lines, file, header->mirror != KR_MIRROR_NONE));

  const int64_t n = file->rows;
  if (header->indices > 0) {
    KR_TRY(kr_take_count(&line, "the number of entries", &header->entries));
  } else if (header->mirror == KR_MIRROR_NONE) {
    header->entries = file->rows * file->cols;
  } else {
    header->entries = header->mirror == KR_MIRROR_NEGATIVE ? n * (n - 1) / 2 : n * (n + 1) / 2;
  }
  KR_TRY(kr_check_count(lines, file, header->entries));
  return kr_take_end(&line, "the sizes");
}

kr_status kr_read_matrix_market(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  kr_market_header header = {0};
  bool is_vector = false;
  KR_TRY(read_banner(lines, &header, &is_vector));
  kr_file_begin(file, kr_dtype_to_read(settings, header.parts == 2),
                header.indices > 0 || header.mirror != KR_MIRROR_NONE);
  KR_TRY(read_sizes(lines, is_vector, &header, file));
  return kr_read_market_entries(lines, settings, &header, file);
}
