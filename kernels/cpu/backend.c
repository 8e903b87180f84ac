/* The CPU's table. Its entries for arithmetic hand a loop of loops.h to the threads. */
#include <omp.h>
#include <stdio.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/dense.h"
#include "kernels/cpu/loops.h"
#include "kernels/cpu/matrix_setup.h"
#include "kernels/cpu/memory.h"
#include "kernels/cpu/passes/passes.h"

static kr_status describe(int ordinal, size_t size, char *text) {
  (void)ordinal;
  const int threads = omp_get_max_threads();
  snprintf(text, size, "%d thread%s, %s loops", threads, threads == 1 ? "" : "s",
           kr_isa_at(0)->name);
  return KR_OK;
}

static kr_status succeed(kr_device *device) {
  (void)device;
  return KR_OK;
}

static void close_device(kr_device *device) {
  (void)device;
}

static const kr_loops *loops_for(const kr_device *device, kr_dtype dtype) {
  const kr_isa *isa = kr_isa_of(device);
  return kr_is_single(dtype) ? isa->single_precision : isa->double_precision;
}

/* A job over a real view, in which the matrix, if there is one, takes part. */
static kr_job job_over(int64_t length, const kr_matrix *a, kr_task task, const void *arguments) {
  const int64_t entries = a ? a->nonzeros * kr_parts(a->dtype) : 0;
  return (kr_job){.task = task, .arguments = arguments, .count = length, .work = length + entries};
}

static kr_status combine(kr_device *device, const kr_combination *combination, kr_sums *squares) {
  const kr_space real = kr_real_view(combination->space);
  const kr_job job =
      job_over(real.length, NULL, loops_for(device, real.dtype)->combine, combination);
  const kr_sums sums = kr_run_job(device, &job);
  if (squares) {
    *squares = sums;
  }
  return KR_OK;
}

static kr_status dot(kr_device *device, kr_space real, const void *x, const void *y, kr_sums *out) {
  const kr_dot_arguments arguments = {x, y};
  const kr_job job = job_over(real.length, NULL, loops_for(device, real.dtype)->dot, &arguments);
  *out = kr_run_job(device, &job);
  return KR_OK;
}

static kr_status multiply(kr_device *device, const kr_matrix *a, const void *x, void *y) {
  const kr_multiply_arguments arguments = {a, x, y};
  const kr_job job =
      job_over(a->rows * kr_parts(a->dtype), a, loops_for(device, a->dtype)->multiply, &arguments);
  kr_run_job(device, &job);
  return KR_OK;
}

static kr_status multiply_rows(kr_device *device, const kr_matrix *a, const kr_array *x,
                               const kr_array *y) {
  kr_multiply_rows_arguments arguments = {a, x, y};
  kr_share(device, a->rows, (a->rows + a->nonzeros) * x->shape[1],
           loops_for(device, a->dtype)->multiply_rows, &arguments);
  return KR_OK;
}

/* Both passes count the matrix as work, so that a thread keeps its rows from one to the other. */
static kr_job pass_over(const kr_lanczos_vectors *v, kr_task task, const void *arguments) {
  return job_over(v->space.length, v->matrix, task, arguments);
}

static kr_status lanczos_product(kr_device *device, const kr_lanczos_scalars *scalars,
                                 const kr_lanczos_vectors *v, kr_sums *out) {
  const kr_lanczos_arguments arguments = {scalars, v};
  const kr_job job = pass_over(v, loops_for(device, v->space.dtype)->lanczos_product, &arguments);
  *out = kr_run_job(device, &job);
  return KR_OK;
}

static kr_status minres_product(kr_device *device, const kr_minres *state,
                                const kr_minres_vectors *vectors, kr_sums *out) {
  const kr_minres_arguments arguments = {state, vectors};
  const kr_lanczos_vectors *v = &vectors->lanczos;
  const kr_job job = pass_over(v, loops_for(device, v->space.dtype)->minres_product, &arguments);
  *out = kr_run_job(device, &job);
  return KR_OK;
}

static kr_status lanczos_orthogonalize(kr_device *device, const kr_lanczos_scalars *scalars,
                                       const kr_lanczos_vectors *v, kr_sums *out) {
  const kr_lanczos_arguments arguments = {scalars, v};
  kr_job job = pass_over(v, loops_for(device, v->space.dtype)->lanczos_orthogonalize, &arguments);
  job.backward = true;
  *out = kr_run_job(device, &job);
  return KR_OK;
}

const kr_backend kr_cpu_backend = {
    .name = "cpu",
    .host_memory = true,
    .transforms_any_strides = true,
    .busy_outputs = 1 << 14,
    .fourier_costs = {2e-4, 1.8e-9},
    .describe = describe,
    .open = succeed,
    .close = close_device,
    .synchronize = succeed,
    .allocate = kr_cpu_allocate,
    .release = kr_cpu_release,
    .check_address = kr_cpu_check_address,
    .upload = kr_cpu_transfer,
    .download = kr_cpu_transfer,
    .clear = kr_cpu_clear,
    .copy = kr_cpu_copy,
    .run_pass = kr_cpu_run_pass,
    .apply_function = kr_cpu_apply_function,
    .find_members = kr_cpu_find_members,
    .estimate = kr_cpu_estimate,
    .contract = kr_cpu_contract,
    .gemm = kr_cpu_gemm,
    .factor = kr_cpu_factor,
#ifdef KR_WITH_FFTW
    .transform = kr_cpu_transform,
#endif
    .combine = combine,
    .dot = dot,
    .load_values = kr_cpu_load_values,
    .find_asymmetry = kr_cpu_find_asymmetry,
    .jacobi = kr_cpu_jacobi,
    .multiply = multiply,
    .multiply_rows = multiply_rows,
    .lanczos_product = lanczos_product,
    .minres_product = minres_product,
    .lanczos_orthogonalize = lanczos_orthogonalize,
};
