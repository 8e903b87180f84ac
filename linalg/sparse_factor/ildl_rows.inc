/* The arithmetic of ildl.c: forming a row of the Schur complement, and eliminating a pivot. */

enum {
  MOST_AT_ONCE = 4, /* updates that one loop applies */
  PROBES = 4        /* random vectors that estimate the rounding error */
};

/* Subtracts `weight` times row `step` of U from a later row. */
typedef struct update {
  scalar weight;
  int32_t step;
} update;

/* What earlier steps have accumulated for a row that is not yet eliminated. */
typedef struct pending {
  update *updates;
  int32_t count, capacity;
  double diagonal_magnitude;   /* of |L| |D| |L^H|, with 2 x 2 pivots bounded by diagonals */
  scalar error_probes[PROBES]; /* see rounding_bound */
} pending;

typedef struct row {
  int32_t index;
  scalar diagonal;
  int32_t *list, count, own; /* the off-diagonal columns, of which the first `own` are in A */
  scalar *values;            /* by column; valid where `marks` equals `stamp` */
  int32_t *marks, stamp;
} row;

typedef struct ldl {
  const kr_elimination *job;
  kr_arena *arena, *scratch;
  kr_factors *out;
  int32_t steps;
  int32_t *step_of;   /* by row of A; -1 until it is eliminated */
  int32_t *live;      /* by step: earlier entries in that row of U are in eliminated columns */
  int32_t *supernode; /* by step: the first of a run of rows of U with the same trailing columns */
  pending *pendings;
  row rows[2];
  kr_drop_rule drop_rule;
} ldl;

/* Bounds the rounding error in a row of the Schur complement. The row's diagonal is v^H A v, where
   v is its column of U^-1, so the error e_i of each earlier row contributes |v_i|^2 e_i. Each probe
   is the dot product of v with random multiples of sqrt(e_i), so the probes' mean square estimates
   that sum. After any dropping, v may be huge and meaningless, so the probes are ignored. */
static double rounding_bound(const ldl *f, const row *r) {
  const double roundings = 16;
  const pending *p = &f->pendings[r->index];
  double squares = 0;
  for (int k = 0; !f->out->has_dropped && k < PROBES; k++) {
    squares += size_of(p->error_probes[k]) * size_of(p->error_probes[k]);
  }
  return kr_larger(kr_rounding_bound(f->job, p->diagonal_magnitude),
                   roundings * DBL_EPSILON * squares / PROBES);
}

/* Adds a pivot row's own error to its probes, and propagates them through its row of U. */
static void propagate_error_probes(ldl *f, int32_t step, const pending *from) {
  const kr_host_csr *u = &f->out->upper;
  const double size = sqrt(1 + from->diagonal_magnitude);
  scalar error_probes[PROBES];
  for (int i = 0; i < PROBES; i++) {
    const double draw = kr_random_at((uint64_t)i, step);
    error_probes[i] = from->error_probes[i] + 2 * size * draw;
  }
  KR_FOR_ROW(k, u, step) {
    for (int i = 0; i < PROBES; i++) {
      f->pendings[u->col_idx[k]].error_probes[i] -= values_of(u)[k] * error_probes[i];
    }
  }
}

static scalar value_in(const row *r, int32_t column) {
  return r->marks[column] == r->stamp ? r->values[column] : 0;
}

static void enter(row *r, int32_t column, scalar value) {
  r->marks[column] = r->stamp;
  r->values[column] = value;
  r->list[r->count++] = column;
}

/* Moves entry k, whose column is eliminated, before the live entries, which keep their order. */
static void retire(ldl *f, int32_t step, int32_t k) {
  const kr_host_csr *u = &f->out->upper;
  const int32_t column = u->col_idx[k];
  const scalar value = values_of(u)[k];
  for (const int32_t first = f->live[step]++; k > first; k--) {
    u->col_idx[k] = u->col_idx[k - 1];
    values_of(u)[k] = values_of(u)[k - 1];
  }
  u->col_idx[k] = column;
  values_of(u)[k] = value;
}

