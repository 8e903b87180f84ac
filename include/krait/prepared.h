/* A product or a contraction that is checked, planned and given its workspace once, and then run
   many times. It refers to the caller's arrays, and reads them anew at each run. It serves one
   thread at a time. */
#ifndef KRAIT_PREPARED_H
#define KRAIT_PREPARED_H

#include "krait/product.h"

typedef struct kr_prepared kr_prepared;

/* Each takes the arguments of the call that it is named after, and computes nothing. */
KR_API kr_status kr_gemm_prepare(kr_complex alpha, kr_transpose op_a, const kr_array *a,
                                 kr_transpose op_b, const kr_array *b, kr_complex beta,
                                 const kr_array *c, kr_prepared **out);
KR_API kr_status kr_gemm_sum_prepare(kr_complex alpha, kr_transpose op_a, const kr_array *a,
                                     kr_transpose op_b, const kr_array *b, kr_complex beta,
                                     const kr_array *c, kr_prepared **out);
KR_API kr_status kr_gemm_pointers_prepare(kr_complex alpha, kr_transpose op_a, const kr_matrices *a,
                                          kr_transpose op_b, const kr_matrices *b, kr_complex beta,
                                          const kr_matrices *c, kr_prepared **out);
KR_API kr_status kr_geam_prepare(kr_complex alpha, kr_transpose op_a, const kr_array *a,
                                 kr_complex beta, kr_transpose op_b, const kr_array *b,
                                 const kr_array *c, kr_prepared **out);
KR_API kr_status kr_matmul_chain_prepare(int count, const kr_transpose *ops,
                                         const kr_array *factors, const kr_array *result,
                                         kr_prepared **out);
KR_API kr_status kr_einsum_prepare(const char *subscripts, int count, const kr_array *operands,
                                   const kr_array *result, kr_prepared **out);
KR_API void kr_prepared_destroy(kr_prepared *prepared);

/* Does the work, with no checks. For floating-point dtypes it allocates nothing. */
KR_API kr_status kr_prepared_run(kr_prepared *prepared);

/* Binds other arrays for the runs that follow. Each must have the dtype, shape, strides and device
   of the one that it replaces. Null operands do not count, and those of kr_gemm_pointers_prepare
   are the `pointers`. The result may overlap an operand only if it did so when it was prepared. */
KR_API kr_status kr_prepared_bind(kr_prepared *prepared, int count, const kr_array *operands,
                                  const kr_array *result);

typedef struct kr_prepared_info {
  /* Contraction k joins order[2 k] and order[2 k + 1]. Of n operands, numbered from 0, it makes
     number n + k. `order` is valid until the product is destroyed. */
  const int32_t *order;
  int32_t contractions;
  int32_t gemms;        /* the steps that go to BLAS or cuBLAS */
  int32_t copies;       /* those that only rearrange or cast an array */
  double multiply_adds; /* in one run; a complex one counts once */
  int64_t workspace_bytes;
  int64_t reserved[11];
} kr_prepared_info;

KR_API kr_status kr_prepared_describe(const kr_prepared *prepared, kr_prepared_info *out);

#endif
