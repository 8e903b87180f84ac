/* What a reader fills in. */
#ifndef KRAIT_LINALG_FILES_FILE_H
#define KRAIT_LINALG_FILES_FILE_H

#include "krait/file.h"
#include "linalg/files/lines.h"
#include "linalg/list.h"

/* The contents as a list of entries, whatever their form in the file. */
struct kr_file {
  int64_t rows, cols;
  kr_dtype dtype;
  kr_symmetry symmetry;                 /* unless it is KR_GENERAL, the entries are one triangle */
  kr_list row_index, col_index, values; /* indices are int32_t, from 0 */
  void *dense;                          /* made on demand, in Fortran order */
};

typedef struct kr_read_settings {
  int single, zero_based;
} kr_read_settings;

kr_status kr_read_matrix_market(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

#endif
