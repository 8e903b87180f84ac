/* The blocked factorisation of a front's candidates, and what it leaves behind. */

static void eliminate_in_blocks(kr_front *f, int32_t end, int32_t width);

/* Factors the candidates before `stop`, in narrower windows than `width`. */
// NOLINTNEXTLINE(misc-no-recursion): the windows narrow.
static void eliminate_block(kr_front *f, int32_t stop, int32_t width) {
  const int32_t narrowing = 5;
  if (width > LEAST_WINDOW && stop - f->pivots > LEAST_WINDOW) {
    eliminate_in_blocks(
        f, stop,
        (int32_t)kr_max(LEAST_WINDOW, (int64_t)width / narrowing / LEAST_WINDOW * LEAST_WINDOW));
  } else {
    eliminate_in_window(f, stop, false);
  }
}

/* Look-ahead: a window is factored while the window before it still updates the columns behind.
   That update reads only rows from `stop` on, and pivoting exchanges only rows before it. */
typedef struct look_ahead {
  kr_front *front;
  kr_front before; /* a copy, with three quarters of the threads */
  int32_t first_pivot, stop, end;
} look_ahead;

static void factor_or_update(const kr_tasks *tasks, void *arguments, int64_t index) {
  const look_ahead *l = arguments;
  (void)tasks;
  if (index == 0) {
    eliminate_block(l->front, l->stop, KR_FRONT_DEPTH);
  } else {
    update_columns((target){&l->before, NULL}, l->stop, l->end, l->first_pivot, l->before.pivots);
  }
}

/* The columns from `*stop` on still lack the pivots from `*first_pivot` on. This factors the next
   window, and moves both on. Candidates that have failed stay in the window. */
static void eliminate_ahead(kr_front *f, int32_t untried, int32_t end, int32_t *first_pivot,
                            int32_t *stop) {
  const kr_tasks fewer = {f->tasks->threads - f->tasks->threads / 4, f->tasks->interrupt};
  look_ahead l = {f, *f, *first_pivot, (int32_t)kr_min(f->pivots + KR_FRONT_DEPTH, untried), end};
  l.before.tasks = &fewer;
  update_columns((target){f, NULL}, *stop, l.stop, *first_pivot, f->pivots);
  kr_task_for(f->tasks, 2, factor_or_update, &l);
  *first_pivot = l.before.pivots;
  *stop = l.stop;
}

/* Eliminates what it can of the candidates before `end`, in windows of `width`. Each is factored,
   and then updates the rest by a matrix product. A candidate that fails moves to the end, behind
   those that have not been tried. */
// NOLINTNEXTLINE(misc-no-recursion): the windows narrow.
static void eliminate_in_blocks(kr_front *f, int32_t end, int32_t width) {
  const int32_t few_failures = KR_FRONT_DEPTH / 8;
  for (int32_t untried = end; f->pivots < untried && !is_halted(f);) {
    int32_t first = f->pivots;
    int32_t stop = (int32_t)kr_min((int64_t)first + width, untried);
    eliminate_block(f, stop, width);
    while (untried - stop > KR_FRONT_DEPTH && stop - f->pivots <= few_failures && !is_halted(f)) {
      eliminate_ahead(f, untried, end, &first, &stop);
    }
    update_columns((target){f, NULL}, stop, end, first, f->pivots);

    const int32_t failed = stop - f->pivots;
    for (int32_t k = 0; k < kr_min(failed, untried - stop); k++) {
      swap_candidates(f, f->pivots + k, untried - 1 - k);
    }
    untried -= failed;
  }
}

/* Later pivots change the candidates that failed, so those are tried again: in blocks while that
   gains much, and then all in one window, where any two may pair. */
static void factor(kr_front *f) {
  for (int32_t slot = 0; slot < f->candidates; slot++) {
    f->order[0][slot] = f->order[sides_of(f) - 1][slot] = slot;
  }
  for (int32_t left = f->candidates; left > LEAST_WINDOW;) {
    eliminate_in_blocks(f, f->candidates, KR_FRONT_DEPTH);
    const int32_t still_left = f->candidates - f->pivots;
    left = still_left < left - left / 8 ? still_left : 0;
  }
  eliminate_in_window(f, f->candidates, false);
  if (f->rows == f->candidates) {
    eliminate_in_window(f, f->candidates, true);
    f->has_overflowed |= f->pivots < f->rows; /* only a NaN can fail there */
  }
}

