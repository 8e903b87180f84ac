/* New values keep the prolongators, the restrictors and every pattern. Only the Galerkin products,
   the smoothers and the last inverse are computed again.

   That serves while the new matrix is spectrally close to a multiple of the one that was coarsened.
   The diagonals of all the levels test this, since each entry is the energy of a basis function.
   They cannot see a flow turn round, so without symmetry the entries are compared too. */
#include "linalg/sparse/csr_transfer.h"
#include "solvers/precond/multigrid/coarsening.h"
#include "solvers/precond/multigrid/coarsest.h"
#include "solvers/precond/multigrid/hierarchy.h"

/* The most by which one such energy may grow against another. At worst the iterations then grow by
   the root of this. */
static const double max_spread = 8;

/* The most by which a row of D^-1 A may change, in the mean of the 2-norm. */
static const double max_change = 0.15;

/* Growth counts only on so many levels. Further down a small shift of A outweighs the energies,
   which only makes the problem easier. */
enum { LEVELS_FOR_GROWTH = 4 };

typedef struct renewal {
  kr_analysis *analysis;
  kr_hierarchy *h;
  kr_operator *shared;      /* as in kr_finest */
  double growth, shrinkage; /* the most, of any diagonal entry so far */
  double change;
} renewal;

static bool is_too_different(const renewal *r) {
  return !(r->growth * r->shrinkage <= max_spread && r->change <= max_change);
}

static kr_status measure_change(renewal *r, const kr_arena *arena, const kr_setup_level *first) {
  kr_totals sketch;
  KR_TRY(kr_sketch_level(arena, first, &sketch));
  for (int k = 0; k < KR_PASS_SUMS; k++) {
    r->change = hypot(r->change, sketch.sums[k] - r->h->sketch.sums[k]);
  }
  r->change /= sqrt((double)KR_PASS_SUMS * r->analysis->stats.rows);
  return KR_OK;
}

static kr_status load_matrix(const renewal *r, kr_level *level, const kr_device_csr *a) {
  if (level != r->h->levels || !r->shared) {
    return kr_operator_load_csr(kr_local_part(level->smoother.a), a);
  }
  kr_operator_destroy(level->smoother.a);
  level->smoother.a = NULL;
  return kr_operator_snapshot(r->shared, &level->smoother.a);
}

/* The last level's matrix is not kept, and is too small to matter. Over ranks the rows that are
   sent find their places anew. */
static kr_status renew_galerkin_product(kr_arena *arena, const kr_level *level,
                                        kr_arena *coarse_arena, kr_par_csr *a) {
  kr_transfers t;
  const kr_par_csr fine = *a;
  KR_TRY(kr_par_csr_of(arena, level->prolongator, &t.prolongator));
  KR_TRY(kr_par_csr_of(arena, level->restrictor, &t.restrictor));
  if (fine.map.starts || level[1].inverse) {
    KR_TRY(kr_galerkin_product(coarse_arena, &t, &fine, INFINITY, a));
    a->map = kr_ghosted_of(level[1].smoother.a) ? a->map : (kr_columns_map){0};
    return KR_OK;
  }
  const kr_csr_product galerkin = {3, {t.restrictor.local, fine.local, t.prolongator.local}};
  KR_TRY(kr_device_csr_of(coarse_arena, level[1].smoother.a, &a->local));
  return kr_device_spgemm_values(arena, &galerkin, &a->local);
}

static kr_status renew_level(renewal *r, kr_arena *arena, kr_level *level, const kr_device_csr *a) {
  kr_setup_level setup = level->kept;
  setup.a = *a;
  kr_row_bounding bounding;
  kr_totals ratios;
  KR_TRY(kr_start_diagonal(arena, r->analysis, r->growth, &setup, &bounding));
  KR_TRY(kr_finish_diagonal(arena, bounding, &setup, level->inverse ? NULL : &level->smoother));
  const kr_diagonal_pair pair = {setup.diagonal, level->kept.diagonal};
  KR_TRY(KR_PASS_WITH_TOTALS(arena, compare_diagonals, kr_items(a->rows), &pair, &ratios));
  KR_TRY(kr_allreduce_max(r->analysis->context, ratios.maxima, KR_PASS_MAXIMA));
  r->growth = fmax(r->growth, level < r->h->levels + LEVELS_FOR_GROWTH ? ratios.maxima[0] : 0);
  r->shrinkage = fmax(r->shrinkage, ratios.maxima[1]);
  KR_TRY(level == r->h->levels && !setup.is_hermitian ? measure_change(r, arena, &setup) : KR_OK);
  if (is_too_different(r)) {
    return KR_OK;
  }

  if (level->inverse) {
    kr_device_csr inverse;
    KR_TRY(
        kr_invert_coarsest(arena, r->analysis, &setup, r->growth * r->h->first_weight, &inverse));
    return kr_operator_load_csr(level->inverse, &inverse);
  }
  KR_TRY(load_matrix(r, level, a));
  return kr_find_smoother_interval(&setup, &level->smoother);
}

/* Whether the first level is of the kind that it was. */
static bool is_alike(const kr_analysis *analysis, const kr_hierarchy *h, const kr_finest *finest) {
  const kr_level *first = h->levels;
  return first->prolongator && h->pattern_hash == analysis->stats.pattern_hash && !finest->sizes &&
         first->kept.is_hermitian == (analysis->symmetry == KR_HERMITIAN) &&
         !first->smoother.a->sparse_entries == (finest->shared != NULL);
}

kr_status kr_renew_hierarchy(kr_analysis *analysis, kr_precond *precond, bool *is_renewed) {
  KR_SCOPED_DEVICE_ARENA(even, analysis->budget, analysis->context);
  KR_SCOPED_DEVICE_ARENA(odd, analysis->budget, analysis->context);
  kr_arena *arenas[] = {&even, &odd};
  kr_hierarchy *h = precond->op->data;
  kr_finest finest;
  KR_TRY(kr_find_finest(&even, analysis, &finest));
  if (precond->op->type != &kr_multigrid_type || !is_alike(analysis, h, &finest)) {
    return KR_OK;
  }

  renewal r = {analysis, h, .shared = finest.shared};
  kr_par_csr a = finest.a;
  kr_forget_graph(analysis->context, h);
  for (int k = 0; k < h->count && !is_too_different(&r); k++) {
    kr_level *level = &h->levels[k];
    kr_ranks *paused = a.map.starts ? NULL : kr_local_begin(analysis->context);
    kr_status status = renew_level(&r, arenas[k % 2], level, &a.local);
    if (status == KR_OK && level->prolongator && !is_too_different(&r)) {
      status = renew_galerkin_product(arenas[k % 2], level, arenas[!(k % 2)], &a);
    }
    kr_local_end(paused);
    KR_TRY(status);
    kr_arena_end(arenas[k % 2]);
  }
  *is_renewed = !is_too_different(&r);
  return kr_allreduce_and(analysis->context, is_renewed);
}
