/* Entries that are not in CSR order already are sorted by column and then by row, which is two
   transpositions, and their duplicates are merged. kernels/setup/pattern.inc has the passes. */
#include "linalg/sparse/pattern.h"

#include "linalg/array/array.h"
#include "linalg/array/buffer.h"
#include "linalg/sparse/coordinates.h"

/* The device only finds that there is a fault. The host then reads the indices to name it. */
static kr_status explain_fault(const kr_sparse *matrix) {
  KR_SCOPED(kr_coordinates_destroy) kr_coordinates coordinates = {0};
  KR_TRY(kr_coordinates_of(matrix, &coordinates));
  return KR_FAIL(KR_INVALID_ARGUMENT, "the indices changed while they were being read");
}

static kr_status read_axis(kr_arena *arena, const kr_sparse *matrix, bool of_rows, int32_t **out) {
  const kr_array *given = of_rows ? &matrix->row_index : &matrix->col_index;
  const bool are_starts = matrix->format == (of_rows ? KR_CSR : KR_CSC);
  const int64_t extent = of_rows ? matrix->rows : matrix->cols;
  kr_index_reading reading = {.is_int64 = given->dtype == KR_I64,
                              .are_starts = are_starts,
                              .length = given->shape[0],
                              .base = matrix->index_base,
                              .largest = are_starts ? matrix->values.shape[0] : extent - 1};
  KR_TRY(KR_ARENA_ALLOC(arena, reading.out, reading.length));
  *out = reading.out;

  kr_array staged;
  kr_buffer *copy = NULL;
  kr_totals faults;
  kr_status status = kr_array_stage(given, arena->device, &staged, &copy);
  if (status == KR_OK) {
    const kr_extent runs = {(int32_t)kr_divide_up(reading.length, KR_INDEX_RUN),
                            .work = reading.length};
    reading.given = staged.data;
    status = KR_PASS_WITH_TOTALS(arena, read_indices, runs, &reading, &faults);
  }
  kr_buffer_destroy(copy);
  return status == KR_OK && faults.sums[0] > 0 ? explain_fault(matrix) : status;
}

/* Replaces `*indices`, which are the starts of so many lines, with the line of each entry. */
static kr_status expand(kr_arena *arena, int64_t lines, int32_t count, int32_t **indices) {
  kr_index_conversion job = {(int32_t)lines, count, .starts = *indices};
  KR_TRY(KR_ARENA_ALLOC(arena, job.indices, count));
  KR_TRY(KR_PASS(arena, expand_starts, ((kr_extent){job.lines, .work = count}), &job));
  kr_arena_drop(arena, job.starts);
  *indices = job.indices;
  return KR_OK;
}

/* For sorted rows in `a->row_ptr`, one for each entry, which become its starts. */
static kr_status compress(kr_arena *arena, kr_device_csr *a) {
  kr_index_conversion job = {a->rows, a->nonzeros, .indices = a->row_ptr};
  KR_TRY(KR_ARENA_ALLOC(arena, job.starts, (int64_t)a->rows + 1));
  a->row_ptr = job.starts;
  return a->nonzeros > 0 ? KR_PASS(arena, compress_indices, kr_items(a->nonzeros), &job)
                         : KR_ON_ARENA(arena, memory.clear, job.starts,
                                       ((size_t)a->rows + 1) * sizeof *job.starts);
}

static kr_status has_sorted_rows(const kr_arena *arena, const kr_device_csr *a, bool *out) {
  kr_totals unsorted;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, count_unsorted_rows, kr_rows_of(a), a, &unsorted));
  *out = unsorted.sums[0] == 0;
  return KR_OK;
}

static kr_status merge_duplicates(kr_arena *arena, kr_pattern *pattern) {
  kr_device_csr *a = &pattern->csr;
  bool is_merged = false;
  KR_TRY(has_sorted_rows(arena, a, &is_merged));
  if (is_merged) {
    return KR_OK;
  }
  kr_merging job = {*a, .out = kr_csr_shape(a->rows, a->cols, 0)};
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  KR_TRY(KR_ARENA_ALLOC(&scratch, job.starts, (int64_t)a->nonzeros + 1));
  KR_TRY(KR_BUILD_CSR(arena, merge_duplicates, kr_rows_of(a), &job));
  kr_device_csr_drop(arena, a);
  *a = job.out;

  const int64_t count = (int64_t)a->nonzeros + 1;
  KR_TRY(KR_ARENA_ALLOC(arena, pattern->assembly.starts, count));
  return kr_copy(
      (kr_array[]){kr_array_vector(arena->device, job.starts, KR_I32, count)},
      (kr_array[]){kr_array_vector(arena->device, pattern->assembly.starts, KR_I32, count)});
}

