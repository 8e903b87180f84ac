/* The formats that Krait reads. Each reader takes the lines to the end of the file. */
#ifndef KRAIT_LINALG_FILES_FORMATS_FORMATS_H
#define KRAIT_LINALG_FILES_FORMATS_FORMATS_H

#include "linalg/files/contents/file.h"
#include "linalg/files/text/lines.h"

/* The most lines of a title or a heading that are not marked as comments. */
enum { KR_TITLE_LINES = 100 };

typedef struct kr_read_settings {
  int single, zero_based;
  int decimal;        /* a kr_decimal_mark */
  int64_t block_size; /* ranks get multiples of this many rows; or 0 */
  int64_t threads;
  kr_context *thread_context; /* a CPU context with that many threads */
  kr_context *mpi_context;    /* as for kr_file_create */
} kr_read_settings;

static inline kr_dtype kr_dtype_to_read(const kr_read_settings *settings, bool is_complex) {
  const kr_dtype real = settings->single ? KR_F32 : KR_F64;
  return is_complex ? kr_complex_type(real) : real;
}

/* Inspects the buffered lines without consuming them. */
bool kr_is_harwell_boeing(const kr_lines *lines);
kr_status kr_read_harwell_boeing(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

/* Consumes the leading comments and, if there is a Matrix Market banner, any title above it. */
kr_status kr_find_banner(kr_lines *lines, kr_file *file, bool *found);
kr_status kr_read_matrix_market(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

kr_status kr_read_table(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

#endif
