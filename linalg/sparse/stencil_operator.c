/* A stencil on a grid as an operator. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "linalg/array/array.h"
#include "linalg/sparse/csr_transfer.h"
#include "linalg/sparse/stencil.h"
#include "linalg/sparse/stored_adjoint.h"

enum {
  MAX_OFFSETS = 1024, /* each adds at most 32 bands to a slice, whose width has 16 bits */
  MAX_REACH = 1 << 20 /* bounds the reflections of an offset that is longer than the grid */
};

typedef struct stencil_operator {
  kr_matrix matrix;
  kr_array coefficients; /* a view of the matrix's constants or values, in the caller's shape */
  kr_stored_adjoint adjoint;
} stencil_operator;

static kr_status set_values(kr_operator *op, const kr_array *values) {
  const stencil_operator *self = op->data;
  KR_REQUIRE(kr_same_shape(values, &self->coefficients),
             "the values have shape %s, but the stencil's coefficients have shape %s",
             kr_format_shape(values).text, kr_format_shape(&self->coefficients).text);
  return kr_copy(values, &self->coefficients);
}

static void destroy(kr_operator *op) {
  stencil_operator *self = op->data;
  kr_matrix_release(op->context, &self->matrix);
  kr_stored_adjoint_destroy(&self->adjoint);
}

static kr_status entries(kr_operator *op, kr_scope *scope, kr_sparse *out) {
  const stencil_operator *self = op->data;
  return kr_stencil_entries(&self->matrix, &self->coefficients, scope, out);
}

static kr_status find_adjoint(kr_operator *op, kr_operator **out) {
  return kr_stored_adjoint_find(&((stencil_operator *)op->data)->adjoint, op, entries, out);
}

/* Goes through a temporary sparse operator, which sorts the entries. */
static kr_status list_entries(kr_operator *op, kr_arena *arena, int reals, kr_host_csr *out) {
  const double bytes_per_entry = 64; /* at the peak of the conversion */
  KR_SCOPED_ARENA(scratch, arena->budget);
  KR_TRY(kr_arena_charge(&scratch, bytes_per_entry * (double)op->info.nonzeros));

  kr_scope scope = {0};
  kr_sparse listed;
  kr_operator *sorted = NULL;
  kr_status status = entries(op, &scope, &listed);
  status = status == KR_OK ? kr_operator_sparse(NULL, &listed, &sorted) : status;
  kr_scope_end(&scope);
  status = status == KR_OK ? kr_csr_download(arena, sorted, reals, out) : status;
  kr_operator_destroy(sorted);
  return status;
}

static const kr_operator_type stencil_type = {
    .name = "a stencil",
    .apply = kr_matrix_apply,
    .find_adjoint = find_adjoint,
    .set_values = set_values,
    .destroy = destroy,
    .find_asymmetry = kr_matrix_find_asymmetry,
    .list_entries = list_entries,
};

static kr_status check_grid(const kr_stencil *stencil, bool is_slab, int64_t *points) {
  KR_REQUIRE(stencil->ndim >= 1 && stencil->ndim <= 3, "ndim is %d; it must be 1, 2 or 3",
             stencil->ndim);
  *points = 1;
  for (int axis = 0; axis < stencil->ndim; axis++) {
    const kr_boundary *ends = stencil->boundary[axis];
    KR_REQUIRE(stencil->shape[axis] >= (is_slab && axis == 0 ? 0 : 1),
               "shape[%d] is %" PRId64 "; it must be at least 1", axis, stencil->shape[axis]);
    KR_REQUIRE(!__builtin_mul_overflow(*points, stencil->shape[axis], points),
               "the number of grid points overflows");
    KR_REQUIRE((unsigned)ends[0] <= KR_PERIODIC && (unsigned)ends[1] <= KR_PERIODIC,
               "boundary[%d] holds %d and %d, which must be kr_boundary values", axis, (int)ends[0],
               (int)ends[1]);
    KR_REQUIRE((ends[0] == KR_PERIODIC) == (ends[1] == KR_PERIODIC),
               "axis %d is periodic at one end only", axis);
  }
  return KR_OK;
}

