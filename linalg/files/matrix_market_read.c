/* Reading Matrix Market. Boisvert, Pozo and Remington, NISTIR 5935 (1996). */
#include <inttypes.h>

#include "linalg/coordinates.h"
#include "linalg/files/fields.h"
#include "linalg/files/file.h"

/* The banner's words, in the order of the lists in read_banner. */
enum { COORDINATE, ARRAY };
enum { REAL, COMPLEX, INTEGER, PATTERN };
enum { GENERAL, SYMMETRIC, HERMITIAN, SKEW };

typedef struct reader {
  kr_lines *lines;
  kr_file *file;
  int base; /* of indices */
  int format, field, symmetry;
  int64_t entries;                /* that the header promises */
  int64_t line_below, line_above; /* the first entry on each side of the diagonal, or 0 */
} reader;

/* The next line that is neither blank nor a comment. At the end of the file, `out->rest` is
   null. */
static kr_status next_line(reader *r, kr_fields *out) {
  *out = (kr_fields){.lines = r->lines};
  do {
    KR_TRY(kr_lines_next(r->lines, &out->rest));
  } while (out->rest && (kr_fields_peek(out) == '\0' || kr_fields_peek(out) == '%'));
  return KR_OK;
}

static kr_status read_banner(reader *r) {
  static const char *const banners[] = {"%%matrixmarket", NULL};
  static const char *const objects[] = {"matrix", NULL};
  static const char *const formats[] = {"coordinate", "array", NULL};
  static const char *const fields[] = {"real", "complex", "integer", "pattern", NULL};
  static const char *const symmetries[] = {"general", "symmetric", "hermitian", "skew-symmetric",
                                           NULL};

  kr_fields line = {.lines = r->lines};
  KR_TRY(kr_lines_next(r->lines, &line.rest));
  KR_EXPECT(r->lines, line.rest, "the file is empty");
  int only = 0;
  KR_EXPECT(r->lines, kr_take_word(&line, "the banner", banners, &only) == KR_OK,
            "this is not a Matrix Market file: it does not begin with %%%%MatrixMarket");
  KR_TRY(kr_take_word(&line, "the banner's object", objects, &only));
  KR_TRY(kr_take_word(&line, "the banner's format", formats, &r->format));
  KR_TRY(kr_take_word(&line, "the banner's field", fields, &r->field));
  KR_TRY(kr_take_word(&line, "the banner's symmetry", symmetries, &r->symmetry));
  KR_EXPECT(r->lines, r->format == COORDINATE || r->field != PATTERN,
            "an array cannot be a pattern");
  return kr_take_end(&line, "the banner");
}

static kr_status read_sizes(reader *r) {
  kr_file *file = r->file;
  kr_fields line;
  KR_TRY(next_line(r, &line));
  KR_EXPECT(r->lines, line.rest, "the file ends before the line with its sizes");
  KR_TRY(kr_take_count(&line, "the number of rows", &file->rows));
  KR_TRY(kr_take_count(&line, "the number of columns", &file->cols));
  KR_EXPECT(r->lines, kr_max(file->rows, file->cols) <= KR_MAX_INDEX,
            "the size is %" PRId64 "x%" PRId64 "; the limit for each side is %d", file->rows,
            file->cols, KR_MAX_INDEX);
  KR_EXPECT(r->lines, r->symmetry == GENERAL || file->rows == file->cols,
            "the size is %" PRId64 "x%" PRId64 ", but a matrix with a symmetry must be square",
            file->rows, file->cols);

  const int64_t n = file->rows;
  if (r->format == COORDINATE) {
    KR_TRY(kr_take_count(&line, "the number of entries", &r->entries));
  } else if (r->symmetry == GENERAL) {
    r->entries = file->rows * file->cols;
  } else {
    r->entries = r->symmetry == SKEW ? n * (n - 1) / 2 : n * (n + 1) / 2;
  }
  KR_EXPECT(r->lines, r->entries <= KR_MAX_INDEX,
            "the header claims %" PRId64 " entries; the limit is %d", r->entries, KR_MAX_INDEX);
  return kr_take_end(&line, "the sizes");
}

static kr_status read_index(const reader *r, kr_fields *line, const char *what, int64_t extent,
                            int64_t *out) {
  KR_TRY(kr_take_count(line, what, out));
  KR_EXPECT(r->lines, *out >= r->base,
            "%s is 0; Matrix Market counts from 1 (pass --zero-based if this file counts from 0)",
            what);
  KR_EXPECT(r->lines, *out < extent + r->base,
            "%s is %" PRId64 ", past the end of a %" PRId64 "x%" PRId64 " matrix", what, *out,
            r->file->rows, r->file->cols);
  *out -= r->base;
  return KR_OK;
}

