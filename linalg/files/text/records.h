/* Numbers that Fortran wrote under a format such as (16I5) or (1P,5D16.9), one after another. */
#ifndef KRAIT_LINALG_FILES_TEXT_RECORDS_H
#define KRAIT_LINALG_FILES_TEXT_RECORDS_H

#include "linalg/files/text/fields.h"

/* One edit descriptor, repeated along the line. */
typedef struct kr_format {
  int64_t repeat, width; /* the width includes any blanks that X skips before each field */
  int64_t margin;        /* those that it skips before the first alone */
  int64_t decimals, scale;
} kr_format;

/* Takes a format, with its parentheses, from `*text`. */
kr_status kr_take_format(kr_location location, const char **text, kr_format *out);

/* One READ statement. It starts on a new line, and ignores the rest of its last. */
typedef struct kr_records {
  kr_lines *lines;
  kr_format format;
  const char *what; /* names a number in messages */
  int64_t left;
  const char *rest, *end; /* of the present line */
  bool is_free;           /* blanks separate that line's fields, whatever their widths */
  bool implied_a_point;
} kr_records;

kr_status kr_next_real(kr_records *records, kr_dtype dtype, double *out);
kr_status kr_next_count(kr_records *records, int64_t *out);

#endif
