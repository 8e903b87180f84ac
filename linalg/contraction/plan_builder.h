/* A draft is a public call on its way to a schedule. The call then either runs it, or keeps it as a
   kr_prepared. */
#ifndef KRAIT_LINALG_CONTRACTION_PLAN_BUILDER_H
#define KRAIT_LINALG_CONTRACTION_PLAN_BUILDER_H

#include "krait/prepared.h"
#include "linalg/contraction/network.h"
#include "linalg/ufuncs/run.h"

typedef struct kr_plan_builder {
  kr_operand_context common_context;
  kr_name context_name;
  kr_list arrays, addresses; /* by slot: the operands, and then the result */
  kr_network network;
  kr_schedule schedule;
} kr_plan_builder;

void kr_builder_start(kr_plan_builder *builder);
void kr_builder_destroy(kr_plan_builder *builder);

/* Checks an operand, and that it lies where the others do. `name` outlives the draft. */
kr_status kr_builder_check(kr_plan_builder *builder, const kr_array *operand, const char *name);

/* The same for one of a list, which is "operand 3" in messages. */
kr_status kr_builder_check_one(kr_plan_builder *builder, const kr_array *operands, int index,
                               const char *word);

/* Gives the next slot to an operand, and adds it to the network. */
kr_status kr_builder_add(kr_plan_builder *builder, const kr_array *operand, const kr_labels *labels,
                         bool conjugate);

/* Finds or checks the result by NumPy's rules, after the operands have been added. */
kr_status kr_builder_claim(kr_plan_builder *builder, const kr_shape *shape, kr_target *target);

/* Gives the last slot to the result, which has been checked, and settles the context. */
kr_status kr_builder_set_result(kr_plan_builder *builder, const kr_array *result,
                                const kr_labels *labels);

/* That, and then the network's plan. */
kr_status kr_builder_plan(kr_plan_builder *builder, const kr_array *result,
                          const kr_labels *labels);

/* Each destroys the draft, and acts only if the `status` of its planning is KR_OK. */
kr_status kr_builder_run(kr_plan_builder *builder, kr_status status);
kr_status kr_builder_keep(kr_plan_builder *builder, kr_status status, kr_prepared **out);

/* The body of a public call. `plan` uses `builder`, and also `target` where there is an `out` or a
   `result` array. */
#define KR_RUN_INTO(out, plan) \
  kr_plan_builder builder;     \
  KR_RETURN_INTO(out, (kr_builder_start(&builder), kr_builder_run(&builder, plan)))

#define KR_RUN_NEW(out, owner, plan) \
  kr_plan_builder builder;           \
  KR_RETURN_NEW(out, owner, (kr_builder_start(&builder), kr_builder_run(&builder, plan)))

#define KR_RUN_PLAN(plan)     \
  kr_plan_builder builder;    \
  kr_builder_start(&builder); \
  return kr_prefix_error(__func__, kr_builder_run(&builder, plan))

#define KR_KEEP_INTO(result, out, plan)                      \
  kr_target target;                                          \
  const kr_status opened = kr_target_given(result, &target); \
  KR_KEEP_PLAN(out, opened == KR_OK ? (plan) : opened)

#define KR_KEEP_PLAN(out, plan) \
  kr_plan_builder builder;      \
  kr_builder_start(&builder);   \
  return kr_prefix_error(__func__, kr_builder_keep(&builder, plan, out))

#endif
