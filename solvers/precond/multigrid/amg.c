/* Algebraic multigrid as a kind of preconditioner: what it takes, and what it is expected to cost.
 */
#include "solvers/precond/multigrid/hierarchy.h"

static kr_status check_matrix(kr_analysis *analysis) {
  KR_TRY(kr_analysis_stats(analysis));
  KR_TRY(kr_require_real_diagonal(analysis));
  return kr_require_one_sign(analysis);
}

/* `setup_work` is the cost of a later rebuild, which keeps the aggregates. */
static kr_status build(kr_analysis *analysis, kr_precond *out) {
  const double renewal_share = 0.35;
  KR_TRY(check_matrix(analysis));
  out->setup_work = renewal_share * kr_multigrid_setup_work(analysis);
  return kr_build_hierarchy(analysis, out);
}

static kr_status renew(kr_analysis *analysis, kr_precond *precond, bool *is_renewed) {
  KR_TRY(check_matrix(analysis));
  return kr_renew_hierarchy(analysis, precond, is_renewed);
}

/* Some entries with the diagonal's own sign come of obtuse elements or of anisotropy. Many, as in
   elasticity, mean near-null vectors besides the constants, and unless those were given the
   iterations soar. */
static double expected_iterations(const kr_analysis *analysis) {
  const double for_laplacian = 10;
  const double for_obtuse = kr_is_anisotropic(analysis) ? 300 : 60;
  const double for_other_vectors = 800;
  const double most_from_obtuse = 0.2;
  const double share = 1 - analysis->stats.opposed;
  return for_laplacian + for_obtuse * share + for_other_vectors * fmax(0, share - most_from_obtuse);
}

/* Rigid-body modes serve less well as the couplings of both signs cancel, which they do in elements
   of high order and in nearly incompressible materials. */
static double iterations_with_vectors(const kr_matrix_stats *stats) {
  const double for_laplacian = 10;
  const double least_net = 0.02;
  return for_laplacian / fmax(2 * stats->opposed - 1, least_net);
}

/* Upwinding keeps every coupling opposed to the diagonal. Other schemes do not, as the flow grows.
 */
static double iterations_for_convection(const kr_matrix_stats *stats) {
  const double for_upwinding = 14;
  const double for_other_signs = 130;
  return for_upwinding + for_other_signs * (1 - stats->opposed);
}

static bool forecast(const kr_forecast_query *query, kr_forecast *out) {
  const double few_iterations = 35;
  const double most_risk = 0.3; /* a cycle that is expected to be weak often stalls */
  const kr_analysis *analysis = query->analysis;
  const kr_matrix_stats *stats = &analysis->stats;
  const bool has_vectors = analysis->hints.near_null.values && kr_has_one_sign(stats);
  kr_forecast_v_cycle(analysis, out);
  out->setup = kr_multigrid_setup_work(analysis);
  if (kr_is_anisotropic(analysis)) {
    const double denser_levels = 2;
    out->setup *= denser_levels;
    out->work.streamed *= denser_levels;
  }
  out->extra_budget = kr_has_hubs(analysis) ? kr_extra_budget_for_networks : 0;
  out->needs_gmres = analysis->symmetry == KR_GENERAL;
  out->iterations = has_vectors                                 ? iterations_with_vectors(stats)
                    : out->needs_gmres && stats->node_size == 1 ? iterations_for_convection(stats)
                                                                : expected_iterations(analysis);
  out->suits_meshes = out->iterations <= few_iterations;
  out->risk = out->suits_meshes ? 0 : most_risk * fmin(1, out->iterations / few_iterations - 1);
  out->why = has_vectors        ? "near-null vectors were given"
             : out->needs_gmres ? "A is like convection and diffusion"
                                : "A is like a Laplacian";
  return analysis->symmetry != KR_SYMMETRIC && stats->nonreal == 0 &&
         (has_vectors || kr_is_elliptic(stats));
}

const kr_precond_kind kr_amg_precond = {
    .name = "amg",
    .build = build,
    .renew = renew,
    .form = KR_DEFINITE_IF_HERMITIAN,
    .spans_ranks = true,
    .forecast = forecast,
};
