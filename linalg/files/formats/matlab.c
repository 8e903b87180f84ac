/* MATLAB's .mat files of versions 5 to 7.3, through matio. It is loaded with dlopen on first use,
   since it brings HDF5 and three dozen other libraries. */
#include <matio.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/base/dlsym.h"
#include "linalg/array/buffer.h"
#include "linalg/files/contents/size_checks.h"
#include "linalg/files/formats/binary.h"
#include "linalg/files/formats/variables.h"

// clang-format off
#define FUNCTIONS(X)                                                                      \
  X(Mat_LogInitFunc) X(Mat_Open) X(Mat_Close) X(Mat_VarReadNextInfo) X(Mat_VarRead)       \
  X(Mat_VarFree) X(Mat_VarGetNumberOfFields) X(Mat_VarGetStructFieldnames)                \
  X(Mat_VarGetStructFieldByIndex) X(Mat_VarGetStructFieldByName) X(Mat_SizeOf)
// clang-format on

/* The lock is held while a file is read, since neither matio's log nor HDF5 is safe for threads. */
static struct { FUNCTIONS(KR_POINTER_TO) } api;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_open;
static char complaint[128]; /* matio's first about this file */

bool kr_is_matlab(const kr_stream *stream) {
  const size_t byte_order = 126;
  return kr_stream_has(stream, 0, "MATLAB ", strlen("MATLAB ")) &&
         (kr_stream_has(stream, byte_order, "IM", 2) || kr_stream_has(stream, byte_order, "MI", 2));
}

static void keep_complaint(int level, char *message) {  // NOLINT(readability-non-const-parameter)
  if (level <= MATIO_LOG_LEVEL_WARNING && !*complaint) {
    snprintf(complaint, sizeof complaint, "%s", message);
  }
}

/* These versions of the library agree on all that is used here. */
static kr_status open_library(const char *name) {
  const char *const versions[] = {"libmatio.so.14", "libmatio.so.13", "libmatio.so.12",
                                  "libmatio.so.11"};
  for (size_t k = 0; k < sizeof versions / sizeof *versions && !is_open; k++) {
    void *library = dlopen(versions[k], RTLD_NOW | RTLD_LOCAL);
    is_open = library FUNCTIONS(KR_AND_FOUND);
  }
  return is_open ? KR_OK
                 : KR_FAIL(KR_UNSUPPORTED, "%s: a MATLAB file needs matio: %s", name, dlerror());
}

typedef struct reader {
  mat_t *mat;
  const kr_read_settings *settings;
} reader;

static kr_status check_sound(const kr_file *file, bool holds) {
  KR_EXPECT(kr_whole_of(file), holds && !*complaint, "this MATLAB file is damaged or cut short%s%s",
            *complaint ? ": " : "", complaint);
  return KR_OK;
}

static bool is_matrix(const matvar_t *v) {
  return v && v->rank == 2 && v->dims && v->class_type >= MAT_C_SPARSE &&
         v->class_type <= MAT_C_UINT64;
}

static kr_binary_type type_of(const matvar_t *v) {
  const enum matio_types t = v->data_type;
  const bool is_signed =
      t == MAT_T_INT8 || t == MAT_T_INT16 || t == MAT_T_INT32 || t == MAT_T_INT64;
  const char *kind = t == MAT_T_DOUBLE || t == MAT_T_SINGLE ? "f" : is_signed ? "i" : "u";
  return (kr_binary_type){*kind, (int)api.Mat_SizeOf(t), .is_big_endian = false};
}

/* The two parts of complex values lie apart. */
static kr_status put(const matvar_t *v, kr_binary_type type, const void *data, const int64_t at[3],
                     kr_file *file) {
  const mat_complex_split_t *parts = data;
  const double re = kr_binary_value(type, v->isComplex ? parts->Re : data, at[2]).re;
  return kr_file_put(
      file, at[0], at[1],
      (kr_complex){re, v->isComplex ? kr_binary_value(type, parts->Im, at[2]).re : 0});
}

static kr_status take_matrix(const matvar_t *v, const kr_read_settings *settings, kr_file *file) {
  KR_TRY(check_sound(file, is_matrix(v) && (v->data || v->dims[0] * v->dims[1] == 0)));
  const mat_sparse_t *s = v->class_type == MAT_C_SPARSE ? v->data : NULL;
  const kr_binary_type type = type_of(v);
  kr_file_begin(file, kr_dtype_to_read(settings, v->isComplex), s != NULL);
  file->rows = (int64_t)v->dims[0];
  file->cols = (int64_t)v->dims[1];
  KR_TRY(check_sound(
      file, type.size > 0 && (s ? s->njc == file->cols + 1
                                : v->nbytes == v->dims[0] * v->dims[1] * (size_t)type.size)));
  for (int64_t col = 0, k = 0; col < file->cols; col++) {
    const int64_t end = s ? s->jc[col + 1] : k + file->rows;
    KR_TRY(
        check_sound(file, !s || (s->jc[col] == k && k <= end && end <= kr_min(s->nir, s->ndata))));
    for (; k < end; k++) {
      KR_TRY(put(v, type, s ? s->data : v->data,
                 (int64_t[]){s ? s->ir[k] : k - col * file->rows, col, k}, file));
    }
  }
  return KR_OK;
}

