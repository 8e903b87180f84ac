/* L D U by rows, with threshold pivoting among the columns and with dropping: the ILUTP of Saad,
   Iterative Methods for Sparse Linear Systems (2003), section 10.4. Keeping to A's pattern makes it
   ILU(0), and dropping nothing makes it complete. */
#include "linalg/csr/scalar.h"
#include "linalg/ordering/heap.h"
#include "linalg/sparse_factor/elimination.h"

/* The planned pivot is kept if it is at least this fraction of its row's largest entry. */
static const double threshold = 0.01;
static const double substitute = 0.1; /* the fraction that a replacement pivot must reach */

enum { LOWER, UPPER };

typedef struct lu {
  const kr_elimination *job;
  kr_arena *arena;
  kr_factors *out;
  int32_t *step_of;           /* by column; -1 until it is eliminated */
  int32_t *planned, *planner; /* each row's planned pivot column, and the inverse map */
  bool *is_delayed;
  int32_t steps;
  double *units; /* |d|^-1/2 */
  kr_drop_rule drop_rules[2];

  /* The row being formed. */
  scalar *values;
  int32_t *marks, stamp;
  kr_heap earlier;                      /* its eliminated columns, keyed by step */
  int32_t *lists[2], counts[2], own[2]; /* its columns in each triangle, `own` of them in A */
  double diagonal_magnitude;            /* the largest multiple of a row of U subtracted from it */
} lu;

static void enter(lu *f, int32_t column) {
  f->marks[column] = f->stamp;
  f->values[column] = 0;
  if (f->step_of[column] >= 0) {
    kr_heap_push(&f->earlier, f->step_of[column], column);
  } else {
    f->lists[UPPER][f->counts[UPPER]++] = column;
  }
}

static void subtract(lu *f, int32_t step, scalar factor) {
  const kr_host_csr u = f->out->upper;
  const int32_t *marks = f->marks;
  const int32_t stamp = f->stamp;
  scalar *values = f->values;
  f->out->work += kr_row_length(&u, step);
  KR_FOR_ROW(k, &u, step) {
    const int32_t column = u.col_idx[k];
    if (__builtin_expect(marks[column] != stamp, false)) {
      if (f->job->keeps_pattern) {
        f->out->has_dropped = true;
        continue;
      }
      enter(f, column);
    }
    values[column] -= factor * values_of(&u)[k];
  }
}

static void form_row(lu *f, int32_t row) {
  const kr_host_csr *a = f->job->a;
  f->stamp++;
  f->counts[LOWER] = f->counts[UPPER] = 0;
  KR_FOR_ROW(k, a, row) {
    enter(f, a->col_idx[k]);
    f->values[a->col_idx[k]] = values_of(a)[k];
  }
  f->own[LOWER] = (int32_t)f->earlier.count;
  f->own[UPPER] = f->counts[UPPER];
  if (f->marks[f->planned[row]] != f->stamp) {
    enter(f, f->planned[row]);
  }

  f->diagonal_magnitude = 0;
  while (f->earlier.count > 0) {
    const int32_t column = kr_heap_pop(&f->earlier).index;
    const int32_t step = f->step_of[column];
    const double size = size_of(f->values[column]) * f->units[step];
    if (size > f->job->drop_tolerance) {
      f->drop_rules[LOWER].sizes[f->counts[LOWER]] = size;
      f->lists[LOWER][f->counts[LOWER]++] = column;
      f->diagonal_magnitude = kr_larger(f->diagonal_magnitude, size_of(f->values[column]));
      subtract(f, step, f->values[column]);
    } else {
      f->out->has_dropped |= size > 0;
    }
  }
}

/* The earliest of `column` and the columns whose entry has a magnitude of at least `cutoff`. */
static int32_t earliest_column(const lu *f, int32_t column, double cutoff) {
  for (int32_t k = 0; k < f->counts[UPPER]; k++) {
    const int32_t other = f->lists[UPPER][k];
    column = other < column && size_of(f->values[other]) >= cutoff ? other : column;
  }
  return column;
}

/* Pivoting early on a dense column would fill in all later rows, so that is the last resort. */
static int32_t choose_column(const lu *f, int32_t row, double *largest) {
  const int32_t planned = f->planned[row];
  const int32_t first_dense = f->job->a->rows - f->job->dense;
  double sizes[2] = {0, 0};
  int32_t columns[2] = {planned, planned};
  for (int32_t k = 0; k < f->counts[UPPER]; k++) {
    const int32_t column = f->lists[UPPER][k];
    const bool is_dense = column >= first_dense && row < first_dense;
    if (!(size_of(f->values[column]) <= sizes[is_dense])) {
      sizes[is_dense] = size_of(f->values[column]);
      columns[is_dense] = column;
    }
  }
  *largest = sizes[0] + sizes[1];
  const bool needs_dense = sizes[0] < sqrt(DBL_EPSILON) * sizes[1];
  const bool stays = size_of(f->values[planned]) >= threshold * sizes[needs_dense];
  return stays || f->job->keeps_pattern
             ? planned
             : earliest_column(f, columns[needs_dense], substitute * sizes[needs_dense]);
}