/* For a Hermitian D, |D| = (D^2 + |det| I) / sqrt(trace D^2 + 2 |det|), and its determinant is
   |det|. */
static block absolute_block(const kr_front *f, block p) {
  const real size = (real)size_of(p.determinant);
  const scalar first = p.a * p.a + p.b * p.c + size;
  const scalar second = p.d * p.d + p.b * p.c + size;
  const real unit = (real)(1 / sqrt((double)__real__(first + second)));
  block absolute = block_of(f, unit * first, unit * (p.a + p.d) * p.b, unit * second);
  absolute.determinant = size;
  return absolute;
}

static void store_inverse_of_d(const kr_front *f, scalar (*rows)[3]) {
  const scalar *d = diagonal_of_d(f);
  memset(rows, 0, (size_t)f->pivots * sizeof *rows);
  for (int32_t j = 0; j < f->pivots; j++) {
    if (subdiagonal_of_d(f)[j] == 0) {
      rows[j][1] = f->rules->is_absolute ? (real)(1 / size_of(d[j])) : 1 / d[j];
      continue;
    }
    block p = block_of(f, d[j], subdiagonal_of_d(f)[j], d[j + 1]);
    p = f->rules->is_absolute ? absolute_block(f, p) : p;
    rows[j][1] = p.d / p.determinant;
    rows[j][2] = -p.c / p.determinant;
    rows[++j][0] = -p.b / p.determinant;
    rows[j][1] = p.a / p.determinant;
  }
}

/* A delayed pivot's column comes from the panel, and any other gets the children's parts. */
static void contribute_group(const kr_tasks *tasks, void *arguments, int64_t group) {
  const target *t = arguments;
  const kr_front *f = t->front;
  const int64_t first = f->pivots + group * GROUP_COLUMNS;
  const int64_t end = kr_min(first + GROUP_COLUMNS, f->rows);
  (void)tasks;
  for (int64_t j = first; j < kr_min(end, f->candidates); j++) {
    for (int side = 0; side < sides_of(f); side++) {
      memcpy(target_column(t, side, j) + j, column_of(f, side, j) + j,
             (size_t)(f->rows - j) * sizeof(scalar));
    }
  }
  if (end > f->candidates) {
    extend_add(t, kr_max(first, f->candidates), end);
  }
}

static void contribute(kr_front *f, bool is_updated, void *const sides[2]) {
  const int32_t left = f->rows - f->pivots;
  target t = {f, sides};
  if (!is_updated) {
    update_columns(t, f->candidates, f->rows, 0, f->pivots);
  }
  run_tasks(f, kr_divide_up(left, GROUP_COLUMNS), (int64_t)left * left / 2, contribute_group, &t);
  for (int extra = 0; left > 0 && extra < kr_front_extras(f->rules->form); extra++) {
    memcpy(contribution_extra(sides[0], left, extra), extra_column(f, extra) + f->pivots,
           (size_t)left * sizeof(scalar));
  }
}

typedef struct storing {
  const kr_front *front;
  const kr_supernode *node;
} storing;

static void store_group(const kr_tasks *tasks, void *arguments, int64_t group) {
  const storing *s = arguments;
  const kr_front *f = s->front;
  (void)tasks;
  for (int64_t j = group * GROUP_COLUMNS; j < kr_min((group + 1) * GROUP_COLUMNS, f->pivots); j++) {
    for (int side = 0; side < sides_of(f); side++) {
      memcpy((scalar *)s->node->values + kr_supernode_column(s->node, side, j) + j + 1,
             column_of(f, side, j) + j + 1, (size_t)(f->rows - j - 1) * sizeof(scalar));
    }
  }
}

static void store_factors(kr_front *f, const kr_supernode *node) {
  store_inverse_of_d(f, node->values);
  run_tasks(f, kr_divide_up(f->pivots, GROUP_COLUMNS), (int64_t)f->rows * f->pivots, store_group,
            &(storing){f, node});
}
