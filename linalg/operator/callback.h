/* A callback owns its `sparse_entries`, which probing/ gives it. */
#ifndef KRAIT_LINALG_OPERATOR_CALLBACK_H
#define KRAIT_LINALG_OPERATOR_CALLBACK_H

#include "linalg/operator/operator.h"

/* Refuses a null operator, or one of another kind. */
kr_status kr_check_is_callback(const kr_operator *op);

#endif
