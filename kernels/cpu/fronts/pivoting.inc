/* Threshold pivoting within a *window* of candidates, whose columns are all up to date.

   A pivot is stable if it bounds L, as in Duff and Reid's test. In a symmetric matrix it is also
   stable if it adds nothing large to the Schur complement, as in Bunch and Kaufman's. Every pivot
   of a definite matrix passes the second test, so that is factored as by Cholesky, with no
   interchanges. */

static const double threshold = 0.01; /* no entry of L exceeds its inverse */
static const double max_update = 4;   /* in a matrix whose entries are at most about 1 */

enum { LEAST_WINDOW = 8 }; /* its columns are updated after every pivot */

typedef struct window {
  kr_front *front;
  int32_t end;

  /* Nothing can be delayed, and no pivot has passed, so rounding errors are ignored. */
  bool is_last;
} window;

/* Of the matrix that remains. For a symmetric one, only its magnitude is right above the diagonal.
 */
static inline scalar *entry_at(const kr_front *f, int32_t row, int32_t column) {
  return row >= column ? column_of(f, 0, column) + row
                       : column_of(f, other_side(f, 0), row) + column;
}

/* Exchanges two candidates' rows and also their columns. */
static void swap_candidates(kr_front *f, int32_t a, int32_t b) {
  if (a == b) {
    return;
  }
  const int32_t low = (int32_t)kr_min(a, b);
  const int32_t high = (int32_t)kr_max(a, b);
  for (int side = 0; side < sides_of(f); side++) {
    scalar *first = column_of(f, side, low);
    scalar *second = column_of(f, side, high);
    for (int32_t j = 0; j < low; j++) {
      swap_scalars(column_of(f, side, j) + low, column_of(f, side, j) + high, false);
    }
    for (int32_t i = low + 1; i < high; i++) {
      swap_scalars(first + i, column_of(f, other_side(f, side), i) + high, is_hermitian(f));
    }
    for (int32_t i = high + 1; i < f->rows; i++) {
      swap_scalars(first + i, second + i, false);
    }
    const int32_t slot = f->order[side][low];
    f->order[side][low] = f->order[side][high];
    f->order[side][high] = slot;
  }
  swap_scalars(entry_at(f, low, low), entry_at(f, high, high), false);
  scalar *corner = entry_at(f, high, low);
  const scalar mirror = conjugate_if(is_hermitian(f), *entry_at(f, low, high));
  *entry_at(f, low, high) = *corner;
  *corner = mirror;
  for (int extra = 0; extra < kr_front_extras(f->rules->form); extra++) {
    swap_scalars(extra_column(f, extra) + low, extra_column(f, extra) + high, false);
  }
}

/* For L D U. */
static void swap_rows(kr_front *f, int32_t a, int32_t b) {
  for (int32_t column = 0; column < f->rows; column++) {
    swap_scalars(entry_at(f, a, column), entry_at(f, b, column), false);
  }
  const int32_t slot = f->order[0][a];
  f->order[0][a] = f->order[0][b];
  f->order[0][b] = slot;
}

/* The largest entry of a candidate's column, off the diagonal and but for the row `skipped`, which
   may be the diagonal's. For side 1, of its row. */
static double largest_off_diagonal(const kr_front *f, int side, int32_t column, int32_t skipped) {
  const scalar *entries = column_of(f, side, column);
  const int32_t gap = (int32_t)kr_max(skipped, column);
  double largest = largest_of(entries + gap + 1, f->rows - gap - 1);
  for (int32_t row = f->pivots; row < gap; row++) {
    const scalar entry =
        row < column ? column_of(f, other_side(f, side), row)[column] : entries[row];
    largest = row == column || row == skipped ? largest : kr_larger(largest, size_of(entry));
  }
  return largest;
}

/* The row of the column's largest entry off the diagonal within the window, or else the column. */
static int32_t best_partner(const window *w, int32_t column) {
  int32_t best = column;
  double largest = 0;
  for (int32_t row = w->front->pivots; row < w->end; row++) {
    const double size = row == column ? 0 : size_of(*entry_at(w->front, row, column));
    best = size > largest ? row : best;
    largest = kr_larger(largest, size);
  }
  return best;
}

/* The rounding error in a column of the Schur complement. Its diagonal is v^H A v, for that column
   v of L^-H, so the error in each earlier row comes back times |v_i|^2. A probe is the product of v
   with a random vector of those errors' roots, so the probes' mean square estimates the sum. */
static double rounding_bound(const kr_front *f, int32_t column) {
  const double few_roundings = 16;
  double magnitude = 1;
  double mean_square = 0;
  if (f->rules->form != KR_LDU) {
    magnitude = __real__ magnitudes_of(f)[column];
    for (int probe = 0; probe < KR_FRONT_PROBES; probe++) {
      mean_square += (double)squared(extra_column(f, probe)[column]) / KR_FRONT_PROBES;
    }
  }
  const double roundings =
      kr_larger(few_roundings * kr_larger(1, mean_square), f->rules->roundings * magnitude);
  return kr_larger(f->rules->null_tolerance, epsilon * roundings);
}

