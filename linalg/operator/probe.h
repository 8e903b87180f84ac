/* Testing an operator's claims on random vectors. */
#ifndef KRAIT_LINALG_OPERATOR_PROBE_H
#define KRAIT_LINALG_OPERATOR_PROBE_H

#include "linalg/operator/matvec.h"

enum { KR_PROBE_VECTORS = 4 };

/* kr_operator_check, without the name of the call in its message and with no allocation. The
   action's vectors may be complex for a real operator. The first of `vectors` is as long as x, and
   the others as x and y. A defect up to `allowance` passes, if that is more than rounding.
   `*is_sound` is false, and the last error says why, if the check fails. */
kr_status kr_probe(const kr_matvec *matvec, void *const vectors[KR_PROBE_VECTORS], double allowance,
                   kr_defects *defects, bool *is_sound);

#endif
