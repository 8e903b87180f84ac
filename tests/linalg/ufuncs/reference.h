/* What each function should give, from the C library's long double functions and 128-bit
   integers. */
#ifndef KRAIT_TESTS_LINALG_UFUNCS_REFERENCE_H
#define KRAIT_TESTS_LINALG_UFUNCS_REFERENCE_H

#include "tests/support/arrays.h"

typedef __int128 whole;

/* Each is null for a kind of dtype that the function does not compute in. The result is not
   rounded. */
typedef struct reference {
  const char *name;
  int arity;
  bool takes_booleans; /* as the integers 0 and 1, with any result but 0 true */
  whole (*on_integers)(whole a, whole b, whole c, int bits);
  wide (*on_reals)(long double a, long double b, long double c);
  wide (*on_complex)(wide a, wide b, wide c);
} reference;

extern const reference references[];
extern const int reference_count;

bool takes(const reference *f, kr_dtype dtype);
wide refer(const reference *f, kr_dtype dtype, const wide *x);

#endif
