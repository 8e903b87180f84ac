/* A file's contents, viewed as a sparse matrix or as a dense array. */
#include "linalg/files/contents/file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "linalg/files/contents/size_checks.h"

enum { MAX_COMMENT = 1 << 16 };

static const char *string_in(const kr_list *list) {
  return list->count > 0 ? list->items : "";
}

/* Appends `text`, after the character `joint` unless the string was empty. */
static kr_status extend(kr_list *string, char joint, const char *text, size_t length) {
  if (string->count > 0) {
    ((char *)string->items)[string->count - 1] = joint;
  }
  KR_TRY(kr_list_append(string, text, (int64_t)length, 1));
  return kr_list_append(string, "", 1, 1);
}

kr_status kr_file_create(const char *name, kr_context *mpi_context, kr_file **out) {
  KR_TRY(kr_host_allocate(1, sizeof **out, (void **)out));
  **out = (kr_file){
      .context = mpi_context, .rank = kr_rank(mpi_context), .ranks = kr_rank_count(mpi_context)};
  return extend(&(*out)->name, 0, name, strlen(name));
}

void kr_file_destroy(kr_file *file) {
  while (file) {
    kr_file *rhs = file->rhs;
    kr_entries_destroy(&file->entries);
    kr_entries_destroy(&file->elements);
    free(file->name.items);
    free(file->comment.items);
    free(file->warning.items);
    free(file);
    file = rhs;
  }
}

void kr_file_begin(kr_file *file, kr_dtype dtype, bool has_indices) {
  file->dtype = dtype;
  file->entries = (kr_entries){.dtype = dtype, .has_indices = true};
  file->elements = (kr_entries){.dtype = dtype};
  file->is_dense = !has_indices;
  file->has_entries = has_indices || file->context;
  file->has_elements = !file->has_entries;
}

kr_status kr_file_add_element(kr_file *file, int64_t row, int64_t col, kr_complex value) {
  if (file->has_elements) {
    return kr_entries_add(&file->elements, row, col, value);
  }
  return kr_is_entry(value) && kr_file_keeps(file, row, col)
             ? kr_entries_add(&file->entries, row, col, value)
             : KR_OK;
}

kr_status kr_file_put(kr_file *file, int64_t row, int64_t col, kr_complex value) {
  const bool is_single = kr_is_single(file->dtype);
  KR_EXPECT(kr_whole_of(file), row >= 0 && row < file->rows && col >= 0 && col < file->cols,
            "an index is outside its %" PRId64 "x%" PRId64 " matrix", file->rows, file->cols);
  KR_EXPECT(kr_whole_of(file),
            is_single ? isfinite((float)value.re) && isfinite((float)value.im)
                      : isfinite(value.re) && isfinite(value.im),
            "the value in row %" PRId64 " and column %" PRId64
            ", counting from 1, is not finite in %s precision",
            row + 1, col + 1, is_single ? "single" : "double");
  if (file->is_dense) {
    return kr_file_add_element(file, row, col, value);
  }
  return kr_file_keeps(file, row, col) ? kr_entries_add(&file->entries, row, col, value) : KR_OK;
}

static int64_t total_rows(const kr_file *file) {
  return file->context ? file->total_rows : file->rows;
}

kr_status kr_file_add_comment(kr_file *file, const char *begin, const char *end) {
  const int64_t capacity = MAX_COMMENT - file->comment.count;
  return capacity > 0 ? extend(&file->comment, '\n', begin,
                               strnlen(begin, (size_t)kr_min(end - begin, capacity)))
                      : KR_OK;
}

kr_status kr_file_warn(kr_file *file, const char *warning) {
  const char *name = string_in(&file->name);
  if (file->warning.count == 0) {
    KR_TRY(extend(&file->warning, 0, name, strlen(name)));
    KR_TRY(extend(&file->warning, ':', "", 0));
  } else {
    KR_TRY(extend(&file->warning, ';', "", 0));
  }
  return extend(&file->warning, ' ', warning, strlen(warning));
}

kr_status kr_file_describe(const kr_file *file, kr_file_info *out) {
  KR_REQUIRE(file && out, "kr_file_describe: %s is null", file ? "out" : "the file");
  *out = (kr_file_info){.rows = file->rows,
                        .cols = file->cols,
                        .dtype = file->dtype,
                        .is_dense = file->is_dense,
                        .comment = string_in(&file->comment),
                        .warning = string_in(&file->warning),
                        .rhs = file->rhs,
                        .first_row = file->first_row,
                        .total_rows = total_rows(file)};
  return KR_OK;
}

