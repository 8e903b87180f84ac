/* The CPU's table. Its entries for arithmetic hand a loop of loops.h to the threads. */
#include <omp.h>
#include <stdio.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/loops.h"
#include "kernels/ops/front.h"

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

/* kr_job_over, with the loop `name` for `device` and the space's dtype. */
#define JOB(name, space, vectors, matrix, arguments) \
  kr_job_over(space, vectors, matrix, kr_loops_for(device, (space).dtype)->name, arguments)

static kr_status run(kr_device *device, kr_job job, void *sums) {
  kr_run_job(device, &job, sums);
  return KR_OK;
}

static kr_status combine(kr_device *device, const kr_combination *c, kr_sums *squares) {
  return run(device, JOB(combine, c->space, 1, NULL, c), squares);
}

static kr_status convert(kr_device *device, const kr_conversion *c) {
  return run(device, JOB(convert, c->space, 1, NULL, c), NULL);
}

static kr_status sweep(kr_device *device, const kr_sweep *s, kr_complex dots[KR_MAX_DOTS]) {
  kr_job job = JOB(sweep, s->space, 1, s->matrix, s);
  job.sums = 2 * kr_count_dots(s);
  job.work += job.count; /* a sweep has about twice the work of a combination */
  return run(device, job, dots);
}

static kr_status sweep_batch(kr_device *device, const kr_sweep_batch *s) {
  return run(device, JOB(sweep_batch, s->space, s->count, NULL, s), NULL);
}

static kr_status mdot(kr_device *device, const kr_basis *basis, const void *x, const void *y,
                      kr_complex (*out)[2]) {
  const kr_mdot_arguments arguments = {basis, x, y};
  kr_job job = JOB(mdot, basis->space, basis->count, NULL, &arguments);
  job.sums = 4 * (int)basis->count;
  job.grain = KR_BASIS_BLOCK;
  return run(device, job, out);
}

/* Runs backward, to start with the rows that the preceding mdot left in the cache. */
static kr_status maxpy(kr_device *device, const kr_maxpy *e, kr_sums *squares) {
  kr_job job = JOB(maxpy, e->basis.space, e->basis.count, NULL, e);
  job.grain = KR_BASIS_BLOCK;
  job.backward = true;
  return run(device, job, squares);
}

static kr_status gather(kr_device *device, const kr_gather_scatter *p) {
  return run(device, JOB(gather, p->space, 1, NULL, p), NULL);
}

static kr_status scatter(kr_device *device, const kr_gather_scatter *p, kr_sums *sum) {
  return run(device, JOB(scatter, p->space, 1, p->matrix, p), p->partner ? sum : NULL);
}

static kr_status spmv(kr_device *device, const kr_matrix *a, const void *x, void *y) {
  const kr_spmv_arguments arguments = {a, x, y};
  const kr_space rows = {a->dtype, a->rows};
  return run(device, JOB(spmv, rows, 1, a, &arguments), NULL);
}

static kr_status spmm_columns(kr_device *device, const kr_matrix *a, const kr_columns *c) {
  const kr_spmm_columns_arguments arguments = {a, c};
  const kr_space x = {a->dtype, a->cols};
  const kr_space y = {a->dtype, a->rows};
  if (c->work) {
    run(device, JOB(interleave, x, c->count, NULL, &arguments), NULL);
  }
  return run(device, JOB(spmm_columns, y, c->count, a, &arguments), NULL);
}

static kr_status spmm_row_major(kr_device *device, const kr_matrix *a, const kr_array *x,
                                const kr_array *y) {
  kr_spmm_row_major_arguments arguments = {a, x, y};
  kr_parallel_for(device, a->rows, (a->rows + a->nonzeros) * x->shape[1],
                  kr_loops_for(device, a->dtype)->spmm_row_major, &arguments);
  return KR_OK;
}

static kr_status relax(kr_device *device, const kr_relaxation *r) {
  return run(device, JOB(relax, r->space, 1, r->matrix, r), NULL);
}

static kr_status sptrsv(kr_device *device, const kr_triangular *t, const void *x, void *y) {
  kr_loops_for(device, t->dtype)->sptrsv(t, x, y);
  return KR_OK;
}

static kr_status supernodal_solve(kr_device *device, const kr_supernodal_solve *solve) {
  const int64_t entries_for_an_element = 8; /* two teams start, and their tasks are uneven */
  const kr_supernodal *factors = solve->factors;
  const kr_front_kernels *kernels = kr_isa_of(device)->fronts[factors->dtype];
  const kr_tasks tasks = {
      .threads = kr_team_size(device, factors->entries * solve->columns / entries_for_an_element)};
  kr_visit_upward(&tasks, &factors->schedule, solve->counters, kernels->forward, (void *)solve);
  kr_visit_downward(&tasks, &factors->schedule, kernels->backward, (void *)solve);
  return KR_OK;
}

const kr_backend kr_cpu_backend = {
    .name = "cpu",
    .host_memory = true,
    .fuses_triple_products = true,
    .most_serial_blocks = 16,
    .transforms_any_strides = true,
    .busy_outputs = 1 << 14,
    .fourier_costs = {2e-4, 1.8e-9},
    .unit_costs = KR_CPU_UNIT_COSTS,
    .describe = describe,
    .open = succeed,
    .close = close_device,
    .synchronize = succeed,

    .memory.allocate = kr_cpu_allocate,
    .memory.release = kr_cpu_release,
    .memory.check_address = kr_cpu_check_address,
    .memory.upload = kr_cpu_transfer,
    .memory.download = kr_cpu_transfer,
    .memory.clear = kr_cpu_clear,
    .memory.copy = kr_cpu_copy,

    .arrays.run_kernel = kr_cpu_run_kernel,
    .arrays.apply_function = kr_cpu_apply_function,
    .arrays.find_members = kr_cpu_find_members,

    .dense.estimate = kr_cpu_estimate,
    .dense.contract = kr_cpu_contract,
    .dense.gemm = kr_cpu_gemm,
    .dense.factor = kr_cpu_factor,
#ifdef KR_WITH_FFTW
    .dense.transform = kr_cpu_transform,
#endif

    .vectors.combine = combine,
    .vectors.convert = convert,
    .vectors.sweep = sweep,
    .vectors.sweep_batch = sweep_batch,
    .vectors.mdot = mdot,
    .vectors.maxpy = maxpy,
    .vectors.gather = gather,
    .vectors.scatter = scatter,

    .sparse.load_values = kr_cpu_load_values,
    .sparse.find_asymmetry = kr_cpu_find_asymmetry,
    .sparse.jacobi = kr_cpu_jacobi,
    .sparse.row_task = kr_cpu_row_task,
    .sparse.spmv = spmv,
    .sparse.spmm_row_major = spmm_row_major,
    .sparse.spmm_columns = spmm_columns,
    .sparse.write_rows = kr_cpu_write_rows,
    .sparse.relax = relax,
    .sparse.sptrsv = sptrsv,
    .sparse.supernodal_solve = supernodal_solve,

    .setup.pass = kr_cpu_pass,
    .setup.scan = kr_cpu_scan_lengths,
    .setup.transpose = kr_cpu_transpose,
    .setup.spgemm = kr_cpu_spgemm,

    .krylov.product_pass = kr_cpu_product_pass,
    .krylov.orthogonalize_pass = kr_cpu_orthogonalize_pass,
    .krylov.iterate = kr_cpu_iterate,
    .krylov.solve_members = kr_cpu_solve_members,
};
