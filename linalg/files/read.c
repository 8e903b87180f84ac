/* Opens a path, decompresses it, and passes it to the reader of its format. */
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/base/fp_traps.h"
#include "linalg/files/archive_members.h"
#include "linalg/files/bytes/layers.h"
#include "linalg/files/formats/npy.h"
#include "linalg/files/text/decimal.h"
#include "linalg/text/options.h"

#define FIELD(name) offsetof(kr_read_settings, name)

static const kr_option_field read_options[] = {
    {{.name = "precision", .values = "double|single"}, KR_OPTION_CHOICE, FIELD(single)},
    {{.name = "zero_based", .values = "false|true"}, KR_OPTION_CHOICE, FIELD(zero_based)},
    {{.name = "decimal", .values = "auto|point|comma"}, KR_OPTION_CHOICE, FIELD(decimal)},
    {{.name = "format", .values = "auto|triplets"}, KR_OPTION_CHOICE, FIELD(is_triplets)},
    {{.name = "heading", .values = "auto|yes|no"}, KR_OPTION_CHOICE, FIELD(heading)},
    {{.name = "row_labels", .values = "auto|yes|no"}, KR_OPTION_CHOICE, FIELD(row_labels)},
    {{.name = "role", .values = "matrix|rhs|mass|other"}, KR_OPTION_CHOICE, FIELD(role)},
    {{.name = "variable", .values = "NAME"}, KR_OPTION_NAME, FIELD(variable)},
    {{.name = "rhs_variable", .values = "NAME"}, KR_OPTION_NAME, FIELD(rhs_variable)},
    {{.name = "threads", .values = "N"}, KR_OPTION_COUNT, FIELD(threads)},
    {{.name = "block_size", .values = "N"}, KR_OPTION_COUNT, FIELD(block_size)},
    {.option = {.name = NULL}},
};

static kr_status read_lines(kr_lines *lines, const kr_read_settings *settings, kr_file *file) {
  KR_TRY(kr_lines_fill(lines));
  KR_EXPECT(lines->location, lines->next < lines->end, "the file is empty");
  if (kr_is_harwell_boeing(lines)) {
    return kr_read_harwell_boeing(lines, settings, file);
  }
  if (kr_is_octave(lines)) {
    return kr_read_octave(lines, settings, file);
  }
  if (kr_is_hypre(lines) && settings->heading == KR_UNSAID && settings->row_labels == KR_UNSAID) {
    return kr_read_hypre(lines, settings, file);
  }
  const bool is_triplets =
      settings->is_triplets && (settings->role == KR_AS_MATRIX || settings->role == KR_AS_MASS);
  bool has_banner = false;
  KR_TRY(kr_find_banner(lines, file, &has_banner));
  return (has_banner    ? kr_read_matrix_market
          : is_triplets ? kr_read_bare_triplets
                        : kr_read_table)(lines, settings, file);
}

static kr_status read_text(kr_stream *stream, const kr_read_settings *settings, kr_file *file) {
  KR_TRY(kr_refuse_foreign(stream));
  kr_lines lines = kr_lines_on(stream);
  const kr_status status = read_lines(&lines, settings, file);
  free(lines.buffer);
  return status ? status : kr_warn_if_cut(&lines, file);
}

static kr_status read_one(kr_stream *stream, const kr_read_settings *settings, kr_file **out) {
  KR_TRY(kr_file_create(stream->name, settings->mpi_context, out));
  KR_TRY(kr_stream_peek(stream));
  return (kr_is_npy(stream)      ? kr_read_npy
          : kr_is_petsc(stream)  ? kr_read_petsc
          : kr_is_matlab(stream) ? kr_read_matlab
                                 : read_text)(stream, settings, *out);
}

/* An archive is read once, in its own order, so b may come before the matrix. */
typedef struct findings {
  kr_file *matrix, *rhs;
  kr_list arrays; /* NumPy's */
  char matrix_path[PATH_MAX], rhs_path[PATH_MAX];
} findings;

static kr_status read_member(const char *path, kr_stream **member, const kr_read_settings *settings,
                             findings *found) {
  if (fnmatch("*.npy", path, FNM_PATHNAME | FNM_PERIOD) == 0) {
    KR_TRY(kr_stream_peek(*member));
    return kr_add_npz_member(*member, path, &found->arrays);
  }
  const kr_member_role role = kr_role_of(path);
  if (role == KR_ROLE_OTHER) {
    return KR_OK;
  }
  kr_file **file = role == KR_ROLE_MATRIX ? &found->matrix : &found->rhs;
  char *kept_path = role == KR_ROLE_MATRIX ? found->matrix_path : found->rhs_path;
  if (*file) {
    return KR_FAIL(KR_INVALID_FILE,
                   "%s: the archive also holds %s; unpack it, and name one of them",
                   (*member)->name, kept_path);
  }
  snprintf(kept_path, PATH_MAX, "%s", path);
  KR_TRY(kr_stream_unwrap(member));
  return read_one(*member, settings, file);
}

