/* Matrix Market: Boisvert, Pozo and Remington, NISTIR 5935 (1996). AMGX and Lis extend it with
   vectors after the matrix. */
#include <inttypes.h>

#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/triplets.h"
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

static kr_status read_banner(kr_lines *lines, kr_listing *header, bool *is_vector) {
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

/* The vectors after the matrix: b, and then a guess or a solution. */
typedef struct appendix {
  int64_t has[2];
  bool is_of_amgx; /* each has a line with its length; Lis gives each element its index */
} appendix;

static kr_status read_amgx_words(kr_lines *lines, kr_listing *header, appendix *out) {
  static const char *const words[] = {"rhs", "solution", "base0", "sorted", "1", NULL};
  enum { BASE = 2 };
  KR_TRY(kr_lines_fill(lines));
  kr_fields line = {0};
  for (int k = 0; k < 2 && !line.rest && lines->next < lines->end; k++) {
    line.rest = kr_skip_spelling(lines->next, k == 0 ? "%%amgx" : "%%nvamg");
  }
  out->is_of_amgx = line.rest != NULL;
  KR_TRY(line.rest ? kr_lines_next(lines, &line.line) : KR_OK);
  line.location = lines->location;
  for (int word = 0; line.rest && kr_has_field(line.rest);) {
    KR_TRY(kr_take_word(&line, "a word of AMGX's header", words, &word));
    header->base = word == BASE ? 0 : header->base;
    if (word < BASE) {
      out->has[word] = 1;
    }
  }
  return KR_OK;
}

/* Lis ends the line of sizes with two flags. */
static kr_status read_lis_flags(kr_fields *line, appendix *out) {
  kr_fields rest = *line;
  int64_t flags[2] = {-1, -1};
  for (int k = 0; k < 2 && kr_has_field(rest.rest); k++) {
    KR_TRY(kr_take_count(&rest, "a number after the sizes", &flags[k]));
  }
  if ((flags[0] | flags[1]) == 0 || (flags[0] | flags[1]) == 1) {
    *line = rest;
    *out = (appendix){{flags[0], flags[1]}, false};
  }
  return KR_OK;
}

static kr_status read_sizes(kr_lines *lines, bool is_vector, kr_listing *header, appendix *more,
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
  KR_TRY(kr_check_sizes(lines->location, file, header->mirror != KR_MIRROR_NONE));

  const int64_t n = file->rows;
  if (header->indices == 2 || (header->indices == 1 && kr_has_field(line.rest))) {
    KR_TRY(kr_take_count(&line, "the number of entries", &header->entries));
    KR_TRY(is_vector ? KR_OK : read_lis_flags(&line, more));
  } else if (header->mirror == KR_MIRROR_NONE) {
    header->entries = file->rows * file->cols;
  } else {
    header->entries = header->mirror == KR_MIRROR_NEGATIVE ? n * (n - 1) / 2 : n * (n + 1) / 2;
  }
  KR_TRY(kr_check_count(lines->location, lines->stream, file, header->entries));
  return kr_take_end(&line, "the sizes");
}

static kr_status read_appended(kr_lines *lines, const kr_read_settings *settings,
                               kr_listing listing, const kr_file *a, kr_file **out) {
  KR_TRY(kr_file_create(kr_whole_of(a).name, a->context, out));
  kr_file_begin(*out, a->dtype, listing.indices > 0);
  (*out)->rows = listing.entries = a->rows;
  (*out)->cols = 1;
  if (listing.indices == 0) {
    kr_fields line;
    int64_t length = 0;
    kr_commas commas = {.mark = KR_MARK_POINT};
    KR_TRY(kr_next_fields(lines, &commas, &line));
    KR_EXPECT(lines->location, line.line,
              "the file ends before the vector that its header promises");
    KR_TRY(kr_take_count(&line, "the vector's length", &length));
    KR_TRY(kr_take_end(&line, "the vector's length"));
    KR_EXPECT(line.location, length == a->rows,
              "the vector's length is %" PRId64 ", but there are %" PRId64 " rows", length,
              a->rows);
  }
  return kr_read_triplets(lines, settings, &listing, *out);
}

kr_status kr_read_matrix_market(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  kr_listing header = {.base = !settings->zero_based};
  appendix more = {0};
  bool is_vector = false;
  KR_TRY(read_banner(lines, &header, &is_vector));
  KR_TRY(read_amgx_words(lines, &header, &more));
  kr_file_begin(file, kr_dtype_to_read(settings, header.parts == 2),
                header.indices > 0 || header.mirror != KR_MIRROR_NONE);
  KR_TRY(read_sizes(lines, is_vector, &header, &more, file));
  header.has_more = more.has[0] || more.has[1];
  KR_TRY(kr_read_triplets(lines, settings, &header, file));

  kr_listing vector = {!more.is_of_amgx, (int)kr_max(1, header.parts), .base = header.base,
                       .has_more = more.has[1]};
  KR_TRY(more.has[0] ? read_appended(lines, settings, vector, file, &file->rhs) : KR_OK);
  kr_file *solution = NULL;
  vector.has_more = false;
  const kr_status status =
      more.has[1] ? read_appended(lines, settings, vector, file, &solution) : KR_OK;
  kr_file_destroy(solution);
  return status;
}
