/* Products of the matrices that tables of addresses point to. */
#include <inttypes.h>

#include "linalg/contraction/blas_rules.h"
#include "linalg/contraction/plan_builder.h"
#include "linalg/contraction/steps.h"

typedef struct operand {
  const char *name;
  kr_transpose op;
  const kr_matrices *matrices;
} operand;

static kr_status check_matrices(const operand *o, bool is_output, kr_plan_builder *builder) {
  const kr_matrices *m = o->matrices;
  KR_REQUIRE(m, "%s is null", o->name);
  KR_TRY(kr_check_transpose(o->op));
  KR_TRY(kr_check_reserved_fields(m->reserved, sizeof m->reserved, o->name));
  KR_TRY(kr_builder_check(builder, &m->pointers, o->name));
  KR_REQUIRE(m->pointers.dtype == KR_U64 && m->pointers.ndim == 1 && kr_is_contiguous(&m->pointers),
             "the pointers of %s are %s %s; they must be a contiguous vector of uint64", o->name,
             kr_dtype_name(m->pointers.dtype), kr_format_shape(&m->pointers).text);
  const kr_array one = {.context = m->pointers.context,
                        .dtype = m->dtype,
                        .ndim = 2,
                        .shape = {m->shape[0], m->shape[1]},
                        .strides = {m->strides[0], m->strides[1]}};
  return kr_array_check_layout(&one, o->name, is_output);
}

/* Makes axis `which` of a side's op(X) part of `axis`. The extent starts as KR_NONE, and becomes
   INT64_MIN if two sides disagree. */
static void join(const operand *operands, int side, int which, kr_axis *axis) {
  const operand *o = &operands[side];
  const int own = which ^ (o->op != KR_NO_TRANSPOSE);
  axis->extent = axis->extent == KR_NONE || axis->extent == o->matrices->shape[own]
                     ? o->matrices->shape[own]
                     : INT64_MIN;
  axis->strides[side] = o->matrices->strides[own];
}

static kr_status find_axes(const operand *operands, kr_axis axes[KR_ROLES]) {
  const kr_matrices *c = operands[KR_C].matrices;
  axes[KR_BATCH].extent = c->pointers.shape[0];
  for (int side = 0; side < KR_SIDES; side++) {
    const operand *o = &operands[side];
    const int64_t count = o->matrices->pointers.shape[0];
    KR_TRY(kr_check_like_c(o->name, o->matrices->dtype, c->dtype));
    KR_REQUIRE(count == 1 || count == c->pointers.shape[0],
               "%s has %" PRId64 " matrices and C has %" PRId64 "; they must agree", o->name, count,
               c->pointers.shape[0]);
    axes[KR_BATCH].strides[side] = sizeof(uint64_t);
    join(operands, side, 0, &axes[side == KR_B ? KR_SUMS : KR_ROWS]);
    join(operands, side, 1, &axes[side == KR_A ? KR_SUMS : KR_COLS]);
  }
  KR_REQUIRE(axes[KR_ROWS].extent >= 0 && axes[KR_COLS].extent >= 0 && axes[KR_SUMS].extent >= 0,
             "A%s has shape %s, B%s has shape %s and C has shape %s; they must agree",
             operands[KR_A].op ? ", transposed," : "",
             kr_format_extents(2, operands[KR_A].matrices->shape).text,
             operands[KR_B].op ? ", transposed," : "",
             kr_format_extents(2, operands[KR_B].matrices->shape).text,
             kr_format_extents(2, c->shape).text);
  return KR_OK;
}

/* With no product to add, C = beta C. */
static void scale_only(kr_step *step, kr_axis axes[KR_ROLES]) {
  kr_contraction *c = &step->contraction;
  c->is_unary = true;
  c->alpha = (kr_complex){0, 0};
  step->places[KR_A] = step->places[KR_B] = step->places[KR_C];
  axes[KR_SUMS].extent = 1;
  axes[KR_BATCH].strides[KR_B] = 0;
  for (int role = KR_ROWS; role < KR_SUMS; role++) {
    axes[role].strides[KR_A] = axes[role].strides[KR_B] = 0;
  }
}

