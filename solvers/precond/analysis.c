#include "solvers/precond/analysis.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "linalg/distributed/operator_rows.h"
#include "linalg/ordering/dissection.h"
#include "linalg/sparse/csr_transfer.h"

kr_analysis kr_analysis_of(kr_operator *a, kr_budget *budget) {
  return (kr_analysis){.a = a,
                       .context = a->context,
                       .dtype = a->info.dtype,
                       .n = a->info.rows,
                       .budget = budget,
                       .of_values.budget = budget,
                       .of_graph.budget = budget,
                       .of_pattern.budget = budget,
                       .of_tree.budget = budget};
}

static void forget_graph(kr_analysis *analysis) {
  kr_arena_end(&analysis->of_graph);
  analysis->graph = (kr_pivot_graph){0};
}

void kr_analysis_forget_values(kr_analysis *analysis) {
  kr_arena_end(&analysis->of_values);
  analysis->entries = (kr_host_csr){0};
  analysis->coupling = (kr_par_csr){0};
  analysis->stats = analysis->first_block = (kr_matrix_stats){0};
  analysis->ball = (kr_ball){0};
  analysis->scales[0] = analysis->scales[1] = NULL;
  forget_graph(analysis);
}

static void forget_tree(kr_analysis *analysis) {
  kr_arena_end(&analysis->of_tree);
  analysis->tree = (kr_assembly_tree){0};
}

// NOLINTNEXTLINE(misc-no-recursion): a subdomain has none of its own.
void kr_analysis_end(kr_analysis *analysis) {
  if (analysis->subdomain) {
    kr_analysis_end(analysis->subdomain);
    free(analysis->subdomain);
    analysis->subdomain = NULL;
  }
  kr_analysis_forget_values(analysis);
  kr_arena_end(&analysis->of_pattern);
  analysis->ordering = (kr_ordering){0};
  analysis->counted = (kr_factor_counts){0};
  analysis->dissection_work = 0;
  forget_tree(analysis);
  analysis->needs_matching = false;
}

kr_status kr_analysis_start(kr_analysis *analysis, double complex shift) {
  kr_operator *a = analysis->a;
  kr_analysis_forget_values(analysis);
  analysis->shift = shift;
  analysis->dtype = cimag(shift) != 0 ? kr_complex_type(a->info.dtype) : a->info.dtype;
  if (cimag(shift) == 0) {
    return kr_find_global_symmetry(a->context, a, &analysis->symmetry);
  }
  bool is_symmetric = false;
  KR_TRY(kr_has_symmetry(a, KR_SYMMETRIC, &is_symmetric));
  KR_TRY(kr_allreduce_and(a->context, &is_symmetric));
  analysis->symmetry = is_symmetric ? KR_SYMMETRIC : KR_GENERAL;
  return KR_OK;
}

static kr_status subtract_shift(kr_analysis *analysis, const kr_host_csr *a) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_host_csr identity;
  KR_TRY(kr_csr_selection_matrix(&scratch, a->rows, a->rows, a->reals_per_entry, NULL, NULL,
                                 &identity));
  return kr_csr_add(&analysis->of_values, a, -analysis->shift, &identity, (int64_t[]){0, 0},
                    &analysis->entries);
}

static kr_status list_entries(kr_analysis *analysis) {
  const int reals = kr_reals_per_entry(analysis->dtype);
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_host_csr a;
  KR_TRY(kr_csr_of(analysis->shift == 0 ? &analysis->of_values : &scratch, analysis->a, reals, &a));
  if (analysis->shift != 0) {
    return subtract_shift(analysis, &a);
  }
  analysis->entries = a;
  return KR_OK;
}

/* A product's diagonal block is not that of its factors' blocks, so it comes from the whole rows.
 */
static kr_status find_coupling(kr_analysis *analysis) {
  const int reals = kr_reals_per_entry(analysis->dtype);
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_par_csr rows;
  if (!kr_is_distributed_composite(analysis->a)) {
    return kr_list_coupling(&analysis->of_values, analysis->a, reals, &analysis->coupling);
  }
  KR_TRY(kr_list_rows(&scratch, analysis->a, reals, &rows));
  KR_TRY(kr_par_csr_split(&analysis->of_values, &rows, &analysis->entries, &analysis->coupling));
  return analysis->shift != 0 ? subtract_shift(analysis, (kr_host_csr[]){analysis->entries})
                              : KR_OK;
}

