#include "tests/support/guarded.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/ops/front.h"
#include "kernels/ops/term_entries.h"
#include "tests/support/guarded_stages.h"
#include "tests/support/sliced_product.h"

static const kr_backend *const cpu = &kr_cpu_backend;

kr_status (*guarded_inspector)(const kr_array_kernel *kernel);
kr_status (*guarded_contraction_inspector)(const kr_contraction *contraction);

/* Allocations are cut from one mapping, and never reused. */
static const size_t arena_bytes = (size_t)1 << 30;
static char *arena;
static size_t used;

/* With huge pages, a change of protection touches a few entries and not thousands. */
enum { HUGE_PAGE = 2 << 20 };

static size_t in_huge_pages(size_t bytes) {
  return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

static int depth; /* a job may allocate */

static void open_arena(void) {
  depth++;
  mprotect(arena, in_huge_pages(used), PROT_READ | PROT_WRITE);
}

static kr_status close_arena(kr_status status) {
  if (--depth == 0) {
    mprotect(arena, in_huge_pages(used), PROT_NONE);
  }
  return status;
}

#define INSIDE(call) (open_arena(), close_arena(call))

static bool is_in_arena(const void *data) {
  return (const char *)data >= arena && (const char *)data < arena + used;
}

static kr_status open_device(kr_device *device) {
  if (!arena) {
    char *mapping = mmap(NULL, arena_bytes + HUGE_PAGE, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
      return KR_FAIL(KR_DEVICE_ERROR, "no room for the guarded device");
    }
    arena = mapping + (in_huge_pages((size_t)mapping) - (size_t)mapping);
    madvise(arena, arena_bytes, MADV_HUGEPAGE);
  }
  return KR_OK;
}

static void close_device(kr_device *device) {
}

static kr_status synchronize(kr_device *device) {
  return KR_OK;
}

static kr_status allocate(kr_device *device, size_t bytes, void **out) {
  if (bytes > arena_bytes - used) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "failed to allocate %zu bytes on the guarded device", bytes);
  }
  *out = arena + used;
  used += (bytes + 255) / 256 * 256;
  open_arena();
  memset(*out, 0xff, bytes);
  return close_arena(KR_OK);
}

static void release(kr_device *device, void *data) {
}

static kr_status check_address(kr_device *device, const void *data) {
  KR_REQUIRE(is_in_arena(data), "the guarded device cannot reach its memory");
  return KR_OK;
}

static kr_status upload(kr_device *device, const void *host, size_t bytes, void *data) {
  KR_REQUIRE(!is_in_arena(host) && is_in_arena(data), "an upload in the wrong direction");
  return INSIDE(cpu->memory.upload(device, host, bytes, data));
}

static kr_status download(kr_device *device, const void *data, size_t bytes, void *host) {
  KR_REQUIRE(!is_in_arena(host) && is_in_arena(data), "a download in the wrong direction");
  return INSIDE(cpu->memory.download(device, data, bytes, host));
}

static kr_status clear(kr_device *device, void *data, size_t bytes) {
  return INSIDE(cpu->memory.clear(device, data, bytes));
}

static kr_status copy(kr_device *device, const kr_array *from, const kr_array *to) {
  KR_TRY(check_address(device, from->data));
  KR_TRY(check_address(device, to->data));
  return INSIDE(cpu->memory.copy(device, from, to));
}

static kr_status run_kernel(kr_device *device, const kr_array_kernel *kernel) {
  KR_TRY(check_address(device, kernel->data[KR_OUTPUT]));
  for (int k = 0; k < kernel->program->length && kernel->steps.count > 0; k++) {
    const kr_instruction *instruction = &kernel->program->instructions[k];
    if (instruction->op == KR_OP_LOAD || instruction->op == KR_OP_GATHER) {
      KR_TRY(check_address(device, kernel->data[instruction->source]));
    }
  }
  KR_TRY(guarded_inspector ? guarded_inspector(kernel) : KR_OK);
  return INSIDE(cpu->arrays.run_kernel(device, kernel));
}

