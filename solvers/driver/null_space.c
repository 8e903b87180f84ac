#include "solvers/driver/null_space.h"

#include <inttypes.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/array.h"
#include "linalg/operator/operands.h"
#include "linalg/operator/vector.h"

static kr_status allocate(kr_context *context, kr_space space, int64_t count, kr_basis *out) {
  *out = (kr_basis){space, count, NULL, kr_space_bytes(space)};
  return kr_allocate(context, count, (size_t)out->stride, &out->first);
}

/* Scales `x`, of the given norm, to unit size, and orthogonalises it against the basis twice, so
   that even a tiny remainder is orthogonal. */
static kr_status remove_twice(kr_context *context, const kr_basis *basis, double norm, void *x) {
  KR_TRY(kr_vector_scale(context, basis->space, kr_unit_scale(norm), x, x));
  KR_TRY(kr_basis_remove(context, basis, x));
  return kr_basis_remove(context, basis, x);
}

static kr_status orthonormalize(kr_context *context, const kr_basis *basis, int64_t k) {
  const kr_basis earlier = kr_basis_part(basis, 0, k);
  void *x = kr_basis_at(basis, k);
  double norm = 0;
  KR_TRY(kr_vector_norm(context, basis->space, x, &norm));
  KR_REQUIRE(isfinite(norm), "vector %" PRId64 " holds a NaN or an infinity", k + kr_origin());
  KR_REQUIRE(norm > 0, "vector %" PRId64 " is zero", k + kr_origin());
  KR_TRY(remove_twice(context, &earlier, norm, x));
  KR_TRY(kr_vector_norm(context, basis->space, x, &norm));
  KR_REQUIRE(norm > sqrt(kr_epsilon(basis->space.dtype)),
             "vector %" PRId64 " (counting from %d) is nearly a combination of those before it",
             k + kr_origin(), kr_origin());
  return kr_vector_scale(context, basis->space, 1 / norm, x, x);
}

static kr_status build(const kr_operator *a, const kr_array *vectors, kr_null_space *out) {
  const int64_t n = a->info.cols;
  KR_REQUIRE(a->is_square,
             "A is %" PRId64 "x%" PRId64
             "; only a square one takes such vectors, and least squares needs none",
             a->total_rows, a->total_cols);
  KR_TRY(kr_array_check(vectors, "the array of vectors"));
  bool is_many = kr_has_columns(vectors, n);
  KR_TRY(kr_allreduce_and(a->context, &is_many));
  KR_REQUIRE(
      is_many || vectors->ndim != 2 || vectors->shape[1] != n || kr_element_count(vectors) == n,
      "the array of vectors has shape %s; they must be its columns, so transpose it",
      kr_format_shape(vectors).text);
  const int64_t count = is_many ? vectors->shape[1] : 1;
  KR_TRY(kr_check_vectors(a, vectors, "the array of vectors", n, is_many ? count : -1));

  const kr_named_value form[] = {{"the number of vectors", (double)count},
                                 {"their dtype", vectors->dtype}};
  KR_TRY(kr_check_same_on_ranks(a->context, form, 2));

  out->is_complex = kr_is_complex(vectors->dtype);
  kr_basis *basis = &out->bases[out->is_complex];
  KR_TRY(allocate(a->context, (kr_space){vectors->dtype, n}, count, basis));
  for (int64_t k = 0; k < count; k++) {
    const kr_array given = is_many ? kr_column_of(vectors, k) : *vectors;
    KR_TRY(kr_copy_to_vector(&given, a->context, basis->space, kr_basis_at(basis, k)));
    KR_TRY(orthonormalize(a->context, basis, k));
  }
  return KR_OK;
}

kr_status kr_null_space_set(kr_null_space *space, const kr_operator *a, const kr_array *vectors) {
  kr_null_space fresh = {0};
  kr_enter(a->context);
  kr_status status =
      kr_check_same_on_ranks(a->context, &(kr_named_value){"giving one", vectors != NULL}, 1);
  status = kr_sync_and_leave(a->context, status || !vectors ? status : build(a, vectors, &fresh));
  kr_null_space_release(a->context, status == KR_OK ? space : &fresh);
  *space = status == KR_OK ? fresh : *space;
  return status;
}

void kr_null_space_release(kr_context *context, kr_null_space *space) {
  kr_release(context, space->bases[0].first);
  kr_release(context, space->bases[1].first);
}

static kr_status make_complex(kr_context *context, const kr_basis *real, kr_basis *out) {
  const kr_space space = {kr_complex_type(real->space.dtype), real->space.length};
  KR_TRY(allocate(context, space, real->count, out));
  const int64_t length = real->count * space.length;
  const kr_array all = kr_array_vector(context, real->first, real->space.dtype, length);
  return kr_copy_to_vector(&all, context, (kr_space){space.dtype, length}, out->first);
}

kr_status kr_null_space_basis(kr_context *context, kr_null_space *space, kr_dtype dtype,
                              kr_basis *out) {
  kr_basis *basis = &space->bases[kr_is_complex(dtype)];
  if (basis->count < space->bases[0].count) {
    kr_basis widened;
    const kr_status status = make_complex(context, &space->bases[0], &widened);
    if (status != KR_OK) {
      kr_release(context, widened.first);
      return status;
    }
    *basis = widened;
  }
  *out = *basis;
  return KR_OK;
}

kr_status kr_project_b(kr_context *context, const kr_basis *basis, void *b, void *scratch,
                       double *removed) {
  const kr_space space = basis->space;
  double norm = 0;
  KR_TRY(kr_vector_norm(context, space, b, &norm));
  if (!(norm > 0 && isfinite(norm))) {
    return KR_OK;
  }
  KR_TRY(kr_vector_scale(context, space, 1, b, scratch));
  KR_TRY(remove_twice(context, basis, norm, b));

  /* If only rounding is left, it may all lie in the null space still. */
  const double roundings = 4;
  double left = 0;
  KR_TRY(kr_vector_norm(context, space, b, &left));
  const double factor = left > roundings * kr_epsilon(space.dtype) ? 1 / kr_unit_scale(norm) : 0;
  KR_TRY(kr_vector_scale(context, space, factor, b, b));

  const kr_combination taken = {space, {kr_times(1, scratch), kr_times(-1, b)}, .out = scratch};
  KR_TRY(kr_vector_combine_norm(context, &taken, removed));
  *removed /= norm;
  return KR_OK;
}
