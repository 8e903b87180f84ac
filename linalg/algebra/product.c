/* Products and adjoints. */
#include <inttypes.h>

#include "linalg/algebra/composite.h"

static kr_status apply_in_turn(const kr_application *a) {
  const kr_composite *self = kr_composite_of(a->op);
  const void *from = a->x;
  for (int k = 0; k < self->count; k++) {
    kr_operator *factor = self->parts[a->is_adjoint ? k : self->count - 1 - k].op;
    void *to = k == self->count - 1 ? a->y : a->spare[k % 2];
    KR_TRY(kr_apply_part(a, factor, a->op->info.dtype, from, to));
    from = to;
  }
  return KR_OK;
}

const kr_composite_kind kr_product_kind = {KR_COMPOSITE_TYPE("a product of operators"),
                                           apply_in_turn};

static kr_status build_product(int count, kr_operator *const *factors, kr_operator **out) {
  KR_TRY(kr_check_parts(count, factors, "factor", false));
  const int64_t size[] = {factors[0]->info.rows, factors[count - 1]->info.cols};
  KR_TRY(kr_composite_create(&kr_product_kind, factors[0], size, count, out));
  kr_composite_of(*out)->spares = (int)kr_min(count - 1, 2);
  for (int k = 0; k < count; k++) {
    const kr_operator_info *left = &factors[kr_max(k - 1, 0)]->info;
    const kr_operator_info *right = &factors[k]->info;
    KR_REQUIRE(k == 0 || left->cols == right->rows,
               "factor %d is %" PRId64 "x%" PRId64 " and factor %d is %" PRId64 "x%" PRId64
               "; the inner sizes must agree",
               k - 1 + kr_origin(), left->rows, left->cols, k + kr_origin(), right->rows,
               right->cols);
    KR_TRY(kr_composite_add(*out, (kr_part){.op = factors[k]}));
  }
  return KR_OK;
}

kr_status kr_operator_product(int count, kr_operator *const *factors, kr_operator **out) {
  KR_RETURN_OPERATOR(kr_context_among(count, factors), out, build_product(count, factors, out));
}

static kr_status apply_reversed(const kr_application *a) {
  kr_application reversed = *a;
  reversed.is_adjoint = !a->is_adjoint;
  return apply_in_turn(&reversed);
}

const kr_composite_kind kr_adjoint_kind = {KR_COMPOSITE_TYPE("an adjoint"), apply_reversed};

static kr_status build_adjoint(kr_operator *a, kr_operator **out) {
  KR_REQUIRE(a, "the operator is null");
  KR_TRY(kr_composite_create(&kr_adjoint_kind, a, (const int64_t[]){a->info.cols, a->info.rows}, 1,
                             out));
  KR_TRY(kr_composite_add(*out, (kr_part){.op = a}));
  (*out)->info.traits |= a->info.traits & KR_POSITIVE_DEFINITE;
  return kr_composite_check_adjoint(*out);
}

kr_status kr_operator_adjoint(kr_operator *a, kr_operator **out) {
  KR_RETURN_OPERATOR(kr_context_of(a), out, build_adjoint(a, out));
}