static int32_t live_length(const ldl *f, int32_t step) {
  return f->out->upper.row_ptr[step + 1] - f->live[step];
}

/* Applies `count` pending updates from rows of one supernode with the same live columns. */
static inline __attribute__((always_inline)) void apply_update(ldl *f, const update *updates,
                                                               int count, row *r) {
  const int32_t *columns = f->out->upper.col_idx + f->live[updates->step];
  const int32_t length = live_length(f, updates->step);
  const scalar *entries[MOST_AT_ONCE];
  scalar weights[MOST_AT_ONCE];
  for (int d = 0; d < count; d++) {
    entries[d] = values_of(&f->out->upper) + f->live[updates[d].step];
    weights[d] = updates[d].weight;
  }
  const int32_t *marks = r->marks;
  const int32_t stamp = r->stamp;
  scalar *values = r->values;
  f->out->work += (double)length * count;

  for (int32_t k = 0; k < length; k++) {
    const int32_t column = columns[k];
    scalar sum = weights[0] * entries[0][k];
#pragma GCC unroll 4
    for (int d = 1; d < count; d++) {
      sum += weights[d] * entries[d][k];
    }
    if (__builtin_expect(marks[column] == stamp, true)) {
      values[column] -= sum;
    } else if (f->step_of[column] >= 0) {
      for (int d = 0; d < count; d++) {
        retire(f, updates[d].step, (int32_t)(entries[d] + k - values_of(&f->out->upper)));
      }
    } else if (f->job->keeps_pattern) {
      f->out->has_dropped = true;
    } else {
      enter(r, column, -sum);
    }
  }
}

static void skip_eliminated(ldl *f, int32_t step) {
  while (f->step_of[f->out->upper.col_idx[f->live[step]]] >= 0) {
    f->live[step]++;
  }
}

/* Within a supernode the sets of live columns are nested, so equal lengths mean equal columns. */
static void apply_pending_updates(ldl *f, const pending *p, row *r) {
  if (p->count == 0) { /* `updates` is then null */
    return;
  }
  for (const update *first = p->updates, *end = first + p->count; first < end;) {
    skip_eliminated(f, first->step);
    int count = 1;
    for (; count < MOST_AT_ONCE && first + count < end &&
           f->supernode[first[count].step] == f->supernode[first->step];
         count++) {
      skip_eliminated(f, first[count].step);
      if (live_length(f, first[count].step) != live_length(f, first->step)) {
        break;
      }
    }
    if (count == MOST_AT_ONCE) {
      apply_update(f, first, MOST_AT_ONCE, r);
    } else if (count >= 2) {
      count = 2;
      apply_update(f, first, 2, r);
    } else {
      apply_update(f, first, 1, r);
    }
    first += count;
  }
}

/* Forms a row of the Schur complement without eliminating it, so that a pivot can be tested. */
static void form_row(ldl *f, int32_t index, row *r) {
  const kr_host_csr *a = f->job->a;
  r->index = index;
  r->count = 0;
  r->marks[index] = ++r->stamp;
  r->values[index] = f->job->shift;
  KR_FOR_ROW(k, a, index) {
    if (a->col_idx[k] == index) {
      r->values[index] += values_of(a)[k];
    } else if (f->step_of[a->col_idx[k]] < 0) {
      enter(r, a->col_idx[k], values_of(a)[k]);
    }
  }
  r->own = r->count;
  apply_pending_updates(f, &f->pendings[index], r);
  r->diagonal = f->job->is_hermitian ? creal(r->values[index]) : r->values[index];
}

