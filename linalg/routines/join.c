/* Concatenating and stacking. Stacking concatenates along a new axis. */
#include "krait/create.h"
#include "linalg/array/views.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/run.h"

typedef struct pieces {
  int count;
  const kr_array *arrays;
  int axis;
  bool stacks;
} pieces;

static kr_status piece_at(const pieces *p, int k, kr_array *out) {
  *out = p->arrays[k];
  return p->stacks ? kr_insert_axes(out, p->axis, 1, NULL) : KR_OK;
}

static kr_status check_pieces(pieces *p, kr_operand_context *common, kr_dtype *dtype) {
  KR_REQUIRE(p->count >= 1 && p->arrays, "there are no arrays");
  const kr_array *first = &p->arrays[0];
  kr_dtype_set promoted = kr_safe_casts(KR_BOOL);
  for (int k = 0; k < p->count; k++) {
    const kr_name name = kr_name_of("array", k);
    KR_TRY(kr_array_check(&p->arrays[k], name.text));
    KR_TRY(kr_operand_context_add(common, &p->arrays[k], name.text));
    common->name = "an earlier array";
    promoted &= kr_safe_casts(p->arrays[k].dtype);
  }
  *dtype = kr_least_of(promoted);
  return kr_resolve_axis(&p->axis, first->ndim + p->stacks, first->ndim, first->shape);
}

static kr_status find_shape(const pieces *p, kr_shape *out) {
  kr_array whole;
  KR_TRY(piece_at(p, 0, &whole));
  int64_t length = 0;
  for (int k = 0; k < p->count; k++) {
    kr_array piece = p->arrays[k];
    KR_TRY(piece.ndim == p->arrays[0].ndim ? piece_at(p, k, &piece) : KR_OK);
    whole.shape[p->axis] = piece.shape[p->axis];
    KR_REQUIRE(p->arrays[k].ndim == p->arrays[0].ndim && kr_same_shape(&piece, &whole),
               "array %d has shape %s and array %d has shape %s; they must agree%s", kr_origin(),
               kr_format_shape(&p->arrays[0]).text, k + kr_origin(),
               kr_format_shape(&p->arrays[k]).text, p->stacks ? "" : " on every other axis");
    length += piece.shape[p->axis];
    KR_REQUIRE(length <= KR_MAX_BYTES, "the result's size overflows");
  }
  whole.shape[p->axis] = length;
  *out = kr_shape_of(&whole);
  return KR_OK;
}

static kr_status copy_pieces(const pieces *p, const kr_array *out) {
  int64_t start = 0;
  for (int k = 0; k < p->count; k++) {
    kr_array destination = *out;
    const int64_t length = p->stacks ? 1 : p->arrays[k].shape[p->axis];
    KR_TRY(p->stacks ? kr_select_index(&destination, p->axis, k)
                     : kr_slice_axis(&destination, p->axis, start, start + length, 1));
    KR_TRY(kr_assign(&p->arrays[k], &destination));
    start += length;
  }
  return KR_OK;
}

static kr_status copy_through_temporary(const pieces *p, const kr_array *out) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_array whole;
  KR_TRY(kr_scope_array(&scope, out->context, out->dtype, out->ndim, out->shape, &whole));
  KR_TRY(copy_pieces(p, &whole));
  return kr_copy(&whole, out);
}

static kr_status join(pieces p, kr_target *target) {
  kr_operand_context common = {0};
  kr_dtype dtype = 0;
  KR_TRY(check_pieces(&p, &common, &dtype));
  KR_TRY(target->array ? kr_operand_context_add(&common, target->array, "out") : KR_OK);
  kr_shape shape;
  KR_TRY(find_shape(&p, &shape));
  KR_TRY(kr_target_prepare(target, common.context, dtype, &shape));

  for (int k = 0; k < p.count; k++) {
    if (kr_may_overlap(&p.arrays[k], target->array)) {
      return copy_through_temporary(&p, target->array);
    }
  }
  return copy_pieces(&p, target->array);
}

kr_status kr_concatenate(int count, const kr_array *arrays, int axis, const kr_array *out) {
  KR_RETURN_INTO(out, join((pieces){count, arrays, axis, false}, &target));
}

kr_status kr_concatenate_new(int count, const kr_array *arrays, int axis, kr_array *out,
                             kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, join((pieces){count, arrays, axis, false}, &target));
}

kr_status kr_stack(int count, const kr_array *arrays, int axis, const kr_array *out) {
  KR_RETURN_INTO(out, join((pieces){count, arrays, axis, true}, &target));
}

kr_status kr_stack_new(int count, const kr_array *arrays, int axis, kr_array *out,
                       kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, join((pieces){count, arrays, axis, true}, &target));
}