/* cuBLAS reads one address per product, so a single shared address is repeated `count` times. */
static kr_status fill_table(const kr_matrices *matrices, int64_t count, kr_schedule *schedule,
                            kr_tensor_place *table) {
  if (matrices->pointers.shape[0] == count) {
    return KR_OK;
  }
  const kr_tensor_place one = *table;
  KR_TRY(kr_schedule_borrow(schedule, KR_U64, (double)count, table));
  kr_step step;
  kr_step_start(&step, KR_U64, &one, NULL, table);
  step.kind = KR_STEP_ELEMENTWISE;
  kr_add_axis(&step.contraction, (kr_axis){count, {0, 0, sizeof(uint64_t)}});
  return kr_schedule_add(schedule, &step);
}

/* `axes` has one axis for each role, of which only the summed axis may have length 0. */
static kr_status add_product(kr_complex alpha, kr_complex beta, const operand *operands,
                             kr_axis axes[KR_ROLES], kr_plan_builder *builder) {
  kr_tensor_place tables[KR_SIDES];
  for (int side = 0; side < KR_SIDES; side++) {
    tables[side] = (kr_tensor_place){.slot = side, .dtype = KR_U64};
    KR_TRY(fill_table(operands[side].matrices, axes[KR_BATCH].extent, &builder->schedule,
                      &tables[side]));
  }

  const kr_dtype dtype = operands[KR_C].matrices->dtype;
  kr_step step;
  kr_contraction *c = &step.contraction;
  kr_step_start(&step, dtype, &tables[KR_A], &tables[KR_B], &tables[KR_C]);
  c->alpha = alpha;
  c->beta = beta;
  for (int side = KR_A; side <= KR_B; side++) {
    c->conjugate[side] = operands[side].op == KR_ADJOINT && kr_is_complex(dtype);
  }
  if (kr_equals(alpha, 0) || axes[KR_SUMS].extent == 0) {
    scale_only(&step, axes);
  }
  for (int role = KR_ROWS; role < KR_ROLES; role++) {
    kr_add_axis(c, axes[role]);
  }
  kr_tidy_axes(c);
  c->is_indirect = true;
  c->axes[KR_BATCH] = (kr_axes){1, {axes[KR_BATCH]}};
  builder->network.multiply_adds = kr_multiply_adds(c);
  return kr_schedule_fastest(&builder->schedule, &step);
}

static kr_status plan_pointers(kr_complex alpha, kr_complex beta, const operand *operands,
                               kr_plan_builder *builder) {
  const kr_labels batch = {.count = 1};
  for (int side = 0; side < KR_SIDES; side++) {
    KR_TRY(check_matrices(&operands[side], side == KR_C, builder));
    const kr_array *pointers = &operands[side].matrices->pointers;
    KR_TRY(side == KR_C ? kr_builder_set_result(builder, pointers, &batch)
                        : kr_builder_add(builder, pointers, &batch, false));
  }
  builder->network.is_overlapped = true; /* the tables are only read */
  KR_TRY(kr_check_factors(alpha, beta, operands[KR_C].matrices->dtype));

  kr_axis axes[KR_ROLES] = {{KR_NONE, {0}}, {KR_NONE, {0}}, {KR_NONE, {0}}, {KR_NONE, {0}}};
  KR_TRY(find_axes(operands, axes));
  if (axes[KR_BATCH].extent == 0 || axes[KR_ROWS].extent == 0 || axes[KR_COLS].extent == 0) {
    return KR_OK;
  }
  return add_product(alpha, beta, operands, axes, builder);
}

#define OPERANDS ((const operand[]){{"A", op_a, a}, {"B", op_b, b}, {"C", KR_NO_TRANSPOSE, c}})

kr_status kr_gemm_pointers(kr_complex alpha, kr_transpose op_a, const kr_matrices *a,
                           kr_transpose op_b, const kr_matrices *b, kr_complex beta,
                           const kr_matrices *c) {
  KR_RUN_PLAN(plan_pointers(alpha, beta, OPERANDS, &builder));
}

kr_status kr_gemm_pointers_prepare(kr_complex alpha, kr_transpose op_a, const kr_matrices *a,
                                   kr_transpose op_b, const kr_matrices *b, kr_complex beta,
                                   const kr_matrices *c, kr_prepared **out) {
  KR_KEEP_PLAN(out, plan_pointers(alpha, beta, OPERANDS, &builder));
}