static kr_status read_variable(void *self, const char *name, kr_file *out) {
  const reader *r = self;
  const char *dot = strchr(name, '.');
  char outer[KR_NAME_BYTES];
  snprintf(outer, sizeof outer, "%.*s", (int)strcspn(name, "."), name);
  matvar_t *v = api.Mat_VarRead(r->mat, outer);
  const kr_status status =
      take_matrix(v && dot ? api.Mat_VarGetStructFieldByName(v, dot + 1, 0) : v, r->settings, out);
  api.Mat_VarFree(v);
  return status;
}

/* matio allocates what a variable claims, so that is checked here. */
static kr_status list_matrix(const matvar_t *v, const char *name, const kr_file *file,
                             kr_list *variables) {
  if (!v || !v->dims || !is_matrix(v)) {
    return KR_OK;
  }
  const kr_file sizes = {(int64_t)v->dims[0], (int64_t)v->dims[1], KR_F64, .ranks = 1};
  KR_TRY(kr_check_sizes(kr_whole_of(file), &sizes, false));
  KR_TRY(v->class_type == MAT_C_SPARSE
             ? KR_OK
             : kr_check_count(kr_whole_of(file), NULL, &sizes, sizes.rows * sizes.cols));
  return kr_list_variable(variables, file, name, sizes.rows, sizes.cols);
}

/* A single struct's fields count too, as the SuiteSparse Matrix Collection has Problem.A. */
static kr_status list_variable(matvar_t *v, const kr_file *file, kr_list *variables) {
  const bool is_struct = v->class_type == MAT_C_STRUCT && v->rank == 2 && v->dims &&
                         v->dims[0] * v->dims[1] == 1 && v->data;
  KR_TRY(check_sound(file, v->name != NULL));
  for (unsigned k = 0; is_struct && k < api.Mat_VarGetNumberOfFields(v); k++) {
    char name[KR_NAME_BYTES];
    snprintf(name, sizeof name, "%s.%s", v->name, api.Mat_VarGetStructFieldnames(v)[k]);
    KR_TRY(list_matrix(api.Mat_VarGetStructFieldByIndex(v, k, 0), name, file, variables));
  }
  return list_matrix(v, v->name, file, variables);
}

static kr_status read_open(reader *r, kr_file *file) {
  KR_SCOPED(kr_variables_end) kr_list variables = {0};
  KR_TRY(check_sound(file, r->mat != NULL));
  for (matvar_t *v = NULL; (v = api.Mat_VarReadNextInfo(r->mat));) {
    const kr_status status = list_variable(v, file, &variables);
    api.Mat_VarFree(v);
    KR_TRY(status);
  }
  *complaint = '\0'; /* about a class that matio does not know, and that is not wanted */
  return kr_choose_variables(&variables, r->settings, (kr_variable_reader){read_variable, r}, file);
}

static kr_status read_path(const char *path, const kr_read_settings *settings, kr_file *file) {
  KR_TRY(open_library(kr_whole_of(file).name));
  *complaint = '\0';
  api.Mat_LogInitFunc("krait", keep_complaint);
  reader r = {api.Mat_Open(path, MAT_ACC_RDONLY), settings};
  const kr_status status = read_open(&r, file);
  if (r.mat) {
    api.Mat_Close(r.mat);
  }
  return status;
}

/* Up to version 7 each variable begins with its length. matio takes one that the file's end cuts
   for the end of the list, or fills it with zeros. */
static bool is_whole(const kr_list *bytes) {
  enum { VERSION = 124, HEADER = 128, TAG = 8, WITH_HDF5 = 0x200 };
  const char *data = bytes->items;
  const bool is_big_endian = data[HEADER - 1] == 'I';
  int64_t at = HEADER;
  while (at + TAG <= bytes->count) {
    at += TAG + kr_binary_index((kr_binary_type){'u', 4, is_big_endian}, data + at, 1);
  }
  return at == bytes->count ||
         kr_binary_index((kr_binary_type){'u', 2, is_big_endian}, data + VERSION, 0) == WITH_HDF5;
}

/* matio needs a path, and the stream may be a pipe or a broadcast. */
static kr_status copy_to(int descriptor, kr_stream *stream, const kr_file *file) {
  KR_SCOPED(kr_bytes_end) kr_list bytes = {0};
  KR_TRY(kr_read_bytes(stream, INT64_MAX, &bytes));
  KR_EXPECT(kr_whole_of(file), is_whole(&bytes), "this MATLAB file is damaged or cut short");
  for (int64_t done = 0, more = 0; done < bytes.count; done += more) {
    more = write(descriptor, (char *)bytes.items + done, (size_t)(bytes.count - done));
    if (more <= 0) {
      return KR_FAIL(KR_OUT_OF_MEMORY, "%s: cannot hold it in memory: %m", stream->name);
    }
  }
  return KR_OK;
}

kr_status kr_read_matlab(kr_stream *stream, const kr_read_settings *settings, kr_file *file) {
  const int descriptor = memfd_create("krait", MFD_CLOEXEC);
  if (descriptor < 0) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "%s: cannot make a file in memory for matio: %m",
                   stream->name);
  }
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  kr_status status = copy_to(descriptor, stream, file);
  pthread_mutex_lock(&lock);
  status = status ? status : read_path(path, settings, file);
  pthread_mutex_unlock(&lock);
  close(descriptor);
  return status;
}
