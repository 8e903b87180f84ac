#include "linalg/sparse/single_copy.h"

#include "linalg/operator/vector.h"
#include "linalg/sparse/layout.h"

typedef struct rounding {
  kr_operator *original;
  kr_matrix matrix; /* shares the original's arrays, except for the values */
} rounding;

static void destroy(kr_operator *op) {
  rounding *self = op->data;
  kr_release_own_values(op->context, &self->matrix);
  kr_operator_destroy(self->original);
}

/* Symmetry and entries come from the original, whose values have not been rounded. */
static kr_status find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out) {
  return kr_matrix_find_asymmetry(((rounding *)op->data)->original, conjugate, out);
}

static kr_status list_entries(kr_operator *op, struct kr_arena *arena, int reals,
                              struct kr_host_csr *out) {
  kr_operator *original = ((rounding *)op->data)->original;
  return original->type->list_entries(original, arena, reals, out);
}

static const kr_operator_type rounded_type = {
    .name = "a rounded matrix",
    .apply = kr_matrix_apply,
    .destroy = destroy,
    .find_asymmetry = find_asymmetry,
    .list_entries = list_entries,
};

static kr_status create(kr_operator *a, kr_operator **out) {
  kr_operator_info info = a->info;
  info.dtype = kr_single_type(a->info.dtype);
  KR_TRY(kr_operator_create(&rounded_type, a->context, &info, sizeof(rounding), out));
  rounding *self = (*out)->data;
  *self = (rounding){kr_operator_retain(a), *a->matrix};
  self->matrix.dtype = info.dtype;
  (*out)->matrix = &self->matrix;
  (*out)->version = 0;
  (*out)->sparse_entries = a->sparse_entries;
  return kr_allocate_own_values(a->context, &self->matrix);
}

static kr_status round_values(kr_operator *op) {
  rounding *self = op->data;
  kr_matrix original = *self->original->matrix;
  for (int k = 0; k < KR_VALUE_ARRAYS; k++) {
    const kr_value_array from = kr_value_array_of(&original, k);
    KR_TRY(kr_vector_convert(op->context, (kr_space){original.dtype, from.count}, 1, *from.data,
                             *kr_value_array_of(&self->matrix, k).data));
  }
  return KR_OK;
}

kr_status kr_single_copy_refresh(kr_operator *a, kr_operator **rounded) {
  KR_TRY(*rounded ? KR_OK : kr_operator_finish(create(a, rounded), rounded));
  kr_operator *op = *rounded;
  op->info.symmetry = a->info.symmetry;
  op->info.traits = a->info.traits;
  KR_TRY(op->version == a->version ? KR_OK : round_values(op));
  op->version = a->version;
  return KR_OK;
}