static kr_status read_members(kr_stream *archive, const kr_read_settings *settings,
                              findings *found) {
  for (const char *path = ""; path;) {
    kr_stream *member = NULL;
    kr_status status = kr_archive_next(archive, &path, &member);
    status = status || !path ? status : read_member(path, &member, settings, found);
    kr_stream_close(member);
    KR_TRY(status);
  }
  if (!found->matrix && found->arrays.count > 0) {
    KR_TRY(kr_file_create(archive->name, settings->mpi_context, &found->matrix));
    return kr_take_npz(&found->arrays, settings, found->matrix);
  }
  if (!found->matrix) {
    return KR_FAIL(KR_INVALID_FILE, "%s: the archive holds no NAME.mtx or NAME.rb", archive->name);
  }
  if (found->rhs && kr_is_rhs_of(found->rhs_path, found->matrix_path)) {
    kr_file *replaced = found->matrix->rhs;
    found->matrix->rhs = found->rhs;
    found->rhs = replaced;
  }
  return KR_OK;
}

static kr_status read_stream(kr_stream **stream, const kr_read_settings *settings, kr_file **out) {
  KR_TRY(kr_stream_unwrap(stream));
  if (!kr_stream_is_archive(*stream)) {
    return read_one(*stream, settings, out);
  }
  KR_TRY(kr_push_archive(stream));
  findings found = {0};
  const kr_status status = read_members(*stream, settings, &found);
  kr_file_destroy(found.rhs);
  kr_npz_end(&found.arrays);
  *out = found.matrix;
  return status;
}

static double hash_of(const char *text) {
  const uint32_t multiplier = 31;
  uint32_t hash = 0;
  for (; *text; text++) {
    hash = multiplier * hash + (unsigned char)*text;
  }
  return hash;
}

/* `name` is that of the public call, for messages. */
static kr_status read_path(const char *name, kr_context *mpi_context, const char *path,
                           const char *options, int64_t own_rows, kr_file **out) {
  KR_WITHOUT_TRAPS;
  KR_REQUIRE(path, "%s: the path is null", name);
  kr_read_settings settings = {.threads = mpi_context ? mpi_context->device.threads : 0,
                               .mpi_context = mpi_context};
  KR_TRY(kr_prefix_error(name, kr_parse_options(options, read_options, &settings)));
  const kr_named_value asked[] = {{"precision", settings.single},
                                  {"zero_based", settings.zero_based},
                                  {"decimal", settings.decimal},
                                  {"format", settings.is_triplets},
                                  {"heading", settings.heading},
                                  {"row_labels", settings.row_labels},
                                  {"role", settings.role},
                                  {"block_size", (double)settings.block_size},
                                  {"variable", hash_of(settings.variable)},
                                  {"rhs_variable", hash_of(settings.rhs_variable)}};
  KR_TRY(kr_prefix_error(name,
                         kr_check_same_on_ranks(mpi_context, asked, sizeof asked / sizeof *asked)));
  kr_prepare_decimals();

  kr_stream *stream = NULL;
  kr_status status = kr_context_create("cpu", &settings.thread_context);
  status = status ? status
                  : kr_context_set_threads(settings.thread_context,
                                           (int)kr_min(settings.threads, INT_MAX));
  status = status ? status : kr_open_for_reading(path, &settings, &stream);
  status = status ? status : read_stream(&stream, &settings, out);
  kr_stream_close(stream);
  kr_context_destroy(settings.thread_context);
  return status || !mpi_context
             ? status
             : kr_file_distribute(*out, own_rows, kr_max(1, settings.block_size));
}

static kr_status keep_if_read(kr_status status, kr_file **file) {
  if (status != KR_OK) {
    kr_file_destroy(*file);
    *file = NULL;
  }
  return status;
}

kr_status kr_file_read(const char *path, const char *options, kr_file **out) {
  KR_REQUIRE(out, "kr_file_read: out is null");
  *out = NULL;
  return keep_if_read(read_path(__func__, NULL, path, options, 0, out), out);
}

kr_status kr_file_read_distributed(kr_context *context, const char *path, const char *options,
                                   int64_t own_rows, kr_file **out) {
  *out = NULL;
  kr_enter(context);
  const kr_status status =
      read_path("kr_mpi_file_read", kr_context_resolve(context), path, options, own_rows, out);
  return keep_if_read(kr_sync_and_leave(context, status), out);
}
