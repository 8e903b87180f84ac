#ifndef KRAIT_LINALG_PROBING_CALLBACK_ENTRIES_H
#define KRAIT_LINALG_PROBING_CALLBACK_ENTRIES_H

#include "linalg/operator/operator.h"

/* Checks a callback's entries, if it has any, with one product, and finds them again if it has
   changed. Several threads may call this at once. */
kr_status kr_callback_update_entries(kr_operator *op);

#endif
