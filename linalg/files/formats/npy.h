/* NumPy's .npy, as numpy.lib.format describes it, and the archives of them that it calls .npz. */
#ifndef KRAIT_LINALG_FILES_FORMATS_NPY_H
#define KRAIT_LINALG_FILES_FORMATS_NPY_H

#include "linalg/files/formats/binary.h"
#include "linalg/files/formats/formats.h"

#define KR_NPY_MAGIC "\223NUMPY"

typedef struct kr_npy {
  char name[KR_NAME_BYTES];
  kr_binary_type type;
  bool is_fortran_order;
  int ndim;
  int64_t shape[3]; /* any further axes are part of the last */
  int64_t count;
  kr_list bytes; /* empty for a kind that is neither a number nor a string */
} kr_npy;

static inline bool kr_has_numbers(const kr_npy *array) {
  const int size = array->type.size;
  const char kind = array->type.kind;
  return kind == 'f'   ? size == 4 || size == 8
         : kind == 'c' ? size == 8 || size == 16
                       : strchr("biu", kind) && size >= 1 && size <= 8;
}

/* The caller frees `out->bytes`, also after a failure. */
kr_status kr_load_npy(kr_stream *stream, kr_npy *out);

/* Fills a file with an array of numbers that has at most two axes. */
kr_status kr_take_npy(const kr_npy *array, const kr_read_settings *settings, kr_file *file);

/* An archive's members, as a kr_list of kr_npy. */
kr_status kr_add_npz_member(kr_stream *member, const char *path, kr_list *members);
void kr_npz_end(kr_list *members);
kr_status kr_take_npz(const kr_list *members, const kr_read_settings *settings, kr_file *file);

#endif
