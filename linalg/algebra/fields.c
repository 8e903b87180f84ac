#include "linalg/algebra/fields.h"

#include <inttypes.h>

#include "krait/create.h"
#include "linalg/array/buffer.h"
#include "linalg/array/shape.h"
#include "linalg/sparse/coordinates.h"
#include "linalg/sparse/csr_transfer.h"

enum { MOST_FIELDS = 32 };

static kr_status take_fields(const int64_t *given, int64_t n, int count, int32_t *out) {
  for (int64_t k = 0; k < n; k++) {
    KR_REQUIRE(given[k] >= 0 && given[k] < count,
               "element %" PRId64 " of the fields (counting from 0) is %" PRId64
               "; it must be from 0 to %d",
               k, given[k], count - 1);
    out[k] = (int32_t)given[k];
  }
  return KR_OK;
}

kr_status kr_read_fields(kr_arena *arena, const kr_array *fields, int64_t n, int count,
                         int32_t **out) {
  KR_TRY(kr_array_check(fields, "the fields"));
  KR_REQUIRE(!kr_is_inexact(fields->dtype), "the fields are %s; they must be integers or booleans",
             kr_dtype_name(fields->dtype));
  KR_REQUIRE(kr_element_count(fields) == n,
             "the fields have shape %s, but there are %" PRId64 " unknowns",
             kr_format_shape(fields).text, n);
  KR_REQUIRE(n <= KR_MAX_INDEX, "fields are for at most %d unknowns", KR_MAX_INDEX);
  KR_TRY(KR_ARENA_ALLOC(arena, *out, n));

  kr_array wide;
  kr_buffer *owner = NULL;
  KR_TRY(kr_array_convert(fields, NULL, KR_I64, KR_C_ORDER, &wide, &owner));
  const kr_status status = take_fields(wide.data, n, count, *out);
  kr_buffer_destroy(owner);
  return status;
}

static int32_t list_field(const int32_t *fields, int32_t n, int field, int32_t *out) {
  int32_t count = 0;
  for (int32_t k = 0; k < n; k++) {
    if (fields[k] == field) {
      out[count++] = k;
    }
  }
  return count;
}

kr_status kr_select_field(kr_arena *arena, const int32_t *fields, int32_t n, int field,
                          kr_selection *out) {
  int32_t *picks = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, picks, n));
  *out = (kr_selection){list_field(fields, n, field, picks), picks, NULL};
  return KR_OK;
}

kr_status kr_restriction_to(kr_arena *arena, const kr_operator *like, kr_selection unknowns,
                            kr_operator *out[2]) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_dtype dtype = like->info.dtype;
  kr_host_csr taking;
  kr_host_csr putting;
  KR_TRY(kr_csr_selection_matrix(&scratch, unknowns.count, (int32_t)like->info.rows,
                                 kr_reals_per_entry(dtype), unknowns.picks, NULL, &taking));
  KR_TRY(kr_csr_adjoint(&scratch, &taking, &putting));
  KR_TRY(kr_operator_from_csr(arena, like->context, dtype, &taking, &out[0]));
  return kr_operator_from_csr(arena, like->context, dtype, &putting, &out[1]);
}

/* Replaces `*op`, whose unknowns are sorted by field, with P^T op P, where P sorts them. */
static kr_status interleave(kr_arena *arena, int count, const int32_t *fields, kr_operator **op) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int32_t n = (int32_t)(*op)->info.rows;
  int32_t *order = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, order, n));
  for (int32_t field = 0, listed = 0; field < count; field++) {
    listed += list_field(fields, n, field, order + listed);
  }

  kr_operator *sorted = *op;
  kr_operator *p[2] = {NULL, NULL};
  kr_symmetry symmetry = KR_GENERAL;
  KR_TRY(kr_find_symmetry(sorted, &symmetry));
  *op = NULL;
  kr_status status = kr_restriction_to(arena, sorted, (kr_selection){n, order, NULL}, p);
  status = status ? status : kr_operator_product(3, (kr_operator *[]){p[1], sorted, p[0]}, op);
  if (status == KR_OK) {
    (*op)->info.symmetry = symmetry;
    (*op)->info.traits = sorted->info.traits;
  }
  kr_operator_destroy(p[0]);
  kr_operator_destroy(p[1]);
  kr_operator_destroy(sorted);
  return status;
}

kr_status kr_join_fields(kr_arena *arena, int count, kr_operator *const *blocks,
                         const int32_t *fields, kr_operator **out) {
  kr_operator *grid[MOST_FIELDS * MOST_FIELDS] = {0};
  for (int k = 0; k < count; k++) {
    grid[k * count + k] = blocks[k];
  }
  KR_TRY(kr_operator_block_matrix(count, count, grid, out));
  bool is_mixed = (*out)->communicates; /* all ranks must then have the same parts */
  for (int64_t k = 1; fields && k < (*out)->info.rows; k++) {
    is_mixed |= fields[k] < fields[k - 1];
  }
  return fields && is_mixed ? interleave(arena, count, fields, out) : KR_OK;
}

static kr_status build(int count, kr_operator *const *blocks, const kr_array *given,
                       kr_operator **out) {
  KR_TRY(kr_check_parts(count, blocks, "block", false));
  KR_REQUIRE(count <= MOST_FIELDS, "there are %d blocks; the limit is %d", count, MOST_FIELDS);
  int64_t n = 0;
  for (int k = 0; k < count; k++) {
    const kr_operator_info *info = &blocks[k]->info;
    KR_REQUIRE(info->rows == info->cols, "block %d is %" PRId64 "x%" PRId64 "; it must be square",
               k + kr_origin(), info->rows, info->cols);
    n += info->rows;
  }

  kr_budget budget = {.context = blocks[0]->context};
  KR_SCOPED_ARENA(scratch, &budget);
  int32_t *fields = NULL;
  KR_TRY(given ? kr_read_fields(&scratch, given, n, count, &fields) : KR_OK);
  int64_t sizes[MOST_FIELDS] = {0};
  for (int64_t k = 0; fields && k < n; k++) {
    sizes[fields[k]]++;
  }
  for (int k = 0; fields && k < count; k++) {
    KR_REQUIRE(sizes[k] == blocks[k]->info.rows,
               "field %d has %" PRId64 " unknowns, but its block has %" PRId64 " rows",
               k + kr_origin(), sizes[k], blocks[k]->info.rows);
  }
  return kr_join_fields(&scratch, count, blocks, fields, out);
}

kr_status kr_operator_block_diagonal(int count, kr_operator *const *blocks, const kr_array *fields,
                                     kr_operator **out) {
  KR_RETURN_OPERATOR(kr_context_among(count, blocks), out, build(count, blocks, fields, out));
}
