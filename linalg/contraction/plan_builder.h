/* A draft is a public call on its way to a schedule. The call then either runs it, or keeps it as a
   kr_prepared. */
#ifndef KRAIT_LINALG_CONTRACTION_PLAN_BUILDER_H
#define KRAIT_LINALG_CONTRACTION_PLAN_BUILDER_H

#include "krait/prepared.h"
#include "linalg/contraction/network.h"
#include "linalg/ufuncs/run.h"

typedef struct kr_draft {
  kr_venue venue;
  kr_name venue_name;
  kr_list arrays, addresses; /* by slot: the operands, and then the result */
  kr_network network;
  kr_schedule schedule;
} kr_draft;

void kr_draft_start(kr_draft *draft);
void kr_draft_destroy(kr_draft *draft);

/* Checks an operand, and that it lies where the others do. `name` outlives the draft. */
kr_status kr_draft_check(kr_draft *draft, const kr_array *operand, const char *name);

/* The same for one of a list, which is "operand 3" in messages. */
kr_status kr_draft_check_one(kr_draft *draft, const kr_array *operands, int index,
                             const char *word);

/* Gives the next slot to an operand, and adds it to the network. */
kr_status kr_draft_add(kr_draft *draft, const kr_array *operand, const kr_labels *labels,
                       bool conjugate);

/* Finds or checks the result by NumPy's rules, after the operands have been added. */
kr_status kr_draft_claim(kr_draft *draft, const kr_shape *shape, kr_target *target);

/* Gives the last slot to the result, which has been checked, and settles the context. */
kr_status kr_draft_set_result(kr_draft *draft, const kr_array *result, const kr_labels *labels);

/* That, and then the network's plan. */
kr_status kr_draft_plan(kr_draft *draft, const kr_array *result, const kr_labels *labels);

/* Each destroys the draft, and acts only if the `status` of its planning is KR_OK. */
kr_status kr_draft_run(kr_draft *draft, kr_status status);
kr_status kr_draft_keep(kr_draft *draft, kr_status status, kr_prepared **out);

/* The body of a public call. `plan` uses `draft`, and also `target` where there is an `out` or a
   `result` array. */
#define KR_RUN_INTO(out, plan) \
  kr_draft draft;              \
  KR_RETURN_INTO(out, (kr_draft_start(&draft), kr_draft_run(&draft, plan)))

#define KR_RUN_NEW(out, owner, plan) \
  kr_draft draft;                    \
  KR_RETURN_NEW(out, owner, (kr_draft_start(&draft), kr_draft_run(&draft, plan)))

#define KR_RUN_DRAFT(plan) \
  kr_draft draft;          \
  kr_draft_start(&draft);  \
  return kr_blame(__func__, kr_draft_run(&draft, plan))

#define KR_KEEP_INTO(result, out, plan)                      \
  kr_target target;                                          \
  const kr_status opened = kr_target_given(result, &target); \
  KR_KEEP_DRAFT(out, opened == KR_OK ? (plan) : opened)

#define KR_KEEP_DRAFT(out, plan) \
  kr_draft draft;                \
  kr_draft_start(&draft);        \
  return kr_blame(__func__, kr_draft_keep(&draft, plan, out))

#endif
