/* The preconditioners that are complete or incomplete factorisations, and the matching. */
#include "linalg/ordering/scaling.h"
#include "solvers/precond/factor/complete_factors.h"
#include "solvers/precond/factor/factor_forecast.h"
#include "solvers/precond/factor/triangular_solve.h"
#include "solvers/precond/saddle_split.h"

static const double default_drop_tolerance = 1e-3;
static const double default_fill = 10;

static bool keeps_pattern(const kr_precond_options *options) {
  return options->kind == KR_PRECOND_IC0 || options->kind == KR_PRECOND_ILU0;
}

/* Scales and permutes the analysed matrix into `a`, and describes its elimination in `job`. */
static kr_status prepare(kr_analysis *analysis, const kr_precond_options *options,
                         bool is_symmetric, kr_arena *arena, kr_host_csr *a, kr_elimination *job) {
  const kr_order_kind kind = options->ordering == KR_ORDERING_AUTO && keeps_pattern(options)
                                 ? KR_ORDER_NATURALLY
                                 : kr_order_kind_for(options);
  KR_TRY(kr_analysis_order(analysis, (kr_order_request){kind, is_symmetric, false}));
  const kr_ordering *o = &analysis->ordering;
  const int32_t n = analysis->entries.rows;
  KR_TRY(kr_csr_select(arena, &analysis->entries, (kr_selection){n, o->rows, analysis->scales[0]},
                       (kr_selection){n, o->cols, analysis->scales[1]}, a));

  *job = (kr_elimination){analysis->budget,
                          a,
                          o->dense,
                          .keeps_pattern = keeps_pattern(options),
                          .max_work = analysis->max_work,
                          .null_tolerance = analysis->null_tolerance,
                          .is_hermitian = analysis->symmetry == KR_HERMITIAN};
  if (!job->keeps_pattern && !kr_is_complete_kind(options->kind)) {
    job->drop_tolerance =
        options->drop_tolerance >= 0 ? options->drop_tolerance : default_drop_tolerance;
    job->fill = options->fill > 0 || job->drop_tolerance == 0 ? options->fill : default_fill;
  }
  const bool drops = job->keeps_pattern || job->drop_tolerance > 0 || job->fill > 0;
  job->expected = drops ? kr_csr_nnz(a) / 2 : (int64_t)o->entries;
  return KR_OK;
}

static kr_status finish(kr_analysis *analysis, const kr_elimination *job, kr_arena *arena,
                        kr_factors *factors, kr_precond *out) {
  kr_preconditioner_info *info = &out->info;
  info->drop_tolerance = job->drop_tolerance;
  info->fill = job->fill;
  info->is_complete = !factors->has_dropped && info->diagonal_shift == 0;
  info->has_inertia =
      info->is_complete && !factors->lower.row_ptr && analysis->symmetry == KR_HERMITIAN;
  if (info->has_inertia) {
    info->positive = factors->positive;
    info->negative = factors->negative;
    info->zero = factors->zero;
  }
  info->perturbed = factors->perturbed_count;
  KR_TRY(KR_ARENA_ALLOC(&out->arena, out->perturbed, info->perturbed));
  for (int64_t k = 0; k < info->perturbed; k++) {
    out->perturbed[k] = analysis->ordering.rows[factors->perturbed[k]];
  }
  out->setup_work += factors->work;
  return kr_upload_factors(analysis, arena, factors, out);
}