static kr_status queue_update(ldl *f, int32_t column, update d) {
  pending *p = &f->pendings[column];
  if (p->count == p->capacity) {
    p->capacity = (int32_t)kr_min(2 * (int64_t)p->capacity + 8, f->job->a->rows);
    KR_TRY(kr_arena_resize(f->scratch, p->capacity, sizeof d, (void **)&p->updates));
  }
  p->updates[p->count++] = d;
  return KR_OK;
}

/* Whether the new row of U has the previous row's columns, apart from its own pivot's column. */
static bool continues_supernode(const ldl *f, int32_t step, int32_t index) {
  const kr_host_csr *u = &f->out->upper;
  if (step == 0) {
    return false;
  }
  const int32_t *before = u->col_idx + f->live[step - 1];
  const int32_t length = kr_row_length(u, step);
  const bool leads = live_length(f, step - 1) == length + 1 && before[0] == index;
  return (leads || live_length(f, step - 1) == length) &&
         memcmp(before + leads, u->col_idx + u->row_ptr[step], (size_t)length * sizeof *before) ==
             0;
}

/* Supernodes need sorted columns. Sorting pays only for long rows, and without dropping. */
static void sort_for_supernodes(const ldl *f, row *r) {
  const int32_t shortest = 12;
  const int32_t sparsest = 8; /* up to this span per entry, scanning the marks beats sorting */
  if (r->count < shortest || f->job->drop_tolerance > 0 || f->job->keeps_pattern) {
    return;
  }
  int32_t low = INT32_MAX;
  int32_t high = 0;
  for (int32_t k = 0; k < r->count; k++) {
    low = r->list[k] < low ? r->list[k] : low;
    high = r->list[k] > high ? r->list[k] : high;
  }
  if ((high - low) / sparsest > r->count) {
    kr_sort_indices(r->list, r->count);
    return;
  }
  for (int32_t column = low, k = 0; column <= high; column++) {
    r->list[k] = column;
    k += r->marks[column] == r->stamp && column != r->index;
  }
}

/* Eliminates `r`. Its row of U is factors[0] rows[0] + factors[1] rows[1], over the columns of
   rows[0] that the drop rule has kept. */
static kr_status take_step(ldl *f, const row *r, const row *const rows[2],
                           const scalar factors[2]) {
  kr_host_csr *u = &f->out->upper;
  const int32_t step = f->steps++;
  const double coupling = rows[1] ? size_of(value_in(rows[0], rows[1]->index)) : 0;
  int32_t next = f->live[step] = u->row_ptr[step];
  KR_TRY(kr_csr_reserve(f->arena, u, (int64_t)next + rows[0]->count));
  for (int32_t k = 0; k < rows[0]->count; k++) {
    if (f->drop_rule.sizes[k] == 0) {
      continue;
    }
    const int32_t column = rows[0]->list[k];
    const scalar own = value_in(r, column);
    const scalar entry = factors[0] * rows[0]->values[column] +
                         (rows[1] ? factors[1] * value_in(rows[1], column) : 0);
    u->col_idx[next] = column;
    values_of(u)[next++] = entry;
    f->pendings[column].diagonal_magnitude +=
        (size_of(own) + coupling * size_of(entry)) * size_of(entry);
    KR_TRY(own != 0
               ? queue_update(f, column, (update){conjugate_if(f->job->is_hermitian, own), step})
               : KR_OK);
  }
  u->row_ptr[step + 1] = next;
  if (!f->out->has_dropped) {
    propagate_error_probes(f, step, &f->pendings[r->index]);
  }
  f->supernode[step] = continues_supernode(f, step, r->index) ? f->supernode[step - 1] : step;
  f->out->rows[step] = f->out->cols[step] = r->index;
  f->step_of[r->index] = step;
  kr_arena_drop(f->scratch, f->pendings[r->index].updates);
  return KR_OK;
}

