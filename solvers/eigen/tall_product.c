#include "solvers/eigen/tall_product.h"

#include "kernels/ops/gemm.h"
#include "krait/ufunc.h"
#include "linalg/array/buffer.h"
#include "linalg/contraction/steps.h"

/* The rows of one GEMM call: on a CPU, few enough that the BLAS stays on the calling thread, but
   enough to repay the call. The BLAS starts its threads sooner for a single column. */
static int64_t rows_of_a_slice(const kr_array *u, const kr_array *v) {
  const int64_t multiply_adds = 64L * 64 * 64;
  const int64_t least_rows = 128;
  const int64_t slowness = u->shape[1] == 1 || v->shape[1] == 1 ? 32 : 1;
  const int64_t each = slowness * kr_max(1, u->shape[1] * v->shape[1]);
  return kr_context_resolve(u->context)->backend->host_memory
             ? kr_max(least_rows, multiply_adds / each / 8 * 8)
             : INT32_MAX;
}

/* `c` lacks only the axis of the rows, `down`. The slices are `apart` in C, in bytes. */
static kr_status multiply_slices(kr_context *context, const kr_contraction *c, kr_addresses at,
                                 kr_axis down, int64_t rows, int64_t apart) {
  const kr_axis slices = {down.extent / rows,
                          {rows * down.strides[KR_A], rows * down.strides[KR_B], apart}};
  for (int is_last = slices.extent == 0; is_last <= (down.extent % rows > 0); is_last++) {
    kr_contraction part = *c;
    const kr_addresses first = kr_step_along(at, &slices, is_last ? slices.extent : 0);
    kr_axis own = down;
    own.extent = is_last ? down.extent % rows : rows;
    kr_add_axis(&part, own);
    part.axes[KR_BATCH] = (kr_axes){!is_last && slices.extent > 1, {slices}};
    KR_REQUIRE(kr_as_gemm(&part, &(kr_gemm_call){0}), "the vectors are too long for a 32-bit BLAS");
    KR_TRY(KR_BACKEND(kr_context_resolve(context), dense.gemm, &part, &first));
  }
  return KR_OK;
}

kr_status kr_tall_times_small(double alpha, const kr_array *u, const kr_array *c, double beta,
                              const kr_array *v) {
  if (u->shape[1] == 0 || v->shape[1] == 0) {
    return KR_OK;
  }
  const int64_t size = kr_scalar_size(u->dtype);
  const int64_t rows = rows_of_a_slice(u, v);
  kr_contraction product = {u->dtype, .alpha = {alpha, 0}, .beta = {beta, 0}};
  kr_add_axis(&product, (kr_axis){u->shape[1], {u->strides[1], size, 0}});
  kr_add_axis(&product, (kr_axis){v->shape[1], {0, c->strides[1], v->strides[1]}});
  return multiply_slices(u->context, &product, (kr_addresses){{u->data, c->data, v->data}},
                         (kr_axis){u->shape[0], {size, 0, size}}, rows, rows * size);
}

kr_status kr_tall_gram(const kr_array *u, const kr_array *v, const kr_array *g) {
  if (u->shape[0] == 0 || u->shape[1] == 0 || v->shape[1] == 0) {
    return kr_clear(g);
  }
  const int64_t size = kr_scalar_size(u->dtype);
  const int64_t rows = rows_of_a_slice(u, v);
  const int64_t shape[] = {kr_divide_up(u->shape[0], rows), u->shape[1] * v->shape[1]};
  KR_SCOPED_TEMPORARIES(scope);
  kr_array parts;
  KR_TRY(kr_scope_array(&scope, u->context, u->dtype, 2, shape, &parts));
  kr_contraction product = {u->dtype, .conjugate = {kr_is_complex(u->dtype)}, .alpha = {1, 0}};
  kr_add_axis(&product, (kr_axis){u->shape[1], {u->strides[1], 0, size}});
  kr_add_axis(&product, (kr_axis){v->shape[1], {0, v->strides[1], u->shape[1] * size}});
  KR_TRY(multiply_slices(u->context, &product, (kr_addresses){{u->data, v->data, parts.data}},
                         (kr_axis){u->shape[0], {size, size, 0}}, rows, shape[1] * size));

  const kr_array flat = kr_array_vector(NULL, g->data, g->dtype, shape[1]);
  const kr_array only = kr_array_vector(u->context, parts.data, g->dtype, shape[1]);
  return shape[0] == 1 ? kr_copy(&only, &flat)
                       : kr_eval("sum(p, axis=0)", 1, (const char *[]){"p"}, &parts, &flat);
}
