/* Taking the fields of a line of a matrix file, one after another. `what` names a field in
   messages. */
#ifndef KRAIT_LINALG_FILES_FIELDS_H
#define KRAIT_LINALG_FILES_FIELDS_H

#include "kernels/dtype.h"
#include "linalg/files/lines.h"

typedef struct kr_fields {
  const kr_lines *lines;
  const char *rest;
} kr_fields;

/* The first character of the next field, or 0 if there is none. */
char kr_fields_peek(kr_fields *fields);

/* One of `words`, which end with a null, in any letter case; `*out` is its index. */
kr_status kr_take_word(kr_fields *fields, const char *what, const char *const *words, int *out);

/* A whole number that is not negative. */
kr_status kr_take_count(kr_fields *fields, const char *what, int64_t *out);

/* A number that is finite at the precision of `dtype`. */
kr_status kr_take_real(kr_fields *fields, const char *what, kr_dtype dtype, double *out);

/* Refuses any field that is left after `what`. */
kr_status kr_take_end(kr_fields *fields, const char *what);

#endif