/* The CPU's scatter does not use the order, so this only checks what a GPU would rely on. */
static kr_status check_sortable(kr_sort *sort) {
  for (int64_t k = 0; sort->scratch && k < sort->count; k++) {
    KR_REQUIRE(sort->indices[k] >= 0 && sort->indices[k] < sort->limit && sort->steps[k] == k,
               "the indices are not ready for sorting");
  }
  return KR_OK;
}

static kr_status sort(kr_device *device, kr_sort *request) {
  return INSIDE(check_sortable(request));
}

static kr_status find_members(kr_device *device, const kr_set *set, const uint64_t *keys,
                              int64_t count, uint8_t *found) {
  KR_TRY(check_address(device, keys));
  return INSIDE(cpu->arrays.find_members(device, set, keys, count, found));
}

static double estimate(kr_device *device, const kr_contraction *c, kr_route route) {
  return cpu->dense.estimate(device, c, route);
}

static kr_status check_addresses(kr_device *device, const kr_addresses *addresses) {
  for (int side = 0; addresses && side < KR_SIDES; side++) {
    KR_TRY(check_address(device, addresses->of[side]));
  }
  return KR_OK;
}

static kr_status contract(kr_device *device, const kr_contraction *c,
                          const kr_addresses *addresses) {
  KR_TRY(check_addresses(device, addresses));
  KR_TRY(guarded_contraction_inspector ? guarded_contraction_inspector(c) : KR_OK);
  return INSIDE(cpu->dense.contract(device, c, addresses));
}

static kr_status gemm(kr_device *device, const kr_contraction *c, const kr_addresses *addresses) {
  KR_TRY(check_addresses(device, addresses));
  for (int side = 0; c->is_indirect && side < KR_SIDES; side++) {
    KR_REQUIRE(c->axes[KR_BATCH].at[0].strides[side] == sizeof(void *),
               "cuBLAS needs whole tables");
  }
  return INSIDE(cpu->dense.gemm(device, c, addresses));
}

static kr_status factor(kr_device *device, kr_factoring *factoring) {
  KR_TRY(factoring->scratch ? check_address(device, factoring->a) : KR_OK);
  factoring->needs_unit_scale = true;
  return INSIDE(cpu->dense.factor(device, factoring));
}

#ifdef KR_WITH_FFTW
static kr_status check_nested(kr_device *device, const kr_array *array, int rank) {
  bool is_nested = array->ndim == rank + 1 && array->strides[0] > 0 && array->strides[rank] > 0 &&
                   (uintptr_t)array->data % kr_dtype_size(kr_complex_type(array->dtype)) == 0;
  for (int axis = 1; is_nested && axis < rank; axis++) {
    is_nested = array->strides[axis] % array->strides[axis + 1] == 0 &&
                array->strides[axis] / array->strides[axis + 1] >= array->shape[axis + 1];
  }
  KR_REQUIRE(is_nested, "cuFFT could not take these strides");
  return check_address(device, array->data);
}

static kr_status transform(kr_device *device, kr_fourier *fourier) {
  KR_TRY(check_nested(device, &fourier->from, fourier->rank));
  KR_TRY(check_nested(device, &fourier->to, fourier->rank));
  return INSIDE(cpu->dense.transform(device, fourier));
}
#endif

static kr_status combine(kr_device *device, const kr_combination *combination, kr_sums *squares) {
  for (int t = 0; t < KR_MAX_TERMS; t++) {
    const void *vector = combination->terms[t].vector;
    KR_TRY(vector ? check_address(device, vector) : KR_OK);
  }
  return INSIDE(cpu->vectors.combine(device, combination, squares));
}

static kr_status convert(kr_device *device, const kr_conversion *conversion) {
  KR_TRY(check_address(device, conversion->from));
  return INSIDE(cpu->vectors.convert(device, conversion));
}

