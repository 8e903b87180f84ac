/* The independent blocks of a square operator: the connected components of its graph. */
#ifndef KRAIT_LINALG_SCALING_COMPONENTS_H
#define KRAIT_LINALG_SCALING_COMPONENTS_H

#include "linalg/scaling/row_norms.h"

/* It starts zeroed. */
typedef struct kr_components {
  int64_t version; /* of the operator's values */
  int32_t count;   /* 1 also if the entries cannot be seen */
  int32_t *of_row; /* on the host; null for one block */
} kr_components;

/* Finds them, unless the values are unchanged. `norms` are the operator's, and it has one rank.
   `scratch` is a vector on its device. */
kr_status kr_components_refresh(kr_operator *a, const kr_row_norms *norms, void *scratch,
                                kr_components *blocks);
void kr_components_release(kr_components *blocks);

#endif
