#include "linalg/algebra/composite.h"

#include "linalg/array/array.h"

kr_context *kr_context_among(int count, kr_operator *const *parts) {
  for (int k = 0; parts && k < count; k++) {
    if (parts[k] && parts[k]->context->ranks) {
      return parts[k]->context;
    }
  }
  return NULL;
}

kr_status kr_check_parts(int count, kr_operator *const *parts, const char *word, bool may_be_null) {
  KR_REQUIRE(count >= 1, "there are %d %ss; it needs at least one", count, word);
  KR_REQUIRE(parts, "the %ss are null", word);
  const int origin = kr_origin();
  int first = 0;
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(parts[k] || may_be_null, "%s %d is null", word, k + origin);
    first = parts[first] ? first : k;
    const kr_operator *a = parts[first];
    const kr_operator *b = parts[k];
    KR_REQUIRE(!b || kr_is_single(a->info.dtype) == kr_is_single(b->info.dtype),
               "%s %d is %s and %s %d is %s; they must have one precision", word, first + origin,
               kr_dtype_name(a->info.dtype), word, k + origin, kr_dtype_name(b->info.dtype));
    KR_REQUIRE(!b || kr_same_queue(a->context, b->context),
               "the context of %s %d (on %s) is not that of %s %d (on %s)", word, k + origin,
               b->context->name, word, first + origin, a->context->name);
    KR_REQUIRE(!b || !b->context->ranks || b->context == kr_context_among(count, parts),
               "%s %d belongs to another MPI context than an earlier one", word, k + origin);
  }
  return KR_OK;
}

static kr_status apply(kr_operator *op, bool is_adjoint, const kr_array *x, const kr_array *y) {
  kr_composite *self = kr_composite_of(op);
  kr_application application = {op,      is_adjoint, x->ndim == 2 ? x->shape[1] : 1,
                                x->data, y->data,    .scratch = NULL};
  int64_t spare_bytes = 0;
  int64_t scratch_bytes = 0;
  for (const kr_part *part = self->parts; part < self->parts + self->count; part++) {
    const kr_operator_info *info = &part->op->info;
    const kr_dtype dtype = kr_is_complex(info->dtype) ? info->dtype : op->info.dtype;
    spare_bytes = kr_max(spare_bytes, kr_max(info->rows, info->cols) * kr_scalar_size(dtype));
    scratch_bytes =
        kr_max(scratch_bytes, kr_matvec_scratch_bytes(part->op, dtype, application.width));
  }
  spare_bytes = kr_aligned_bytes(spare_bytes * application.width);

  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire_for(op, &self->scratch, self->spares * spare_bytes + scratch_bytes,
                                &lease));
  char *memory = lease.block.data;
  for (int k = 0; memory && k < self->spares; k++, memory += spare_bytes) {
    application.spare[k] = memory;
  }
  application.scratch = memory;
  return kr_scratch_release(op->context, &lease,
                            ((const kr_composite_kind *)op->type)->run(&application));
}

kr_status kr_composite_apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply(op, false, x, y);
}

static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply(op, true, x, y);
}

/* kr_adjoint_of checks a whole subtree, so calling it at every level would cost the square of the
   depth. A composite that passed its last check is not checked again, since its leaves still are.
 */
kr_status kr_apply_part(const kr_application *application, kr_operator *part, kr_dtype dtype,
                        const void *x, void *y) {
  kr_matvec matvec = kr_matvec_of(part, dtype);
  kr_status status = KR_OK;
  if (application->is_adjoint && part->apply_adjoint == apply_adjoint &&
      !kr_composite_of(part)->lacks_adjoint) {
    matvec.apply = apply_adjoint;
  } else if (application->is_adjoint) {
    status = kr_adjoint_of(part, dtype, &matvec);
  }
  if (status != KR_OK) {
    return kr_defer(application->op->context, status);
  }
  matvec.context = application->op->context;
  matvec.scratch = application->scratch;
  return kr_matvec_apply_block(&matvec, application->width, x, y);
}

bool kr_composite_takes_block(const kr_operator *op, const kr_array *x, const kr_array *y) {
  /* An operator that communicates goes column by column: ranks may disagree on whether their arrays
     are contiguous, and would then exchange halos in different orders. */
  return !op->communicates && kr_is_contiguous(x) && kr_is_contiguous(y);
}

kr_status kr_composite_check_adjoint(kr_operator *op) {
  kr_composite *self = kr_composite_of(op);
  kr_status status = KR_OK;
  for (int k = 0; k < self->count && status == KR_OK; k++) {
    status = kr_adjoint_of(self->parts[k].op, op->info.dtype, &(kr_matvec){0});
  }
  self->lacks_adjoint = status != KR_OK;
  return status;
}

int64_t kr_composite_count_changes(const kr_operator *op) {
  const kr_composite *self = kr_composite_of(op);
  int64_t changes = 0;
  for (int k = 0; k < self->count; k++) {
    changes += kr_version_of(self->parts[k].op);
  }
  return changes;
}

void kr_composite_destroy(kr_operator *op) {
  kr_composite *self = kr_composite_of(op);
  kr_pool_give(op->context, self->scratch.block);
  for (int k = 0; k < self->count; k++) {
    kr_operator_destroy(self->parts[k].op);
  }
}

kr_status kr_composite_create(const kr_composite_kind *kind, const kr_operator *like,
                              const int64_t size[2], int capacity, kr_operator **out) {
  const kr_operator_info info = {
      .rows = size[0], .cols = size[1], .nonzeros = -1, .dtype = like->info.dtype};
  KR_TRY(kr_operator_create(&kind->type, like->context, &info,
                            sizeof(kr_composite) + (size_t)capacity * sizeof(kr_part), out));
  (*out)->apply_adjoint = apply_adjoint;
  (*out)->has_entries = kind != &kr_embedding_kind;
  return KR_OK;
}

kr_status kr_composite_add(kr_operator *op, kr_part part) {
  enum { DEEPEST = 128 }; /* each level takes some 3 KiB of the stack */
  kr_composite *self = kr_composite_of(op);
  const int depth =
      part.op->type->apply == kr_composite_apply ? kr_composite_of(part.op)->depth : 0;
  if (depth == DEEPEST) {
    return KR_FAIL(
        KR_UNSUPPORTED,
        "operators can be nested %d deep; give kr_operator_sum or kr_operator_product all "
        "the parts at once",
        DEEPEST);
  }
  self->depth = (int)kr_max(self->depth, depth + 1);
  self->parts[self->count++] = part;
  kr_operator_retain(part.op);
  if (kr_is_complex(part.op->info.dtype) || cimag(part.factor) != 0) {
    op->info.dtype = kr_complex_type(op->info.dtype);
  }
  if (part.op->context->ranks && !op->context->ranks) {
    kr_context_destroy(op->context);
    op->context = kr_context_retain(part.op->context);
  }
  op->communicates |= part.op->communicates;
  op->has_entries &= part.op->has_entries;
  op->info.traits |= part.op->info.traits & KR_VARYING;
  return KR_OK;
}