static kr_status survey(kr_analysis *analysis) {
  kr_context *context = analysis->context;
  const kr_operator *sparse = analysis->entries.row_ptr ? NULL : kr_analysis_sparse(analysis);
  KR_TRY(kr_ranks_of(context) && analysis->a ? find_coupling(analysis) : KR_OK);

  /* The ranks must all use the same kind of memory. */
  bool is_on_device = sparse != NULL;
  KR_TRY(kr_allreduce_and(context, &is_on_device));
  sparse = is_on_device ? sparse : NULL;
  KR_TRY(sparse || analysis->entries.row_ptr ? KR_OK
                                             : KR_RANK_LOCAL(context, list_entries(analysis)));
  KR_SCOPED_DEVICE_ARENA(scratch, analysis->budget, sparse ? sparse->context : NULL);
  kr_par_csr a = {0};
  if (sparse) {
    KR_TRY(kr_device_csr_of(&scratch, sparse, &a.local));
  } else {
    a.local = kr_csr_view(&analysis->entries);
  }
  KR_TRY(kr_par_csr_join(&scratch, &a.local, &analysis->coupling, &a));
  return kr_compute_matrix_stats(&scratch, &a, &analysis->stats);
}

kr_status kr_analysis_stats(kr_analysis *analysis) {
  bool is_known = analysis->stats.sign != 0 &&
                  (!kr_ranks_of(analysis->context) || analysis->coupling.map.starts);
  KR_TRY(kr_allreduce_and(analysis->context, &is_known));
  const kr_status status = is_known ? KR_OK : survey(analysis);
  if (status != KR_OK && analysis->a) {
    kr_analysis_forget_values(analysis);
  }
  return status;
}

kr_status kr_analysis_entries(kr_analysis *analysis) {
  const bool is_alone = !kr_ranks_of(analysis->context);
  KR_TRY(is_alone ? KR_OK : kr_analysis_stats(analysis));
  const kr_status status =
      analysis->entries.row_ptr ? KR_OK : KR_RANK_LOCAL(analysis->context, list_entries(analysis));
  if (status != KR_OK) {
    kr_analysis_forget_values(analysis);
  }
  return status == KR_OK && is_alone ? kr_analysis_stats(analysis) : status;
}

kr_status kr_analysis_rows(kr_arena *arena, kr_analysis *analysis, kr_par_csr *out) {
  KR_TRY(kr_analysis_entries(analysis));
  return kr_par_csr_join(arena, (kr_device_csr[]){kr_csr_view(&analysis->entries)},
                         &analysis->coupling, out);
}

kr_status kr_analysis_take(kr_analysis *part, const kr_par_csr *a) {
  kr_analysis_forget_values(part);
  part->n = a->local.rows;
  KR_TRY(kr_par_csr_split(&part->of_values, a, &part->entries, &part->coupling));
  return kr_compute_matrix_stats(&part->of_values, a, &part->stats);
}

kr_operator *kr_analysis_sparse(const kr_analysis *analysis) {
  kr_operator *a = analysis->shift == 0 ? analysis->a : NULL;
  return !a ? NULL : a->matrix && a->matrix->terms ? a : a->sparse_entries;
}

kr_analysis kr_analysis_part(const kr_analysis *whole, const kr_host_csr *entries) {
  return (kr_analysis){.context = whole->context,
                       .dtype = whole->dtype,
                       .n = entries ? entries->rows : 0,
                       .symmetry = KR_HERMITIAN,
                       .budget = whole->budget,
                       .max_work = whole->max_work,
                       .of_values.budget = whole->budget,
                       .of_graph.budget = whole->budget,
                       .of_pattern.budget = whole->budget,
                       .of_tree.budget = whole->budget,
                       .entries = entries ? *entries : (kr_host_csr){0}};
}