static kr_status load_values(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                             const void *given) {
  KR_REQUIRE(a->nonzeros == 0 || is_in_arena(given), "the values are on the host");
  return INSIDE(cpu->sparse.load_values(device, a, assembly, given));
}

static kr_status find_asymmetry(kr_device *device, const kr_matrix *a, bool conjugate,
                                kr_asymmetry *out) {
  return INSIDE(cpu->sparse.find_asymmetry(device, a, conjugate, out));
}

static kr_status jacobi(kr_device *device, const kr_matrix *a, const kr_jacobi *request,
                        kr_range *out) {
  return INSIDE(cpu->sparse.jacobi(device, a, request, out));
}

static kr_status row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out) {
  return INSIDE(cpu->sparse.row_task(device, task, out));
}

static kr_status pass(kr_device *device, const kr_pass *job, kr_totals *out) {
  return INSIDE(cpu->setup.pass(device, job, out));
}

static kr_status scan(kr_device *device, int32_t *lengths, int32_t count, int64_t *sum) {
  KR_TRY(check_address(device, lengths));
  return INSIDE(cpu->setup.scan(device, lengths, count, sum));
}

static kr_status transpose(kr_device *device, const kr_transposition *job) {
  KR_TRY(check_address(device, job->a.col_idx));
  return INSIDE(cpu->setup.transpose(device, job));
}

static kr_status spgemm(kr_device *device, kr_spgemm_job *job) {
  KR_REQUIRE(job->count == 2, "a GPU takes two factors");
  KR_TRY(check_address(device, job->factors[0].row_ptr));
  KR_TRY(check_address(device, job->factors[1].row_ptr));
  return INSIDE(cpu->setup.spgemm(device, job));
}

static kr_status write_rows(kr_device *device, const kr_matrix *a, const kr_csr *out) {
  KR_TRY(check_address(device, out->row_ptr));
  open_arena();
  int32_t columns[LONGEST_ROW];
  kr_complex values[LONGEST_ROW] = {0};
  for (int32_t row = 0; row < a->rows; row++) {
    kr_sorted_row written = {a->dtype, columns, values};
    if (out->col_idx) {
      written.columns = out->col_idx + out->row_ptr[row];
      written.values = (char *)out->values + out->row_ptr[row] * kr_scalar_size(a->dtype);
    }
    kr_write_term_row(a->terms, row, &written);
    out->row_ptr[row] = out->col_idx ? out->row_ptr[row] : written.length;
  }
  return close_arena(KR_OK);
}

static kr_status spmv(kr_device *device, const kr_matrix *a, const void *x, void *y) {
  KR_TRY(check_address(device, y));
  return INSIDE(multiply_slices(a, x, y));
}

static kr_status spmm_row_major(kr_device *device, const kr_matrix *a, const kr_array *x,
                                const kr_array *y) {
  KR_TRY(check_address(device, y->data));
  return INSIDE(cpu->sparse.spmm_row_major(device, a, x, y));
}

/* The same vectors, with the product formed and the matrix withdrawn. The arena is open. */
static kr_lanczos_vectors with_product(kr_lanczos_vectors v) {
  if (v.matrix) {
    multiply_slices(v.matrix, v.z, v.product);
    v.matrix = NULL;
  }
  return v;
}

static kr_status spmm_columns(kr_device *device, const kr_matrix *a, const kr_columns *c) {
  for (int k = 0; k < c->count; k++) {
    KR_TRY(spmv(device, a, c->x[k], c->y[k]));
  }
  return KR_OK;
}

static kr_status sweep(kr_device *device, const kr_sweep *given, kr_complex dots[KR_MAX_DOTS]) {
  kr_sweep s = *given;
  KR_TRY(s.matrix ? spmv(device, s.matrix, s.source, s.product) : KR_OK);
  s.matrix = NULL;
  return INSIDE(cpu->vectors.sweep(device, &s, dots));
}