/* Row j of `by_column` has the rows of the entries in column j, and `sources` may label those. */
static kr_status sort_by_row(kr_arena *arena, kr_device_csr *by_column, uint32_t *sources,
                             kr_pattern *out) {
  KR_TRY(kr_transpose_labels(arena, by_column, sources, &out->csr, &out->assembly.sources));
  kr_device_csr_drop(arena, by_column);
  kr_arena_drop(arena, sources);
  return merge_duplicates(arena, out);
}

/* `given` has a row and a column for each entry. */
static kr_status sort_entries(kr_arena *arena, const kr_sparse *matrix, kr_device_csr *given,
                              kr_pattern *out) {
  kr_entry_list list = {given->row_ptr, given->col_idx,
                        matrix->symmetry == KR_HERMITIAN ? KR_SOURCE_CONJUGATE : 0,
                        .out = kr_csr_shape(given->nonzeros, given->cols, 0)};
  kr_totals totals;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, compare_entries, kr_items(given->nonzeros), &list, &totals));
  const bool has_below = totals.sums[KR_BELOW_DIAGONAL] > 0;
  const bool has_above = totals.sums[KR_ABOVE_DIAGONAL] > 0;
  const bool has_mirrors = matrix->one_triangle && (has_below || has_above);
  if (has_mirrors && has_below == has_above) {
    return explain_fault(matrix);
  }
  if (!has_mirrors && totals.sums[KR_OUT_OF_ORDER] == 0) {
    out->csr = *given;
    return compress(arena, &out->csr);
  }

  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_device_csr columns = {given->nonzeros, given->cols, given->nonzeros,
                           .col_idx = given->col_idx};
  if (has_mirrors) {
    KR_TRY(KR_BUILD_CSR(&scratch, mirror_entries, kr_items(given->nonzeros), &list));
    columns = list.out;
  }
  KR_TRY(kr_device_csr_adjoint(arena, &columns, &list.out));
  kr_arena_end(&scratch);
  KR_TRY(KR_ARENA_ALLOC(arena, list.sources, list.out.nonzeros));
  KR_TRY(KR_PASS(arena, label_entries, kr_rows_of(&list.out), &list));
  list.out.cols = given->rows;
  kr_device_csr_drop(arena, given);
  return sort_by_row(arena, &list.out, list.sources, out);
}

kr_status kr_pattern_of(kr_arena *arena, const kr_sparse *matrix, kr_pattern *out) {
  KR_TRY(kr_check_description(matrix));
  kr_device_csr given = {(int32_t)matrix->rows, (int32_t)matrix->cols,
                         .nonzeros = (int32_t)matrix->values.shape[0]};
  KR_TRY(read_axis(arena, matrix, true, &given.row_ptr));
  KR_TRY(read_axis(arena, matrix, false, &given.col_idx));
  *out = (kr_pattern){.csr = given};

  if (matrix->format == KR_CSC && !matrix->one_triangle) {
    kr_device_csr by_column = {given.cols, given.rows, given.nonzeros, .row_ptr = given.col_idx,
                               .col_idx = given.row_ptr};
    return sort_by_row(arena, &by_column, NULL, out);
  }
  bool is_done = false;
  KR_TRY(matrix->format == KR_CSR && !matrix->one_triangle
             ? has_sorted_rows(arena, &given, &is_done)
             : KR_OK);
  if (is_done) {
    return KR_OK;
  }
  KR_TRY(matrix->format == KR_CSR ? expand(arena, given.rows, given.nonzeros, &given.row_ptr)
                                  : KR_OK);
  KR_TRY(matrix->format == KR_CSC ? expand(arena, given.cols, given.nonzeros, &given.col_idx)
                                  : KR_OK);
  return sort_entries(arena, matrix, &given, out);
}
