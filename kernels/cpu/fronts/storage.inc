/* Where the entries of a front and of a contribution block are. Every column pointer is to where
   the column's row 0 would be. */

static inline int sides_of(const kr_front *f) {
  return kr_sides_of(f->rules->form);
}

static inline bool is_hermitian(const kr_front *f) {
  return f->rules->form == KR_LDLH;
}

static inline bool is_halted(const kr_front *f) {
  return f->has_overflowed || kr_was_interrupted(f->tasks);
}

static inline scalar *column_of(const kr_front *f, int side, int64_t column) {
  return (scalar *)f->panel + (side * (int64_t)f->candidates + column) * f->stride;
}

/* The side that holds the transpose of this one. */
static inline int other_side(const kr_front *f, int side) {
  return sides_of(f) - 1 - side;
}

static inline scalar *extra_column(const kr_front *f, int extra) {
  return column_of(f, sides_of(f), extra);
}

/* The diagonal of |L| |D| |L^H|, in this column's real parts. */
static inline scalar *magnitudes_of(const kr_front *f) {
  return extra_column(f, KR_FRONT_PROBES);
}

static inline scalar *diagonal_of_d(const kr_front *f) {
  return extra_column(f, kr_front_extras(f->rules->form));
}

/* D[j + 1, j], which is nonzero exactly where a 2 x 2 pivot starts. */
static inline scalar *subdiagonal_of_d(const kr_front *f) {
  return diagonal_of_d(f) + f->stride;
}

static inline int64_t tile_stride(int64_t rows, int64_t column) {
  return rows - column / KR_FRONT_TILE * KR_FRONT_TILE;
}

static inline scalar *contribution_column(void *side, int32_t rows, int64_t column) {
  const int64_t tile = column / KR_FRONT_TILE;
  return (scalar *)side + kr_entries_before_tile(rows, tile) +
         column % KR_FRONT_TILE * tile_stride(rows, column) - tile * KR_FRONT_TILE;
}

static inline scalar *contribution_extra(void *values, int32_t rows, int extra) {
  return (scalar *)values + kr_contribution_entries(rows) + (int64_t)extra * rows;
}

/* A front, and where its columns from `pivots` on go. With a null `block` they stay in the panel.
 */
typedef struct target {
  const kr_front *front;
  void *const *block; /* its sides */
} target;

static inline scalar *target_column(const target *t, int side, int64_t column) {
  const kr_front *f = t->front;
  return t->block ? contribution_column(t->block[side], f->rows - f->pivots, column - f->pivots) -
                        f->pivots
                  : column_of(f, side, column);
}

/* Runs the tasks on the threads if together they touch enough entries to pay for that. */
static inline void run_tasks(const kr_front *f, int64_t count, int64_t entries, kr_task_fn task,
                             void *arguments) {
  const int64_t least_entries = 40000;
  if (entries >= least_entries) {
    kr_task_for(f->tasks, count, task, arguments);
    return;
  }
  for (int64_t index = 0; index < count; index++) {
    task(f->tasks, arguments, index);
  }
}
