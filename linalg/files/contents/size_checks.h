/* Refusing at once what a header claims, if Krait or the machine could not hold it. Nothing is
   allocated on a header's word: memory grows with what is there. */
#ifndef KRAIT_LINALG_FILES_CONTENTS_SIZE_CHECKS_H
#define KRAIT_LINALG_FILES_CONTENTS_SIZE_CHECKS_H

#include "linalg/files/contents/file.h"
#include "linalg/files/text/lines.h"

/* The file's sizes, at the line last taken. */
kr_status kr_check_sizes(const kr_lines *lines, const kr_file *file, bool has_symmetry);
kr_status kr_check_count(const kr_lines *lines, const kr_file *file, int64_t entries);

/* KR_UNSUPPORTED, with a message that begins with `what`, if the process could never have so
   much. */
kr_status kr_check_memory(const char *what, double bytes);

#endif
