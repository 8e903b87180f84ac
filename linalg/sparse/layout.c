/* Each slice chooses its form, scans give it its place in the arrays, and it fills those in.
   kernels/setup/layout.inc has the passes. */
#include "linalg/sparse/layout.h"

#include "kernels/runtime/memory.h"

/* A few lanes of a GPU sum a row of a rowwise matrix, so one with longer rows needs segments. */
enum { MAX_ROWWISE_LENGTH = 2048 };

typedef struct planning {
  kr_arena *payer, *scratch;
  kr_matrix *a;
  kr_slicing job;
  kr_extent slices;
} planning;

static kr_status allocate(const planning *p, int64_t count, size_t size, void *out) {
  KR_TRY(kr_arena_charge(p->payer, (double)count * (double)size));
  return kr_allocate(p->scratch->device, count, size, out);
}

static kr_status allocate_scratch(planning *p) {
  const int32_t least_owners = 4096; /* so that the few dozen lists of a grid seldom collide */
  kr_slicing *job = &p->job;
  const int64_t count = (int64_t)p->slices.count + 1;
  KR_TRY(KR_ARENA_ALLOC(p->scratch, job->value_steps, 3 * count));
  job->column_steps = job->value_steps + count;
  job->band_counts = job->column_steps + count;
  if (!job->tries_bands) {
    return KR_OK;
  }
  job->owner_count = (int32_t)kr_min(kr_max(count, least_owners), count * count);
  KR_TRY(KR_ARENA_ALLOC(p->scratch, job->found, p->a->nonzeros / KR_ENTRIES_PER_BAND));
  KR_TRY(KR_ARENA_ALLOC(p->scratch, job->owners, job->owner_count));
  return KR_ON_ARENA(p->scratch, memory.clear, job->owners,
                     (size_t)job->owner_count * sizeof *job->owners);
}

static kr_status place_slices(planning *p) {
  kr_slicing *job = &p->job;
  kr_matrix *a = p->a;
  const size_t value_size = (size_t)kr_scalar_size(a->dtype);
  const int32_t count = p->slices.count;
  int32_t value_steps = 0;
  int32_t column_steps = 0;
  int32_t bands = 0;
  KR_TRY(KR_PASS(p->scratch, share_bands, p->slices, job));
  KR_TRY(kr_prefix_sum(p->scratch, job->value_steps, count, &value_steps));
  KR_TRY(kr_prefix_sum(p->scratch, job->column_steps, count, &column_steps));
  KR_TRY(kr_prefix_sum(p->scratch, job->band_counts, count, &bands));

  a->value_steps = a->constant_steps = value_steps;
  KR_TRY(allocate(p, bands, sizeof *a->bands, &a->bands));
  KR_TRY(allocate(p, (int64_t)column_steps * KR_SLICE_ROWS, sizeof *a->columns, &a->columns));
  KR_TRY(allocate(p, a->value_steps * KR_SLICE_ROWS, value_size, &a->values));
  KR_TRY(allocate(p, a->constant_steps, value_size, &a->constants));
  job->a = *a;
  KR_TRY(KR_PASS(p->scratch, place_slice, p->slices, job));
  return column_steps > 0 ? KR_PASS(p->scratch, gather_columns, kr_items(a->rows), a) : KR_OK;
}

static kr_status cut_long_rows(const planning *p) {
  kr_matrix *a = p->a;
  KR_TRY(allocate(p, a->rows + 1, sizeof *a->first_segment, &a->first_segment));
  KR_TRY(KR_PASS(p->scratch, cut_into_segments, kr_items(a->rows), a));
  KR_TRY(kr_prefix_sum(p->scratch, a->first_segment, (int32_t)a->rows, &a->segment_count));
  KR_TRY(allocate(p, a->segment_count, sizeof *a->segments, &a->segments));
  KR_TRY(allocate(p, a->segment_count, (size_t)kr_scalar_size(a->dtype), &a->segment_sums));
  return KR_PASS(p->scratch, cut_into_segments, kr_items(a->rows), a);
}

