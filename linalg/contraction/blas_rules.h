/* The checks that the calls with alpha and beta share. */
#ifndef KRAIT_LINALG_CONTRACTION_BLAS_RULES_H
#define KRAIT_LINALG_CONTRACTION_BLAS_RULES_H

#include "kernels/base/dtype.h"
#include "kernels/base/error.h"
#include "krait/product.h"

static inline kr_status kr_check_transpose(kr_transpose op) {
  KR_REQUIRE((unsigned)op <= KR_ADJOINT, "%d is not a kr_transpose", (int)op);
  return KR_OK;
}

static inline kr_status kr_check_factors(kr_complex alpha, kr_complex beta, kr_dtype c) {
  KR_REQUIRE(kr_is_scalar_type(c),
             "C is %s, not float32, float64, complex64 or complex128; kr_matmul and kr_eval take "
             "any dtype",
             kr_dtype_name(c));
  KR_REQUIRE(kr_is_complex(c) || (alpha.im == 0 && beta.im == 0), "%s is complex, but C is %s",
             alpha.im == 0 ? "beta" : "alpha", kr_dtype_name(c));
  return KR_OK;
}

static inline kr_status kr_check_like_c(const char *name, kr_dtype dtype, kr_dtype c) {
  KR_REQUIRE(dtype == c, "%s is %s and C is %s; they must agree", name, kr_dtype_name(dtype),
             kr_dtype_name(c));
  return KR_OK;
}

#endif