kr_status kr_require_real_diagonal(const kr_analysis *analysis) {
  KR_REQUIRE(analysis->stats.nonreal == 0 || analysis->symmetry == KR_HERMITIAN,
             "it needs a real diagonal, but %" PRId64 " entries are complex; use precond=%s",
             analysis->stats.nonreal, analysis->symmetry == KR_SYMMETRIC ? "ildl" : "ilut");
  return KR_OK;
}

kr_status kr_require_one_sign(const kr_analysis *analysis) {
  const kr_matrix_stats *s = &analysis->stats;
  KR_REQUIRE(s->zero == 0,
             "it needs a definite matrix, but the diagonal is zero in row %" PRId64
             " (counting from 1); "
             "use precond=ildl or saddle",
             s->first_zero + 1);
  KR_REQUIRE(kr_has_one_sign(s),
             "it needs a definite matrix, but the diagonal has %" PRId64 " positive and %" PRId64
             " negative entries; use precond=ildl or saddle",
             s->positive, s->negative);
  return KR_OK;
}

kr_status kr_analysis_ball(kr_analysis *analysis) {
  KR_TRY(kr_analysis_entries(analysis));
  const kr_host_csr *a = &analysis->entries;
  const kr_adjacency graph = {a->rows, a->row_ptr, a->col_idx, NULL};
  return analysis->ball.volume > 0 ? KR_OK
                                   : kr_sample_ball(analysis->budget, &graph, &analysis->ball);
}

kr_status kr_analysis_equilibrate(kr_analysis *analysis, double *scales[2]) {
  const bool may_be_definite =
      analysis->symmetry == KR_HERMITIAN && kr_has_one_sign(&analysis->stats);
  const kr_equilibration kind = analysis->symmetry == KR_GENERAL ? KR_EQUILIBRATE_GENERAL
                                : may_be_definite                ? KR_EQUILIBRATE_DEFINITE
                                                                 : KR_EQUILIBRATE_SYMMETRIC;
  return kr_equilibrate(&analysis->of_values, &analysis->entries, kind, scales);
}

static kr_equilibrated equilibrated(const kr_analysis *analysis) {
  return (kr_equilibrated){&analysis->entries, {analysis->scales[0], analysis->scales[1]}};
}

static kr_status build_graph(kr_analysis *analysis, const kr_ordering *ordering) {
  const kr_equilibrated matrix = equilibrated(analysis);
  kr_pivot_graph graph;
  forget_graph(analysis);
  KR_TRY(kr_build_pivot_graph(&analysis->of_graph, &matrix, ordering, &graph));
  analysis->graph = graph;
  return KR_OK;
}

/* Completes `fresh`, and keeps it. */
static kr_status order(kr_analysis *analysis, kr_ordering fresh) {
  const kr_equilibrated matrix = equilibrated(analysis);
  const bool is_natural = fresh.kind == KR_ORDER_NATURALLY;
  analysis->ordering = (kr_ordering){0};
  forget_tree(analysis);
  forget_graph(analysis);
  KR_TRY(is_natural ? kr_order_naturally(&analysis->of_pattern, &matrix, &fresh)
                    : build_graph(analysis, &fresh));
  KR_TRY(is_natural ? KR_OK : kr_order_by_degree(&analysis->of_pattern, &analysis->graph, &fresh));
  analysis->ordering = fresh;
  if (!is_natural) {
    analysis->counted = (kr_factor_counts){fresh.entries, .multiply_adds = fresh.work};
    analysis->dissection_work = kr_dissection_work(&analysis->graph.graph, (int32_t)analysis->n);
  }
  return KR_OK;
}

static kr_status plan_pivots(kr_analysis *analysis, bool may_delay, kr_ordering *o) {
  KR_TRY(kr_analysis_equilibrate(analysis, analysis->scales));
  const kr_equilibrated matrix = equilibrated(analysis);
  return kr_plan_pivots(analysis->budget, &matrix, o->is_symmetric, may_delay, &o->pivots);
}

kr_order_kind kr_order_kind_for(const kr_precond_options *options) {
  const bool is_complete = kr_is_complete_kind(options->kind);
  return options->ordering == KR_ORDERING_NATURAL              ? KR_ORDER_NATURALLY
         : is_complete && options->ordering != KR_ORDERING_AMD ? KR_ORDER_IN_PARTS
                                                               : KR_ORDER_BY_AMD;
}