static kr_status relax_by_slices(kr_device *device, kr_relaxation r) {
  void *product = r.matrix ? malloc((size_t)kr_space_bytes(r.space) + 1) : NULL;
  if (product) {
    multiply_slices(r.matrix, r.source, product);
    r.matrix = NULL;
    r.source = product;
  }
  const kr_status status = cpu->sparse.relax(device, &r);
  free(product);
  return status;
}

static kr_status relax(kr_device *device, const kr_relaxation *r) {
  KR_TRY(check_address(device, r->out));
  return INSIDE(relax_by_slices(device, *r));
}

static kr_status sptrsv(kr_device *device, const kr_triangular *t, const void *x, void *y) {
  KR_TRY(check_address(device, t->csr.row_ptr));
  return INSIDE(cpu->sparse.sptrsv(device, t, x, y));
}

/* It takes the nodes in the order of their tiles, as a GPU does. */
static kr_status supernodal_solve(kr_device *device, const kr_supernodal_solve *solve) {
  const kr_supernodal *factors = solve->factors;
  const kr_front_kernels *kernels = kr_isa_at(0)->fronts[factors->dtype];
  KR_TRY(check_address(device, factors->nodes));
  KR_TRY(check_address(device, solve->work));
  open_arena();
  for (int64_t step = 0; step < 2 * factors->tile_count; step++) {
    const bool is_up = step < factors->tile_count;
    const kr_supernode_tile tile =
        factors->tiles[is_up ? step : 2 * factors->tile_count - 1 - step];
    if (tile.index == 0) {
      (is_up ? kernels->forward : kernels->backward)(&(kr_tasks){.threads = 1}, (void *)solve,
                                                     tile.node);
    }
  }
  return close_arena(KR_OK);
}

static kr_status gather(kr_device *device, const kr_gather_scatter *job) {
  KR_TRY(check_address(device, job->part));
  return INSIDE(cpu->vectors.gather(device, job));
}

static kr_status scatter(kr_device *device, const kr_gather_scatter *given, kr_sums *sum) {
  kr_gather_scatter p = *given;
  KR_TRY(check_address(device, p.part));
  KR_TRY(p.matrix ? spmv(device, p.matrix, p.source, p.part) : KR_OK);
  p.matrix = NULL;
  return INSIDE(cpu->vectors.scatter(device, &p, sum));
}

static kr_status sweep_batch(kr_device *device, const kr_sweep_batch *batch) {
  return INSIDE(cpu->vectors.sweep_batch(device, batch));
}

static kr_status mdot(kr_device *device, const kr_basis *basis, const void *x, const void *y,
                      kr_complex (*out)[2]) {
  return INSIDE(cpu->vectors.mdot(device, basis, x, y, out));
}

static kr_status maxpy(kr_device *device, const kr_maxpy *job, kr_sums *squares) {
  return INSIDE(cpu->vectors.maxpy(device, job, squares));
}

static kr_status product_pass(kr_device *device, const kr_fused *state, kr_fused_vectors v,
                              kr_sums *out) {
  v.lanczos = with_product(v.lanczos);
  return cpu->krylov.product_pass(device, state, &v, out);
}

static kr_status run_product_pass(kr_device *device, const kr_fused *state,
                                  const kr_fused_vectors *vectors, kr_sums *out) {
  return INSIDE(product_pass(device, state, *vectors, out));
}

static kr_status lanczos_orthogonalize(kr_device *device, const kr_lanczos_scalars *scalars,
                                       const kr_lanczos_vectors *vectors, kr_sums *out) {
  return INSIDE(cpu->krylov.orthogonalize_pass(device, scalars, vectors, out));
}

