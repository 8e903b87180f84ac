#include "solvers/auto/cost_model.h"

#include <inttypes.h>

/* What each doubling of the ranks adds to an all-reduce, and what a halo exchange adds to a
   product: about a microsecond each. */
static const double latency = 1000;

/* Not kr_rank_count, which gives 1 here: each rank consults the policy within KR_RANK_LOCAL. */
static int rank_count_of(const kr_context *context) {
  return context->ranks ? context->ranks->self.count : 1;
}

static double allreduce_cost(const kr_context *context) {
  return latency * log2(rank_count_of(context));
}

bool kr_single_reduction_pays(const kr_operator *a) {
  const double unfused = 2; /* more multiply-adds for each real, as its passes are less fused */
  const kr_context *context = a->context;
  const kr_unit_costs *prices = &context->backend->unit_costs;
  const double reals =
      (double)a->total_rows * kr_reals_per_entry(a->info.dtype) / rank_count_of(context);
  return unfused * (prices->streamed * reals + prices->call) < allreduce_cost(context);
}

double kr_least_setup_cost(const kr_analysis *analysis) {
  return kr_price_on_device(analysis, kr_linear_work(analysis, 8, 20), 0) +
         fmin(kr_factoring_overhead(analysis), kr_multigrid_setup_work(analysis));
}

/* The nodes along a side of a cube, times what an even grid takes for each. Irregular matrices were
   seen to take from 4 to 20 times as many, and meshes in 2-D take more too. */
double kr_mesh_iterations(const kr_analysis *analysis, bool is_regular, double rtol) {
  const double for_each_node = 2.4;
  const double irregular = 4.5;
  const double with_other_vectors = 2;
  const double digits = log(fmax(rtol, kr_epsilon(analysis->dtype))) / log(1e-8);
  return for_each_node * cbrt((double)analysis->a->total_rows) * digits *
         (is_regular ? 1 : irregular) *
         (analysis->hints.near_null.count > 1 ? with_other_vectors : 1);
}

/* Diffusion's rows sum to zero but on the boundary, so its smoothness is the share of the nodes
   that are there: about 1 / 2 to 1 times the reciprocal of a side, in any dimension. A small
   boundary says less, so no side is taken to be longer than a square's.

   With a shift into the spectrum, MINRES must resolve the eigenvalues around zero. By Weyl's law
   that takes about 1.5 n |smoothness| steps in 3-D, and more in 2-D. */
double kr_predict_plain_iterations(const kr_solve_progress *now) {
  const double for_each_side = 2.5;
  const double for_waves = 1.5;
  const kr_analysis *analysis = now->analysis;
  const double rows = (double)analysis->a->total_rows;
  const double smoothness = analysis->stats.smoothness;
  if (kr_is_wave(analysis)) {
    return for_waves * rows * fmin(-smoothness, 1);
  }
  const double on_square = now->mesh_iterations * sqrt(rows) / cbrt(rows);
  const double by_boundary = smoothness > 0 ? fmin(for_each_side / smoothness, on_square) : 0;
  return kr_is_of_mesh(analysis) ? fmax(now->mesh_iterations, by_boundary) : 0;
}

static double iteration_cost(const kr_solve_progress *now, const kr_method *method,
                             kr_work precond) {
  const kr_analysis *analysis = now->analysis;
  const kr_unit_costs *prices = &analysis->context->backend->unit_costs;
  const kr_method_cost *own = &method->cost;
  const double streams =
      own->streams[now->has_jacobi || precond.calls > 0] +
      own->streams_per_restart * (double)kr_min(now->settings->restart, analysis->n);
  const double product = fmax(kr_work_of(analysis->a).streamed,
                              KR_DENSE_ENTRY_WORK * analysis->concentration * (double)analysis->n);
  const double streamed =
      product + streams * (double)analysis->n * kr_reals_per_entry(analysis->dtype);
  const double waiting =
      own->allreduces * allreduce_cost(analysis->context) + latency * analysis->a->communicates;
  return (double)now->columns * (waiting + prices->call * (precond.calls + own->calls) +
                                 prices->streamed * (streamed + precond.streamed) +
                                 prices->triangular * precond.triangular);
}

double kr_iteration_cost(const kr_solve_progress *now) {
  return iteration_cost(now, now->method, now->precond->work);
}

double kr_plain_iteration_cost(const kr_solve_progress *now) {
  return iteration_cost(now, now->method, (kr_work){0});
}

bool kr_has_stale_lost(const kr_solve_progress *now, int64_t iterations) {
  return (double)(iterations - now->fresh_iterations) * kr_iteration_cost(now) >
         now->precond->setup_work;
}

static kr_cost_estimate estimate_rebuild(const kr_solve_progress *now) {
  const kr_precond *stale = now->precond;
  const double solving = (double)now->fresh_iterations * kr_iteration_cost(now);
  const bool is_allowed = now->is_stale && now->settings->refresh == KR_REFRESH_AUTO;
  return (kr_cost_estimate){{stale->options, stale->setup_work, .why = "it had gone stale"},
                            is_allowed ? stale->setup_work + solving : INFINITY,
                            stale->setup_work};
}