static kr_status list_entries(kr_file *file) {
  const int64_t length = file->is_by_rows ? file->cols : file->rows;
  file->entries.count = 0;
  for (int64_t k = 0; k < file->elements.count; k++) {
    const kr_complex value = kr_load(file->elements.values, file->dtype, k);
    const int64_t slow = k / length;
    const int64_t fast = k % length;
    if (kr_is_entry(value)) {
      KR_TRY(kr_entries_add(&file->entries, file->is_by_rows ? slow : fast,
                            file->is_by_rows ? fast : slow, value));
    }
  }
  file->has_entries = true;
  return KR_OK;
}

kr_status kr_file_sparse(kr_file *file, kr_sparse *out) {
  KR_REQUIRE(file && out, "kr_file_sparse: %s is null", file ? "out" : "the file");
  if (file->is_table && total_rows(file) != file->cols) {
    return KR_FAIL(
        KR_INVALID_FILE,
        "%s: it has no header, and as a table it is %" PRId64 "x%" PRId64
        ", not square; if it lists entries pass --format triplets, and if rows, put a Matrix "
        "Market banner and the sizes above it",
        string_in(&file->name), total_rows(file), file->cols);
  }
  KR_TRY(kr_prefix_error(__func__, file->has_entries ? KR_OK : list_entries(file)));
  const kr_entries *e = &file->entries;
  *out = (kr_sparse){
      .format = KR_COO,
      .symmetry = file->symmetry,
      .one_triangle = file->symmetry != KR_GENERAL,
      .rows = file->rows,
      .cols = file->cols,
      .row_index = kr_array_vector(NULL, e->rows, KR_I32, e->count),
      .col_index = kr_array_vector(NULL, e->cols, KR_I32, e->count),
      .values = kr_array_vector(NULL, e->values, file->dtype, e->count),
  };
  return KR_OK;
}

/* Adding to zero would turn -0 into 0. */
static double accumulate(double sum, double term) {
  return sum == 0 ? term : sum + term;
}

static void add_element(kr_file *file, int64_t row, int64_t col, kr_complex value) {
  const int64_t at = row + col * file->rows;
  const kr_complex old = kr_load(file->elements.values, file->dtype, at);
  kr_store(file->elements.values, file->dtype, at,
           (kr_complex){accumulate(old.re, value.re), accumulate(old.im, value.im)});
}

static kr_status make_elements(kr_file *file) {
  const int64_t count = file->rows * file->cols;
  const int64_t size = kr_dtype_size(file->dtype);
  KR_TRY(kr_prefix_error(string_in(&file->name),
                         kr_check_memory("as a dense array it", (double)count * (double)size)));
  KR_TRY(kr_host_allocate(count, (size_t)size, &file->elements.values));
  const kr_entries *e = &file->entries;
  for (int64_t k = 0; k < e->count; k++) {
    const kr_complex value = kr_load(e->values, file->dtype, k);
    add_element(file, e->rows[k], e->cols[k], value);
    if (kr_file_mirrors(file, k)) {
      add_element(file, e->cols[k], e->rows[k], kr_mirror_image(file, value));
    }
  }
  file->has_elements = true;
  return KR_OK;
}

static kr_status check_sums(const kr_file *file) {
  const kr_entries *e = &file->entries;
  for (int64_t k = 0; !file->is_dense && k < e->count; k++) {
    const kr_complex sum =
        kr_load(file->elements.values, file->dtype, e->rows[k] + e->cols[k] * file->rows);
    if (!isfinite(sum.re) || !isfinite(sum.im)) {
      return KR_FAIL(KR_INVALID_FILE, "%s: entries in one place add up to an infinity",
                     string_in(&file->name));
    }
  }
  return KR_OK;
}

kr_status kr_file_array(kr_file *file, kr_array *out) {
  KR_REQUIRE(file && out, "kr_file_array: %s is null", file ? "out" : "the file");
  KR_TRY(kr_prefix_error(__func__, file->has_elements ? KR_OK : make_elements(file)));
  KR_TRY(check_sums(file));
  const int64_t size = kr_dtype_size(file->dtype);
  const int64_t shape[] = {file->rows, file->cols};
  const int64_t down_columns[] = {size, size * file->rows};
  return kr_array_wrap(NULL, file->elements.values, file->dtype, 2, shape,
                       file->is_by_rows && !file->context ? NULL : down_columns, out);
}
