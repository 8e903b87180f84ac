/* The formats that Krait reads. Each reader goes to the end of the file. */
#ifndef KRAIT_LINALG_FILES_FORMATS_FORMATS_H
#define KRAIT_LINALG_FILES_FORMATS_FORMATS_H

#include "linalg/files/contents/file.h"
#include "linalg/files/text/lines.h"
#include "linalg/text/options.h"

/* The most lines of a title or a heading that are not marked as comments. */
enum { KR_TITLE_LINES = 100 };

/* In the order of the options' values. */
enum { KR_AS_MATRIX, KR_AS_RHS, KR_AS_MASS, KR_AS_OTHER };
enum { KR_UNSAID, KR_SAID_YES, KR_SAID_NO };

typedef struct kr_read_settings {
  int is_triplets, role, heading, row_labels;
  char variable[KR_NAME_BYTES], rhs_variable[KR_NAME_BYTES];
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

/* Opens a path, on all the ranks together if there are several. */
static inline kr_status kr_open_for_reading(const char *path, const kr_read_settings *settings,
                                            kr_stream **out) {
  return kr_ranks_of(settings->mpi_context)
             ? kr_stream_open_shared(path, settings->thread_context, settings->mpi_context, out)
             : kr_stream_open(path, settings->thread_context, out);
}

static inline kr_status kr_warn_if_cut(const kr_lines *lines, kr_file *file) {
  return lines->lacks_line_end
             ? kr_file_warn(file,
                            "its last line has no end, so its last number may have been cut short")
             : KR_OK;
}

/* A test looks at the peeked bytes or at the buffered lines, and consumes nothing. */
bool kr_is_npy(const kr_stream *stream);
bool kr_is_petsc(const kr_stream *stream);
bool kr_is_matlab(const kr_stream *stream);
kr_status kr_read_npy(kr_stream *stream, const kr_read_settings *settings, kr_file *file);
kr_status kr_read_petsc(kr_stream *stream, const kr_read_settings *settings, kr_file *file);
kr_status kr_read_matlab(kr_stream *stream, const kr_read_settings *settings, kr_file *file);

/* Refuses a format that is known and not read, by its name. */
kr_status kr_refuse_foreign(const kr_stream *stream);

bool kr_is_octave(const kr_lines *lines);
bool kr_is_hypre(const kr_lines *lines);
kr_status kr_read_octave(kr_lines *lines, const kr_read_settings *given, kr_file *file);
kr_status kr_read_hypre(kr_lines *lines, const kr_read_settings *settings, kr_file *file);
kr_status kr_read_bare_triplets(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

bool kr_is_harwell_boeing(const kr_lines *lines);
kr_status kr_read_harwell_boeing(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

/* Consumes the leading comments and, if there is a Matrix Market banner, any title above it. */
kr_status kr_find_banner(kr_lines *lines, kr_file *file, bool *found);
kr_status kr_read_matrix_market(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

kr_status kr_read_table(kr_lines *lines, const kr_read_settings *settings, kr_file *file);

#endif
