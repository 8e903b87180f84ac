#include "solvers/projection.h"

#include "linalg/array/array.h"
#include "linalg/operator/scratch.h"
#include "linalg/operator/vector.h"

typedef struct projection {
  kr_operator *a;
  kr_basis basis;
  bool is_real; /* P is */
  kr_scratch work;
} projection;

static kr_status apply_with(const kr_operator *op, const kr_array *x, const kr_array *projected,
                            const kr_array *y) {
  const projection *self = op->data;
  KR_TRY(kr_vector_scale(op->context, self->basis.space, 1, x->data, projected->data));
  KR_TRY(kr_basis_remove(op->context, &self->basis, projected->data));
  KR_TRY(kr_operator_apply(self->a, projected, y));
  return kr_basis_remove(op->context, &self->basis, y->data);
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  projection *self = op->data;
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire_for(op, &self->work, kr_byte_count(x), &lease));
  const kr_array projected = kr_array_like(x, op->context, lease.block.data, x->dtype);
  return kr_scratch_release(op->context, &lease, apply_with(op, x, &projected, y));
}

static kr_status prove_symmetry(kr_operator *op, kr_symmetry symmetry, bool *out) {
  const projection *self = op->data;
  KR_TRY(kr_has_symmetry(self->a, symmetry, out));
  *out &= symmetry == KR_HERMITIAN || self->is_real;
  return KR_OK;
}

static void destroy(kr_operator *op) {
  projection *self = op->data;
  kr_operator_destroy(self->a);
  kr_pool_give(op->context, self->work.block);
}

static const kr_operator_type projection_type = {.name = "a projected operator",
                                                 .apply = apply,
                                                 .destroy = destroy,
                                                 .prove_symmetry = prove_symmetry};

static kr_status build(kr_operator *a, kr_null_space *vectors, kr_operator **out) {
  const kr_operator_info info = {
      .rows = a->info.rows,
      .cols = a->info.cols,
      .nonzeros = -1,
      .dtype = vectors->is_complex ? kr_complex_type(a->info.dtype) : a->info.dtype,
      .traits = a->info.traits & KR_VARYING};
  KR_TRY(kr_operator_create(&projection_type, a->context, &info, sizeof(projection), out));
  projection *self = (*out)->data;
  self->a = kr_operator_retain(a);
  self->is_real = !vectors->is_complex;
  (*out)->total_rows = (*out)->total_cols = a->total_rows;
  (*out)->communicates = a->context->ranks != NULL;
  return kr_null_space_basis(a->context, vectors, info.dtype, &self->basis);
}

kr_status kr_projected_operator(kr_operator *a, kr_null_space *vectors, kr_operator **out) {
  *out = NULL;
  return kr_operator_finish(kr_context_agree(a->context, build(a, vectors, out)), out);
}
