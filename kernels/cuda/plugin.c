/* The plug-in's one export, and its way of reporting errors. */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "kernels/cuda/dense/dense.h"

static const kr_backend backend = {
    .name = "cuda",
    .has_streams = true,
    .gathers_slices = true,
    .busy_outputs = 1 << 18,
    .fourier_costs = {6e-5, 3e-12},
    .unit_costs = KR_CUDA_UNIT_COSTS,
    .describe = kr_cuda_describe,
    .open = kr_cuda_open,
    .close = kr_cuda_close,
    .synchronize = kr_cuda_synchronize,
    .memory =
        {
            .allocate = kr_cuda_allocate,
            .release = kr_cuda_release,
            .check_address = kr_cuda_check_address,
            .upload = kr_cuda_upload,
            .download = kr_cuda_download,
            .clear = kr_cuda_clear,
            .copy = kr_cuda_copy,
        },
    .arrays =
        {
            .run_kernel = kr_cuda_run_kernel,
            .sort = kr_cuda_sort,
            .find_members = kr_cuda_find_members,
        },
    .jit =
        {
            .compile = kr_cuda_compile,
            .unload = kr_cuda_unload,
            .launch = kr_cuda_launch,
        },
    .dense =
        {
            .estimate = kr_cuda_estimate,
            .contract = kr_cuda_contract,
            .gemm = kr_cuda_gemm,
            .factor = kr_cuda_factor,
            .transform = kr_cuda_transform,
        },
    .vectors =
        {
            .combine = kr_cuda_combine,
            .convert = kr_cuda_convert,
            .sweep = kr_cuda_sweep,
            .sweep_batch = kr_cuda_sweep_batch,
            .mdot = kr_cuda_mdot,
            .maxpy = kr_cuda_maxpy,
            .gather = kr_cuda_gather,
            .scatter = kr_cuda_scatter,
        },
    .sparse =
        {
            .load_values = kr_cuda_load_values,
            .find_asymmetry = kr_cuda_find_asymmetry,
            .jacobi = kr_cuda_jacobi,
            .row_task = kr_cuda_row_task,
            .spmv = kr_cuda_spmv,
            .spmm_row_major = kr_cuda_spmm_row_major,
            .spmm_columns = kr_cuda_spmm_columns,
            .relax = kr_cuda_relax,
            .sptrsv = kr_cuda_sptrsv,
            .plan_sptrsv = kr_cuda_plan_sptrsv,
            .release_sptrsv = kr_cuda_release_sptrsv,
        },
    .krylov =
        {
            .product_pass = kr_cuda_product_pass,
            .orthogonalize_pass = kr_cuda_orthogonalize_pass,
            .iterate = kr_cuda_iterate,
        },
};

static _Atomic kr_record_fn library_record;

void kr_record_error(const char *format, ...) {
  char message[4096]; /* enough for the start of a compiler's log */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  atomic_load (&library_record)("%s", message);
}

KR_API const kr_backend *kr_plugin_backend(int version, kr_record_fn record);

const kr_backend *kr_plugin_backend(int version, kr_record_fn record) {
  if (version != KR_BACKEND_VERSION) {
    return NULL;
  }
  library_record = record;
  return &backend;
}
