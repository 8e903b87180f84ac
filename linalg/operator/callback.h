/* A callback owns its `sparse_entries`, which probing/ gives it. */
#ifndef KRAIT_LINALG_OPERATOR_CALLBACK_H
#define KRAIT_LINALG_OPERATOR_CALLBACK_H

#include "linalg/operator/operator.h"

/* A callback that is a row function, which is one allocation with its text. It takes that over,
   even if it fails. */
kr_status kr_callback_of_rows(kr_context *context, const kr_operator_info *info,
                              kr_row_function *function, kr_operator **out);

/* Refuses a null operator, or one of another kind. */
kr_status kr_check_is_callback(const kr_operator *op);

#endif
