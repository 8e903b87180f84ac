/* A callback owns its `sparse_entries`, which probing/ gives it. */
#ifndef KRAIT_LINALG_OPERATOR_CALLBACK_H
#define KRAIT_LINALG_OPERATOR_CALLBACK_H

#include <pthread.h>

#include "linalg/operator/scratch.h"

/* What a callback keeps for probing/, so that its entries can be checked and found again. */
typedef struct kr_probing_state {
  pthread_mutex_t lock; /* for solves on several threads */
  kr_scratch vectors;
  struct kr_structure *structure; /* one allocation, or null */
} kr_probing_state;

kr_probing_state *kr_probing_state_of(const kr_operator *callback_op);

/* A callback that is a row function, which is one allocation with its text. It takes that over,
   even if it fails. */
kr_status kr_callback_of_rows(kr_context *context, const kr_operator_info *info,
                              kr_row_function *function, kr_operator **out);

/* A callback whose `user` is the operator. `adjoint` may be null. */
kr_status kr_callback_of_itself(kr_context *context, const kr_operator_info *info,
                                kr_apply_fn apply, kr_apply_fn adjoint, kr_operator **out);

/* Refuses a null operator, or one of another kind. */
kr_status kr_check_is_callback(const kr_operator *op);

#endif
