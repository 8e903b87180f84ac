#include "solvers/precond/factor/complete_factors.h"

#include "linalg/array/buffer.h"
#include "linalg/sparse_factor/supernodal_operator.h"

/* Elimination by rows has 32-bit indices, and pivoting can multiply its entries. */
static const double max_scalar_entries = 1e8;

/* The work over the entries is about half the length of the columns that matter. */
bool kr_fronts_pay(double entries, double multiply_adds) {
  const double least_work_per_entry = 10;
  return multiply_adds > least_work_per_entry * entries;
}

kr_dissection_use kr_dissection_for(const kr_precond_options *options) {
  return options->ordering == KR_ORDERING_AUTO         ? KR_DISSECT_IF_CHEAPER
         : options->ordering == KR_ORDERING_DISSECTION ? KR_DISSECT_ALWAYS
                                                       : KR_DISSECT_NEVER;
}

static bool needs_fronts(const kr_analysis *analysis, const kr_precond_options *options) {
  return options->ordering == KR_ORDERING_DISSECTION ||
         fmax(analysis->ordering.entries, analysis->tree.counts.entries) > max_scalar_entries;
}

/* The natural order has no counts until it has a tree. Fronts make the pattern symmetric, so on any
   other pattern rows have less to do than was counted. */
bool kr_may_take_fronts(const kr_analysis *analysis, const kr_precond_options *options) {
  const kr_ordering *o = &analysis->ordering;
  return needs_fronts(analysis, options) || o->kind == KR_ORDER_NATURALLY ||
         o->pivots.is_unmatched ||
         (!o->allows_pivoting &&
          kr_fronts_pay(o->entries, o->work / (o->edges_per_entry * o->edges_per_entry)));
}

/* The tree also shows where many single rows update the same few dense ones, which fronts would
   only copy about. */
bool kr_takes_fronts(const kr_analysis *analysis, const kr_precond_options *options) {
  const double least_reuse = 14; /* multiply-adds for each entry that is assembled; a mesh has 18 */
  const kr_factor_counts *counts = &analysis->tree.counts;
  const bool fills_in = analysis->ordering.kind == KR_ORDER_NATURALLY
                            ? kr_fronts_pay(counts->entries, counts->multiply_adds)
                            : kr_may_take_fronts(analysis, options);
  return needs_fronts(analysis, options) ||
         (fills_in && counts->multiply_adds >= least_reuse * counts->assembled_entries);
}

kr_multifrontal_job kr_fronts_job(const kr_analysis *analysis, const kr_precond_options *options) {
  const kr_factor_form symmetric_form = analysis->symmetry == KR_HERMITIAN ? KR_LDLH : KR_LDLT;
  return (kr_multifrontal_job){
      &analysis->tree,
      {&analysis->entries, {analysis->scales[0], analysis->scales[1]}},
      analysis->ordering.is_symmetric ? symmetric_form : KR_LDU,
      analysis->is_mixed ? analysis->dtype : kr_widest_of_kind(analysis->dtype),
      options->definite == KR_DEFINITE_TRUE,
      analysis->null_tolerance,
      analysis->max_work};
}

static void describe(const kr_analysis *analysis, const kr_multifrontal_job *job,
                     const kr_host_factors *factors, kr_precond *out) {
  kr_preconditioner_info *info = &out->info;
  info->entries = factors->entries;
  info->is_complete = true;
  info->perturbed = factors->inertia.zero;
  info->has_inertia = job->form == KR_LDLH;
  if (info->has_inertia) {
    info->positive = factors->inertia.positive;
    info->negative = factors->inertia.negative;
    info->zero = factors->inertia.zero;
  }
  out->setup_work += factors->work;
  out->work = kr_supernodal_solve_work(analysis, (double)factors->entries / kr_sides_of(job->form));
  if (job->form != KR_LDU) {
    kr_precond_declare(analysis, factors->inertia.negative > 0 && !job->is_absolute, out);
  }
}

/* It gives up once delayed pivots have multiplied the work, if there is another way to try. */
static kr_status factor(kr_analysis *analysis, kr_precond *out) {
  const double tolerated = analysis->ordering.pivots.is_unmatched ? 3 : 8;
  const double free_work = 1e6;
  kr_multifrontal_job job = kr_fronts_job(analysis, &out->options);
  if (analysis->ordering.pivots.is_unmatched || !needs_fronts(analysis, &out->options)) {
    const kr_factor_counts *counts = &job.tree->counts;
    const double max_work =
        free_work + tolerated * kr_multifrontal_work(counts->entries, counts->multiply_adds,
                                                     kr_sides_of(job.form),
                                                     kr_reals_per_entry(job.dtype));
    job.max_work = job.max_work > 0 ? fmin(job.max_work, max_work) : max_work;
  }
  KR_SCOPED(kr_host_factors_release) kr_host_factors factors = {0};
  KR_TRY(kr_multifrontal_factor(&out->arena, &job, &factors, &out->perturbed));
  KR_TRY(kr_supernodal_operator(&out->arena, analysis->context, analysis->dtype, &job, &factors,
                                &out->op));
  describe(analysis, &job, &factors, out);
  return KR_OK;
}

static kr_status try_fronts(kr_analysis *analysis, bool is_symmetric, kr_precond *out,
                            bool *is_built) {
  const kr_precond_options *options = &out->options;
  KR_TRY(kr_analysis_order(analysis,
                           (kr_order_request){kr_order_kind_for(options), is_symmetric, true}));
  *is_built = kr_may_take_fronts(analysis, options);
  KR_TRY(*is_built ? kr_analysis_tree(analysis, kr_dissection_for(options)) : KR_OK);
  *is_built = *is_built && kr_takes_fronts(analysis, options);
  return *is_built ? factor(analysis, out) : KR_OK;
}

kr_status kr_build_by_fronts(kr_analysis *analysis, bool is_symmetric, kr_precond *out,
                             bool *is_built) {
  kr_status status = try_fronts(analysis, is_symmetric, out, is_built);
  if (status == KR_NOT_FACTORED && analysis->ordering.pivots.is_unmatched) {
    analysis->needs_matching = true;
    status = try_fronts(analysis, is_symmetric, out, is_built);
  }
  *is_built &= status != KR_NOT_FACTORED || needs_fronts(analysis, &out->options);
  return status == KR_NOT_FACTORED && !*is_built ? KR_OK : status;
}

kr_work kr_supernodal_solve_work(const kr_analysis *analysis, double entries) {
  const double levels = 20;
  const double dense = 0.6; /* of a sparse multiply-add, since it reads no index */
  const kr_backend *backend = analysis->context->backend;
  const double few_blocks = backend->host_memory ? 1 : 5; /* leave most of a GPU idle */
  return (kr_work){.calls = 2 * levels,
                   .streamed = few_blocks * (2 * dense * entries + 30 * (double)analysis->n) *
                               kr_reals_per_entry(analysis->dtype)};
}
