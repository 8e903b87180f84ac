/* Builds the levels of multigrid, and puts each on the device as it goes.

   The columns of a tentative prolongator have unit length in the diagonal's inner product. So below
   the first level a diagonal entry is a Rayleigh quotient, whatever the scale of A, and one that is
   only rounding belongs to a null vector. */
#include <inttypes.h>

#include "linalg/csr/node_size.h"
#include "solvers/eigen/extreme_eigenvalues.h"
#include "solvers/precond/conservative_form.h"
#include "solvers/precond/diagonal.h"
#include "solvers/precond/multigrid/coarsening.h"
#include "solvers/precond/multigrid/coarsest.h"
#include "solvers/precond/multigrid/cycle.h"

enum {
  SMALL_LEVEL = 100, /* rows, up to which a level is inverted */
  DEFAULT_DEGREE = 2,
  MAX_DEGREE = 100,
  LANCZOS_STEPS = 10 /* for the largest eigenvalue of each level */
};

typedef struct builder {
  kr_analysis *analysis;
  int64_t degree;
  kr_precond *out;
  double first_weight; /* as for kr_invert_coarsest */
} builder;

/* A diagonal entry of at most `zero` counts as none, and the largest stands in for it. */
static kr_status find_diagonal(kr_arena *arena, double zero, kr_host_level *host) {
  KR_TRY(KR_ARENA_ALLOC(arena, host->diagonal, host->a.rows));
  double largest = zero > 0 ? 1 : 0;
  for (int32_t row = 0; row < host->a.rows; row++) {
    host->diagonal[row] = fabs(creal(kr_diagonal_at(&host->a, row)));
    largest = kr_larger(largest, host->diagonal[row]);
  }
  for (int32_t row = 0; row < host->a.rows; row++) {
    host->diagonal[row] = host->diagonal[row] > zero ? host->diagonal[row]
                          : largest > 0              ? largest
                                                     : 1;
  }
  return KR_OK;
}

/* Without symmetry, D is raised to half of each row's sum of magnitudes. The eigenvalues of D^-1 A
   then lie within 2 of zero, and no Lanczos process is needed to bound them. */
static kr_status prepare_general(kr_arena *arena, kr_host_level *host) {
  const kr_host_csr *a = &host->a;
  const double complex *v = kr_is_scalar_level(host) ? host->near_null.values : NULL;
  for (int32_t row = 0; row < a->rows; row++) {
    const bool is_weighted = v && v[row] != 0;
    double sum = 0;
    KR_FOR_ROW(k, a, row) {
      sum += kr_magnitude_at(a, k) * (is_weighted ? kr_magnitude(v[a->col_idx[k]]) : 1);
    }
    sum /= is_weighted ? kr_magnitude(v[row]) : 1;
    host->diagonal[row] = kr_larger(host->diagonal[row], sum / 2);
  }
  host->largest = 2;
  return kr_csr_adjoint(arena, a, &host->adjoint);
}

/* If none are given, there is a vector for each component of a node: constant there, else zero. */
static kr_status find_near_null(kr_arena *arena, const kr_analysis *analysis, int size,
                                bool is_rescaled, kr_host_level *host) {
  const kr_near_null *given = &analysis->hints.near_null;
  const int count = host->near_null.count = given->values ? given->count : size;
  KR_TRY(KR_ARENA_ALLOC(arena, host->near_null.values, analysis->n * count));
  double unit = 0;
  for (int64_t k = 0; given->values && k < analysis->n * count; k++) {
    unit = kr_larger(unit, cabs(given->values[k]));
  }
  for (int64_t k = 0; given->values && unit > 0 && k < analysis->n * count; k++) {
    host->near_null.values[k] = given->values[k] / unit;
  }
  for (int64_t row = 0; unit == 0 && row < analysis->n; row++) {
    host->near_null.values[row * count + row % count] =
        is_rescaled ? 1 / sqrt(host->diagonal[row]) : 1;
  }
  return KR_OK;
}

