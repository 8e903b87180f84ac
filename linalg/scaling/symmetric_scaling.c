/* Finds a diagonal R such that R A is symmetric, which exists if A is a symmetric matrix with its
   equations in different units.

   Each pair of entries requires r_i a_ij = r_j a_ji, so a spanning forest of A's graph determines R
   and the other pairs test it. The forest takes the largest entries first, since their ratios have
   the least rounding error. Each rank joins its rows by union-find. Its trees then adopt scales
   from neighbouring ranks until each connected component has one root. */
#include "linalg/scaling/row_scaling.h"

/* A row's scale is `ratio` times its parent's. */
typedef struct node {
  int32_t parent;
  double ratio;
} node;

/* A row's scale, and the root from which the scale derives. Ranks exchange this struct. */
typedef struct origin {
  int64_t root;
  double scale;
} origin;

typedef struct forest {
  kr_row_scaling *scaling;
  node *nodes;
  origin *origins;
  double *strengths; /* by local root: the strength of the pair that gave the root its origin */
} forest;

/* An off-diagonal a_ij and its mirror image a_ji, which is conjugated for a Hermitian K. */
typedef struct pair {
  int32_t column;
  double complex value, mirror;
  double strength; /* the larger magnitude, each relative to its row's norm; 0 if K omits them */
} pair;

/* The rounding error that a ratio can accumulate along a path in the forest. */
static double tolerance_of(const kr_row_scaling *s) {
  return pow(kr_epsilon(s->entries.op->info.dtype), 0.7);
}

static pair pair_at(const kr_row_scaling *s, int32_t row, int32_t k) {
  pair p = {s->entries.a.col_idx[k], .value = kr_kept_entry(s, row, k)};
  if (p.value != 0) {
    p.mirror = p.column == row ? p.value : kr_entry_at(&s->entries.a, p.column, row);
    p.mirror = s->symmetry == KR_HERMITIAN ? conj(p.mirror) : p.mirror;
    p.strength = kr_larger(kr_magnitude(p.value) / s->rows[row].size,
                           p.mirror != 0 ? kr_magnitude(p.mirror) / s->rows[p.column].size : 0);
  }
  return p;
}

/* r_row / r_column */
static double ratio_of(const pair *p) {
  return cimag(p->value) == 0 ? creal(p->mirror) / creal(p->value) : creal(p->mirror / p->value);
}

static bool is_symmetric_row(const kr_row_scaling *s, int32_t row, double tolerance) {
  const kr_scaled_row *own = &s->rows[row];
  KR_FOR_ROW(k, &s->entries.a, row) {
    const pair p = pair_at(s, row, k);
    const kr_scaled_row *other = &s->rows[p.column];
    const double size = fmin(fabs(own->left) * own->size, fabs(other->left) * other->size);
    if (!(kr_magnitude(own->left * p.value - other->left * p.mirror) <= tolerance * size)) {
      return false;
    }
  }
  return isnormal(kr_is_single(s->entries.op->info.dtype) ? (float)own->left : own->left);
}

static kr_status verify(const kr_row_scaling *s, bool *is_symmetric) {
  const double tolerance = tolerance_of(s);
  *is_symmetric = true;
  for (int32_t row = 0; row < s->entries.own && *is_symmetric; row++) {
    *is_symmetric = is_symmetric_row(s, row, tolerance);
  }
  return kr_allreduce_and(s->entries.op->context, is_symmetric);
}

/* Union-find with path halving. Sets `*ratio` to the row's scale divided by the root's. */
static int32_t find_root(node *nodes, int32_t row, double *ratio) {
  *ratio = 1;
  for (; nodes[row].parent != row; row = nodes[row].parent) {
    const node parent = nodes[nodes[row].parent];
    nodes[row] = (node){parent.parent, nodes[row].ratio * parent.ratio};
    *ratio *= nodes[row].ratio;
  }
  return row;
}

/* The row with the lowest key becomes the root and gets unit norm, so free rows come first. */
static int64_t root_key(const kr_row_scaling *s, int32_t row) {
  return kr_global_number(&s->entries, row) +
         (s->rows[row].is_fixed ? s->entries.op->total_rows : 0);
}

/* Returns false if the pair contradicts the forest so far by more than 1%. */
static bool join(const forest *f, int32_t row, const pair *p) {
  const double tolerance = 1e-2;
  double own = 1;
  double other = 1;
  const int32_t roots[] = {find_root(f->nodes, row, &own), find_root(f->nodes, p->column, &other)};
  const double between = ratio_of(p) * other / own; /* the first root's scale over the second's */
  if (roots[0] == roots[1] || between == 0) {
    return fabs(between - 1) <= tolerance;
  }
  const bool keeps_first = root_key(f->scaling, roots[0]) < root_key(f->scaling, roots[1]);
  f->nodes[roots[keeps_first]] = (node){roots[!keeps_first], keeps_first ? 1 / between : between};
  return true;
}

static bool join_own_rows(const forest *f) {
  const kr_row_scaling *s = f->scaling;
  const double least[] = {1e-3, 1e-7, 1e-11};
  for (int32_t row = 0; row < s->entries.own; row++) {
    f->nodes[row] = (node){row, 1};
  }
  for (size_t pass = 0; pass < sizeof least / sizeof *least; pass++) {
    for (int32_t row = 0; row < s->entries.own; row++) {
      KR_FOR_ROW(k, &s->entries.a, row) {
        const int32_t column = s->entries.a.col_idx[k];
        if (column >= row || (pass > 0 && f->nodes[column].parent == f->nodes[row].parent)) {
          continue;
        }
        const pair p = pair_at(s, row, k);
        if (p.strength >= least[pass] && !join(f, row, &p) && pass == 0) {
          return false;
        }
      }
    }
  }
  return true;
}

