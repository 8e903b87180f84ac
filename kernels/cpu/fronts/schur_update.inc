/* Subtracting L D U from later columns, in tiles of a fixed size, each of which is a task. */

/* The rows of a task. An update of one or two tiles of columns needs shorter tasks to have many. */
enum { TASK_ROWS = 1024, SHORT_TASK_ROWS = 384 };

/* Columns [first, end) lose the terms of pivots [first_pivot, end_pivot). */
typedef struct update {
  target target;
  int64_t first, end, first_pivot, end_pivot;
  int64_t origin;        /* tiles start at this column, plus multiples of KR_FRONT_TILE */
  int64_t tiles, chunks; /* of columns, and of each tile's rows */
  int64_t chunk_rows;
} update;

/* Row `pivot` of D U, in columns [first, end); for side 1, of D L^T. */
static inline void form_weights(const kr_front *f, int side, int64_t pivot, int64_t first,
                                int64_t end, scalar *restrict weights) {
  const bool conjugates = is_hermitian(f);
  const scalar *own = column_of(f, other_side(f, side), pivot);
  const scalar *below = subdiagonal_of_d(f);
  const scalar diagonal = diagonal_of_d(f)[pivot];
  for (int64_t i = first; i < end; i++) {
    weights[i - first] = diagonal * conjugate_if(conjugates, own[i]);
  }
  const bool is_second = pivot > 0 && below[pivot - 1] != 0;
  if (is_second || below[pivot] != 0) {
    const scalar coupling = is_second ? below[pivot - 1] : conjugate_if(conjugates, below[pivot]);
    const scalar *partner = is_second ? own - f->stride : own + f->stride;
    for (int64_t i = first; i < end; i++) {
      weights[i - first] += coupling * conjugate_if(conjugates, partner[i]);
    }
  }
}

static product part_of(const product *p, int64_t row, int64_t rows, int64_t column,
                       int64_t columns) {
  return (product){rows,        columns,       p->depth,
                   p->a + row,  p->w + column, p->c + row + column * p->c_stride,
                   p->a_stride, p->w_stride,   p->c_stride};
}

/* For a product whose first row is on the diagonal. Halving leaves little work above it. */
// NOLINTNEXTLINE(misc-no-recursion): it halves the columns.
static void subtract_trapezoid(const product *p, bool may_use_blas) {
  if (p->columns <= SQUARE_ROWS) {
    subtract_product(p, may_use_blas);
    return;
  }
  const int64_t half = SQUARE_ROWS * kr_divide_up(p->columns / 2, SQUARE_ROWS);
  const int64_t top = p->rows < 2 * p->columns ? half : p->columns;
  const product left = part_of(p, 0, half, 0, half);
  const product between = part_of(p, half, (top == half ? p->rows : top) - half, 0, half);
  const product right = part_of(p, half, between.rows, half, p->columns - half);
  subtract_trapezoid(&left, may_use_blas);
  subtract_product(&between, may_use_blas);
  subtract_trapezoid(&right, may_use_blas);
  if (top > half) {
    const product below = part_of(p, top, p->rows - top, 0, p->columns);
    subtract_product(&below, may_use_blas);
  }
}

/* A contribution block's tile is cleared here, just before it is used. */
static void update_tile(const kr_tasks *tasks, void *arguments, int64_t index) {
  const update *u = arguments;
  const kr_front *f = u->target.front;
  const int side = (int)(index % sides_of(f));
  const int64_t chunk = index / sides_of(f) % u->chunks;
  const int64_t tile_start = u->origin + index / sides_of(f) / u->chunks * KR_FRONT_TILE;
  const int64_t first = kr_max(tile_start, u->first);
  const int64_t end = kr_min(tile_start + KR_FRONT_TILE, u->end);
  const int64_t top = first + chunk * u->chunk_rows;
  if (top >= f->rows || (u->tiles * u->chunks > 1 && kr_is_interrupted(tasks))) {
    return;
  }

  scalar *weights =
      (scalar *)f->rules->work + (int64_t)kr_task_thread(tasks) * KR_FRONT_TILE * KR_FRONT_DEPTH;
  product p = {kr_min(u->chunk_rows, f->rows - top),
               end - first,
               .w = weights,
               .c = target_column(&u->target, side, first) + top,
               .a_stride = f->stride,
               .w_stride = end - first,
               .c_stride = u->target.block ? f->rows - tile_start : f->stride};
  for (int64_t j = 0; u->target.block && j < p.columns; j++) {
    const int64_t skipped = chunk == 0 ? kr_max(0, j - SQUARE_ROWS) : 0;
    memset(p.c + j * p.c_stride + skipped, 0, (size_t)(p.rows - skipped) * sizeof(scalar));
  }
  for (int64_t pivot = u->first_pivot; pivot < u->end_pivot; pivot += p.depth) {
    const int64_t left = u->end_pivot - pivot;
    p.depth = kr_divide_up(left, kr_divide_up(left, KR_FRONT_DEPTH));
    p.a = column_of(f, side, pivot) + top;
    for (int64_t k = 0; k < p.depth; k++) {
      form_weights(f, side, pivot + k, first, end, weights + k * p.w_stride);
    }
    (chunk == 0 ? subtract_trapezoid : subtract_product)(&p, f->rules->uses_blas);
  }
}

static void update_columns(target t, int64_t first, int64_t end, int64_t first_pivot,
                           int64_t end_pivot) {
  const kr_front *f = t.front;
  if (first >= end || (first_pivot == end_pivot && !t.block)) {
    return;
  }
  update u = {t,         first,
              end,       first_pivot,
              end_pivot, .origin = first - (t.block ? (first - f->pivots) % KR_FRONT_TILE : 0)};
  u.tiles = kr_divide_up(end - u.origin, KR_FRONT_TILE);
  u.chunk_rows = u.tiles <= 2 && !t.block ? SHORT_TASK_ROWS : TASK_ROWS;
  u.chunks = kr_divide_up(f->rows - first, u.chunk_rows);
  const int64_t depth_of_one_pass = 8; /* so many multiply-adds take as long as touching an entry */
  const int64_t passes = kr_divide_up(end_pivot - first_pivot, depth_of_one_pass);
  run_tasks(f, u.tiles * u.chunks * sides_of(f), (end - first) * (f->rows - first) * passes,
            update_tile, &u);
}

typedef struct packing {
  const kr_front *front;
  int side;
  scalar *out;
} packing;

static void pack_group(const kr_tasks *tasks, void *arguments, int64_t group) {
  const packing *p = arguments;
  const kr_front *f = p->front;
  const int64_t left = f->rows - f->pivots;
  (void)tasks;
  for (int64_t j = group * GROUP_COLUMNS; j < kr_min((group + 1) * GROUP_COLUMNS, f->pivots); j++) {
    memcpy(p->out + j * left, column_of(f, p->side, j) + f->pivots, (size_t)left * sizeof(scalar));
    form_weights(f, p->side, j, f->pivots, f->rows, p->out + (f->pivots + j) * left);
  }
}

static void pack_operands(kr_front *f, int side, void *out) {
  run_tasks(f, kr_divide_up(f->pivots, GROUP_COLUMNS), (int64_t)f->rows * f->pivots, pack_group,
            &(packing){f, side, out});
}
