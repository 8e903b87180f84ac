/* bzip2, xz, zstd, tar and zip, through libarchive. It is loaded with dlopen on first use, since it
   brings a dozen libraries and 40 MB of address space with it. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>

#include "kernels/base/dlsym.h"
#include "linalg/files/bytes/layers.h"

// clang-format off
#define FUNCTIONS(X)                                                                             \
  X(archive_read_new) X(archive_read_free) X(archive_read_open) X(archive_read_next_header)      \
  X(archive_read_data) X(archive_errno) X(archive_error_string) X(archive_filter_code)           \
  X(archive_read_support_filter_bzip2) X(archive_read_support_filter_xz)                         \
  X(archive_read_support_filter_zstd) X(archive_read_support_format_raw)                         \
  X(archive_read_support_format_empty) X(archive_read_support_format_tar)                        \
  X(archive_read_support_format_zip_streamable) X(archive_entry_pathname) X(archive_entry_filetype)
// clang-format on

static struct { FUNCTIONS(KR_POINTER_TO) } api;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_open;

/* libarchive converts names to the thread's locale, and drops those that it cannot express. */
static locale_t utf8;

static kr_status open_library(const char *name) {
  pthread_mutex_lock(&lock);
  void *library = is_open ? NULL : dlopen("libarchive.so.13", RTLD_NOW | RTLD_LOCAL);
  is_open = is_open || (library FUNCTIONS(KR_AND_FOUND));
  utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  const bool found = is_open;
  pthread_mutex_unlock(&lock);
  return found ? KR_OK
               : KR_FAIL(KR_UNSUPPORTED, "%s: unpacking it needs libarchive: %s", name, dlerror());
}

typedef struct reader {
  kr_stream stream;
  struct archive *archive;
  kr_status failure_below;
  char member_name[PATH_MAX];
  char input[KR_BLOCK_BYTES];
} reader;

typedef struct member {
  kr_stream stream;
  reader *archive;
} member;

static kr_status explain(const reader *self) {
  if (self->failure_below != KR_OK) {
    return self->failure_below;
  }
  if (!self->archive || api.archive_errno(self->archive) == ENOMEM) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "%s: out of memory for unpacking it", self->stream.name);
  }
  const char *cause = api.archive_error_string(self->archive);
  return KR_FAIL(KR_INVALID_FILE, "%s: the packed data is damaged or cut short: %s",
                 self->stream.name, cause ? cause : "it cannot be unpacked");
}

static la_ssize_t supply(struct archive *archive, void *user, const void **block) {
  (void)archive;
  reader *self = user;
  size_t got = 0;
  if (self->failure_below == KR_OK) {
    self->failure_below = kr_stream_read(self->stream.below, self->input, sizeof self->input, &got);
  }
  *block = self->input;
  return self->failure_below == KR_OK ? (la_ssize_t)got : ARCHIVE_FATAL;
}

static kr_status produce(kr_stream *stream, char *to, size_t capacity, size_t *got) {
  const reader *self = (reader *)stream;
  const la_ssize_t count = api.archive_read_data(self->archive, to, capacity);
  *got = count > 0 ? (size_t)count : 0;
  return count >= 0 ? KR_OK : explain(self);
}

static kr_status produce_member(kr_stream *stream, char *to, size_t capacity, size_t *got) {
  return produce(&((member *)stream)->archive->stream, to, capacity, got);
}

static void end(kr_stream *stream) {
  api.archive_read_free(((reader *)stream)->archive);
}

/* A filter answers ARCHIVE_WARN if it would have to run a program, which a library must not. */
static bool enable_filters(struct archive *archive) {
  return api.archive_read_support_filter_bzip2(archive) == ARCHIVE_OK &&
         api.archive_read_support_filter_xz(archive) == ARCHIVE_OK &&
         api.archive_read_support_filter_zstd(archive) == ARCHIVE_OK &&
         api.archive_read_support_format_raw(archive) == ARCHIVE_OK &&
         api.archive_read_support_format_empty(archive) == ARCHIVE_OK;
}

static bool enable_archives(struct archive *archive) {
  return api.archive_read_support_format_tar(archive) == ARCHIVE_OK &&
         api.archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK;
}

static kr_status push_reader(kr_stream **stream, bool (*enable)(struct archive *)) {
  KR_TRY(open_library((*stream)->name));
  KR_TRY(kr_stream_push(stream, sizeof(reader), produce));
  reader *self = (reader *)*stream;
  self->archive = api.archive_read_new();
  self->stream.end = end;
  const bool works = self->archive && enable(self->archive) &&
                     api.archive_read_open(self->archive, self, NULL, supply, NULL) == ARCHIVE_OK;
  return works ? KR_OK : explain(self);
}

/* `*entry` is null after the last. A warning concerns a name's encoding, or the like. */
static kr_status next_header(reader *self, struct archive_entry **entry) {
  locale_t callers = uselocale(utf8);
  const int result = api.archive_read_next_header(self->archive, entry);
  uselocale(callers);
  *entry = result == ARCHIVE_EOF ? NULL : *entry;
  return result == ARCHIVE_OK || result == ARCHIVE_WARN || result == ARCHIVE_EOF ? KR_OK
                                                                                 : explain(self);
}

kr_status kr_push_decompressor(kr_stream **stream) {
  KR_TRY(push_reader(stream, enable_filters));
  reader *self = (reader *)*stream;
  if (api.archive_filter_code(self->archive, 0) == ARCHIVE_FILTER_NONE) {
    return explain(self);
  }
  struct archive_entry *only = NULL;
  KR_TRY(next_header(self, &only));
  self->stream.has_ended = !only;
  return KR_OK;
}

kr_status kr_push_archive(kr_stream **stream) {
  return push_reader(stream, enable_archives);
}

kr_status kr_archive_next(kr_stream *archive, const char **path, kr_stream **member_out) {
  reader *self = (reader *)archive;
  *member_out = NULL;
  struct archive_entry *entry = NULL;
  do {
    KR_TRY(next_header(self, &entry));
    *path = entry ? api.archive_entry_pathname(entry) : NULL;
  } while (entry && (!*path || api.archive_entry_filetype(entry) != AE_IFREG));
  if (!entry) {
    return kr_stream_drain(archive->below);
  }

  KR_TRY(kr_stream_push(member_out, sizeof(member), produce_member));
  member *made = (member *)*member_out;
  snprintf(self->member_name, sizeof self->member_name, "%s(%s)", archive->name, *path);
  made->stream.name = self->member_name;
  made->stream.origin = archive->origin;
  made->archive = self;
  return KR_OK;
}
