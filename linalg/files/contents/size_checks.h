/* Refuses a header whose sizes exceed Krait's limits or the machine's memory. Nothing is allocated
   from those sizes: memory grows with the entries that are actually read. */
#ifndef KRAIT_LINALG_FILES_CONTENTS_SIZE_CHECKS_H
#define KRAIT_LINALG_FILES_CONTENTS_SIZE_CHECKS_H

#include "linalg/files/contents/file.h"
#include "linalg/files/text/lines.h"

/* These check the header's dimensions and its number of entries. `stream` may be null. */
kr_status kr_check_sizes(kr_location where, const kr_file *file, bool has_symmetry);
kr_status kr_check_count(kr_location where, const kr_stream *stream, const kr_file *file,
                         int64_t entries);

/* KR_UNSUPPORTED, with a message that begins with `what`, if the process could never have so
   much. */
kr_status kr_check_memory(const char *what, double bytes);

#endif