/* Sets `*has_overrun` if pivoting has taken the work far beyond the ordering's forecast. */
static kr_status try_lu(kr_analysis *analysis, kr_precond *out, bool *has_overrun) {
  const double tolerated = 8;   /* times the forecast, which is for one triangle */
  const double free_work = 1e7; /* work that is too little for a second ordering to pay */
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_host_csr a;
  kr_elimination job;
  kr_factors factors;
  KR_TRY(prepare(analysis, &out->options, false, &scratch, &a, &job));
  const kr_ordering *o = &analysis->ordering;
  const double max_work = tolerated * o->work + free_work;
  const bool is_watched =
      o->kind != KR_ORDER_NATURALLY && !o->allows_pivoting && job.fill == 0 && !job.keeps_pattern;
  job.max_work = is_watched ? max_work : job.max_work;

  const kr_status status = KR_FOR_TYPE(&a, kr_lu)(&scratch, &job, &factors);
  *has_overrun = is_watched && status == KR_NOT_FACTORED && factors.work > max_work;
  kr_csr_drop(&scratch, &a);
  return status == KR_OK ? finish(analysis, &job, &scratch, &factors, out) : status;
}

static kr_status build_lu(kr_analysis *analysis, kr_precond *out) {
  bool has_overrun = false;
  const kr_status status = try_lu(analysis, out, &has_overrun);
  if (!has_overrun) {
    return status;
  }
  KR_TRY(kr_analysis_order_for_pivoting(analysis));
  return try_lu(analysis, out, &has_overrun);
}

static kr_status build_ldl(kr_analysis *analysis, kr_precond *out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_host_csr a;
  kr_elimination job;
  kr_factors factors;
  KR_TRY(prepare(analysis, &out->options, true, &scratch, &a, &job));
  job.is_absolute = out->options.definite == KR_DEFINITE_TRUE;
  KR_TRY(KR_FOR_TYPE(&a, kr_ldl)(&scratch, &job, &factors));
  kr_csr_drop(&scratch, &a);
  KR_TRY(finish(analysis, &job, &scratch, &factors, out));
  kr_precond_declare(analysis, factors.negative > 0 && !job.is_absolute, out);
  return KR_OK;
}

static kr_status build_complete(kr_analysis *analysis, kr_precond *out) {
  const bool is_symmetric = out->options.kind == KR_PRECOND_LDL;
  bool is_built = false;
  KR_TRY(kr_build_by_fronts(analysis, is_symmetric, out, &is_built));
  return is_built ? KR_OK : (is_symmetric ? build_ldl : build_lu)(analysis, out);
}

/* After a breakdown it retries with a larger diagonal shift: Manteuffel, Math. Comp. 34 (1980).
   That succeeds at the latest when the diagonal dominates. */
static kr_status build_cholesky(kr_analysis *analysis, kr_precond *out) {
  const double first_shift = 1e-3;
  KR_SCOPED_ARENA(scratch, analysis->budget);
  KR_SCOPED_ARENA(trial, analysis->budget);
  kr_host_csr a;
  kr_elimination job;
  kr_factors factors = {.has_broken_down = true};
  KR_TRY(kr_analysis_entries(analysis));
  KR_TRY(kr_require_one_sign(analysis));
  KR_TRY(prepare(analysis, &out->options, true, &scratch, &a, &job));
  job.is_absolute = true;
  job.sign = analysis->stats.sign;
  for (double shift = 0; factors.has_broken_down; shift = fmax(3 * shift, first_shift)) {
    kr_arena_end(&trial);
    out->info.diagonal_shift = shift;
    job.shift = job.sign * shift;
    KR_TRY(KR_FOR_TYPE(&a, kr_ldl)(&trial, &job, &factors));
  }
  kr_arena_end(&scratch);
  return finish(analysis, &job, &trial, &factors, out);
}

