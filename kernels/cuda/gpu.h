/* The plug-in's state for one context, and its entries for the table in kernels/backend.h. */
#ifndef KRAIT_KERNELS_CUDA_GPU_H
#define KRAIT_KERNELS_CUDA_GPU_H

#include <cuda_runtime_api.h>

#include "kernels/backend.h"
#include "kernels/cuda/jit/row_kernel.h"
#include "kernels/cuda/reduction_slots.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "kernels/base/error.h"

/* The most blocks of a pass that has totals, and of a scan. */
enum { KR_MAX_PASS_BLOCKS = 1024 };

/* What kernels return to the host. */
typedef union kr_results {
  kr_sums sums;
  kr_sums dots[KR_MAX_DOTS];
  kr_complex mdots[KR_MAX_BLOCKS * KR_MAX_BASIS][2]; /* by block and vector */
  kr_totals totals[KR_MAX_PASS_BLOCKS];
  int64_t scanned;
  kr_range range;
  kr_row_extremes row_extremes;
  kr_asymmetry asymmetry;
} kr_results;

typedef struct kr_cached_kernel kr_cached_kernel;
typedef struct kr_cusolver kr_cusolver;
typedef struct kr_fourier_plan kr_fourier_plan;

typedef struct kr_gpu {
  cudaStream_t own_stream;
  cudaStream_t idle_stream;  /* for the pool, so that an allocation waits for no kernel */
  cudaMemPool_t pool;        /* null if the GPU has none */
  int multiprocessors;       /* that the stream has */
  int shared_bytes;          /* the most that a block can have */
  int architecture;          /* 90 for compute capability 9.0 */
  kr_cached_kernel *kernels; /* the last used first */
  kr_reduction_slots *reduction_slots;
  uint32_t tag;                 /* the highest that any launch so far can have used */
  unsigned long long *extremes; /* KR_ROW_EXTREMES words for atomic minima and maxima */
  int64_t *block_sums;          /* KR_MAX_PASS_BLOCKS of them, for scans */
  kr_results *results;          /* pinned host memory, which kernels write directly */

  /* While a graph is being recorded, kernels go into it, each after the last. */
  cudaGraph_t recording;
  cudaGraphNode_t last_node;

  /* Each is null until it is needed. */
  char *staging; /* two pinned buffers, for transfers */
  struct cublasContext *cublas;
  struct cusparseContext *cusparse;
  kr_cusolver *cusolver;
  kr_fourier_plan *fourier_plans; /* the last used first */
} kr_gpu;

/* KR_OK, or the error in words: "CUDA failed <doing>: ...". */
kr_status kr_cuda_check(cudaError_t error, const char *doing);

/* Bracket each entry's work, so that the caller's current device is left as it was. */
int kr_cuda_enter(const kr_device *device);
void kr_cuda_leave(const kr_device *device, int previous);

/* Has the value of `call`, evaluated with the device current. */
#define KR_WITH_DEVICE(device, call)             \
  __extension__({                                \
    const int previous_ = kr_cuda_enter(device); \
    const __typeof__(call) result_ = (call);     \
    kr_cuda_leave((device), previous_);          \
    result_;                                     \
  })

/* The same for a call that returns a cudaError_t, which becomes a kr_status. */
#define KR_ON_DEVICE(device, doing, call) kr_cuda_check(KR_WITH_DEVICE(device, call), (doing))

/* Loads a binary if its compiler's `status` is KR_OK, and frees it either way. */
struct kr_binary;
kr_status kr_cuda_load(kr_device *device, kr_status status, struct kr_binary *binary,
                       kr_compiled *out);

/* A kernel of Krait's own, to be compiled unless the context has one with the same key. */
typedef struct kr_kernel_request {
  const void *key[2]; /* all that its source depends on, in two parts */
  size_t sizes[2];
  kr_status (*compile)(const struct kr_kernel_request *request, int architecture,
                       struct kr_binary *out);
  const void *subject;      /* for `compile`, if the key is not enough */
  kr_compiled *declaration; /* optional: `compile` fills it in, and it is cached too */
} kr_kernel_request;

kr_status kr_cuda_find_kernel(kr_device *device, const kr_kernel_request *request,
                              kr_compiled **out);
kr_status kr_cuda_find_row_kernel(kr_device *device, const kr_matrix *a, kr_row_kernel kind,
                                  kr_compiled **out);
void kr_cuda_forget_kernels(kr_device *device);

/* With the device current, these end the context's use of each library. */
void kr_cuda_close_cublas(kr_gpu *gpu);
void kr_cuda_close_cusolver(kr_gpu *gpu);
void kr_cuda_close_cufft(kr_gpu *gpu);
void kr_cuda_close_cusparse(kr_gpu *gpu);

kr_status kr_cuda_describe(int ordinal, size_t size, char *text);
kr_status kr_cuda_open(kr_device *device);
kr_status kr_cuda_set_stream(kr_device *device, void *stream);
void kr_cuda_close(kr_device *device);
kr_status kr_cuda_synchronize(kr_device *device);

kr_status kr_cuda_allocate(kr_device *device, size_t bytes, void **out);
void kr_cuda_release(kr_device *device, void *data);
void kr_cuda_trim(kr_device *device);
kr_status kr_cuda_check_address(kr_device *device, const void *data);
kr_status kr_cuda_upload(kr_device *device, const void *host, size_t bytes, void *data);
kr_status kr_cuda_download(kr_device *device, const void *data, size_t bytes, void *host);
kr_status kr_cuda_clear(kr_device *device, void *data, size_t bytes);
kr_status kr_cuda_copy(kr_device *device, const kr_array *from, const kr_array *to);