static kr_status check_terms(const kr_stencil *stencil, int64_t points) {
  KR_REQUIRE(stencil->count >= 1 && stencil->count <= MAX_OFFSETS,
             "count is %" PRId64 "; a stencil has from 1 to %d offsets", stencil->count,
             MAX_OFFSETS);
  KR_REQUIRE(stencil->offsets, "offsets is null");
  for (int64_t k = 0; k < stencil->count * stencil->ndim; k++) {
    KR_REQUIRE(llabs(stencil->offsets[k]) <= MAX_REACH,
               "offsets[%" PRId64 "] is %d; the limit is %d", k, stencil->offsets[k], MAX_REACH);
  }

  const kr_array *given = &stencil->coefficients;
  KR_TRY(kr_array_check(given, "coefficients"));
  kr_array varying = {.ndim = stencil->ndim + 1, .shape = {stencil->count}};
  memcpy(varying.shape + 1, stencil->shape, (size_t)stencil->ndim * sizeof *stencil->shape);
  const bool constant = given->ndim == 1 && given->shape[0] == stencil->count;
  KR_REQUIRE(constant || kr_same_shape(given, &varying),
             "coefficients has shape %s; it must be (%" PRId64 "), or %s for one at each point",
             kr_format_shape(given).text, stencil->count, kr_format_shape(&varying).text);

  const int64_t most_points = (int64_t)INT32_MAX / (constant ? 1 : stencil->count) * KR_SLICE_ROWS;
  if (points > most_points) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "the grid has %" PRId64 " points; the limit for this stencil is %" PRId64,
                   points, most_points);
  }
  return KR_OK;
}

static kr_status upload_layout(const kr_stencil *stencil, kr_operator *op) {
  kr_matrix *a = &((stencil_operator *)op->data)->matrix;
  *a = (kr_matrix){.dtype = op->info.dtype, .rows = op->info.rows, .cols = op->info.cols};
  op->matrix = a;
  KR_TRY(kr_lay_out_stencil(stencil, op->context, a));
  op->info.nonzeros = a->nonzeros;
  return KR_OK;
}

kr_status kr_check_stencil(const kr_stencil *stencil, bool is_slab, int64_t *points) {
  KR_REQUIRE(stencil, "the stencil is null");
  KR_TRY(kr_check_reserved_fields(stencil->reserved, sizeof stencil->reserved, "the stencil"));
  KR_TRY(check_grid(stencil, is_slab, points));
  return check_terms(stencil, *points);
}

kr_status kr_stencil_build(kr_context *context, const kr_stencil *stencil, int64_t points,
                           kr_operator **out) {
  const kr_array *given = &stencil->coefficients;
  const kr_operator_info info = {
      .rows = points, .cols = points, .dtype = given->dtype, .symmetry = stencil->symmetry};
  KR_TRY(kr_operator_create(&stencil_type, context, &info, sizeof(stencil_operator), out));
  kr_operator *op = *out;
  stencil_operator *self = op->data;
  kr_stored_adjoint_start(&self->adjoint);
  KR_TRY(upload_layout(stencil, op));

  const kr_matrix *a = &self->matrix;
  self->coefficients = kr_array_like(given, op->context, a->constants, a->dtype);
  if (given->ndim > 1) {
    /* Each offset's coefficients are padded to whole slices. */
    const int64_t padded_bytes = kr_slice_count(a) * KR_SLICE_ROWS * kr_dtype_size(a->dtype);
    self->coefficients.data = a->values;
    self->coefficients.strides[0] = padded_bytes;
    KR_TRY(
        KR_BACKEND(op->context, memory.clear, a->values, (size_t)(stencil->count * padded_bytes)));
  }
  KR_TRY(set_values(op, given));
  return kr_context_synchronize(op->context); /* the caller may now free its coefficients */
}