/* Stores the next diagonal block of D^-1, which is given in row-major order. */
static void store_inverse(ldl *f, int32_t size, const scalar *block) {
  kr_host_csr *d = &f->out->inverse_pivots;
  int32_t next = d->row_ptr[f->steps];
  for (int32_t i = 0; i < size; i++) {
    for (int32_t j = 0; j < size; j++) {
      kr_put_entry(d, next++, f->steps + j, block[i * size + j]);
    }
    d->row_ptr[f->steps + i + 1] = next;
  }
}

static void count_sign(kr_factors *out, double value) {
  out->positive += value > 0;
  out->negative += value < 0;
}

static kr_status eliminate_one(ldl *f, row *r) {
  sort_for_supernodes(f, r);
  const double unit = 1 / sqrt(size_of(r->diagonal));
  for (int32_t k = 0; k < r->count; k++) {
    f->drop_rule.sizes[k] = size_of(r->values[r->list[k]]) * unit;
  }
  f->out->has_dropped |= kr_drop_entries(&f->drop_rule, f->steps, r->own, r->count);

  const scalar inverse = 1 / r->diagonal;
  store_inverse(f, 1, (const scalar[]){f->job->is_absolute ? size_of(inverse) : inverse});
  return take_step(f, r, (const row *[]){r, NULL}, (const scalar[]){inverse, 0});
}

/* A 2 x 2 pivot [a, b; c, d]. */
typedef struct block {
  scalar a, b, c, d, determinant;
} block;

static block block_of(const ldl *f, const row *first, const row *second) {
  const scalar b = value_in(first, second->index);
  const scalar c = conjugate_if(f->job->is_hermitian, b);
  return (block){first->diagonal, b, c, second->diagonal,
                 first->diagonal * second->diagonal - b * c};
}

/* For a Hermitian D, |D| = (D^2 + |det| I) / sqrt(trace D^2 + 2 |det|), and its determinant is
   |det|. */
static void store_absolute_inverse(ldl *f, const block *p) {
  const double size = size_of(p->determinant);
  const scalar first = p->a * p->a + p->b * p->c + size;
  const scalar second = p->d * p->d + p->b * p->c + size;
  const scalar trace = p->a + p->d;
  const double unit = 1 / (size * sqrt(creal(first + second)));
  store_inverse(
      f, 2,
      (const scalar[]){unit * second, -unit * trace * p->b, -unit * trace * p->c, unit * first});
}

static kr_status eliminate_two(ldl *f, row *first, const row *second) {
  const block p = block_of(f, first, second);
  const scalar inverse[] = {p.d / p.determinant, -p.b / p.determinant, -p.c / p.determinant,
                            p.a / p.determinant};
  for (int32_t k = 0; k < second->count; k++) {
    if (first->marks[second->list[k]] != first->stamp) {
      enter(first, second->list[k], 0);
    }
  }
  sort_for_supernodes(f, first);
  const double unit = sqrt((size_of(p.a) + size_of(p.b) + size_of(p.d)) / size_of(p.determinant));
  for (int32_t k = 0; k < first->count; k++) {
    const int32_t column = first->list[k];
    const double size =
        kr_larger(size_of(first->values[column]), size_of(value_in(second, column)));
    f->drop_rule.sizes[k] = column == second->index ? 0 : size * unit;
  }
  const int32_t own = (first->own + second->own) / 2;
  f->out->has_dropped |= kr_drop_entries(&f->drop_rule, f->steps, own, first->count);
  kr_drop_entries(&f->drop_rule, f->steps + 1, own, first->count); /* the second row's fill */

  count_sign(f->out, creal(p.determinant) < 0 ? 1 : creal(p.a));
  count_sign(f->out, creal(p.determinant) < 0 ? -1 : creal(p.a));
  if (f->job->is_absolute) {
    store_absolute_inverse(f, &p);
  } else {
    store_inverse(f, 2, inverse);
  }
  const row *const both[] = {first, second};
  KR_TRY(take_step(f, first, both, inverse));
  return take_step(f, second, both, inverse + 2);
}