/* An order that was not made in parts serves for one that may be, and for AMD's. */
static bool is_of_kind(const kr_ordering *o, kr_order_kind kind) {
  return kind == KR_ORDER_NATURALLY
             ? o->kind == kind
             : o->kind != KR_ORDER_NATURALLY && (kind == KR_ORDER_IN_PARTS || !o->top_separator);
}

kr_status kr_analysis_order(kr_analysis *analysis, kr_order_request request) {
  kr_ordering *ordering = &analysis->ordering;
  const bool may_delay = request.is_for_fronts && !analysis->needs_matching;
  const bool is_alike = ordering->rows && ordering->is_symmetric == request.is_symmetric &&
                        is_of_kind(ordering, request.kind);
  if (is_alike && analysis->scales[0] &&
      ordering->pivots.is_unmatched == (may_delay && ordering->pivots.is_saddle)) {
    return KR_OK;
  }

  KR_SCOPED_ARENA(scratch, analysis->budget);
  const size_t bytes = (size_t)analysis->n * sizeof(int32_t);
  kr_ordering fresh = {.is_symmetric = request.is_symmetric, .kind = request.kind};
  KR_TRY(kr_analysis_entries(analysis));
  KR_TRY(KR_ARENA_ALLOC(&scratch, fresh.pivots.matching, analysis->n));
  const int32_t *matching = fresh.pivots.matching;
  const kr_ordering old = *ordering;
  *ordering = (kr_ordering){0};
  KR_TRY(plan_pivots(analysis, may_delay, &fresh));
  const double old_hash = analysis->pattern_hash;
  analysis->pattern_hash = analysis->stats.pattern_hash;
  if (is_alike && analysis->pattern_hash == old_hash &&
      memcmp(matching, old.pivots.matching, bytes) == 0) {
    *ordering = old;
    ordering->pivots = fresh.pivots;
    ordering->pivots.matching = old.pivots.matching;
    return KR_OK;
  }

  kr_arena_end(&analysis->of_pattern);
  forget_tree(analysis);
  KR_TRY(KR_ARENA_ALLOC(&analysis->of_pattern, fresh.pivots.matching, analysis->n));
  memcpy(fresh.pivots.matching, matching, bytes);
  return order(analysis, fresh);
}

/* With the same matching. */
static kr_status order_again(kr_analysis *analysis, bool allows_pivoting) {
  const kr_ordering *o = &analysis->ordering;
  void *const replaced[] = {o->rows, o->cols, o->tree.order, o->tree.parents,
                            o->tree.column_counts};
  for (size_t k = 0; k < sizeof replaced / sizeof *replaced; k++) {
    kr_arena_drop(&analysis->of_pattern, replaced[k]);
  }
  return order(analysis,
               (kr_ordering){o->pivots, .kind = o->kind, .allows_pivoting = allows_pivoting});
}

kr_status kr_analysis_order_for_pivoting(kr_analysis *analysis) {
  return order_again(analysis, true);
}

kr_status kr_analysis_tree(kr_analysis *analysis, kr_dissection_use dissection) {
  if (analysis->tree.nodes && analysis->tree_dissection == dissection) {
    return KR_OK;
  }
  if (analysis->ordering.allows_pivoting) { /* its graph is not that of A */
    KR_TRY(order_again(analysis, false));
  }
  KR_TRY(analysis->graph.rows ? KR_OK : build_graph(analysis, &analysis->ordering));
  const kr_tree_request request = {&analysis->graph, &analysis->ordering, dissection,
                                   analysis->ordering.is_symmetric ? 1 : 2,
                                   kr_reals_per_entry(analysis->dtype)};
  forget_tree(analysis);
  const kr_status status = kr_build_assembly_tree(&analysis->of_tree, &request, &analysis->tree);
  analysis->tree_dissection = dissection;
  forget_graph(analysis);
  if (status != KR_OK) {
    forget_tree(analysis);
  }
  return status;
}
