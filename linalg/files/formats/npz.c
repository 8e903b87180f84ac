/* An archive of arrays: named variables from numpy.savez, or the parts of one matrix from
   scipy.sparse.save_npz. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "linalg/array/buffer.h"
#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/npy.h"
#include "linalg/files/formats/variables.h"

kr_status kr_add_npz_member(kr_stream *member, const char *path, kr_list *members) {
  kr_npy added = {0};
  snprintf(added.name, sizeof added.name, "%.*s", (int)(strlen(path) - strlen(".npy")), path);
  KR_TRY(kr_list_append(members, &added, 1, sizeof added));
  return kr_load_npy(member, (kr_npy *)members->items + members->count - 1);
}

void kr_npz_end(kr_list *members) {
  for (int64_t k = 0; k < members->count; k++) {
    kr_bytes_end(&((kr_npy *)members->items)[k].bytes);
  }
  free(members->items);
}

typedef struct archive {
  const kr_list *members;
  const kr_read_settings *settings;
  kr_file *file;
  const kr_npy *data;
} archive;

static const kr_npy *member_named(const archive *z, const char *name) {
  const kr_npy *all = z->members->items;
  for (int64_t k = 0; k < z->members->count; k++) {
    if (strcmp(all[k].name, name) == 0) {
      return &all[k];
    }
  }
  return NULL;
}

static kr_status find_indices(const archive *z, const char *name, int64_t count,
                              const kr_npy **out) {
  *out = member_named(z, name);
  KR_EXPECT(
      kr_whole_of(z->file),
      *out && kr_has_numbers(*out) && strchr("iu", (*out)->type.kind) && (*out)->count == count,
      "this sparse matrix needs %" PRId64 " integers in %s.npy", count, name);
  return KR_OK;
}

static int64_t index_at(const kr_npy *array, int64_t k) {
  return kr_min(kr_max(kr_binary_index(array->type, array->bytes.items, k), INT32_MIN), INT32_MAX);
}

/* Of data[i, j, k]. */
static kr_complex value_at(const archive *z, int64_t i, int64_t j, int64_t k) {
  const int64_t *n = z->data->shape;
  return kr_binary_value(
      z->data->type, z->data->bytes.items,
      z->data->is_fortran_order ? i + n[0] * (j + n[1] * k) : (i * n[1] + j) * n[2] + k);
}

static kr_status put_block(const archive *z, int64_t k, int64_t row, int64_t col) {
  const int64_t *n = z->data->shape;
  for (int64_t e = 0; e < n[1] * n[2]; e++) {
    KR_TRY(kr_file_put(z->file, row * n[1] + e / n[2], col * n[2] + e % n[2],
                       value_at(z, k, e / n[2], e % n[2])));
  }
  return KR_OK;
}

/* CSR and CSC have blocks of one element. */
static kr_status take_compressed(const archive *z, bool is_by_columns) {
  const int64_t count = z->data->shape[0];
  const int64_t lines =
      is_by_columns ? z->file->cols : z->file->rows / kr_max(1, z->data->shape[1]);
  const kr_npy *starts = NULL;
  const kr_npy *indices = NULL;
  KR_TRY(find_indices(z, "indptr", lines + 1, &starts));
  KR_TRY(find_indices(z, "indices", count, &indices));
  for (int64_t line = 0, k = 0; line < lines; line++) {
    const int64_t end = index_at(starts, line + 1);
    KR_EXPECT(kr_whole_of(z->file), index_at(starts, line) == k && k <= end && end <= count,
              "its indptr does not rise from 0 to %" PRId64, count);
    for (; k < end; k++) {
      KR_TRY(is_by_columns ? put_block(z, k, index_at(indices, k), line)
                           : put_block(z, k, line, index_at(indices, k)));
    }
  }
  return KR_OK;
}

static kr_status take_coordinates(const archive *z) {
  const int64_t count = z->data->shape[0];
  const kr_npy *rows = NULL;
  const kr_npy *cols = NULL;
  KR_TRY(find_indices(z, "row", count, &rows));
  KR_TRY(find_indices(z, "col", count, &cols));
  for (int64_t k = 0; k < count; k++) {
    KR_TRY(put_block(z, k, index_at(rows, k), index_at(cols, k)));
  }
  return KR_OK;
}

/* Each diagonal is indexed by its columns, and padded. */
static kr_status take_diagonals(const archive *z) {
  const kr_npy *offsets = NULL;
  KR_TRY(find_indices(z, "offsets", z->data->shape[0], &offsets));
  for (int64_t k = 0; k < offsets->count; k++) {
    const int64_t offset = index_at(offsets, k);
    const int64_t end = kr_min(kr_min(z->data->shape[1], z->file->cols), z->file->rows + offset);
    for (int64_t col = kr_max(0, offset); col < end; col++) {
      const kr_complex value = value_at(z, k, col, 0);
      KR_TRY(kr_is_entry(value) ? kr_file_put(z->file, col - offset, col, value) : KR_OK);
    }
  }
  return KR_OK;
}

static kr_status take_sparse(const archive *z, const kr_npy *format) {
  const char *const names[] = {"csr", "csc", "coo", "dia", "bsr"};
  enum { CSR, CSC, COO, DIA, BSR, FORMATS };
  char name[4] = "";
  const int width = format->type.kind == 'U' ? 4 : 1;
  for (int64_t k = 0; k < 3 && format->bytes.count == 3L * width; k++) {
    name[k] = (char)kr_binary_index((kr_binary_type){'u', width, format->type.is_big_endian},
                                    format->bytes.items, k);
  }
  int kind = 0;
  while (kind < FORMATS && strcmp(names[kind], name) != 0) {
    kind++;
  }
  kr_file *file = z->file;
  const kr_npy *shape = NULL;
  const int axes = kind == BSR ? 3 : kind == DIA ? 2 : 1;
  KR_EXPECT(kr_whole_of(file), kind < FORMATS && kr_has_numbers(z->data) && z->data->ndim == axes,
            "its format or its data are not as scipy.sparse.save_npz writes them");
  KR_TRY(find_indices(z, "shape", 2, &shape));
  kr_file_begin(file, kr_dtype_to_read(z->settings, z->data->type.kind == 'c'), true);
  file->rows = index_at(shape, 0);
  file->cols = index_at(shape, 1);
  KR_TRY(kr_check_sizes(kr_whole_of(file), file, false));
  KR_TRY(kr_check_count(kr_whole_of(file), NULL, file, z->data->count));
  return kind == COO   ? take_coordinates(z)
         : kind == DIA ? take_diagonals(z)
                       : take_compressed(z, kind == CSC);
}

static kr_status read_variable(void *self, const char *name, kr_file *out) {
  const archive *z = self;
  return kr_take_npy(member_named(z, name), z->settings, out);
}

kr_status kr_take_npz(const kr_list *members, const kr_read_settings *settings, kr_file *file) {
  archive z = {members, settings, .file = file};
  const kr_npy *format = member_named(&z, "format");
  z.data = member_named(&z, "data");
  if (format && z.data) {
    return take_sparse(&z, format);
  }
  KR_SCOPED(kr_variables_end) kr_list variables = {0};
  const kr_npy *all = members->items;
  for (const kr_npy *m = all; m < all + members->count; m++) {
    const bool may_be_meant = (kr_has_numbers(m) && m->ndim <= 2) || m->type.kind == 'O';
    KR_TRY(may_be_meant ? kr_list_variable(&variables, file, m->name, m->shape[0], m->shape[1])
                        : KR_OK);
  }
  return kr_choose_variables(&variables, settings, (kr_variable_reader){read_variable, &z}, file);
}
