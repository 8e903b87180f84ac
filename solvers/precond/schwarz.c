/* Additive Schwarz: M^-1 is the sum of R^T K^-1 R over the subdomains, where R takes a subdomain's
   elements. Where M need not be symmetric, each rank instead keeps the result in its own rows: Cai
   and Sarkis, SIAM J. Sci. Comput. 21 (1999). */
#include "solvers/precond/schwarz.h"

#include "kernels/runtime/memory.h"
#include "krait/algebra.h"
#include "linalg/distributed/ghosted.h"
#include "linalg/distributed/row_exchange.h"

static int32_t size_of(const kr_columns_map *map, bool is_gathered) {
  return is_gathered && map->rank > 0 ? 0 : (int32_t)(kr_own_columns(map) + map->ghost_count);
}

static kr_status take_columns(kr_arena *arena, const kr_par_csr *rows, const kr_columns_map *map,
                              int32_t size, kr_host_csr *out) {
  int32_t *picks = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, picks, size));
  for (int32_t k = 0; k < size; k++) {
    picks[k] = (int32_t)kr_local_column(&rows->map, kr_global_column(map, k));
  }
  const kr_host_csr whole = kr_host_view(&rows->local);
  return kr_csr_select(arena, &whole, (kr_selection){.count = size},
                       (kr_selection){size, .picks = picks}, out);
}

static kr_status start_analysis(kr_analysis *whole, const kr_host_csr *entries) {
  if (!whole->subdomain) {
    KR_TRY(kr_host_allocate(1, sizeof *whole->subdomain, (void **)&whole->subdomain));
    *whole->subdomain = kr_analysis_part(whole, NULL);
  }
  kr_analysis *own = whole->subdomain;
  own->dtype = whole->dtype;
  own->shift = whole->shift;
  own->symmetry = whole->symmetry;
  own->max_work = whole->max_work;
  return kr_analysis_take(own, KR_OF_ONE_RANK(entries));
}

kr_status kr_find_subdomain(kr_arena *arena, kr_analysis *analysis,
                            const kr_precond_options *options, kr_columns_map *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_par_csr a;
  KR_TRY(kr_analysis_rows(&scratch, analysis, &a));
  kr_par_csr rows = a;
  for (int64_t layer = 0; layer < (options->gather ? 1 : options->overlap); layer++) {
    KR_TRY(kr_columns_map_copy(arena, &rows.map, out));
    KR_TRY(options->gather ? kr_gather_on_first_rank(arena, out) : KR_OK);
    if (layer > 0) {
      kr_device_csr_drop(&scratch, &rows.local);
    }
    KR_TRY(kr_par_fetch_rows(&scratch, &a, out, &rows));
  }

  /* A ghost's column may have no entry in these rows. */
  kr_columns_map all = rows.map;
  kr_host_csr entries;
  KR_TRY(kr_add_ghosts(&scratch,
                       (kr_column_list){out->ghosts, out->ghost_count, sizeof *out->ghosts}, &all));
  KR_TRY(kr_renumber_ghosts(&scratch, &all, rows.local.col_idx, &rows));
  KR_TRY(take_columns(arena, &rows, out, size_of(out, options->gather), &entries));
  kr_arena_end(&scratch);
  KR_TRY(KR_RANK_LOCAL(analysis->context, start_analysis(analysis, &entries)));
  kr_matrix_stats *stats = &analysis->subdomain->stats;
  stats->first_zero = stats->zero > 0 ? kr_global_column(out, stats->first_zero) : 0;
  return KR_OK;
}

/* sides[0] takes a subdomain's result to the whole, and sides[1] the whole to the subdomain. */
static kr_status make_sides(const kr_analysis *analysis, const kr_columns_map *map,
                            kr_precond *precond, kr_operator *sides[2]) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  KR_SCOPED_DEVICE_ARENA(on_device, analysis->budget, analysis->context);
  const bool is_gathered = precond->options.gather;
  const bool is_restricted =
      !is_gathered && kr_precond_kind_of(precond->options.kind)->form == KR_NEVER_SYMMETRIC;
  const int reals = kr_reals_per_entry(analysis->dtype);
  const int32_t length = size_of(map, false);
  const kr_adoption how = {analysis->dtype, KR_LAYOUT_FASTEST, &precond->arena};
  kr_host_csr in;
  kr_host_csr back;
  KR_TRY(
      kr_csr_selection_matrix(&scratch, size_of(map, is_gathered), length, reals, NULL, NULL, &in));
  KR_TRY(is_restricted ? kr_csr_selection_matrix(&scratch, (int32_t)analysis->n, length, reals,
                                                 NULL, NULL, &back)
                       : kr_csr_adjoint(&scratch, &in, &back));

  kr_par_csr maps[] = {{kr_csr_view(&back), is_restricted ? (kr_columns_map){0} : *map},
                       {kr_csr_view(&in), *map}};
  for (int k = 0; k < 2; k++) {
    KR_TRY(kr_device_csr_copy(&on_device, NULL, &maps[k].local, &maps[k].local));
    KR_TRY((k == 0 ? kr_operator_adopt_restriction : kr_operator_adopt_par_csr)(
        &on_device, &maps[k], how, &sides[k]));
    kr_precond_count_products(precond, sides[k], 1);
  }
  return KR_OK;
}

/* Unless it has the whole matrix, a rank names only its own rows. */
static void keep_own_pivots(int64_t rows, kr_precond *precond) {
  const int64_t count = precond->info.perturbed;
  precond->info.perturbed = 0;
  for (int64_t k = 0; k < count; k++) {
    precond->perturbed[precond->info.perturbed] = precond->perturbed[k];
    precond->info.perturbed += precond->options.gather || precond->perturbed[k] < rows;
  }
}

kr_status kr_join_subdomains(const kr_analysis *analysis, const kr_columns_map *map,
                             kr_precond *precond) {
  kr_operator *inner = precond->op;
  kr_operator *sides[2] = {NULL, NULL};
  precond->op = NULL;
  kr_status status = make_sides(analysis, map, precond, sides);
  kr_operator *const factors[] = {sides[0], inner, sides[1]};
  status = status ? status
                  : KR_RANK_LOCAL(analysis->context, kr_operator_product(3, factors, &precond->op));
  if (status == KR_OK) {
    precond->op->info.symmetry = inner->info.symmetry;
    precond->op->info.traits |= inner->info.traits & KR_POSITIVE_DEFINITE;
    precond->op->is_indefinite = inner->is_indefinite;
    precond->info.bytes = (int64_t)precond->arena.charged;
    keep_own_pivots(analysis->n, precond);
  }
  for (int k = 0; k < 3; k++) {
    kr_operator_destroy(factors[k]);
  }
  return status;
}