/* M^-1 = D_c P D_r, so that A M^-1 is similar to a matrix with ones on its diagonal. */
static kr_status build_matching(kr_analysis *analysis, kr_precond *out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  double *scales[2];
  int32_t *matching = NULL;
  KR_TRY(kr_analysis_entries(analysis));
  const kr_host_csr *a = &analysis->entries;
  KR_TRY(KR_ARENA_ALLOC(&scratch, matching, a->rows));
  KR_TRY(kr_analysis_equilibrate(analysis, scales));
  KR_TRY(kr_max_product_matching(analysis->budget, a, scales, matching));

  kr_host_csr chosen;
  kr_host_csr m;
  KR_TRY(kr_csr_selection_matrix(&scratch, a->rows, a->rows, a->reals_per_entry, matching,
                                 scales[1], &chosen));
  for (int32_t row = 0; row < a->rows; row++) {
    const double complex entry = kr_entry_at(a, row, matching[row]);
    const double complex sign = entry != 0 ? entry / cabs(entry) : 1;
    kr_put_entry(&chosen, row, matching[row], sign * scales[0][row] * kr_value_at(&chosen, row));
  }
  KR_TRY(kr_csr_adjoint(&scratch, &chosen, &m));
  KR_TRY(kr_precond_upload(analysis, KR_OF_ONE_RANK(&m), 1, out, &out->op));
  out->op->is_indefinite = analysis->stats.negative + analysis->stats.zero > 0;
  return KR_OK;
}

static bool forecast_ic(const kr_forecast_query *query, kr_forecast *out) {
  return kr_may_be_definite(query->analysis) && kr_forecast_threshold_factors(query, out);
}

static bool forecast_ilu0(const kr_forecast_query *query, kr_forecast *out) {
  const kr_analysis *analysis = query->analysis;
  return (analysis->symmetry == KR_GENERAL ? analysis->stats.zero == 0
                                           : !kr_may_be_definite(analysis)) &&
         kr_forecast_pattern_factors(query, out);
}

/* In a flow the pattern leaves out the pressure's Schur complement. */
static bool confirm_ilu0(const kr_forecast_query *query, kr_forecast *out) {
  (void)out;
  return !kr_is_flow(query);
}

static bool forecast_ilut(const kr_forecast_query *query, kr_forecast *out) {
  return query->analysis->symmetry == KR_GENERAL && kr_forecast_threshold_factors(query, out);
}

static bool forecast_lu(const kr_forecast_query *query, kr_forecast *out) {
  return query->analysis->symmetry == KR_GENERAL && kr_forecast_complete_factors(query, out);
}

static bool forecast_ildl(const kr_forecast_query *query, kr_forecast *out) {
  return query->analysis->symmetry != KR_GENERAL && !kr_may_be_definite(query->analysis) &&
         kr_forecast_threshold_factors(query, out);
}

static bool forecast_ldl(const kr_forecast_query *query, kr_forecast *out) {
  return query->analysis->symmetry != KR_GENERAL && kr_forecast_complete_factors(query, out);
}

const kr_precond_kind kr_matching_precond = {"matching", build_matching, KR_NEVER_SYMMETRIC,
                                             .instead = "precond=ildl or ic"};

#define FACTORS(name, ...) \
  const kr_precond_kind kr_##name##_precond = {#name, __VA_ARGS__, .overlaps = true}

FACTORS(ic0, build_cholesky, KR_ALWAYS_DEFINITE, KR_HERMITIAN, .instead = "precond=ilu0");
FACTORS(ic, build_cholesky, KR_ALWAYS_DEFINITE, KR_HERMITIAN, .instead = "precond=ilut",
        .forecast = forecast_ic, .has_strengths = true);
FACTORS(ilu0, build_lu, KR_NEVER_SYMMETRIC, .instead = "precond=ildl or ic",
        .forecast = forecast_ilu0, .confirm = confirm_ilu0);
FACTORS(ilut, build_lu, KR_NEVER_SYMMETRIC, .instead = "precond=ildl or ic",
        .forecast = forecast_ilut, .has_strengths = true);
FACTORS(lu, build_complete, KR_NEVER_SYMMETRIC, .instead = "precond=ldl", .forecast = forecast_lu,
        .has_strengths = true);
FACTORS(ildl, build_ldl, KR_DEFINITE_ON_REQUEST, KR_SYMMETRIC, .instead = "precond=ilut",
        .forecast = forecast_ildl, .has_strengths = true);
FACTORS(ldl, build_complete, KR_DEFINITE_ON_REQUEST, KR_SYMMETRIC, .instead = "precond=lu",
        .forecast = forecast_ldl, .has_strengths = true);
