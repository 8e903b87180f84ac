/* What PETSc's binary viewer writes: matrices and vectors one after another, big-endian. It records
   neither the width of its integers nor the type of its scalars, so those are found from where an
   object ends. */
#include <inttypes.h>
#include <stdio.h>

#include "linalg/array/buffer.h"
#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/binary.h"
#include "linalg/files/formats/variables.h"

enum { VECTOR = 1211214, MATRIX = 1211216, DENSE = -1 };

typedef struct cursor {
  const char *next, *end;
  kr_binary_type integer;
  kr_location where;
} cursor;

static int64_t class_at(const char *bytes, int64_t left, kr_binary_type integer) {
  const int64_t id = left >= integer.size ? kr_binary_index(integer, bytes, 0) : 0;
  return id == VECTOR || id == MATRIX ? id : 0;
}

/* Of size 0 if the bytes begin no object. */
static kr_binary_type integer_of(const char *bytes, int64_t count) {
  kr_binary_type integer = {'i', 8, .is_big_endian = true};
  while (integer.size > 0 && !class_at(bytes, count, integer)) {
    integer.size -= 4;
  }
  return integer;
}

bool kr_is_petsc(const kr_stream *stream) {
  return integer_of(stream->ahead, (int64_t)stream->peeked).size > 0;
}

static kr_status take_integers(cursor *c, int64_t count, const char **out) {
  KR_EXPECT(c->where, count >= 0 && count <= (c->end - c->next) / c->integer.size,
            "this PETSc file is damaged or cut short");
  *out = c->next;
  c->next += count * c->integer.size;
  return KR_OK;
}

/* A complex number in single precision has the size of a double. But the second half of a double is
   zero or arbitrary bits, which as a float are seldom of the first half's size. */
static bool is_single_complex(const char *values, int64_t count) {
  enum { CONVINCING = 10 }; /* different values, each of which passes by chance one time in six */
  const double widest = 1e6;
  double seen[CONVINCING];
  int distinct = 0;
  for (int64_t k = 0; k < count; k++) {
    const kr_complex z = kr_binary_value((kr_binary_type){'c', 8, true}, values, k);
    if (z.im != 0 && z.re != 0 &&
        !(fabs(z.im) < widest * fabs(z.re) && fabs(z.re) < widest * fabs(z.im))) {
      return false;
    }
    bool is_new = z.im != 0 && distinct < CONVINCING;
    for (int j = 0; j < distinct && is_new; j++) {
      is_new = seen[j] != z.im;
    }
    if (is_new) {
      seen[distinct++] = z.im;
    }
  }
  return distinct == CONVINCING;
}

static kr_status take_values(cursor *c, int64_t count, kr_binary_type *type, const char **out) {
  const kr_binary_type types[] = {{'f', 8, true}, {'c', 16, true}, {'f', 4, true}};
  for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
    const int64_t left = c->end - c->next - count * types[k].size;
    if (left == 0 || (left > 0 && class_at(c->end - left, left, c->integer))) {
      KR_EXPECT(
          c->where, k > 0 || !is_single_complex(c->next, count),
          "this seems to be from a PETSc for complex numbers in single precision, whose files "
          "cannot be told from those in double; write Matrix Market instead");
      *type = types[k];
      *out = c->next;
      c->next = c->end - left;
      return KR_OK;
    }
  }
  return KR_FAIL_AT(c->where,
                    "this PETSc file is cut short, or holds more than matrices and vectors");
}

static kr_status put_rows(const cursor *c, const char *lengths, const char *columns,
                          int64_t entries, kr_binary_array values, kr_file *file) {
  int64_t k = 0;
  for (int64_t row = 0; row < file->rows; row++) {
    const int64_t length = lengths ? kr_binary_index(c->integer, lengths, row) : file->cols;
    KR_EXPECT(c->where, length >= 0 && length <= entries - k, "row %" PRId64 " has a wrong length",
              row + 1);
    for (int64_t j = 0; j < length; j++, k++) {
      KR_TRY(kr_file_put(file, row, lengths ? kr_binary_index(c->integer, columns, k) : j,
                         kr_binary_value(values.type, values.data, k)));
    }
  }
  KR_EXPECT(c->where, k == entries, "its rows have %" PRId64 " of its %" PRId64 " entries", k,
            entries);
  return KR_OK;
}

static kr_status read_object(cursor *c, bool is_matrix, const kr_read_settings *settings,
                             kr_file *file) {
  const char *header = NULL;
  KR_TRY(take_integers(c, is_matrix ? 4 : 2, &header));
  file->rows = kr_binary_index(c->integer, header, 1);
  file->cols = is_matrix ? kr_binary_index(c->integer, header, 2) : 1;
  int64_t entries = is_matrix ? kr_binary_index(c->integer, header, 3) : DENSE;
  const bool is_dense = entries == DENSE;
  file->dtype = kr_dtype_to_read(settings, false);
  KR_TRY(kr_check_sizes(c->where, file, false));

  const char *lengths = NULL;
  const char *columns = NULL;
  kr_binary_array values;
  KR_TRY(is_dense ? KR_OK : take_integers(c, file->rows, &lengths));
  KR_TRY(is_dense ? KR_OK : take_integers(c, entries, &columns));
  entries = is_dense ? file->rows * file->cols : entries;
  KR_TRY(kr_check_count(c->where, NULL, file, entries));
  KR_TRY(take_values(c, entries, &values.type, &values.data));
  kr_file_begin(file, kr_dtype_to_read(settings, values.type.kind == 'c'), !is_dense);
  file->is_by_rows = is_dense;
  return put_rows(c, lengths, columns, entries, values, file);
}

/* Its objects have no names. By custom the first matrix is A, and the first vector is b. */
kr_status kr_read_petsc(kr_stream *stream, const kr_read_settings *settings, kr_file *file) {
  KR_SCOPED(kr_bytes_end) kr_list bytes = {0};
  KR_SCOPED(kr_variables_end) kr_list variables = {0};
  KR_TRY(kr_read_bytes(stream, INT64_MAX, &bytes));
  cursor c = {bytes.items, (char *)bytes.items + bytes.count, integer_of(bytes.items, bytes.count),
              kr_whole_of(file)};
  for (int counts[2] = {0, 0}; c.next < c.end;) {
    const bool is_matrix = class_at(c.next, c.end - c.next, c.integer) == MATRIX;
    char name[KR_NAME_BYTES];
    kr_file *object = NULL;
    counts[is_matrix]++;
    snprintf(name, sizeof name, "%s%.0d", is_matrix ? "A" : "b",
             counts[is_matrix] > 1 ? counts[is_matrix] : 0);
    KR_TRY(kr_start_variable(&variables, file, name, &object));
    KR_TRY(read_object(&c, is_matrix, settings, object));
  }
  return kr_choose_variables(&variables, settings, (kr_variable_reader){0}, file);
}