kr_status kr_lay_out(kr_arena *arena, kr_context *context, kr_layout_kind kind, kr_matrix *a) {
  KR_SCOPED_DEVICE_ARENA(scratch, arena->budget, context);
  const bool can_gather = context->backend->gathers_slices;
  planning p = {arena, &scratch, a,
                .slices = {(int32_t)kr_slice_count(a), .work = a->rows + a->nonzeros}};
  KR_TRY(allocate(&p, p.slices.count, sizeof *a->slices, &a->slices));
  p.job = (kr_slicing){*a, .tries_bands = kind != KR_LAYOUT_ROWWISE,
                       .allows_dense_columns = !can_gather,
                       .gathers = can_gather && kind != KR_LAYOUT_ROWWISE};
  KR_TRY(allocate_scratch(&p));

  kr_totals totals;
  KR_TRY(KR_PASS_WITH_TOTALS(&scratch, choose_slice, p.slices, &p.job, &totals));
  a->longest_row = (int32_t)totals.maxima[0];
  if (can_gather && !p.job.gathers && a->longest_row > MAX_ROWWISE_LENGTH) {
    p.job.gathers = true;
    KR_TRY(KR_PASS_WITH_TOTALS(&scratch, choose_slice, p.slices, &p.job, &totals));
  }
  a->is_mostly_rowwise = 2 * totals.sums[KR_ROWWISE_ENTRIES] > (double)a->nonzeros;
  KR_TRY(p.job.tries_bands || p.job.gathers ? place_slices(&p) : KR_OK);
  KR_TRY(totals.sums[KR_SLICES_WITH_SEGMENTS] > 0 ? cut_long_rows(&p) : KR_OK);
  kr_arena_end(&scratch);
  KR_TRY(kind == KR_LAYOUT_FASTEST && !can_gather ? kr_group_rows(context, a) : KR_OK);
  const int64_t entry_bytes = kr_scalar_size(a->dtype) + (int64_t)sizeof(int32_t);
  return kr_arena_charge(arena, (double)(a->grouping.steps * KR_GROUP_ROWS * entry_bytes));
}

kr_status kr_matrix_apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  return KR_BACKEND(op->context, sparse.spmv, op->matrix, x->data, y->data);
}

kr_status kr_matrix_find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out) {
  return KR_BACKEND(op->context, sparse.find_asymmetry, op->matrix, conjugate, out);
}

void kr_matrix_release(kr_context *context, kr_matrix *a) {
  void *const arrays[] = {
      a->csr.row_ptr,     a->csr.col_idx,      a->csr.values,     a->slices,
      a->bands,           a->columns,          a->values,         a->constants,
      a->segments,        a->first_segment,    a->segment_sums,   a->grouping.windows,
      a->grouping.groups, a->grouping.columns, a->grouping.values};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
    kr_release(context, arrays[k]);
  }
}

kr_value_array kr_value_array_of(kr_matrix *a, int k) {
  const kr_value_array arrays[KR_VALUE_ARRAYS] = {
      {&a->csr.values, a->csr.row_ptr ? a->nonzeros : 0},
      {&a->values, a->value_steps * KR_SLICE_ROWS},
      {&a->constants, a->constant_steps},
      {&a->grouping.values, a->grouping.steps * KR_GROUP_ROWS},
  };
  return arrays[k];
}

kr_status kr_allocate_own_values(kr_context *context, kr_matrix *a) {
  for (int k = 0; k < KR_VALUE_ARRAYS; k++) {
    *kr_value_array_of(a, k).data = NULL;
  }
  for (int k = 0; k < KR_VALUE_ARRAYS; k++) {
    const kr_value_array own = kr_value_array_of(a, k);
    KR_TRY(own.count > 0
               ? kr_allocate(context, own.count, (size_t)kr_dtype_size(a->dtype), own.data)
               : KR_OK);
  }
  return KR_OK;
}

void kr_release_own_values(kr_context *context, kr_matrix *a) {
  for (int k = 0; k < KR_VALUE_ARRAYS; k++) {
    kr_release(context, *kr_value_array_of(a, k).data);
  }
}
