/* A file's contents, and their two views. */
#include "linalg/files/file.h"

#include <stdlib.h>

#include "linalg/options.h"

static const kr_option_field read_options[] = {
    {{.name = "precision", .values = "double|single"},
     KR_OPTION_CHOICE,
     offsetof(kr_read_settings, single)},
    {{.name = "zero_based", .values = "false|true"},
     KR_OPTION_CHOICE,
     offsetof(kr_read_settings, zero_based)},
    {.option = {.name = NULL}},
};

kr_status kr_file_read(const char *path, const char *options, kr_file **out) {
  KR_REQUIRE(out, "kr_file_read: out is null");
  *out = NULL;
  KR_REQUIRE(path, "kr_file_read: the path is null");
  kr_read_settings settings = {0};
  KR_TRY(kr_blame(__func__, kr_parse_options(options, read_options, &settings)));

  kr_file *file = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *file, (void **)&file));
  kr_lines lines;
  kr_status status = kr_lines_open(path, &lines);
  if (status == KR_OK) {
    status = kr_read_matrix_market(&lines, &settings, file);
  }
  kr_lines_close(&lines);
  if (status != KR_OK) {
    kr_file_destroy(file);
    return status;
  }
  *out = file;
  return KR_OK;
}

void kr_file_destroy(kr_file *file) {
  if (file) {
    free(file->row_index.items);
    free(file->col_index.items);
    free(file->values.items);
    free(file->dense);
    free(file);
  }
}

kr_status kr_file_sparse(kr_file *file, kr_sparse *out) {
  KR_REQUIRE(file && out, "kr_file_sparse: %s is null", file ? "out" : "the file");
  const int64_t count = file->values.count;
  *out = (kr_sparse){
      .format = KR_COO,
      .symmetry = file->symmetry,
      .one_triangle = file->symmetry != KR_GENERAL,
      .rows = file->rows,
      .cols = file->cols,
      .row_index = kr_array_vector(NULL, file->row_index.items, KR_I32, count),
      .col_index = kr_array_vector(NULL, file->col_index.items, KR_I32, count),
      .values = kr_array_vector(NULL, file->values.items, file->dtype, count),
  };
  return KR_OK;
}

/* Adding to zero would turn -0 into 0. */
static double accumulate(double sum, double term) {
  return sum == 0 ? term : sum + term;
}

static void add_to_dense(kr_file *file, int64_t row, int64_t col, kr_complex value) {
  const int64_t at = row + col * file->rows;
  const kr_complex old = kr_load(file->dense, file->dtype, at);
  kr_store(file->dense, file->dtype, at,
           (kr_complex){accumulate(old.re, value.re), accumulate(old.im, value.im)});
}

static kr_status make_dense(kr_file *file) {
  KR_TRY(
      kr_host_allocate(file->rows * file->cols, (size_t)kr_dtype_size(file->dtype), &file->dense));
  const int32_t *rows = file->row_index.items;
  const int32_t *cols = file->col_index.items;
  for (int64_t k = 0; k < file->values.count; k++) {
    kr_complex value = kr_load(file->values.items, file->dtype, k);
    add_to_dense(file, rows[k], cols[k], value);
    if (file->symmetry != KR_GENERAL && rows[k] != cols[k]) {
      value.im = file->symmetry == KR_HERMITIAN ? -value.im : value.im;
      add_to_dense(file, cols[k], rows[k], value);
    }
  }
  return KR_OK;
}

kr_status kr_file_array(kr_file *file, kr_array *out) {
  KR_REQUIRE(file && out, "kr_file_array: %s is null", file ? "out" : "the file");
  if (!file->dense) {
    KR_TRY(kr_blame(__func__, make_dense(file)));
  }
  const int64_t size = kr_dtype_size(file->dtype);
  const int64_t shape[] = {file->rows, file->cols};
  const int64_t strides[] = {size, size * file->rows};
  return kr_array_wrap(NULL, file->dense, file->dtype, 2, shape, strides, out);
}
