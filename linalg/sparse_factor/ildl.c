/* L D L^H or L D L^T in Crout's order, with 1 x 1 and 2 x 2 pivots and with dropping: Greif, He and
   Liu, ACM Trans. Math. Softw. 44 (2017). Without pivoting it is incomplete Cholesky.

   Their rook pivoting can undo the fill-reducing order, so it is the last resort here. First, as in
   a multifrontal method (Duff and Reid, ibid. 9, 1983), an unstable pivot is delayed until the next
   row that it is coupled to, which either updates its diagonal or forms a 2 x 2 pivot with it. */
#include <string.h>

#include "kernels/base/random.h"
#include "kernels/base/sort.h"
#include "kernels/ops/pivot_tests.h"
#include "linalg/csr/scalar.h"
#include "linalg/sparse_factor/elimination.h"

#include "linalg/sparse_factor/ildl_rows.inc"

/* The pivot threshold: entries of L are at most 1 / threshold, except in the dense rows. */
static const double threshold = 0.01;

/* Each delay means forming the row again, so the minimum delay grows fourfold each time. */
enum { MAX_DELAYS = 16 };

typedef struct delayed_pivot {
  int32_t first; /* 1 + the first row that is delayed until this row's turn, or 0 */
  int32_t next;  /* 1 + the next row that is delayed until the same turn, or 0 */
  int32_t until, delays;
} delayed_pivot;

typedef struct pivoting {
  ldl *f;
  int32_t turn; /* the current position in the given order */
  delayed_pivot *delayed_pivots;
  int64_t dense_delays_left; /* how many more pivots may be delayed until the dense rows */
} pivoting;

/* A summary of a row's off-diagonal entries. */
typedef struct row_summary {
  double largest, largest_dense;
  int32_t at;      /* the column of `largest` */
  int32_t partner; /* the delayed column with the largest entry, or -1 */
  int32_t parent;  /* the next turn at which a coupled row is tried, or n */
} row_summary;

/* The first column that counts as dense, or n once the elimination has reached the dense rows. */
static int32_t first_dense(const pivoting *p) {
  const kr_elimination *job = p->f->job;
  return p->turn < job->a->rows - job->dense ? job->a->rows - job->dense : job->a->rows;
}

/* Ignores the column `skipped`. */
static row_summary summarise(const pivoting *p, const row *r, int32_t skipped) {
  const int32_t dense = first_dense(p);
  row_summary e = {.partner = -1, .parent = p->f->job->a->rows};
  double partner_size = 0;
  for (int32_t k = 0; k < r->count; k++) {
    const int32_t column = r->list[k];
    const double size = column == skipped ? 0 : size_of(r->values[column]);
    if (column >= dense) {
      e.largest_dense = kr_larger(e.largest_dense, size);
      continue;
    }
    if (!(size <= e.largest)) {
      e.largest = size;
      e.at = column;
    }
    if (column <= p->turn && size > partner_size) {
      partner_size = size;
      e.partner = column;
    }
    const int32_t due = column > p->turn ? column : p->delayed_pivots[column].until;
    e.parent = size > 0 && due > p->turn && due < e.parent ? due : e.parent;
  }
  return e;
}

static kr_status accept(ldl *f, row *r) {
  count_sign(f->out, creal(r->diagonal));
  return eliminate_one(f, r);
}

/* Perturbs the pivot. A zero row also loses its entries, which gives a generalised inverse. */
static kr_status replace_pivot(ldl *f, row *r, double pivot, bool is_zero) {
  f->out->perturbed[f->out->perturbed_count++] = r->index;
  f->out->zero++;
  r->diagonal = pivot;
  r->count = is_zero ? 0 : r->count;
  return eliminate_one(f, r);
}

static bool is_null(const ldl *f, const row *r, const row_summary *e) {
  return kr_larger(size_of(r->diagonal), kr_larger(e->largest, e->largest_dense)) <=
         rounding_bound(f, r);
}

static bool is_stable_alone(const ldl *f, const row *r, const row_summary *e) {
  return size_of(r->diagonal) >= threshold * e->largest &&
         size_of(r->diagonal) > rounding_bound(f, r);
}

static bool is_stable_pair(const pivoting *p, const row *first, const row *second) {
  const block d = block_of(p->f, first, second);
  const kr_pivot_pair sizes = {size_of(d.a), size_of(d.b), size_of(d.d), size_of(d.determinant)};
  const double errors[] = {rounding_bound(p->f, first), rounding_bound(p->f, second)};
  return kr_is_nonsingular_pair(sizes, threshold, errors) &&
         kr_pair_bounds_factor(sizes, threshold, summarise(p, first, second->index).largest,
                               summarise(p, second, first->index).largest);
}

static void delay_pivot(pivoting *p, int32_t index, int32_t turn) {
  p->delayed_pivots[index].until = turn;
  p->delayed_pivots[index].next = p->delayed_pivots[turn].first;
  p->delayed_pivots[turn].first = index + 1;
}