static void run_steps(kr_device *device, int steps, const kr_fused_job *job) {
  kr_fused *s = &job->log->state;
  const kr_fused_state *c = &s->common;
  kr_fused_vectors v = job->vectors;
  if (steps == 0 && c->stop == KR_STOP_NONE) {
    kr_complex dots[KR_MAX_DOTS];
    cpu->vectors.sweep(device, &(kr_sweep){v.lanczos.space, .dots = {{v.lanczos.r, v.lanczos.z}}},
                       dots);
    kr_fused_prepare_step(s->kind, s, dots[0].re);
  }
  for (int step = 0; step < steps && c->stop == KR_STOP_NONE; step++) {
    kr_sums sums;
    product_pass(device, s, v, &sums);
    kr_fused_take_step(s->kind, s, sums);
    if (c->pending) {
      job->log->records[c->iterations - job->state->common.iterations - 1] = c->latest;
    }
    kr_fused_swap(s->kind, &v);
    if (c->stop == KR_STOP_NONE) {
      cpu->krylov.orthogonalize_pass(device, &c->lanczos, &v.lanczos, &sums);
      if (!kr_caller_applies_precond(&v.lanczos)) {
        kr_fused_prepare_step(s->kind, s, sums.first);
      }
    }
  }
}

static kr_status iterate(kr_device *device, const kr_fused_launch *launch) {
  open_arena();
  for (const kr_fused_job *job = launch->jobs; job < launch->jobs + launch->count; job++) {
    if (launch->starts_burst) {
      job->log->state = *job->state;
    }
    run_steps(device, launch->steps, job);
  }
  return close_arena(KR_OK);
}

static kr_status take_stages(kr_device *device, const kr_stage_launch *launch) {
  KR_REQUIRE(!launch->matrix || !launch->matrix->function, "the stages take no function");
  return INSIDE(guarded_take_stages(device, launch));
}

static kr_status solve_members(kr_device *device, kr_member_solves *job) {
  KR_TRY(job->work ? check_address(device, job->reports) : KR_OK);
  return INSIDE(cpu->krylov.solve_members(device, job));
}

const kr_backend guarded_backend = {
    .name = "guarded",
    .gathers_slices = true,
    .compiles_rows = true,
    .busy_outputs = 1 << 18,
    .fourier_costs = {1e-4, 1.5e-9},
    .least_front_work = 50,
    .unit_costs = KR_CPU_UNIT_COSTS,
    .open = open_device,
    .close = close_device,
    .synchronize = synchronize,

    .memory.allocate = allocate,
    .memory.release = release,
    .memory.check_address = check_address,
    .memory.upload = upload,
    .memory.download = download,
    .memory.clear = clear,
    .memory.copy = copy,

    .arrays.run_kernel = run_kernel,
    .arrays.sort = sort,
    .arrays.find_members = find_members,

    .dense.estimate = estimate,
    .dense.contract = contract,
    .dense.gemm = gemm,
    .dense.factor = factor,
#ifdef KR_WITH_FFTW
    .dense.transform = transform,
#endif

    .vectors.combine = combine,
    .vectors.convert = convert,
    .vectors.sweep = sweep,
    .vectors.sweep_batch = sweep_batch,
    .vectors.mdot = mdot,
    .vectors.maxpy = maxpy,
    .vectors.gather = gather,
    .vectors.scatter = scatter,

    .sparse.load_values = load_values,
    .sparse.find_asymmetry = find_asymmetry,
    .sparse.jacobi = jacobi,
    .sparse.row_task = row_task,
    .sparse.write_rows = write_rows,
    .sparse.spmv = spmv,
    .sparse.spmm_row_major = spmm_row_major,
    .sparse.spmm_columns = spmm_columns,
    .sparse.relax = relax,
    .sparse.sptrsv = sptrsv,
    .sparse.supernodal_solve = supernodal_solve,

    .setup.pass = pass,
    .setup.scan = scan,
    .setup.transpose = transpose,
    .setup.spgemm = spgemm,

    .krylov.product_pass = run_product_pass,
    .krylov.orthogonalize_pass = lanczos_orthogonalize,
    .krylov.iterate = iterate,
    .krylov.take_stages = take_stages,
    .krylov.solve_members = solve_members,
};
