/* A plan builder turns the arguments of a public call into a schedule. The call then either runs
   the schedule once, or keeps it as a kr_prepared. */
#ifndef KRAIT_LINALG_CONTRACTION_PLAN_BUILDER_H
#define KRAIT_LINALG_CONTRACTION_PLAN_BUILDER_H

#include "krait/prepared.h"
#include "linalg/contraction/network.h"
#include "linalg/ufuncs/run.h"

typedef struct kr_plan_builder {
  kr_operand_context common;
  kr_name context_name;
  kr_list arrays, addresses; /* by slot: the operands, and then the result */
  kr_network network;
  kr_schedule schedule;
} kr_plan_builder;

void kr_builder_start(kr_plan_builder *builder);
void kr_builder_destroy(kr_plan_builder *builder);

/* Checks an operand, and that it is on the other operands' context. `name` outlives the builder. */
kr_status kr_builder_check(kr_plan_builder *builder, const kr_array *operand, const char *name);

/* The same for operands[index], which messages name by `word` and index, as in "operand 3". */
kr_status kr_builder_check_one(kr_plan_builder *builder, const kr_array *operands, int index,
                               const char *word);

/* Gives the next slot to an operand, and adds it to the network. */
kr_status kr_builder_add(kr_plan_builder *builder, const kr_array *operand, const kr_labels *labels,
                         bool conjugate);

/* Allocates or checks the result by NumPy's rules, after the operands have been added. */
kr_status kr_builder_output(kr_plan_builder *builder, const kr_shape *shape, kr_target *target);

/* Gives the last slot to the result, which has been checked, and fixes the context. */
kr_status kr_builder_set_result(kr_plan_builder *builder, const kr_array *result,
                                const kr_labels *labels);

/* kr_builder_set_result, and then kr_network_plan. */
kr_status kr_builder_plan(kr_plan_builder *builder, const kr_array *result,
                          const kr_labels *labels);

/* Each destroys the builder, and runs or keeps the plan only if `status` is KR_OK. */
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