static kr_status make_first(kr_arena *arena, const kr_analysis *analysis,
                            const kr_conservative_form *form, int64_t size, kr_host_level *host) {
  const int32_t n = analysis->entries.rows;
  KR_REQUIRE(size <= KR_MAX_NEAR_NULL && n % size == 0,
             "block_size is %" PRId64 "; it must divide the %d rows, and be at most %d", size, n,
             KR_MAX_NEAR_NULL);
  *host = (kr_host_level){form->a, .nodes = n / (int32_t)size};
  KR_TRY(size > 1 ? KR_ARENA_ALLOC(arena, host->node_of, n) : KR_OK);
  for (int32_t row = 0; host->node_of && row < n; row++) {
    host->node_of[row] = row / (int32_t)size;
  }
  KR_TRY(find_diagonal(arena, 0, host));

  /* The statistics are of A's own rows, and say nothing of the units in another form. */
  return find_near_null(arena, analysis, (int)size, analysis->stats.is_rescaled && !form->sizes,
                        host);
}

static kr_status upload_smoother(const builder *b, kr_host_level *host, kr_polynomial *smoother) {
  const double smoothed_part = 0.2; /* the least eigenvalue that it aims at, over the largest */
  const double part_without_symmetry = 0.3; /* so that it also damps complex eigenvalues */
  KR_SCOPED_ARENA(scratch, b->analysis->budget);
  double *weights = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, weights, host->a.rows));
  for (int32_t row = 0; row < host->a.rows; row++) {
    weights[row] = 1 / host->diagonal[row];
  }
  const kr_analysis part = kr_analysis_part(b->analysis, &host->a);
  KR_TRY(kr_precond_upload(&part, &host->a, 2 * (int)b->degree, b->out, &smoother->a));
  KR_TRY(kr_upload_weights(&part, weights, b->out, &smoother->weights));

  smoother->degree = b->degree;
  if (!kr_is_hermitian_level(host)) {
    smoother->high = host->largest;
    smoother->low = part_without_symmetry * smoother->high;
    return KR_OK;
  }

  kr_spectrum spectrum;
  KR_TRY(kr_spectrum_of(smoother->a, 0, smoother->weights, LANCZOS_STEPS, &spectrum));
  host->largest = fmax(spectrum.highest, 1);
  smoother->high = kr_spectral_margin * host->largest;
  smoother->low = smoothed_part * smoother->high;
  return KR_OK;
}

/* Leaves `coarse` with no rows if this level is the last. */
static kr_status add_level(builder *b, kr_host_level *fine, kr_arena *coarse_arena,
                           kr_host_level *coarse) {
  KR_SCOPED_ARENA(scratch, b->analysis->budget);
  kr_hierarchy *h = b->out->op->data;
  kr_level *level = &h->levels[h->count++];
  *coarse = (kr_host_level){0};
  if (fine->a.rows <= SMALL_LEVEL) {
    return kr_invert_coarsest(b->analysis, fine, b->first_weight, b->out, &level->inverse);
  }
  KR_TRY(b->analysis->symmetry == KR_HERMITIAN ? KR_OK : prepare_general(&scratch, fine));
  KR_TRY(upload_smoother(b, fine, &level->smoother));
  KR_TRY(h->count < KR_MAX_LEVELS ? kr_coarsen(&scratch, fine, coarse_arena, coarse) : KR_OK);
  if (coarse->a.rows == 0) {
    return KR_OK;
  }
  KR_TRY(kr_precond_upload(b->analysis, &fine->prolongator, 1, b->out, &level->prolongator));
  KR_TRY(kr_precond_upload(b->analysis, &fine->restrictor, 1, b->out, &level->restrictor));
  b->first_weight = h->count == 1 ? kr_near_null_weight(coarse, NULL) : b->first_weight;
  return find_diagonal(coarse_arena, kr_null_quotient(b->analysis), coarse);
}

