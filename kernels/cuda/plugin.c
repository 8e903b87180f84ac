/* The plug-in's one export, and its way of reporting errors. */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "kernels/cuda/gpu.h"

static const kr_backend backend = {
    .name = "cuda",
    .gathers_slices = true,
    .compiles_rows = true,
    .busy_outputs = 1 << 18,
    .fourier_costs = {6e-5, 3e-12},
    .least_front_work = 2e8,
    .unit_costs = KR_CUDA_UNIT_COSTS,
    .describe = kr_cuda_describe,
    .open = kr_cuda_open,
    .set_stream = kr_cuda_set_stream,
    .close = kr_cuda_close,
    .synchronize = kr_cuda_synchronize,

    .memory.allocate = kr_cuda_allocate,
    .memory.release = kr_cuda_release,
    .memory.check_address = kr_cuda_check_address,
    .memory.upload = kr_cuda_upload,
    .memory.download = kr_cuda_download,
    .memory.clear = kr_cuda_clear,
    .memory.copy = kr_cuda_copy,
    .memory.trim = kr_cuda_trim,

    .arrays.run_kernel = kr_cuda_run_kernel,
    .arrays.sort = kr_cuda_sort,
    .arrays.find_members = kr_cuda_find_members,

    .jit.compile = kr_cuda_compile,
    .jit.unload = kr_cuda_unload,
    .jit.launch = kr_cuda_launch,

    .dense.estimate = kr_cuda_estimate,
    .dense.contract = kr_cuda_contract,
    .dense.gemm = kr_cuda_gemm,
    .dense.factor = kr_cuda_factor,
    .dense.transform = kr_cuda_transform,

    .vectors.combine = kr_cuda_combine,
    .vectors.convert = kr_cuda_convert,
    .vectors.sweep = kr_cuda_sweep,
    .vectors.sweep_batch = kr_cuda_sweep_batch,
    .vectors.mdot = kr_cuda_mdot,
    .vectors.maxpy = kr_cuda_maxpy,
    .vectors.gather = kr_cuda_gather,
    .vectors.scatter = kr_cuda_scatter,

    .sparse.load_values = kr_cuda_load_values,
    .sparse.find_asymmetry = kr_cuda_find_asymmetry,
    .sparse.jacobi = kr_cuda_jacobi,
    .sparse.row_task = kr_cuda_row_task,
    .sparse.write_rows = kr_cuda_write_rows,
    .sparse.spmv = kr_cuda_spmv,
    .sparse.spmm_row_major = kr_cuda_spmm_row_major,
    .sparse.spmm_columns = kr_cuda_spmm_columns,
    .sparse.relax = kr_cuda_relax,
    .sparse.sptrsv = kr_cuda_sptrsv,
    .sparse.supernodal_solve = kr_cuda_supernodal_solve,
    .sparse.plan_sptrsv = kr_cuda_plan_sptrsv,
    .sparse.release_sptrsv = kr_cuda_release_sptrsv,

    .setup.pass = kr_cuda_pass,
    .setup.scan = kr_cuda_scan,
    .setup.transpose = kr_cuda_transpose,
    .setup.spgemm = kr_cuda_spgemm,

    .graphs.replay = kr_cuda_replay,
    .graphs.release = kr_cuda_release_graph,

    .krylov.product_pass = kr_cuda_product_pass,
    .krylov.orthogonalize_pass = kr_cuda_orthogonalize_pass,
    .krylov.iterate = kr_cuda_iterate,
    .krylov.take_stages = kr_cuda_take_stages,
    .krylov.solve_members = kr_cuda_solve_members,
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
