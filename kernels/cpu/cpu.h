/* The CPU back end. */
#ifndef KRAIT_KERNELS_CPU_CPU_H
#define KRAIT_KERNELS_CPU_CPU_H

#include "kernels/backend.h"
#include "kernels/cpu/batch/members.h"

extern const kr_backend kr_cpu_backend;

/* The inner loops for one instruction set. */
typedef struct kr_isa {
  const char *name;
  const struct kr_loops *single_precision, *double_precision;
  const struct kr_tiles *single_tiles, *double_tiles;
  const struct kr_element_loops *elements[KR_DTYPE_END];
  const struct kr_front_kernels *fronts[KR_DTYPE_END];
  kr_members_fn *members[KR_DTYPE_END];
} kr_isa;

/* The instruction sets that this processor supports, best first; null past the last. A CPU device
   uses the one that its `state` points to, or else the best. */
const kr_isa *kr_isa_at(int index);
const kr_isa *kr_isa_of(const kr_device *device);

/* The entries of kr_cpu_backend; kernels/backend.h says what each does. */
kr_status kr_cpu_allocate(kr_device *device, size_t bytes, void **out);
void kr_cpu_release(kr_device *device, void *data);
kr_status kr_cpu_check_address(kr_device *device, const void *data);
kr_status kr_cpu_transfer(kr_device *device, const void *from, size_t bytes, void *to);
kr_status kr_cpu_clear(kr_device *device, void *data, size_t bytes);
kr_status kr_cpu_copy(kr_device *device, const kr_array *from, const kr_array *to);

kr_status kr_cpu_run_kernel(kr_device *device, const kr_array_kernel *kernel);
void kr_cpu_apply_function(kr_device *device, kr_op op, kr_dtype dtype, int64_t count,
                           const void *const arguments[3], void *out);
kr_status kr_cpu_find_members(kr_device *device, const kr_set *set, const uint64_t *keys,
                              int64_t count, uint8_t *found);

double kr_cpu_estimate(kr_device *device, const kr_contraction *c, kr_route route);
kr_status kr_cpu_contract(kr_device *device, const kr_contraction *c,
                          const kr_addresses *addresses);
kr_status kr_cpu_gemm(kr_device *device, const kr_contraction *c, const kr_addresses *addresses);
kr_status kr_cpu_factor(kr_device *device, kr_factoring *factoring);
kr_status kr_cpu_transform(kr_device *device, kr_fourier *fourier);

kr_status kr_cpu_load_values(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                             const void *given);
kr_status kr_cpu_find_asymmetry(kr_device *device, const kr_matrix *a, bool conjugate,
                                kr_asymmetry *out);
kr_status kr_cpu_write_rows(kr_device *device, const kr_matrix *a, const kr_csr *out);
kr_status kr_cpu_jacobi(kr_device *device, const kr_matrix *a, const kr_jacobi *jacobi,
                        kr_range *out);
kr_status kr_cpu_row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out);

kr_status kr_cpu_pass(kr_device *device, const kr_pass *pass, kr_totals *out);
kr_status kr_cpu_scan_lengths(kr_device *device, int32_t *lengths, int32_t count, int64_t *sum);
kr_status kr_cpu_transpose(kr_device *device, const kr_transposition *job);
kr_status kr_cpu_spgemm(kr_device *device, kr_spgemm_job *job);

kr_status kr_cpu_product_pass(kr_device *device, const kr_fused *state,
                              const kr_fused_vectors *vectors, kr_sums *out);
kr_status kr_cpu_orthogonalize_pass(kr_device *device, const kr_lanczos_scalars *scalars,
                                    const kr_lanczos_vectors *vectors, kr_sums *out);
kr_status kr_cpu_iterate(kr_device *device, const kr_fused_launch *launch);
kr_status kr_cpu_solve_members(kr_device *device, kr_member_solves *job);

#endif
