/* Option strings such as "method=minres rtol=1e-10", read into a struct as a table directs. */
#ifndef KRAIT_LINALG_TEXT_OPTIONS_H
#define KRAIT_LINALG_TEXT_OPTIONS_H

#include <stddef.h>

#include "krait/solver.h"

enum { KR_NAME_BYTES = 96 };

typedef enum kr_option_type {
  KR_OPTION_CHOICE,    /* int: the value's index in `values`, such as "false|true" */
  KR_OPTION_COUNT,     /* int64_t, not negative */
  KR_OPTION_TOLERANCE, /* double, finite and not negative */
  KR_OPTION_BYTES,     /* the same, with any suffix of K, M, G or T for a power of 1000 */
  KR_OPTION_NAME,      /* char[KR_NAME_BYTES] */
  KR_OPTION_COMPLEX    /* kr_complex, finite: "2", "0.5i" or "2-0.5i" */
} kr_option_type;

/* A table of these ends with a null name. */
typedef struct kr_option_field {
  kr_option option;
  kr_option_type type;
  size_t offset;
} kr_option_field;

/* Null `text` has no options. After a failure, `settings` holds those before the wrong one. */
kr_status kr_parse_options(const char *text, const kr_option_field *table, void *settings);

#endif
