/* The header is a Python literal, of which only the three values are read. Nothing is evaluated. */
#include "linalg/files/formats/npy.h"

#include <inttypes.h>
#include <stdlib.h>

#include "linalg/array/buffer.h"
#include "linalg/files/contents/size_checks.h"
#include "linalg/text/ascii.h"

enum { MAGIC_BYTES = sizeof KR_NPY_MAGIC - 1, MOST_HEADER_BYTES = 1 << 16 };

bool kr_is_npy(const kr_stream *stream) {
  return kr_stream_has(stream, 0, KR_NPY_MAGIC, MAGIC_BYTES);
}

/* What follows the key and its colon, or "". */
static const char *value_of(const char *header, const char *key) {
  const char *c = strstr(header, key);
  return c ? c + strlen(key) + strspn(c + strlen(key), "'\": ") : "";
}

static kr_status parse_shape(const char *c, kr_location where, kr_npy *out) {
  const double most_elements = 0x1p40;
  KR_EXPECT(where, *c++ == '(', "its header has no shape");
  out->count = out->shape[0] = out->shape[1] = out->shape[2] = 1;
  for (char *end = NULL; kr_is_digit(*(c += strspn(c, "L, "))); c = end) {
    const int64_t extent = strtoll(c, &end, 10);
    int64_t *axis = &out->shape[kr_min(out->ndim++, 2)];
    KR_EXPECT(where,
              (double)extent * (double)kr_max(out->count, *axis) < most_elements &&
                  (double)extent < most_elements,
              "its shape is too large");
    *axis *= extent;
    out->count *= extent;
  }
  KR_EXPECT(where, *c == ')', "its header has no shape");
  return KR_OK;
}

static kr_status parse_header(const char *header, kr_location where, kr_npy *out) {
  const int most_item_bytes = 1 << 16;
  const char *type = value_of(header, "descr");
  const char *order = value_of(header, "fortran_order");
  KR_EXPECT(where, *type && (*order == 'T' || *order == 'F'),
            "its header is not that of a .npy file");
  out->is_fortran_order = *order == 'T';
  out->type.kind = 'V';
  if (strchr("<>|=", type[0]) && type[1]) {
    const int64_t size = kr_min(kr_max(strtol(type + 2, NULL, 10), 0), most_item_bytes);
    out->type = (kr_binary_type){type[1], (int)size * (type[1] == 'U' ? 4 : 1), type[0] == '>'};
  }
  return parse_shape(value_of(header, "shape"), where, out);
}

static kr_status read_exactly(kr_stream *stream, int64_t count, kr_list *bytes) {
  const kr_location where = {stream->name, KR_NO_LINE};
  bytes->count = 0;
  KR_TRY(kr_read_bytes(stream, count, bytes));
  KR_EXPECT(where, bytes->count == count, "it is cut short: %" PRId64 " bytes are missing",
            count - bytes->count);
  return KR_OK;
}

kr_status kr_load_npy(kr_stream *stream, kr_npy *out) {
  const kr_location where = {stream->name, KR_NO_LINE};
  KR_SCOPED(kr_bytes_end) kr_list header = {0};
  KR_EXPECT(where, kr_is_npy(stream), "it does not begin as a .npy file does");
  KR_TRY(read_exactly(stream, MAGIC_BYTES + 2, &header));
  const kr_binary_type length = {'u', .size = ((char *)header.items)[MAGIC_BYTES] == 1 ? 2 : 4};
  KR_TRY(read_exactly(stream, length.size, &header));
  const int64_t header_bytes = kr_binary_index(length, header.items, 0);
  KR_EXPECT(where, header_bytes <= MOST_HEADER_BYTES, "its header is too long");
  KR_TRY(read_exactly(stream, header_bytes, &header));
  KR_TRY(kr_list_append(&header, "", 1, 1));
  KR_TRY(parse_header(header.items, where, out));
  if (!kr_has_numbers(out) && !strchr("SU", out->type.kind)) {
    return KR_OK;
  }
  KR_TRY(read_exactly(stream, out->count * out->type.size, &out->bytes));
  header.count = 0;
  KR_TRY(kr_read_bytes(stream, 1, &header)); /* which also reaches any checksum */
  KR_EXPECT(where, header.count == 0, "there is more after its array");
  return KR_OK;
}

kr_status kr_take_npy(const kr_npy *array, const kr_read_settings *settings, kr_file *file) {
  const kr_location where = kr_whole_of(file);
  KR_EXPECT(where, array->type.kind != 'O',
            "it holds pickled objects, which Krait never loads; for a sparse matrix use "
            "scipy.sparse.save_npz");
  KR_EXPECT(where, kr_has_numbers(array),
            "its dtype is not read; convert it to float64 or complex128");
  KR_EXPECT(where, array->ndim <= 2, "it has %d axes; a matrix has two", array->ndim);
  kr_file_begin(file, kr_dtype_to_read(settings, array->type.kind == 'c'), false);
  file->rows = array->shape[0];
  file->cols = array->shape[1];
  file->is_by_rows = !array->is_fortran_order;
  KR_TRY(kr_check_sizes(where, file, false));
  KR_TRY(kr_check_count(where, NULL, file, array->count));
  const int64_t length = file->is_by_rows ? file->cols : file->rows;
  for (int64_t slow = 0, k = 0; k < array->count; slow++) {
    for (int64_t fast = 0; fast < length; fast++) {
      KR_TRY(kr_file_put(file, file->is_by_rows ? slow : fast, file->is_by_rows ? fast : slow,
                         kr_binary_value(array->type, array->bytes.items, k++)));
    }
  }
  return KR_OK;
}

kr_status kr_read_npy(kr_stream *stream, const kr_read_settings *settings, kr_file *file) {
  kr_npy array = {0};
  kr_status status = kr_load_npy(stream, &array);
  status = status ? status : kr_take_npy(&array, settings, file);
  kr_bytes_end(&array.bytes);
  return status;
}
