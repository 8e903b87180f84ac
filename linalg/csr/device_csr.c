#include "linalg/csr/device_csr.h"

#include <inttypes.h>

#include "linalg/array/shape.h"

kr_status kr_check_csr_size(int64_t count) {
  if (count > KR_MAX_INDEX) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "it would need a matrix with %" PRId64 " rows or entries; the limit is %d",
                   count, KR_MAX_INDEX);
  }
  return KR_OK;
}

kr_status kr_prefix_sum(const kr_arena *arena, int32_t *lengths, int32_t count, int32_t *sum) {
  int64_t wide = 0;
  KR_TRY(KR_ON_ARENA(arena, setup.scan, lengths, count, &wide));
  *sum = (int32_t)wide;
  return kr_check_csr_size(wide);
}

static kr_status allocate_starts(kr_arena *arena, kr_device_csr *a) {
  return KR_ARENA_ALLOC(arena, a->row_ptr, (int64_t)a->rows + 1);
}

static kr_status clear_starts(const kr_arena *arena, const kr_device_csr *a) {
  return KR_ON_ARENA(arena, memory.clear, a->row_ptr, ((size_t)a->rows + 1) * sizeof *a->row_ptr);
}

static kr_status allocate_entries(void *arena, int64_t nonzeros, kr_device_csr *a) {
  KR_TRY(kr_check_csr_size(nonzeros));
  a->nonzeros = (int32_t)nonzeros;
  KR_TRY(KR_ARENA_ALLOC(arena, a->col_idx, nonzeros));
  return a->reals_per_entry > 0 ? KR_ARENA_ALLOC(arena, a->values, nonzeros * a->reals_per_entry)
                                : KR_OK;
}

static kr_status allocate_scratch(void *arena, size_t bytes, void **out) {
  *out = NULL;
  return kr_arena_resize(arena, (int64_t)bytes, 1, out);
}

kr_status kr_device_csr_allocate(kr_arena *arena, kr_device_csr *a) {
  KR_TRY(allocate_starts(arena, a));
  return allocate_entries(arena, a->nonzeros, a);
}

void kr_device_csr_drop(kr_arena *arena, kr_device_csr *a) {
  kr_arena_drop(arena, a->row_ptr);
  kr_arena_drop(arena, a->col_idx);
  kr_arena_drop(arena, a->values);
  *a = (kr_device_csr){0};
}

kr_status kr_device_csr_build(kr_arena *arena, const kr_pass *pass, kr_device_csr *out) {
  KR_TRY(allocate_starts(arena, out));
  KR_TRY(KR_ON_ARENA(arena, setup.pass, pass, NULL));
  KR_TRY(kr_prefix_sum(arena, out->row_ptr, out->rows, &out->nonzeros));
  KR_TRY(allocate_entries(arena, out->nonzeros, out));
  return KR_ON_ARENA(arena, setup.pass, pass, NULL);
}

kr_status kr_transpose_labels(kr_arena *arena, const kr_device_csr *a, const uint32_t *labels,
                              kr_device_csr *out, uint32_t **out_labels) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_transposition job = {*a, kr_csr_shape(a->cols, a->rows, a->reals_per_entry), .labels = labels,
                          .scratch = {allocate_scratch, &scratch}};
  job.out.nonzeros = a->nonzeros;
  KR_TRY(kr_device_csr_allocate(arena, &job.out));
  if (out_labels) {
    KR_TRY(KR_ARENA_ALLOC(arena, *out_labels, a->nonzeros));
    job.out_labels = *out_labels;
  }
  *out = job.out;
  return a->nonzeros > 0 ? KR_ON_ARENA(arena, setup.transpose, &job) : clear_starts(arena, out);
}

kr_status kr_device_csr_adjoint(kr_arena *arena, const kr_device_csr *a, kr_device_csr *out) {
  return kr_transpose_labels(arena, a, NULL, out, NULL);
}

kr_status kr_device_csr_add(kr_arena *arena, const kr_device_csr *a, kr_complex factor,
                            const kr_device_csr *b, const int64_t offset[2], kr_device_csr *out) {
  kr_csr_sum sum = {*a,
                    *b,
                    kr_csr_shape(a->rows, a->cols, a->reals_per_entry),
                    {factor.re, factor.im},
                    {(int32_t)offset[0], (int32_t)offset[1]}};
  KR_TRY(KR_BUILD_CSR(arena, add_rows, kr_rows_of(a), &sum));
  *out = sum.out;
  return KR_OK;
}

kr_status kr_device_spgemm_work(const kr_arena *arena, const kr_device_csr *a,
                                const kr_device_csr *b, double *out) {
  const kr_csr_pair pair = {*a, *b};
  kr_totals totals;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, count_products, kr_rows_of(a), &pair, &totals));
  *out = totals.sums[0];
  return KR_OK;
}

static kr_spgemm_job job_for(const kr_csr_product *product, double max_work) {
  const kr_device_csr *f = product->factors;
  return (kr_spgemm_job){product->count,
                         {f[0], f[1], f[2]},
                         kr_csr_shape(f->rows, f[product->count - 1].cols, f->reals_per_entry),
                         .max_work = max_work};
}

/* For as many factors as the back end takes. */
static kr_status multiply(kr_arena *arena, kr_spgemm_job job, kr_device_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  double work = 0;
  *out = (kr_device_csr){0};
  if (job.factors[0].nonzeros == 0 || job.factors[1].nonzeros == 0 ||
      job.factors[job.count - 1].nonzeros == 0) {
    *out = job.out;
    KR_TRY(kr_device_csr_allocate(arena, out));
    return clear_starts(arena, out);
  }
  KR_TRY(isinf(job.max_work) ? KR_OK
                             : kr_device_spgemm_work(arena, job.factors, job.factors + 1, &work));
  if (work > job.max_work) {
    return KR_OK;
  }

  job.allocate_entries = allocate_entries;
  job.owner = arena;
  job.scratch = (kr_scratch_source){allocate_scratch, &scratch};
  KR_TRY(allocate_starts(arena, &job.out));
  KR_TRY(KR_ON_ARENA(arena, setup.spgemm, &job));
  if (!job.out.col_idx) {
    kr_device_csr_drop(arena, &job.out);
  }
  *out = job.out;
  return KR_OK;
}

/* Multiplies the last two of three factors, unless the back end takes all three. */
static kr_status reduce_factors(kr_arena *scratch, kr_spgemm_job *job) {
  if (job->count == 2 || kr_context_resolve(scratch->device)->backend->fuses_triple_products) {
    return KR_OK;
  }
  const kr_csr_product last = {2, {job->factors[1], job->factors[2]}};
  job->count = 2;
  return multiply(scratch, job_for(&last, job->max_work), &job->factors[1]);
}

kr_status kr_device_spgemm(kr_arena *arena, const kr_csr_product *product, double max_work,
                           kr_device_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_spgemm_job job = job_for(product, max_work);
  *out = (kr_device_csr){0};
  KR_TRY(reduce_factors(&scratch, &job));
  return job.factors[1].row_ptr ? multiply(arena, job, out) : KR_OK;
}

kr_status kr_device_spgemm_values(const kr_arena *arena, const kr_csr_product *product,
                                  const kr_device_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_spgemm_job job = job_for(product, INFINITY);
  KR_TRY(reduce_factors(&scratch, &job));
  job.out = *out;
  return KR_ON_ARENA(arena, setup.spgemm, &job);
}
