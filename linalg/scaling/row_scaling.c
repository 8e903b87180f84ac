#include "linalg/scaling/row_scaling.h"

#include "linalg/distributed/matrix.h"
#include "linalg/operator/vector.h"

static kr_status fetch_ghost_rows(const kr_row_scaling *s) {
  return kr_fetch_ghost_items(s->arena->budget, &s->entries.map, sizeof *s->rows, s->rows);
}

static double complex diagonal_of(const kr_row_scaling *s, int32_t row) {
  return kr_diagonal_at(&s->entries.a, row) - s->shift;
}

kr_status kr_row_scaling_start(kr_arena *arena, kr_operator *a, double complex shift,
                               kr_row_scaling *out) {
  *out = (kr_row_scaling){arena, .shift = shift};
  KR_TRY(kr_local_entries_of(arena, a, &out->entries));
  KR_TRY(KR_ARENA_ALLOC(arena, out->rows, (int64_t)out->entries.own + out->entries.ghosts));
  for (int32_t row = 0; row < out->entries.own; row++) {
    const double diagonal = kr_magnitude(diagonal_of(out, row));
    const double rest = kr_off_diagonal_sum(&out->entries.a, row);
    const bool is_fixed = kr_is_fixed(diagonal, rest, KR_FIXED_ROW_RATIO);
    out->rows[row] = (kr_scaled_row){diagonal + rest, 1, 1, is_fixed, is_fixed && rest == 0};
  }
  return fetch_ghost_rows(out);
}

/* A scale must be a normal number in A's precision. */
static double within_range(const kr_row_scaling *s, double scale) {
  const double least = kr_is_single(s->entries.op->info.dtype) ? FLT_MIN : DBL_MIN;
  return copysign(fmin(fmax(fabs(scale), least), 1 / least), scale);
}

void kr_scale_rows_to_unit_size(kr_row_scaling *s) {
  s->symmetry = KR_GENERAL;
  for (kr_scaled_row *row = s->rows; row < s->rows + s->entries.own; row++) {
    row->left = row->size > 0 ? within_range(s, 1 / row->size) : 1;
  }
}

kr_status kr_range_of_free_rows(const kr_row_scaling *s, kr_range *out) {
  double extremes[] = {-INFINITY, 0};
  for (const kr_scaled_row *row = s->rows; row < s->rows + s->entries.own; row++) {
    if (row->size > 0 && !row->is_fixed) {
      extremes[0] = kr_larger(extremes[0], -fabs(row->left) * row->size);
      extremes[1] = kr_larger(extremes[1], fabs(row->left) * row->size);
    }
  }
  KR_TRY(kr_allreduce_max(s->entries.op->context, extremes, 2));
  *out = (kr_range){-extremes[0], extremes[1]};
  return KR_OK;
}

/* The geometric mean of the free rows' diagonal entries, with the sign that most of them have. */
static kr_status typical_diagonal(const kr_row_scaling *s, double *out) {
  enum { COUNT, LOGARITHMS, SIGNS };
  double sums[3] = {0, 0, 0};
  for (int32_t i = 0; i < s->entries.own; i++) {
    const kr_scaled_row *row = &s->rows[i];
    if (row->size > 0 && !row->is_fixed) {
      const double complex diagonal = row->left * diagonal_of(s, i);
      sums[COUNT]++;
      sums[LOGARITHMS] +=
          log2(diagonal != 0 ? kr_magnitude(diagonal) : fabs(row->left) * row->size);
      sums[SIGNS] += (creal(diagonal) > 0) - (creal(diagonal) < 0);
    }
  }
  KR_TRY(kr_allreduce_sum(s->entries.op->context, sums, sizeof sums));
  *out = (sums[SIGNS] < 0 ? -1 : 1) * exp2(sums[LOGARITHMS] / fmax(sums[COUNT], 1));
  return KR_OK;
}

/* An isolated row needs no column scale, since K omits the rest of its column. Its diagonal also
   gets the free rows' sign, so that K is definite if the free rows are. */
kr_status kr_scale_fixed_rows(kr_row_scaling *s) {
  double typical = 1;
  KR_TRY(typical_diagonal(s, &typical));
  for (int32_t i = 0; i < s->entries.own; i++) {
    kr_scaled_row *row = &s->rows[i];
    if (row->is_isolated) {
      const double complex diagonal = diagonal_of(s, i);
      row->left = within_range(s, typical / copysign(kr_magnitude(diagonal), creal(diagonal)));
    } else if (row->is_fixed) {
      row->right = sqrt(fabs(typical)) / sqrt(fabs(row->left) * row->size);
      row->left *= row->right;
    }
  }
  return fetch_ghost_rows(s);
}