/* Updates the window's other columns, and the probes in its rows, with the last `count` pivots. */
SPECIALIZED void update_window(const window *w, int count) {
  kr_front *f = w->front;
  const int32_t first = f->pivots;
  f->pivots += count;
  for (int side = 0; side < sides_of(f); side++) {
    const scalar *columns[] = {column_of(f, side, first), column_of(f, side, first + count - 1)};
    for (int32_t column = f->pivots; column < w->end; column++) {
      scalar weights[2];
      UNROLL for (int t = 0; t < count; t++) {
        form_weights(f, side, first + t, column, column + 1, &weights[t]);
      }
      subtract_columns(columns, weights, count, column, f->rows, column_of(f, side, column));
    }
  }
  for (int32_t pivot = first; pivot < f->pivots && f->rules->form != KR_LDU; pivot++) {
    const double own_error = 2 * sqrt(1 + (double)__real__ magnitudes_of(f)[pivot]);
    const int64_t draw = (int64_t)f->first_position << 20 ^ pivot; /* no front has 2^20 pivots */
    const scalar *l = column_of(f, 0, pivot);
    for (int probe = 0; probe < KR_FRONT_PROBES; probe++) {
      scalar *probes = extra_column(f, probe);
      probes[pivot] += (real)(own_error * kr_random_at((uint64_t)probe, draw));
      subtract_columns(&l, &probes[pivot], 1, f->pivots, w->end, probes);
    }
  }
}

static void count_sign(kr_inertia *inertia, double value) {
  inertia->positive += value > 0;
  inertia->negative += value < 0;
}

static inline scalar diagonal_at(const kr_front *f, int32_t column) {
  const scalar entry = *entry_at(f, column, column);
  return is_hermitian(f) ? __real__ entry : entry;
}

static void eliminate_one(const window *w, int32_t column) {
  kr_front *f = w->front;
  const int32_t pivot = f->pivots;
  swap_candidates(f, pivot, column);
  const scalar d = diagonal_of_d(f)[pivot] = diagonal_at(f, pivot);
  const scalar inverse = 1 / d;
  subdiagonal_of_d(f)[pivot] = 0;
  f->is_perturbed[pivot] = false;
  count_sign(&f->inertia, __real__ d);
  for (int side = 0; side < sides_of(f); side++) {
    scalar *restrict l = column_of(f, side, pivot);
    for (int32_t i = pivot + 1; i < f->rows; i++) {
      l[i] *= inverse;
    }
  }
  if (f->rules->form != KR_LDU) {
    const scalar *l = column_of(f, 0, pivot);
    scalar *restrict magnitudes = magnitudes_of(f);
    const real size = (real)size_of(d);
    for (int32_t i = pivot + 1; i < f->rows; i++) {
      __real__ magnitudes[i] += size * squared(l[i]);
    }
  }
  update_window(w, 1);
}

/* A pivot of 1 and no entries in L or U leave a generalised inverse. */
static void eliminate_null(const window *w, int32_t column) {
  kr_front *f = w->front;
  const int32_t pivot = f->pivots++;
  swap_candidates(f, pivot, column);
  for (int side = 0; side < sides_of(f); side++) {
    memset(column_of(f, side, pivot) + pivot, 0, (size_t)(f->rows - pivot) * sizeof(scalar));
  }
  diagonal_of_d(f)[pivot] = 1;
  subdiagonal_of_d(f)[pivot] = 0;
  f->is_perturbed[pivot] = true;
  f->inertia.zero++;
}

/* [[a, c], [b, d]] */
typedef struct block {
  scalar a, b, c, d, determinant;
} block;

static block block_of(const kr_front *f, scalar a, scalar b, scalar d) {
  const scalar c = conjugate_if(is_hermitian(f), b);
  const scalar determinant = a * d - b * c;
  return (block){a, b, c, d, is_hermitian(f) ? __real__ determinant : determinant};
}

