/* One supernode's part of the solve of kernels/ops/supernodal.h. Columns of the factors are taken
   four at a time, and serve every right-hand side while they are in the cache. */

enum {
  FUSED = 4,
  SOLVE_BLOCK =
      128,          /* columns of a large node, whose rows below the block are shared among tasks */
  SOLVE_ROWS = 512, /* of one such task on the way up */
  SOLVE_COLUMNS = 16 /* and its columns on the way down */
};

typedef struct node_solve {
  const kr_supernodal_solve *solve;
  const kr_supernode *node;
  int side;
  bool conjugates;
  int64_t first, end; /* the block's columns */
} node_solve;

static inline scalar *slice_of(const kr_supernodal_solve *solve, const kr_supernode *node,
                               int64_t column) {
  return (scalar *)solve->work + node->slice * solve->columns + column * node->rows;
}

static inline const scalar *factor_column(const node_solve *s, int64_t column) {
  return (const scalar *)s->node->values + kr_supernode_column(s->node, s->side, column);
}

/* The rows that a block's own loop reaches. */
static inline int64_t end_of_own_rows(const node_solve *s) {
  return s->node->rows - s->end > SOLVE_ROWS && s->end - s->first > SOLVE_BLOCK / 4 ? s->end
                                                                                    : s->node->rows;
}

/* w -= L w, with `count` columns from `column` on, in the rows [top, bottom) that are below the
   diagonal. */
SPECIALIZED void forward_columns(const node_solve *s, int64_t column, int count, int64_t top,
                                 int64_t bottom) {
  const scalar *l[FUSED];
  UNROLL for (int t = 0; t < count; t++) {
    l[t] = factor_column(s, column + t);
  }
  for (int64_t rhs = 0; rhs < s->solve->columns; rhs++) {
    scalar *w = slice_of(s->solve, s->node, rhs);
    UNROLL for (int t = 0; t < count && top <= column; t++) {
      UNROLL for (int i = t + 1; i < count; i++) {
        w[column + i] -= l[t][column + i] * w[column + t];
      }
    }
    subtract_columns(l, w + column, count, kr_max(top, column + count), bottom, w);
  }
}

static void forward_block(const node_solve *s, int64_t top, int64_t bottom) {
  int64_t column = s->first;
  for (; column + FUSED <= s->end; column += FUSED) {
    forward_columns(s, column, FUSED, top, bottom);
  }
  for (; column < s->end; column++) {
    forward_columns(s, column, 1, top, bottom);
  }
}

static void forward_rows(const kr_tasks *tasks, void *arguments, int64_t chunk) {
  const node_solve *s = arguments;
  const int64_t top = s->end + chunk * SOLVE_ROWS;
  (void)tasks;
  forward_block(s, top, kr_min(top + SOLVE_ROWS, s->node->rows));
}

static void gather_right_hand_side(const kr_supernodal_solve *solve, const kr_supernode *node,
                                   int64_t rhs) {
  const kr_supernodal *factors = solve->factors;
  const scalar *x = (const scalar *)solve->x + rhs * solve->strides[0][1];
  scalar *w = slice_of(solve, node, rhs);
  for (int32_t i = 0; i < node->pivots; i++) {
    w[i] =
        (scalar)(factors->scales[0][node->indices[i]] * x[node->indices[i] * solve->strides[0][0]]);
  }
  memset(w + node->pivots, 0, (size_t)(node->rows - node->pivots) * sizeof *w);
  for (int32_t at = node->tree.first_child; at >= 0; at = factors->nodes[at].tree.next_sibling) {
    const kr_supernode *child = &factors->nodes[at];
    const scalar *from = slice_of(solve, child, rhs);
    for (int32_t i = child->pivots; i < child->rows; i++) {
      w[child->indices[i]] += from[i];
    }
  }
}

static void apply_inverse_of_d(const kr_supernode *node, scalar *w) {
  const scalar(*inverse)[3] = node->values;
  scalar before = 0;
  for (int32_t i = 0; i < node->pivots; i++) {
    const scalar own = w[i];
    w[i] = inverse[i][0] * before + inverse[i][1] * own +
           (i + 1 < node->pivots ? inverse[i][2] * w[i + 1] : 0);
    before = own;
  }
}

static void forward(const kr_tasks *tasks, void *arguments, int64_t index) {
  const kr_supernodal_solve *solve = arguments;
  const kr_supernode *node = &solve->factors->nodes[index];
  node_solve s = {.solve = solve, .node = node};
  for (int64_t rhs = 0; rhs < solve->columns; rhs++) {
    gather_right_hand_side(solve, node, rhs);
  }
  for (; s.first < node->pivots; s.first = s.end) {
    s.end = kr_min(s.first + SOLVE_BLOCK, node->pivots);
    const int64_t own = end_of_own_rows(&s);
    forward_block(&s, s.first, own);
    if (own < node->rows) {
      kr_task_for(tasks, kr_divide_up(node->rows - own, SOLVE_ROWS), forward_rows, &s);
    }
  }
  for (int64_t rhs = 0; rhs < solve->columns; rhs++) {
    apply_inverse_of_d(node, slice_of(solve, node, rhs));
  }
}