static void spread_origins(const forest *f) {
  for (int32_t row = 0; row < f->scaling->entries.own; row++) {
    double ratio = 1;
    const origin of_root = f->origins[find_root(f->nodes, row, &ratio)];
    f->origins[row] = (origin){of_root.root, ratio * of_root.scale};
  }
}

/* Returns whether any tree has found a lower root among the ghosts. */
static bool adopt_from_ghosts(const forest *f) {
  const kr_row_scaling *s = f->scaling;
  bool has_changed = false;
  for (int32_t row = 0; row < s->entries.own; row++) {
    KR_FOR_ROW(k, &s->entries.a, row) {
      const pair p = s->entries.a.col_idx[k] >= s->entries.own ? pair_at(s, row, k) : (pair){0};
      if (p.mirror == 0) {
        continue;
      }
      double ratio = 1;
      const int32_t root = find_root(f->nodes, row, &ratio);
      const origin offered = f->origins[p.column];
      const bool is_lower = offered.root < f->origins[root].root;
      if (is_lower || (offered.root == f->origins[root].root && p.strength > f->strengths[root])) {
        f->origins[root] = (origin){offered.root, offered.scale * ratio_of(&p) / ratio};
        f->strengths[root] = p.strength;
        has_changed |= is_lower;
      }
    }
  }
  return has_changed;
}

static kr_status join_ranks(const forest *f) {
  const kr_row_scaling *s = f->scaling;
  for (int32_t row = 0; row < s->entries.own; row++) {
    const double sign = creal(kr_diagonal_at(&s->entries.a, row) - s->shift) < 0 ? -1 : 1;
    f->origins[row] =
        (origin){root_key(s, row), s->rows[row].size > 0 ? sign / s->rows[row].size : 1};
  }
  for (bool has_changed = true; has_changed;) {
    spread_origins(f);
    KR_TRY(kr_fetch_ghost_items(s->arena->budget, &s->entries.map, sizeof *f->origins, f->origins));
    for (int32_t row = 0; row < s->entries.own; row++) {
      f->strengths[row] = INFINITY; /* only a lower root replaces an earlier iteration's origin */
    }
    has_changed = s->entries.ghosts > 0 && adopt_from_ghosts(f);
    KR_TRY(kr_allreduce_or(s->entries.op->context, &has_changed));
  }
  return KR_OK;
}

static void set_scales(const kr_row_scaling *s, const origin *origins) {
  for (int32_t row = 0; row < s->entries.own + s->entries.ghosts; row++) {
    s->rows[row].left = origins ? origins[row].scale : 1;
  }
}

/* Constant-coefficient convection also has such an R, but it grows exponentially across the grid.
   So R is accepted only if it shrinks the spread of the row norms, `given`, at least fourfold. */
static kr_status try_forest(kr_row_scaling *s, kr_range given, bool *is_found) {
  const double least_gain = 4;
  KR_SCOPED_ARENA(scratch, s->arena->budget);
  forest f = {.scaling = s};
  KR_TRY(KR_ARENA_ALLOC(&scratch, f.nodes, s->entries.own));
  KR_TRY(KR_ARENA_ALLOC(&scratch, f.strengths, s->entries.own));
  KR_TRY(KR_ARENA_ALLOC(&scratch, f.origins, (int64_t)s->entries.own + s->entries.ghosts));
  *is_found = join_own_rows(&f);
  KR_TRY(kr_allreduce_and(s->entries.op->context, is_found));
  if (!*is_found) {
    return KR_OK;
  }

  kr_range scaled;
  KR_TRY(join_ranks(&f));
  set_scales(s, f.origins);
  KR_TRY(verify(s, is_found));
  KR_TRY(kr_range_of_free_rows(s, &scaled));
  *is_found &= least_gain * (scaled.high / scaled.low) <= given.high / given.low;
  set_scales(s, *is_found ? f.origins : NULL);
  return KR_OK;
}

/* Whether K has any off-diagonal entry. A triangular A may leave none, a trivial symmetry. */
static kr_status has_pairs(const kr_row_scaling *s, bool *out) {
  const kr_host_csr *a = &s->entries.a;
  *out = false;
  for (int32_t row = 0; row < s->entries.own && !*out; row++) {
    KR_FOR_ROW(k, a, row) {
      *out |=
          a->col_idx[k] != row && kr_magnitude_at(a, k) > 0 && !s->rows[a->col_idx[k]].is_isolated;
    }
  }
  return kr_allreduce_or(s->entries.op->context, out);
}

kr_status kr_find_symmetric_scaling(kr_row_scaling *s) {
  const bool is_complex = s->entries.a.reals_per_entry == 2 || cimag(s->shift) != 0;
  const kr_symmetry first = cimag(s->shift) != 0 ? KR_SYMMETRIC : KR_HERMITIAN;
  const kr_symmetry last = is_complex ? KR_SYMMETRIC : KR_HERMITIAN;
  kr_range given;
  bool is_coupled = false;
  KR_TRY(kr_range_of_free_rows(s, &given));
  KR_TRY(has_pairs(s, &is_coupled));
  for (s->symmetry = first; is_coupled && s->symmetry >= last; s->symmetry--) {
    bool is_found = false;
    KR_TRY(verify(s, &is_found));
    KR_TRY(!is_found && given.high > kr_unit_spread * given.low ? try_forest(s, given, &is_found)
                                                                : KR_OK);
    if (is_found) {
      return KR_OK;
    }
  }
  s->symmetry = KR_GENERAL;
  return KR_OK;
}
