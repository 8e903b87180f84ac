/* Writes Matrix Market files, and arrays in NumPy's format too. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernels/base/error.h"
#include "linalg/array/array.h"
#include "linalg/files/bytes/output.h"
#include "linalg/files/formats/npy.h"
#include "linalg/files/text/decimal.h"
#include "linalg/memory/arena.h"
#include "linalg/sparse/coordinates.h"

/* The format's longest line, with its end. */
enum { LINE_BYTES = 1025 };

static bool has_suffix(const char *path, const char *suffixes) {
  char pattern[128];
  snprintf(pattern, sizeof pattern, "*.@(%s)?(.gz)", suffixes);
  return path && fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static kr_status check_suffix(const char *path, bool is_sparse) {
  KR_REQUIRE(!has_suffix(path, "npz|mat|petsc|oct|ij|ij.0000[0-9]|csv|tsv|rb|hb|[rc][suhzr]a"),
             "%s: Krait reads that format, but writes only Matrix Market, as to a name in .mtx, "
             "and NumPy's .npy",
             path);
  KR_REQUIRE(!is_sparse || !has_suffix(path, "npy"),
             "%s: a .npy file cannot hold a sparse matrix; name a .mtx file", path);
  return KR_OK;
}

kr_status kr_path_check_format(const char *path, int is_sparse) {
  KR_TRY(check_suffix(path, is_sparse != 0));
  return kr_path_check_writable(path);
}

/* A character of UTF-8 has up to three such bytes after its first. */
static bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

/* The length of the next line of a comment, which does not end within a character. */
static size_t comment_length(const char *comment) {
  const size_t width = LINE_BYTES - strlen("% \n");
  const size_t whole = strcspn(comment, "\r\n");
  size_t length = whole < width ? whole : width;
  for (int back = 0; back < 3 && length < whole && continues_character(comment[length]); back++) {
    length--;
  }
  return length;
}

static kr_status write_comment(kr_output *output, const char *comment) {
  while (comment && *(comment += strspn(comment, "\r\n"))) {
    char line[LINE_BYTES] = "% ";
    size_t used = strlen(line);
    for (const char *end = comment + comment_length(comment); comment < end; comment++) {
      const bool is_control =
          ((unsigned char)*comment < ' ' && *comment != '\t') || *comment == 0x7f;
      line[used++] = (char)(is_control ? '?' : *comment);
    }
    line[used++] = '\n';
    KR_TRY(kr_output_write(output, line, used));
  }
  return KR_OK;
}

static kr_status write_line(kr_output *output, const char *line) {
  return kr_output_write(output, line, strlen(line));
}

static kr_status write_banner(kr_output *output, const char *format, kr_dtype dtype,
                              const char *symmetry, const char *comment) {
  char line[LINE_BYTES];
  snprintf(line, sizeof line, "%%%%MatrixMarket matrix %s %s %s\n", format,
           kr_is_complex(dtype) ? "complex" : "real", symmetry);
  KR_TRY(write_line(output, line));
  return write_comment(output, comment);
}

/* The most that a value takes, with the end of its line. */
enum { VALUE_BYTES = 2 * KR_NUMBER_BYTES + 2 };

static char *print_value(char *to, kr_complex value, kr_dtype dtype) {
  to = kr_print_real(to, value.re, dtype);
  if (kr_is_complex(dtype)) {
    to = kr_print_real(stpcpy(to, " "), value.im, dtype);
  }
  *to = '\n';
  return to + 1;
}

static char *print_index(char *to, int32_t index) {
  return stpcpy(kr_print_whole(to, (uint64_t)index + 1), " ");
}

static kr_status write_coordinates(kr_output *output, const kr_sparse *matrix,
                                   const kr_coordinates *c, const kr_array *values,
                                   const char *comment) {
  const bool hermitian = matrix->symmetry == KR_HERMITIAN && kr_is_complex(values->dtype);
  const char *triangular = hermitian ? "hermitian" : "symmetric";
  KR_TRY(write_banner(output, "coordinate", values->dtype,
                      matrix->one_triangle ? triangular : "general", comment));
  char text[LINE_BYTES];
  snprintf(text, sizeof text, "%" PRId64 " %" PRId64 " %" PRId64 "\n", matrix->rows, matrix->cols,
           c->count);
  KR_TRY(write_line(output, text));

  for (int64_t k = 0; k < c->count; k++) {
    /* The format keeps the lower triangle. */
    const bool mirror = matrix->one_triangle && c->rows.at[k] < c->cols.at[k];
    kr_complex value = kr_load(values->data, values->dtype, k);
    value.im = mirror && hermitian ? -value.im : value.im;
    char *end = print_index(text, (mirror ? c->cols : c->rows).at[k]);
    end = print_index(end, (mirror ? c->rows : c->cols).at[k]);
    end = print_value(end, value, values->dtype);
    KR_TRY(kr_output_write(output, text, (size_t)(end - text)));
  }
  return KR_OK;
}

kr_status kr_sparse_write(const kr_sparse *matrix, const char *path, const char *comment) {
  kr_coordinates coordinates;
  kr_array values;
  kr_buffer *copy = NULL;
  KR_TRY(check_suffix(path, true));
  kr_status status = kr_prefix_error(__func__, kr_coordinates_of(matrix, &coordinates));
  status =
      status ? status : kr_array_stage(&matrix->values, kr_context_resolve(NULL), &values, &copy);
  if (status == KR_OK) {
    kr_prepare_decimals();
    kr_output output;
    status = kr_output_open(path, &output);
    status = status ? status : write_coordinates(&output, matrix, &coordinates, &values, comment);
    status = kr_output_close(&output, status);
  }
  kr_buffer_destroy(copy);
  kr_coordinates_destroy(&coordinates);
  return status;
}

enum { PIECE = 1 << 16, RUN = 1 << 10 };

/* Rank 0 writes. The others send it their rows, PIECE elements of a column at a time. Its threads
   format each piece in parallel, in runs of RUN values. */
typedef struct array_writer {
  kr_context *context;
  const kr_context *thread_context;
  kr_array own; /* on the host, in C order */
  bool is_npy;
  int64_t cols;
  int64_t *starts;
  void *piece;
  int64_t count; /* in the piece */
  char *text;    /* VALUE_BYTES for each value of the piece */
  size_t lengths[PIECE / RUN];
  kr_output output;
} array_writer;

static char *text_of_run(const array_writer *w, int64_t run) {
  return w->text + run * RUN * VALUE_BYTES;
}

static void print_runs(void *arguments, int64_t begin, int64_t end) {
  array_writer *w = arguments;
  for (int64_t run = begin; run < end; run++) {
    char *to = text_of_run(w, run);
    for (int64_t k = run * RUN; k < kr_min((run + 1) * RUN, w->count); k++) {
      to = print_value(to, kr_load(w->piece, w->own.dtype, k), w->own.dtype);
    }
    w->lengths[run] = (size_t)(to - text_of_run(w, run));
  }
}

static kr_status print_piece(array_writer *w, int64_t count) {
  const int64_t work_for_each = 100; /* printing a value costs as much as 100 elements of an axpy */
  const int64_t runs = kr_divide_up(count, RUN);
  if (w->is_npy) {
    return kr_output_write(&w->output, w->piece, (size_t)(count * kr_dtype_size(w->own.dtype)));
  }
  w->count = count;
  kr_host_parallel_for(w->thread_context, runs, count * work_for_each, print_runs, w);
  for (int64_t run = 0; run < runs; run++) {
    KR_TRY(kr_output_write(&w->output, text_of_run(w, run), w->lengths[run]));
  }
  return KR_OK;
}

static kr_status write_piece(array_writer *w, int sender, int64_t col, int64_t first) {
  const kr_dtype dtype = w->own.dtype;
  const int rank = kr_rank(w->context);
  const int64_t count = kr_min(PIECE, w->starts[sender + 1] - w->starts[sender] - first);
  const kr_message message = {rank == 0 ? sender : 0, w->piece, count * kr_dtype_size(dtype)};
  for (int64_t k = 0; rank == sender && k < count; k++) {
    kr_store(w->piece, dtype, k, kr_load(w->own.data, dtype, (first + k) * w->cols + col));
  }
  KR_TRY(kr_sync_status(w->context, KR_OK));
  if (sender != 0 && (rank == 0 || rank == sender)) {
    KR_TRY(rank == 0 ? KR_TRANSPORT(w->context, receive, message)
                     : KR_TRANSPORT(w->context, send, message));
    KR_TRY(KR_TRANSPORT(w->context, wait));
  }
  return rank == 0 ? print_piece(w, count) : KR_OK;
}

static kr_status write_columns(array_writer *w) {
  for (int64_t col = 0; col < w->cols; col++) {
    for (int sender = 0; sender < kr_rank_count(w->context); sender++) {
      for (int64_t first = 0; first < w->starts[sender + 1] - w->starts[sender]; first += PIECE) {
        KR_TRY(write_piece(w, sender, col, first));
      }
    }
  }
  return KR_OK;
}

/* Version 1.0, padded so that the elements are aligned. They go down the columns. */
static kr_status write_npy_header(array_writer *w, int64_t rows) {
  enum { HEADER = 128, PREFIX = 10 };
  char cols[32] = "";
  char description[HEADER - PREFIX];
  char header[HEADER + 1] = KR_NPY_MAGIC "\1";
  snprintf(cols, w->own.ndim == 2 ? sizeof cols : 0, " %" PRId64, w->cols);
  snprintf(description, sizeof description,
           "{'descr': '<%c%d', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }",
           kr_is_complex(w->own.dtype) ? 'c' : 'f', (int)kr_dtype_size(w->own.dtype),
           *cols ? "True" : "False", rows, cols);
  header[PREFIX - 2] = HEADER - PREFIX;
  snprintf(header + PREFIX, sizeof header - PREFIX, "%-*s\n", HEADER - PREFIX - 1, description);
  return kr_output_write(&w->output, header, HEADER);
}

static kr_status write_array_header(array_writer *w, int64_t rows, const char *comment) {
  char sizes[64];
  snprintf(sizes, sizeof sizes, "%" PRId64 " %" PRId64 "\n", rows, w->cols);
  KR_TRY(write_banner(&w->output, "array", w->own.dtype, "general", comment));
  return write_line(&w->output, sizes);
}

static kr_status write_array(array_writer *w, const char *path, const char *comment) {
  kr_budget budget = {0};
  KR_SCOPED_ARENA(scratch, &budget);
  const int ranks = kr_rank_count(w->context);
  const kr_named_value form[] = {{"the number of columns", (double)w->cols},
                                 {"the dtype", w->own.dtype}};
  KR_TRY(kr_check_same_on_ranks(w->context, form, 2));
  KR_TRY(KR_ARENA_ALLOC(&scratch, w->starts, ranks + 1));
  KR_TRY(kr_allgather_offsets(w->context, w->own.shape[0], w->starts));
  const int64_t longest = kr_min(PIECE, w->starts[ranks]);
  KR_TRY(kr_arena_resize(&scratch, longest, sizeof(kr_complex), &w->piece));
  if (kr_rank(w->context) != 0) {
    return write_columns(w);
  }

  KR_TRY(kr_arena_resize(&scratch, longest, VALUE_BYTES, (void **)&w->text));
  kr_prepare_decimals();
  KR_TRY(check_suffix(path, false));
  w->is_npy = has_suffix(path, "npy");
  kr_status status = kr_output_open(path, &w->output);
  if (status == KR_OK) {
    status = w->is_npy ? write_npy_header(w, w->starts[ranks])
                       : write_array_header(w, w->starts[ranks], comment);
  }
  return kr_output_close(&w->output, status ? status : write_columns(w));
}

static kr_status check_array(const kr_array *array) {
  KR_TRY(kr_array_check(array, "the array"));
  KR_REQUIRE((array->ndim == 1 || array->ndim == 2) && kr_is_scalar_type(array->dtype),
             "the array is %s with shape %s; it must be 1-D or 2-D, and float32, "
             "float64, complex64 or complex128",
             kr_dtype_name(array->dtype), kr_format_shape(array).text);
  return KR_OK;
}

/* `name` is that of the public call, for messages. */
static kr_status stage_and_write(const char *name, kr_context *context, const kr_array *array,
                                 const char *path, const char *comment) {
  KR_TRY(kr_prefix_error(name, check_array(array)));
  array_writer w = {context, kr_context_resolve(context ? context : array->context),
                    .cols = array->ndim == 2 ? array->shape[1] : 1};
  kr_buffer *copy = NULL;
  kr_status status = kr_array_stage(array, kr_context_resolve(NULL), &w.own, &copy);
  status = status ? status : write_array(&w, path, comment);
  kr_buffer_destroy(copy);
  return status;
}

kr_status kr_array_write(const kr_array *array, const char *path, const char *comment) {
  return stage_and_write(__func__, NULL, array, path, comment);
}

kr_status kr_array_write_distributed(kr_context *context, const kr_array *rows, const char *path,
                                     const char *comment) {
  kr_enter(context);
  return kr_sync_and_leave(context,
                           stage_and_write("kr_mpi_array_write", context, rows, path, comment));
}