kr_status kr_cuda_run_kernel(kr_device *device, const kr_array_kernel *kernel);
kr_status kr_cuda_sort(kr_device *device, kr_sort *sort);
kr_status kr_cuda_find_members(kr_device *device, const kr_set *set, const uint64_t *keys,
                               int64_t count, uint8_t *found);

kr_status kr_cuda_compile(kr_device *device, const kr_source *source, kr_compiled *out);
void kr_cuda_unload(kr_device *device, kr_compiled *kernel);
kr_status kr_cuda_launch(kr_device *device, const kr_compiled *kernel, const kr_launch *launch,
                         void **arguments);

kr_status kr_cuda_combine(kr_device *device, const kr_combination *combination, kr_sums *squares);
kr_status kr_cuda_convert(kr_device *device, const kr_conversion *conversion);
kr_status kr_cuda_gather(kr_device *device, const kr_gather_scatter *job);
kr_status kr_cuda_scatter(kr_device *device, const kr_gather_scatter *job, kr_sums *sum);
kr_status kr_cuda_sweep(kr_device *device, const kr_sweep *sweep, kr_complex dots[KR_MAX_DOTS]);
kr_status kr_cuda_sweep_batch(kr_device *device, const kr_sweep_batch *batch);
kr_status kr_cuda_mdot(kr_device *device, const kr_basis *basis, const void *x, const void *y,
                       kr_complex (*out)[2]);
kr_status kr_cuda_maxpy(kr_device *device, const kr_maxpy *maxpy, kr_sums *squares);

kr_status kr_cuda_load_values(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                              const void *given);
kr_status kr_cuda_find_asymmetry(kr_device *device, const kr_matrix *a, bool conjugate,
                                 kr_asymmetry *out);
kr_status kr_cuda_jacobi(kr_device *device, const kr_matrix *a, const kr_jacobi *jacobi,
                         kr_range *out);
kr_status kr_cuda_row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out);
kr_status kr_cuda_write_rows(kr_device *device, const kr_matrix *a, const kr_csr *out);
kr_status kr_cuda_spmv(kr_device *device, const kr_matrix *a, const void *x, void *y);
kr_status kr_cuda_spmm_row_major(kr_device *device, const kr_matrix *a, const kr_array *x,
                                 const kr_array *y);
kr_status kr_cuda_spmm_columns(kr_device *device, const kr_matrix *a, const kr_columns *columns);

kr_status kr_cuda_relax(kr_device *device, const kr_relaxation *relaxation);
kr_status kr_cuda_sptrsv(kr_device *device, const kr_triangular *t, const void *x, void *y);
kr_status kr_cuda_supernodal_solve(kr_device *device, const kr_supernodal_solve *solve);
kr_status kr_cuda_plan_sptrsv(kr_device *device, kr_triangular *t, const void *x, void *y);
void kr_cuda_release_sptrsv(kr_device *device, kr_triangular *t);

kr_status kr_cuda_pass(kr_device *device, const kr_pass *pass, kr_totals *out);
kr_status kr_cuda_scan(kr_device *device, int32_t *lengths, int32_t count, int64_t *sum);
kr_status kr_cuda_transpose(kr_device *device, const kr_transposition *job);
kr_status kr_cuda_spgemm(kr_device *device, kr_spgemm_job *job);

kr_status kr_cuda_replay(kr_device *device, kr_status (*enqueue)(const void *arguments),
                         const void *arguments, void **graph);
void kr_cuda_release_graph(kr_device *device, void *graph);

kr_status kr_cuda_product_pass(kr_device *device, const kr_fused *state,
                               const kr_fused_vectors *vectors, kr_sums *out);
kr_status kr_cuda_orthogonalize_pass(kr_device *device, const kr_lanczos_scalars *scalars,
                                     const kr_lanczos_vectors *vectors, kr_sums *out);
kr_status kr_cuda_take_stages(kr_device *device, const kr_stage_launch *launch);
kr_status kr_cuda_solve_members(kr_device *device, kr_member_solves *job);
kr_status kr_cuda_iterate(kr_device *device, const kr_fused_launch *launch);

double kr_cuda_estimate(kr_device *device, const kr_contraction *c, kr_route route);
kr_status kr_cuda_contract(kr_device *device, const kr_contraction *c,
                           const kr_addresses *addresses);
kr_status kr_cuda_gemm(kr_device *device, const kr_contraction *c, const kr_addresses *addresses);
kr_status kr_cuda_factor(kr_device *device, kr_factoring *factoring);
kr_status kr_cuda_transform(kr_device *device, kr_fourier *fourier);

/* One thread for each element of C, with nothing to compile. */
kr_status kr_cuda_contract_plainly(kr_device *device, const kr_contraction *c,
                                   const kr_addresses *addresses);

/* table[k] = first + k stride, for the batched routines that take only tables. */
kr_status kr_cuda_fill_table(kr_device *device, char *first, int64_t stride, int64_t count,
                             void *table);

/* Forms each member's Q in `left`, from geqrf's reflectors in `a` and their scalars. */
kr_status kr_cuda_form_q(kr_device *device, const kr_factoring *f, const void *scalars);

#ifdef __cplusplus
}
#endif

#endif