/* Rook pivoting: moves to the row of the current row's largest entry until a pivot is stable. */
static kr_status rook_pivot(pivoting *p, row_summary e) {
  const double least_gain = 1.01; /* in the largest entry, for the search to go on */
  ldl *f = p->f;
  for (int at = 0;; at = !at) {
    row *next = &f->rows[!at];
    form_row(f, e.at, next);
    const row_summary further = summarise(p, next, -1);
    if (is_null(f, next, &further)) {
      return replace_pivot(f, next, 1, true);
    }
    if (is_stable_alone(f, next, &further)) {
      return accept(f, next);
    }
    if (!(further.largest > least_gain * e.largest) || is_stable_pair(p, &f->rows[at], next)) {
      return eliminate_two(f, &f->rows[at], next);
    }
    e = further;
  }
}

/* For a row whose only significant entries are in dense columns. Only a few such pivots are
   delayed: each dense row can partner just one, and the others would fill in among themselves. */
static kr_status pivot_before_dense(pivoting *p, row *r, const row_summary *e) {
  if (p->dense_delays_left-- > 0) {
    delay_pivot(p, r->index, first_dense(p));
    return KR_OK;
  }
  return size_of(r->diagonal) > DBL_EPSILON * rounding_bound(p->f, r) + threshold * e->largest
             ? accept(p->f, r)
             : replace_pivot(p->f, r, e->largest + sqrt(DBL_EPSILON) * e->largest_dense, false);
}

static kr_status pivot_in_place(ldl *f, row *r) {
  const double least = sqrt(DBL_EPSILON) * f->pendings[r->index].diagonal_magnitude;
  f->out->has_broken_down = !(f->job->sign * creal(r->diagonal) > least);
  return f->out->has_broken_down ? KR_OK : accept(f, r);
}

/* Eliminates the row, delays it, or eliminates other rows that rook pivoting finds. */
static kr_status try_row(pivoting *p, int32_t index) {
  const double small_beside_dense = 1e-6;
  ldl *f = p->f;
  row *r = &f->rows[0];
  form_row(f, index, r);
  const row_summary e = summarise(p, r, -1);
  const double size = size_of(r->diagonal);
  KR_TRY(kr_check_progress(f->job, f->out->work, size + e.largest + e.largest_dense));

  const double sparse_size = kr_larger(size, e.largest);
  if (is_null(f, r, &e)) {
    return replace_pivot(f, r, 1, true);
  }
  if (f->job->sign != 0) {
    return pivot_in_place(f, r);
  }
  if (sparse_size <= kr_larger(small_beside_dense * e.largest_dense, rounding_bound(f, r))) {
    return pivot_before_dense(p, r, &e);
  }
  if (is_stable_alone(f, r, &e)) {
    return accept(f, r);
  }
  if (e.partner >= 0) {
    form_row(f, e.partner, &f->rows[1]);
    if (is_stable_pair(p, r, &f->rows[1])) {
      return eliminate_two(f, r, &f->rows[1]);
    }
  }
  if (e.parent < f->job->a->rows && p->delayed_pivots[index].delays < MAX_DELAYS) {
    const int64_t min_delay = (int64_t)1 << 2 * p->delayed_pivots[index].delays++;
    delay_pivot(p, index,
                (int32_t)kr_max(e.parent, kr_min(p->turn + min_delay, first_dense(p) - 1)));
    return KR_OK;
  }
  return rook_pivot(p, e);
}

static kr_status take_turn(pivoting *p) {
  const ldl *f = p->f;
  for (int32_t index = p->turn, next = p->delayed_pivots[p->turn].first - 1; index >= 0;) {
    while (f->step_of[index] < 0 && p->delayed_pivots[index].until <= p->turn &&
           !f->out->has_broken_down) {
      KR_TRY(try_row(p, index));
    }
    index = next;
    next = index >= 0 ? p->delayed_pivots[index].next - 1 : -1;
  }
  return KR_OK;
}

static kr_status start(ldl *f) {
  const kr_host_csr *a = f->job->a;
  KR_TRY(kr_factors_start(f->arena, f->job, f->out));
  KR_TRY(kr_drop_rule_start(f->scratch, f->job, &f->drop_rule));
  KR_TRY(kr_arena_indices(f->scratch, a->rows, &f->step_of));
  KR_TRY(KR_ARENA_ALLOC(f->scratch, f->live, a->rows));
  KR_TRY(KR_ARENA_ALLOC(f->scratch, f->supernode, a->rows));
  KR_TRY(KR_ARENA_ALLOC(f->scratch, f->pendings, a->rows));
  for (row *r = f->rows; r < f->rows + 2; r++) {
    KR_TRY(KR_ARENA_ALLOC(f->scratch, r->list, a->rows));
    KR_TRY(KR_ARENA_ALLOC(f->scratch, r->values, a->rows));
    KR_TRY(KR_ARENA_ALLOC(f->scratch, r->marks, a->rows));
  }
  return KR_OK;
}

kr_status TYPED(kr_ldl)(kr_arena *arena, const kr_elimination *job, kr_factors *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  ldl f = {job, arena, &scratch, .out = out};
  pivoting p = {&f, .dense_delays_left = 4 * (int64_t)job->dense + 32};
  KR_TRY(start(&f));
  KR_TRY(KR_ARENA_ALLOC(&scratch, p.delayed_pivots, job->a->rows));
  for (; p.turn < job->a->rows && !out->has_broken_down; p.turn++) {
    KR_TRY(take_turn(&p));
  }
  if (!out->has_broken_down) {
    kr_number_by_steps(&out->upper, f.step_of);
  }
  return KR_OK;
}