/* With fewer given vectors than a node has unknowns, those have to be aggregated apart. */
static int64_t node_size_for(const kr_analysis *analysis, const kr_precond_options *options) {
  const kr_host_hints *hints = &analysis->hints;
  if (options->block_size > 0 || hints->node_size > 0) {
    return options->block_size > 0 ? options->block_size : hints->node_size;
  }
  const int size = kr_find_node_size(&analysis->entries);
  return hints->near_null.values && hints->near_null.count < size ? 1 : size;
}

static kr_status build_multigrid(kr_analysis *analysis, kr_precond *out) {
  const kr_precond_options *options = &out->options;
  KR_SCOPED_ARENA(even, analysis->budget);
  KR_SCOPED_ARENA(odd, analysis->budget);
  kr_arena *arenas[] = {&even, &odd};
  kr_host_level levels[2];
  builder b = {analysis, options->degree > 0 ? options->degree : DEFAULT_DEGREE, .out = out};
  KR_REQUIRE(b.degree <= MAX_DEGREE, "degree is %" PRId64 "; the limit is %d", b.degree,
             MAX_DEGREE);
  KR_TRY(kr_analysis_entries(analysis));
  KR_TRY(kr_require_real_diagonal(analysis));
  KR_TRY(kr_require_one_sign(analysis));
  kr_conservative_form form;
  KR_TRY(kr_find_conservative_form(&even, analysis, analysis->stats.sign, &form));
  KR_TRY(make_first(&even, analysis, &form, node_size_for(analysis, options), &levels[0]));
  KR_TRY(kr_precond_create(analysis, &kr_multigrid_type, sizeof(kr_hierarchy), out));

  int at = 0;
  do {
    KR_TRY(add_level(&b, &levels[at], arenas[!at], &levels[!at]));
    kr_arena_end(arenas[at]);
    at = !at;
  } while (levels[at].a.rows > 0);

  const kr_hierarchy *h = out->op->data;
  out->info.levels = h->count;
  KR_TRY(kr_arena_charge(&out->arena, (double)kr_cycle_bytes(h)));
  return kr_leave_conservative_form(analysis, form.sizes, out);
}

/* Some entries with the diagonal's own sign come of obtuse elements. Many, as in elasticity, mean
   near-null vectors besides the constants, and unless those were given the iterations soar. */
static double expected_iterations(const kr_matrix_stats *stats) {
  const double for_laplacian = 10;
  const double for_obtuse = 60;
  const double for_other_vectors = 800;
  const double most_from_obtuse = 0.2;
  const double share = 1 - stats->opposed;
  return for_laplacian + for_obtuse * share + for_other_vectors * fmax(0, share - most_from_obtuse);
}

static bool forecast(const kr_forecast_query *query, kr_forecast *out) {
  const double near_null_iterations = 25;
  const double convection_iterations = 35; /* whose skew part has entries of both signs */
  const kr_analysis *analysis = query->analysis;
  const kr_matrix_stats *stats = &analysis->stats;
  const bool has_vectors = analysis->hints.near_null.values && kr_has_one_sign(stats);
  kr_forecast_v_cycle(analysis, out);
  out->needs_gmres = analysis->symmetry == KR_GENERAL;
  out->iterations = has_vectors ? near_null_iterations
                    : out->needs_gmres && kr_find_node_size(&analysis->entries) == 1
                        ? convection_iterations
                        : expected_iterations(stats);
  out->why = has_vectors        ? "near-null vectors were given"
             : out->needs_gmres ? "A is like convection and diffusion"
                                : "A is like a Laplacian";
  return analysis->symmetry != KR_SYMMETRIC && stats->nonreal == 0 &&
         (has_vectors || kr_is_elliptic(stats));
}

const kr_precond_kind kr_amg_precond = {
    .name = "amg",
    .build = build_multigrid,
    .form = KR_DEFINITE_IF_HERMITIAN,
    .forecast = forecast,
};
