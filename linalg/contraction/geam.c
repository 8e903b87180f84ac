/* C = alpha op(A) + beta op(B), as one array kernel. */
#include "linalg/contraction/blas_rules.h"
#include "linalg/contraction/plan_builder.h"

typedef struct term {
  const char *name;
  kr_complex factor;
  kr_transpose op;
  const kr_array *array;
} term;

/* An axis's label is its number in C. */
static kr_status add_term(const term *t, const kr_array *c, kr_plan_builder *builder) {
  KR_REQUIRE(t->array, "%s is null, but its factor is not 0", t->name);
  KR_TRY(kr_check_transpose(t->op));
  KR_TRY(kr_builder_check(builder, t->array, t->name));
  KR_TRY(kr_check_like_c(t->name, t->array->dtype, c->dtype));
  kr_shape shape = kr_shape_of(t->array);
  kr_labels labels = {0};
  for (int axis = 0; axis < shape.ndim; axis++) {
    const bool flips = t->op != KR_NO_TRANSPOSE && shape.ndim >= 2 && axis >= shape.ndim - 2;
    const int position = flips ? 2 * shape.ndim - 3 - axis : axis;
    shape.extents[position] = t->array->shape[axis];
    kr_push_label(&labels, position + c->ndim - shape.ndim);
  }
  bool fits = kr_broadcasts_to(shape.ndim, shape.extents, c->ndim, c->shape);
  for (int k = 1; fits && k <= 2 && k <= shape.ndim; k++) {
    fits = shape.extents[shape.ndim - k] == c->shape[c->ndim - k];
  }
  KR_REQUIRE(fits, "op(%s) has shape %s and C has shape %s; they must agree", t->name,
             kr_format_extents(shape.ndim, shape.extents).text, kr_format_shape(c).text);
  return kr_builder_add(builder, t->array, &labels, t->op == KR_ADJOINT);
}

/* Whether the array kernel could read an element of C after overwriting it. */
static bool is_hazard(const kr_step *step, int side, const kr_array *array, const kr_array *c) {
  bool coincides = array->data == c->data;
  for (int role = 0; role < KR_ROLES; role++) {
    const kr_axes *axes = &step->contraction.axes[role];
    for (int k = 0; k < axes->count; k++) {
      coincides &= axes->at[k].strides[side] == axes->at[k].strides[KR_C];
    }
  }
  return !coincides && kr_may_overlap(array, c);
}

static kr_status plan_geam(const term terms[2], const kr_array *c, kr_plan_builder *builder) {
  KR_TRY(kr_array_check_output(c, "C"));
  KR_TRY(kr_check_factors(terms[0].factor, terms[1].factor, c->dtype));
  for (int side = KR_A; side <= KR_B; side++) {
    const term *t = &terms[side];
    KR_TRY(t->array || !kr_equals(t->factor, 0) ? add_term(t, c, builder) : KR_OK);
  }
  KR_TRY(kr_operand_context_add(&builder->common, c, "C"));
  const kr_labels labels = kr_count_labels(0, c->ndim);
  KR_TRY(kr_builder_set_result(builder, c, &labels));
  if (kr_element_count(c) == 0) {
    return KR_OK;
  }

  const kr_network *n = &builder->network;
  const kr_tensor *given = n->tensors.items;
  const kr_tensor *sides[KR_SIDES] = {&n->result, &n->result, &n->result};
  for (int side = KR_A; side <= KR_B; side++) {
    sides[side] = terms[side].array ? given++ : sides[side];
  }
  kr_step step;
  kr_step_combining(sides, terms[0].factor, terms[1].factor, n->extents, &step);
  bool needs_temporary = false;
  for (int side = KR_A; side <= KR_B; side++) {
    needs_temporary |= terms[side].array && is_hazard(&step, side, terms[side].array, c);
  }
  if (needs_temporary) {
    kr_tensor temporary;
    KR_TRY(
        kr_borrow_tensor(&builder->schedule, c->dtype, &n->result.labels, n->extents, &temporary));
    sides[KR_C] = &temporary;
    kr_step_combining(sides, terms[0].factor, terms[1].factor, n->extents, &step);
    KR_TRY(kr_schedule_add(&builder->schedule, &step));
    kr_step_combining((const kr_tensor *[]){&temporary, NULL, &n->result}, (kr_complex){1, 0},
                      (kr_complex){0, 0}, n->extents, &step);
  }
  return kr_schedule_add(&builder->schedule, &step);
}

#define TERMS ((const term[]){{"A", alpha, op_a, a}, {"B", beta, op_b, b}})

kr_status kr_geam(kr_complex alpha, kr_transpose op_a, const kr_array *a, kr_complex beta,
                  kr_transpose op_b, const kr_array *b, const kr_array *c) {
  KR_RUN_PLAN(plan_geam(TERMS, c, &builder));
}

kr_status kr_geam_prepare(kr_complex alpha, kr_transpose op_a, const kr_array *a, kr_complex beta,
                          kr_transpose op_b, const kr_array *b, const kr_array *c,
                          kr_prepared **out) {
  KR_KEEP_PLAN(out, plan_geam(TERMS, c, &builder));
}