/* Records the pivot. The row that had planned to use `column` gets the planned column of `row`. */
static void take_column(lu *f, int32_t row, int32_t column) {
  f->planned[f->planner[column]] = f->planned[row];
  f->planner[f->planned[row]] = f->planner[column];
  f->step_of[column] = f->steps;
  f->out->rows[f->steps] = row;
  f->out->cols[f->steps] = column;
}

/* Perturbs a tiny pivot. A zero row gets a pivot of 1, and no entries in U. */
static scalar guard_pivot(lu *f, int32_t row, int32_t column, double largest) {
  kr_factors *out = f->out;
  const bool is_null = largest <= kr_rounding_bound(f->job, f->diagonal_magnitude);
  if (!is_null && size_of(f->values[column]) >= threshold * sqrt(DBL_EPSILON) * largest) {
    return f->values[column];
  }
  out->perturbed[out->perturbed_count++] = row;
  f->counts[UPPER] = is_null ? 0 : f->counts[UPPER];
  return is_null ? 1 : threshold * largest;
}

static kr_status store_row(lu *f, int side) {
  kr_host_csr *t = side == LOWER ? &f->out->lower : &f->out->upper;
  const scalar *inverses = values_of(&f->out->inverse_pivots);
  f->out->has_dropped |=
      kr_drop_entries(&f->drop_rules[side], f->steps, f->own[side], f->counts[side]);
  int32_t next = t->row_ptr[f->steps];
  KR_TRY(kr_csr_reserve(f->arena, t, (int64_t)next + f->counts[side]));
  for (int32_t k = 0; k < f->counts[side]; k++) {
    const int32_t column = f->lists[side][k];
    if (f->drop_rules[side].sizes[k] > 0) {
      t->col_idx[next] = column;
      values_of(t)[next++] =
          f->values[column] * inverses[side == LOWER ? f->step_of[column] : f->steps];
    }
  }
  t->row_ptr[f->steps + 1] = next;
  return KR_OK;
}

static kr_status take_step(lu *f, int32_t row, int32_t column, double largest) {
  const int32_t step = f->steps;
  take_column(f, row, column);
  const scalar pivot = guard_pivot(f, row, column, largest);
  kr_put_entry(&f->out->inverse_pivots, step, step, 1 / pivot);
  f->out->inverse_pivots.row_ptr[step + 1] = step + 1;
  f->units[step] = 1 / sqrt(size_of(pivot));
  f->values[column] = 0;
  for (int32_t k = 0; k < f->counts[UPPER]; k++) {
    f->drop_rules[UPPER].sizes[k] = size_of(f->values[f->lists[UPPER][k]]) * f->units[step];
  }
  KR_TRY(store_row(f, LOWER));
  KR_TRY(store_row(f, UPPER));
  f->steps++;
  return KR_OK;
}

/* A linearly dependent row is delayed to the end, so as not to take a column that another needs. */
static kr_status eliminate_row(lu *f, int32_t row, bool may_delay) {
  form_row(f, row);
  double largest = 0;
  const int32_t column = choose_column(f, row, &largest);
  KR_TRY(kr_check_progress(f->job, f->out->work, largest + f->diagonal_magnitude));
  f->is_delayed[row] = may_delay && largest <= kr_rounding_bound(f->job, f->diagonal_magnitude);
  return f->is_delayed[row] ? KR_OK : take_step(f, row, column, largest);
}

static kr_status start(kr_arena *scratch, lu *f) {
  const int32_t n = f->job->a->rows;
  KR_TRY(kr_factors_start(f->arena, f->job, f->out));
  KR_TRY(
      kr_csr_create(f->arena, n, n, f->job->a->reals_per_entry, f->job->expected, &f->out->lower));
  KR_TRY(kr_arena_indices(scratch, n, &f->step_of));
  KR_TRY(KR_ARENA_ALLOC(scratch, f->marks, n));
  KR_TRY(KR_ARENA_ALLOC(scratch, f->planned, n));
  KR_TRY(KR_ARENA_ALLOC(scratch, f->planner, n));
  KR_TRY(KR_ARENA_ALLOC(scratch, f->is_delayed, n));
  KR_TRY(KR_ARENA_ALLOC(scratch, f->units, n));
  KR_TRY(KR_ARENA_ALLOC(scratch, f->values, n));
  KR_TRY(KR_ARENA_ALLOC(scratch, f->earlier.items, n));
  for (int side = LOWER; side <= UPPER; side++) {
    KR_TRY(KR_ARENA_ALLOC(scratch, f->lists[side], n));
    KR_TRY(kr_drop_rule_start(scratch, f->job, &f->drop_rules[side]));
  }
  for (int32_t k = 0; k < n; k++) {
    f->planned[k] = f->planner[k] = k;
  }
  return KR_OK;
}

kr_status TYPED(kr_lu)(kr_arena *arena, const kr_elimination *job, kr_factors *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  lu f = {job, arena, .out = out};
  KR_TRY(start(&scratch, &f));
  for (int32_t row = 0; row < job->a->rows; row++) {
    KR_TRY(eliminate_row(&f, row, !job->keeps_pattern));
  }
  for (int32_t row = 0; row < job->a->rows; row++) {
    KR_TRY(f.is_delayed[row] ? eliminate_row(&f, row, false) : KR_OK);
  }
  kr_number_by_steps(&out->lower, f.step_of);
  kr_number_by_steps(&out->upper, f.step_of);
  return KR_OK;
}