/* From the sums of l's parts times the real parts of w, and times its imaginary parts. */
static inline scalar total_of(const pack by_part[REALS], bool conjugates) {
  real parts[2] = {0, 0};
  UNROLL for (int i = 0; i < PACK_REALS; i += REALS) {
    parts[0] += by_part[0][i];
    if (REALS == 2) {
      const real sign = conjugates ? -1 : 1;
      parts[0] -= sign * by_part[REALS - 1][i + REALS - 1];
      parts[1] += by_part[REALS - 1][i] + sign * by_part[0][i + REALS - 1];
    }
  }
  scalar total;
  memcpy(&total, parts, sizeof total);
  return total;
}

/* w -= U w, in `count` rows from `row` on, with the columns [left, right) that are past the
   diagonal. */
SPECIALIZED void backward_rows(const node_solve *s, int64_t row, int count, int64_t left,
                               int64_t right) {
  const scalar *u[FUSED];
  UNROLL for (int t = 0; t < count; t++) {
    u[t] = factor_column(s, row + t);
  }
  for (int64_t rhs = 0; rhs < s->solve->columns; rhs++) {
    scalar *w = slice_of(s->solve, s->node, rhs);
    pack sums[FUSED][REALS] = {0};
    int64_t i = kr_max(left, row + count);
    for (; i + PACK_SCALARS <= right; i += PACK_SCALARS) {
      const pack known = load((const real *)(w + i));
      UNROLL for (int k = 0; k < count * REALS; k++) {
        sums[k / REALS][k % REALS] += load((const real *)(u[k / REALS] + i)) *
                                      (REALS == 2 ? spread(known, k % REALS) : known);
      }
    }
    UNROLL for (int t = count - 1; t >= 0; t--) {
      scalar sum = total_of(sums[t], s->conjugates);
      for (int64_t j = i; j < right; j++) {
        sum += conjugate_if(s->conjugates, u[t][j]) * w[j];
      }
      UNROLL for (int j = t + 1; j < count && left <= row; j++) {
        sum += conjugate_if(s->conjugates, u[t][row + j]) * w[row + j];
      }
      w[row + t] -= sum;
    }
  }
}

static void backward_block(const node_solve *s, int64_t first, int64_t end, int64_t left,
                           int64_t right) {
  for (; (end - first) % FUSED != 0; end--) {
    backward_rows(s, end - 1, 1, left, right);
  }
  for (; end > first; end -= FUSED) {
    backward_rows(s, end - FUSED, FUSED, left, right);
  }
}

static void backward_group(const kr_tasks *tasks, void *arguments, int64_t group) {
  const node_solve *s = arguments;
  const int64_t first = s->first + group * SOLVE_COLUMNS;
  (void)tasks;
  backward_block(s, first, kr_min(first + SOLVE_COLUMNS, s->end), s->end, s->node->rows);
}

static void backward(const kr_tasks *tasks, void *arguments, int64_t index) {
  const kr_supernodal_solve *solve = arguments;
  const kr_supernodal *factors = solve->factors;
  const kr_supernode *node = &factors->nodes[index];
  node_solve s = {solve, node, kr_sides_of(factors->form) - 1, factors->form == KR_LDLH,
                  .end = node->pivots};
  const int32_t *indices = node->indices + (int64_t)s.side * node->rows;
  for (int64_t rhs = 0; rhs < solve->columns && node->tree.parent >= 0; rhs++) {
    const scalar *from = slice_of(solve, &factors->nodes[node->tree.parent], rhs);
    scalar *w = slice_of(solve, node, rhs);
    for (int32_t i = node->pivots; i < node->rows; i++) {
      w[i] = from[indices[i]];
    }
  }
  for (; s.end > 0; s.end = s.first) {
    s.first = (s.end - 1) / SOLVE_BLOCK * SOLVE_BLOCK;
    const int64_t own = end_of_own_rows(&s);
    if (own < node->rows) {
      kr_task_for(tasks, kr_divide_up(s.end - s.first, SOLVE_COLUMNS), backward_group, &s);
    }
    backward_block(&s, s.first, s.end, s.first, own);
  }
  for (int64_t rhs = 0; rhs < solve->columns; rhs++) {
    const scalar *w = slice_of(solve, node, rhs);
    scalar *y = (scalar *)solve->y + rhs * solve->strides[1][1];
    for (int32_t i = 0; i < node->pivots; i++) {
      y[indices[i] * solve->strides[1][0]] = (scalar)(factors->scales[1][indices[i]] * w[i]);
    }
  }
}