static kr_status read_value(const reader *r, kr_fields *line, kr_complex *out) {
  *out = (kr_complex){1, 0};
  if (r->field != PATTERN) {
    KR_TRY(kr_take_real(line, "the value", r->file->dtype, &out->re));
  }
  if (r->field == COMPLEX) {
    KR_TRY(kr_take_real(line, "the imaginary part", r->file->dtype, &out->im));
  }
  return kr_take_end(line, "the entry");
}

static kr_status check_symmetry(reader *r, int64_t row, int64_t col, kr_complex value) {
  if (r->symmetry == GENERAL) {
    return KR_OK;
  }
  if (row == col) {
    KR_EXPECT(r->lines, r->symmetry != SKEW || kr_abs(value) == 0,
              "a skew-symmetric matrix has a zero diagonal, but this entry is not zero");
    KR_EXPECT(
        r->lines,
        r->symmetry != HERMITIAN || fabs(value.im) <= kr_epsilon(r->file->dtype) * fabs(value.re),
        "a Hermitian matrix has a real diagonal, but this entry has an imaginary part");
    return KR_OK;
  }
  int64_t *this_side = row > col ? &r->line_below : &r->line_above;
  const int64_t other_side = row > col ? r->line_above : r->line_below;
  KR_EXPECT(
      r->lines, other_side == 0,
      "this entry and that of line %" PRId64
      " are on opposite sides of the diagonal; a file with a symmetry holds one triangle, and "
      "one with both triangles is 'general'",
      other_side);
  *this_side = *this_side ? *this_side : r->lines->number;
  return KR_OK;
}

static kr_status append(kr_file *file, int64_t row, int64_t col, kr_complex value) {
  union {
    float as_single[2];
    double as_double[2];
  } element;
  kr_store(&element, file->dtype, 0, value);
  KR_TRY(kr_list_append(&file->row_index, &(int32_t){(int32_t)row}, 1, sizeof(int32_t)));
  KR_TRY(kr_list_append(&file->col_index, &(int32_t){(int32_t)col}, 1, sizeof(int32_t)));
  return kr_list_append(&file->values, &element, 1, (size_t)kr_dtype_size(file->dtype));
}

static kr_status read_entry(reader *r, kr_fields *line, int64_t row, int64_t col) {
  if (r->format == COORDINATE) {
    KR_TRY(read_index(r, line, "the row index", r->file->rows, &row));
    KR_TRY(read_index(r, line, "the column index", r->file->cols, &col));
  }
  kr_complex value;
  KR_TRY(read_value(r, line, &value));
  KR_TRY(check_symmetry(r, row, col, value));

  /* An array's zeros are not entries of the sparse matrix, but a sign on one is worth keeping. */
  if (r->format == ARRAY && kr_abs(value) == 0 && !signbit(value.re) && !signbit(value.im)) {
    return KR_OK;
  }
  KR_TRY(append(r->file, row, col, value));
  if (r->symmetry == SKEW && row != col) {
    KR_TRY(append(r->file, col, row, (kr_complex){-value.re, -value.im}));
  }
  return KR_OK;
}

/* The row at which a column starts in array form. */
static int64_t first_row(const reader *r, int64_t col) {
  return r->symmetry == GENERAL ? 0 : col + (r->symmetry == SKEW);
}

/* Memory grows with the entries that are there, never with the count that the header claims. */
static kr_status read_entries(reader *r) {
  kr_fields line;
  int64_t col = 0;
  int64_t row = first_row(r, col);
  for (int64_t k = 0; k < r->entries; k++) {
    KR_TRY(next_line(r, &line));
    KR_EXPECT(r->lines, line.rest, "too few entries: the file ends after %" PRId64 " of %" PRId64,
              k, r->entries);
    KR_TRY(read_entry(r, &line, row, col));
    if (++row == r->file->rows) {
      row = first_row(r, ++col);
    }
  }
  KR_TRY(next_line(r, &line));
  KR_EXPECT(r->lines, !line.rest, "too many entries: the header promises %" PRId64, r->entries);
  return KR_OK;
}

kr_status kr_read_matrix_market(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  reader r = {.lines = lines, .file = file, .base = settings->zero_based ? 0 : 1};
  KR_TRY(read_banner(&r));

  const kr_dtype real = settings->single ? KR_F32 : KR_F64;
  file->dtype = r.field == COMPLEX ? kr_complex_type(real) : real;
  if (r.symmetry == SYMMETRIC || r.symmetry == HERMITIAN) {
    file->symmetry = r.symmetry == HERMITIAN && r.field == COMPLEX ? KR_HERMITIAN : KR_SYMMETRIC;
  }
  KR_TRY(read_sizes(&r));
  return read_entries(&r);
}