static void eliminate_two(const window *w, int32_t first, int32_t second) {
  kr_front *f = w->front;
  const int32_t pivot = f->pivots;
  swap_candidates(f, pivot, (int32_t)kr_min(first, second));
  swap_candidates(f, pivot + 1, (int32_t)kr_max(first, second));
  scalar *restrict u = column_of(f, 0, pivot);
  scalar *restrict v = column_of(f, 0, pivot + 1);
  const block p = block_of(f, diagonal_at(f, pivot), u[pivot + 1], diagonal_at(f, pivot + 1));
  diagonal_of_d(f)[pivot] = p.a;
  diagonal_of_d(f)[pivot + 1] = p.d;
  subdiagonal_of_d(f)[pivot] = p.b;
  subdiagonal_of_d(f)[pivot + 1] = u[pivot + 1] = 0;
  f->is_perturbed[pivot] = f->is_perturbed[pivot + 1] = false;
  const double trace = __real__(p.a + p.d);
  count_sign(&f->inertia, __real__ p.determinant < 0 ? 1 : trace);
  count_sign(&f->inertia, __real__ p.determinant < 0 ? -1 : trace);

  const scalar unit = 1 / p.determinant;
  const block inverse = {unit * p.d, -unit * p.b, -unit * p.c, unit * p.a, unit};
  const real sizes[] = {(real)size_of(p.a), (real)size_of(p.b), (real)size_of(p.d)};
  scalar *restrict magnitudes = magnitudes_of(f);
  for (int32_t i = pivot + 2; i < f->rows; i++) {
    const scalar x = u[i] * inverse.a + v[i] * inverse.b;
    const scalar y = u[i] * inverse.c + v[i] * inverse.d;
    u[i] = x;
    v[i] = y;
    __real__ magnitudes[i] +=
        (sizes[0] + sizes[1]) * squared(x) + (sizes[2] + sizes[1]) * squared(y);
  }
  update_window(w, 2);
}

static bool is_stable_pair(const window *w, int32_t first, int32_t second) {
  const kr_front *f = w->front;
  const block p =
      block_of(f, diagonal_at(f, first), *entry_at(f, second, first), diagonal_at(f, second));
  const kr_pivot_pair sizes = {size_of(p.a), size_of(p.b), size_of(p.d), size_of(p.determinant)};
  const double errors[] = {w->is_last ? 0 : rounding_bound(f, first),
                           w->is_last ? 0 : rounding_bound(f, second)};
  return kr_is_nonsingular_pair(sizes, threshold, errors) &&
         kr_pair_bounds_factor(sizes, threshold, largest_off_diagonal(f, 0, first, second),
                               largest_off_diagonal(f, 0, second, first));
}

/* Eliminates the candidate, perhaps with another, if that is stable. Returns whether it did. */
static bool try_pivot(const window *w, int32_t column) {
  kr_front *f = w->front;
  const bool is_symmetric = f->rules->form != KR_LDU;
  const double size = size_of(diagonal_at(f, column));
  const double largest = largest_off_diagonal(f, 0, column, column);
  const double error = rounding_bound(f, column);
  if (!(size + largest < KR_MAX_FACTOR_ENTRY)) {
    f->has_overflowed = true;
    return false;
  }

  /* In L D U, a column of zeros waits for a row of zeros, and leaves its row to another column. */
  if (kr_larger(size, largest) <= error) {
    const bool is_null =
        is_symmetric || w->is_last || largest_off_diagonal(f, 1, column, column) <= error;
    if (is_null) {
      eliminate_null(w, column);
    }
    return is_null;
  }
  if (size > (w->is_last ? 0 : error) &&
      (size >= threshold * largest || (is_symmetric && largest * largest <= max_update * size))) {
    eliminate_one(w, column);
    return true;
  }

  const int32_t partner = best_partner(w, column);
  if (partner != column && is_symmetric && is_stable_pair(w, column, partner)) {
    eliminate_two(w, column, partner);
    return true;
  }
  const double partners_size = size_of(*entry_at(f, partner, column));
  if (partner != column && !is_symmetric && partners_size >= threshold * largest &&
      partners_size > error / 2) {
    swap_rows(f, partner, column);
    eliminate_one(w, column);
    return true;
  }
  return false;
}

/* Tries the candidates before `end` in turn, until all that are left have failed in a row. */
static void eliminate_in_window(kr_front *f, int32_t end, bool is_last) {
  const window w = {f, end, is_last};
  const int32_t first = f->pivots;
  for (int32_t column = first, failures = 0; failures < end - f->pivots && !is_halted(f);) {
    failures = try_pivot(&w, column) ? 0 : failures + 1;
    column = (int32_t)kr_max(column + 1, f->pivots);
    column = column < end ? column : f->pivots;
  }
  if (f->rules->form != KR_LDU) {
    scalar weights[LEAST_WINDOW][KR_FRONT_PROBES];
    for (int32_t pivot = first; pivot < f->pivots; pivot += LEAST_WINDOW) {
      const int64_t depth = kr_min(LEAST_WINDOW, f->pivots - pivot);
      for (int k = 0; k < depth * KR_FRONT_PROBES; k++) {
        weights[k / KR_FRONT_PROBES][k % KR_FRONT_PROBES] =
            extra_column(f, k % KR_FRONT_PROBES)[pivot + k / KR_FRONT_PROBES];
      }
      subtract_in_tiles(
          &(product){f->rows - end, KR_FRONT_PROBES, depth, column_of(f, 0, pivot) + end,
                     weights[0], extra_column(f, 0) + end, f->stride, KR_FRONT_PROBES, f->stride});
    }
  }
}