/* The local rows of K as CSR, with global column indices. */
typedef struct listing {
  int64_t *starts, *columns;
  char *values;
  kr_dtype dtype;
  int64_t count;
  uint64_t signature;
} listing;

static void append(listing *list, int64_t column, double complex value) {
  const uint64_t prime = 0x100000001b3; /* of the FNV hash */
  list->signature = (list->signature ^ (uint64_t)column) * prime;
  list->columns[list->count] = column;
  kr_store(list->values, list->dtype, list->count++, kr_complex_of(value));
}

/* For a symmetric or Hermitian K, averages k_ij with k_ji, so that the symmetry is exact. */
static double complex scaled_entry(const kr_row_scaling *s, int32_t row, int32_t k) {
  const kr_host_csr *a = &s->entries.a;
  const int32_t column = a->col_idx[k];
  const double complex value = s->rows[row].left * kr_kept_entry(s, row, k) * s->rows[column].right;
  if (s->symmetry == KR_GENERAL) {
    return value;
  }
  const double complex mirror =
      column == row ? value
                    : s->rows[column].left * kr_entry_at(a, column, row) * s->rows[row].right;
  return mirror == 0 || value == 0
             ? 0
             : value / 2 + (s->symmetry == KR_HERMITIAN ? conj(mirror) : mirror) / 2;
}

static void list_row(const kr_row_scaling *s, int32_t row, listing *list) {
  const kr_host_csr *a = &s->entries.a;
  const kr_scaled_row *own = &s->rows[row];
  bool has_diagonal = false;
  KR_FOR_ROW(k, a, row) {
    const int32_t column = a->col_idx[k];
    const bool is_left_out = s->symmetry != KR_GENERAL && column != row &&
                             (own->is_isolated || s->rows[column].is_isolated);
    has_diagonal |= column == row;
    if (!is_left_out) {
      append(list, kr_global_number(&s->entries, column), scaled_entry(s, row, k));
    }
  }
  if (!has_diagonal && s->shift != 0) {
    append(list, kr_global_number(&s->entries, row), -s->shift * own->left * own->right);
  }
  list->starts[row + 1] = list->count;
  list->signature += (uint64_t)list->count;
}

static kr_status list_rows(kr_arena *arena, const kr_row_scaling *s, listing *out) {
  const int32_t n = s->entries.own;
  const kr_dtype dtype = s->entries.op->info.dtype;
  const int64_t most = (int64_t)s->entries.a.row_ptr[n] + n;
  *out = (listing){.dtype = cimag(s->shift) != 0 ? kr_complex_type(dtype) : dtype};
  out->signature = out->dtype;
  KR_TRY(KR_ARENA_ALLOC(arena, out->starts, n + 1));
  KR_TRY(KR_ARENA_ALLOC(arena, out->columns, most));
  KR_TRY(KR_ARENA_ALLOC(arena, out->values, most * kr_scalar_size(out->dtype)));
  for (int32_t row = 0; row < n; row++) {
    list_row(s, row, out);
  }
  return KR_OK;
}

kr_status kr_store_scaled_matrix(const kr_row_scaling *s, uint64_t *signature, kr_operator **k) {
  const kr_operator *a = s->entries.op;
  KR_SCOPED_ARENA(scratch, s->arena->budget);
  listing list;
  KR_TRY(list_rows(&scratch, s, &list));
  const kr_sparse matrix = {
      KR_CSR,
      .rows = a->info.rows,
      .cols = a->diag_block ? a->total_cols : a->info.cols,
      .row_index = kr_array_vector(NULL, list.starts, KR_I64, a->info.rows + 1),
      .col_index = kr_array_vector(NULL, list.columns, KR_I64, list.count),
      .values = kr_array_vector(NULL, list.values, list.dtype, list.count)};

  bool has_pattern = *k && *signature == list.signature;
  KR_TRY(kr_allreduce_and(a->context, &has_pattern));
  if (has_pattern) {
    KR_TRY(kr_operator_set_values(*k, &matrix.values));
    return kr_context_synchronize(a->context);
  }
  kr_operator_destroy(*k);
  *k = NULL;
  *signature = list.signature;
  return a->diag_block ? kr_distributed_create(a->context, &matrix, a->info.cols, k)
                       : kr_operator_sparse(a->context, &matrix, k);
}