/* Additive Schwarz leaves the coupling between ranks to the iteration. Exact block solves turn a
   condition number of h^-2 into about 1 / (H h) (Toselli and Widlund, Domain Decomposition Methods,
   2005), so the iterations fall to about their square root. */
static double iterations_for_coupling(const kr_forecast_query *query) {
  const double most = 1e4;
  return query->ranks > 1 ? 2 * sqrt(fmin(query->plain_iterations, most) * cbrt(query->ranks)) : 0;
}

double kr_trial_of(const kr_forecast *forecast) {
  const double if_risky = 24;
  return fmin(forecast->iterations, forecast->risk >= kr_high_risk ? if_risky : KR_MAX_TRIAL);
}

/* Attempts that may fail are best made in the order of their expected cost over their chance of
   success. A failure costs the set-up and the trial. Until A is ordered its fill is a best case, so
   the ordering is in vain about half the time. */
static kr_cost_estimate price(const kr_solve_progress *now, const kr_forecast *f) {
  const kr_method *method = f->needs_gmres ? &kr_gmres_method : &kr_minres_method;
  const double each = iteration_cost(now, method, f->work) + f->halo_exchanges * latency;
  const double ordering = f->needs_ordering ? kr_ordering_work(now->analysis) : 0;
  const double setup = (f->setup + ordering) / now->solves;
  const double failures = f->risk / (1 - f->risk);
  const double in_vain = ordering / now->solves / 2 + failures * (setup + kr_trial_of(f) * each);
  const double whole = setup + f->iterations * each;
  return (kr_cost_estimate){*f, whole + in_vain, whole * (1 + f->extra_budget)};
}

static kr_cost_estimate estimate_kind(const kr_solve_progress *now, int number,
                                      kr_forecast_query *query, double bar) {
  const kr_cost_estimate unsuited = {.cost = INFINITY};
  const kr_precond_kind *kind = kr_precond_kind_of(number);
  kr_forecast f = {.options = kr_precond_options_for(now->settings, number)};
  if (!kind->forecast || (query->strength > 0 && !kind->has_strengths) ||
      !kind->forecast(query, &f) ||
      (f.needs_gmres && kr_method_of(now->settings->method)->needs_symmetry != KR_GENERAL)) {
    return unsuited;
  }
  f.setup += f.setup_iterations * iteration_cost(now, &kr_minres_method, (kr_work){0});
  if (kind->confirm && !(price(now, &f).cost < bar && kind->confirm(query, &f))) {
    return unsuited;
  }
  f.iterations += kind->spans_ranks || f.options.gather ? 0 : iterations_for_coupling(query);
  return price(now, &f);
}

kr_cost_estimate kr_estimate_candidate(const kr_solve_progress *now, kr_candidate candidate,
                                       double plain_iterations, double bar) {
  if (candidate == KR_TRY_JACOBI) {
    return (kr_cost_estimate){.forecast.why = "nothing else did better"};
  }
  if (candidate == KR_TRY_REBUILD) {
    return estimate_rebuild(now);
  }
  const kr_budget *budget = now->analysis->budget;
  const double predicted = kr_predict_plain_iterations(now);
  kr_forecast_query query = {now->analysis,
                             (candidate - KR_TRY_KINDS) % KR_STRENGTHS,
                             rank_count_of(now->analysis->context),
                             budget->limit - budget->used + now->precond->arena.charged,
                             plain_iterations,
                             predicted,
                             predicted * kr_plain_iteration_cost(now)};
  return estimate_kind(now, kr_kind_of(candidate), &query, bar);
}

kr_status kr_device_estimate(const char *device, kr_dtype dtype, int64_t rows, int64_t nonzeros,
                             double *setup, double *iteration) {
  static const kr_unit_costs of_device[] = {KR_CPU_UNIT_COSTS, KR_CUDA_UNIT_COSTS};
  bool is_cuda = false;
  KR_TRY(kr_prefix_error(__func__, kr_parse_device(device, &is_cuda, &(int){0})));
  KR_REQUIRE(setup && iteration, "kr_device_estimate: an output is null");
  KR_REQUIRE(kr_is_scalar_type(dtype), "kr_device_estimate: a matrix cannot be %s",
             kr_dtype_name(dtype));
  KR_REQUIRE(rows >= 0 && nonzeros >= 0,
             "kr_device_estimate: there are %" PRId64 " rows and %" PRId64 " nonzeros", rows,
             nonzeros);

  const kr_unit_costs *prices = &of_device[is_cuda];
  const kr_method_cost *own = &kr_minres_method.cost;
  const double streamed =
      ((double)nonzeros + (1 + own->streams[0]) * (double)rows) * kr_reals_per_entry(dtype);
  *setup = prices->open + prices->upload * (double)nonzeros;
  *iteration = prices->call * own->calls + prices->streamed * streamed;
  return KR_OK;
}
