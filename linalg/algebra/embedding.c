/* A complex operator as a real one of twice the size. */
#include "linalg/algebra/composite.h"
#include "linalg/array/array.h"

/* Views a block of real vectors, and the block of complex vectors that it stands for, as arrays of
   one shape, (element, real or imaginary part, column), so that kr_copy converts between them. */
static void describe(const kr_application *a, int64_t length, const void *real, void *packed,
                     kr_array views[2]) {
  const kr_dtype dtype = a->op->info.dtype;
  const int64_t size = kr_scalar_size(dtype);
  const kr_array shape = {.ndim = 3, .shape = {length, 2, a->width}};
  views[0] = kr_array_like(&shape, a->op->context, (void *)real, dtype);
  if (kr_composite_of(a->op)->layout == KR_STACKED) {
    views[0].strides[0] = a->width * size;
    views[0].strides[1] = length * a->width * size;
  }
  views[1] = kr_array_like(&shape, a->op->context, packed, dtype);
  views[1].strides[1] = size;
  views[1].strides[2] = 2 * size;
}

static kr_status apply_to_complex(const kr_application *a) {
  const kr_composite *self = kr_composite_of(a->op);
  kr_operator *part = self->parts[0].op;
  const kr_operator_info *info = &part->info;
  const bool is_aligned =
      ((uintptr_t)a->x | (uintptr_t)a->y) % (uintptr_t)kr_scalar_size(info->dtype) == 0;
  if (self->layout == KR_INTERLEAVED && a->width == 1 && is_aligned) {
    return kr_apply_part(a, part, info->dtype, a->x, a->y);
  }

  kr_array x[2];
  kr_array y[2];
  describe(a, a->is_adjoint ? info->rows : info->cols, a->x, a->spare[0], x);
  describe(a, a->is_adjoint ? info->cols : info->rows, a->y, a->spare[1], y);
  KR_TRY(kr_copy(&x[0], &x[1]));
  KR_TRY(kr_apply_part(a, part, info->dtype, a->spare[0], a->spare[1]));
  return kr_copy(&y[1], &y[0]);
}

const kr_composite_kind kr_embedding_kind = {KR_COMPOSITE_TYPE("a real embedding"),
                                             apply_to_complex};

static kr_status build(kr_operator *a, kr_embedding layout, kr_operator **out) {
  KR_REQUIRE(a, "the operator is null");
  KR_REQUIRE(kr_is_complex(a->info.dtype),
             "the operator is %s; only a complex one has an embedding",
             kr_dtype_name(a->info.dtype));
  KR_REQUIRE(layout == KR_INTERLEAVED || layout == KR_STACKED, "%d is not a kr_embedding",
             (int)layout);
  KR_TRY(kr_composite_create(&kr_embedding_kind, a,
                             (const int64_t[]){2 * a->info.rows, 2 * a->info.cols}, 1, out));
  KR_TRY(kr_composite_add(*out, (kr_part){.op = a}));
  kr_composite_of(*out)->spares = 2;
  kr_composite_of(*out)->layout = layout;
  (*out)->info.dtype = kr_real_type(a->info.dtype);
  (*out)->info.traits |= a->info.traits & KR_POSITIVE_DEFINITE;
  return KR_OK;
}

kr_status kr_operator_real_embedding(kr_operator *a, kr_embedding layout, kr_operator **out) {
  KR_RETURN_OPERATOR(kr_context_of(a), out, build(a, layout, out));
}
