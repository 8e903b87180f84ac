/* Sparse matrices wherever an arena's memory is. The operands of a call are there too, and are all
   real or all complex. Results are allocated from the arena. */
#ifndef KRAIT_LINALG_CSR_DEVICE_CSR_H
#define KRAIT_LINALG_CSR_DEVICE_CSR_H

#include "linalg/csr/passes.h"

/* A matrix with its sizes and nothing else. */
static inline kr_device_csr kr_csr_shape(int32_t rows, int32_t cols, int reals) {
  return (kr_device_csr){rows, cols, .reals_per_entry = reals};
}

/* Refuses more rows or entries than an index can count. */
kr_status kr_check_csr_size(int64_t count);

/* Allocates the arrays of a matrix that has its sizes and `nonzeros`. */
kr_status kr_device_csr_allocate(kr_arena *arena, kr_device_csr *a);
void kr_device_csr_drop(kr_arena *arena, kr_device_csr *a);

/* Runs a pass that builds `*out`, which has its shape and is among the pass's arguments. */
kr_status kr_device_csr_build(kr_arena *arena, const kr_pass *pass, kr_device_csr *out);

#define KR_BUILD_CSR(arena, name, extent, arguments) \
  kr_device_csr_build(arena, KR_PASS_OF(name, extent, arguments), &(arguments)->out)

/* A^H. The second is as kr_transposition describes, with the labels allocated too. */
kr_status kr_device_csr_adjoint(kr_arena *arena, const kr_device_csr *a, kr_device_csr *out);
kr_status kr_transpose_labels(kr_arena *arena, const kr_device_csr *a, const uint32_t *labels,
                              kr_device_csr *out, uint32_t **out_labels);

/* A + factor B, with B's top-left entry at row offset[0] and column offset[1]. */
kr_status kr_device_csr_add(kr_arena *arena, const kr_device_csr *a, kr_complex factor,
                            const kr_device_csr *b, const int64_t offset[2], kr_device_csr *out);

/* Two or three factors, whose rows need not be sorted. */
typedef struct kr_csr_product {
  int count;
  kr_device_csr factors[3];
} kr_csr_product;

/* The multiply-adds in A B. */
kr_status kr_device_spgemm_work(const kr_arena *arena, const kr_device_csr *a,
                                const kr_device_csr *b, double *out);

/* Leaves `out` zeroed, with no arrays, if one of its multiplications would take over `max_work`. */
kr_status kr_device_spgemm(kr_arena *arena, const kr_csr_product *product, double max_work,
                           kr_device_csr *out);

/* Recomputes the values of `out`, which came from factors with the same patterns. */
kr_status kr_device_spgemm_values(const kr_arena *arena, const kr_csr_product *product,
                                  const kr_device_csr *out);

#endif
