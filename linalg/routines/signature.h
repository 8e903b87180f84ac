/* The signature of a generalised ufunc, such as "(m,n),(n,p)->(m,p)". */
#ifndef KRAIT_LINALG_ROUTINES_SIGNATURE_H
#define KRAIT_LINALG_ROUTINES_SIGNATURE_H

#include "krait/gufunc.h"
#include "linalg/array/array.h"

enum { KR_MAX_CORE_AXES = 32, KR_CORE_NAME_BYTES = 32 }; /* the first counts distinct axes */

typedef struct kr_core_axis {
  char name[KR_CORE_NAME_BYTES];
  int64_t length; /* KR_NONE unless the signature fixes it */
} kr_core_axis;

typedef struct kr_signature {
  int inputs, count;
  int ranks[KR_MAX_GUFUNC_OPERANDS];
  int axes[KR_MAX_GUFUNC_OPERANDS][KR_MAX_NDIM]; /* by operand: indices into `core` */
  int core_count;
  kr_core_axis core[KR_MAX_CORE_AXES];
} kr_signature;

kr_status kr_parse_signature(const char *text, kr_signature *out);

/* "input 0" or "output 0". */
kr_name kr_name_operand(const kr_signature *signature, int operand);

/* The lengths that a call gives to a signature's axes, and the shape of its loop. */
typedef struct kr_binding {
  int64_t lengths[KR_MAX_CORE_AXES];
  kr_shape loop;
} kr_binding;

/* Binds the first `count` operands, which have been checked. */
kr_status kr_bind_signature(const kr_signature *signature, int count, const kr_array *operands,
                            kr_binding *out);

/* An operand's full shape: the loop's axes, and then its core axes. */
kr_status kr_shape_operand(const kr_signature *signature, const kr_binding *binding, int operand,
                           kr_shape *out);

#endif
