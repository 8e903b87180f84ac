/* The block-diagonal preconditioner diag(F, S) for [[F, B^H], [B, -C]], with S = C + B F^-1 B^H.
   If both were exact, MINRES would take three iterations: Murphy, Golub and Wathen, SIAM J. Sci.
   Comput. 21 (2000).

   S is approximated with F's diagonal in place of F. Where F is like a Laplacian, as in Stokes
   flow, S is like a mass matrix, and only the diagonal of that approximation is any good.
   saddle_triangular.c has the form for other matrices. */
#include <inttypes.h>

#include "linalg/algebra/fields.h"
#include "solvers/precond/diagonal.h"
#include "solvers/precond/saddle_split.h"
#include "solvers/precond/saddle_triangular.h"
#include "solvers/spectral/extreme_eigenvalues.h"

typedef struct saddle {
  kr_analysis *analysis;
  const kr_precond_options *options;
  kr_precond *out;
  kr_selection parts[2];
  kr_operator *inverses[2];
  kr_par_csr a; /* if it has entries */

  /* If matrix-free: A - shift I, each field's restriction and its adjoint, and the blocks. */
  kr_operator *whole, *maps[2][2], *f, *terms[2], *schur;
} saddle;

/* Chooses and builds a preconditioner for a block that should be definite. */
static kr_status invert_block(const saddle *s, kr_analysis *block, kr_precond_options options,
                              kr_operator **out) {
  const double dominant = 0.5; /* a smoothness at which the diagonal does well enough */
  const double nearly_all = 0.9;
  const kr_matrix_stats *stats = &block->stats;
  const bool is_diagonal = stats->entries <= stats->rows;
  const bool is_mild = stats->smoothness > dominant && stats->opposed > nearly_all;
  options.definite = KR_DEFINITE_TRUE;
  options.kind = is_diagonal || is_mild                                   ? KR_PRECOND_JACOBI
                 : !kr_has_one_sign(stats)                                ? KR_PRECOND_ILDL
                 : block->hints.near_null.values || kr_is_elliptic(stats) ? KR_PRECOND_AMG
                                                                          : KR_PRECOND_IC;
  return kr_precond_nest(block, &options, s->out, out);
}

/* B |diag F|^-1/2. Where F has no diagonal entry, the row's largest stands in. */
static kr_status scale_constraints(kr_arena *arena, const saddle *s, kr_par_csr *out) {
  const kr_host_csr *a = (kr_host_csr[]){kr_host_view(&s->a.local)};
  double *units = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, units, a->rows));
  for (int32_t k = 0; k < s->parts[0].count; k++) {
    const int32_t row = s->parts[0].picks[k];
    double size = cabs(kr_diagonal_at(a, row));
    for (int32_t j = a->row_ptr[row], end = size > 0 ? 0 : a->row_ptr[row + 1]; j < end; j++) {
      size = kr_larger(size, kr_magnitude_at(a, j));
    }
    units[row] = kr_inverse_root(size);
  }
  return kr_par_select(arena, &s->a, s->parts[1],
                       (kr_selection){s->parts[0].count, s->parts[0].picks, units}, out);
}

static kr_status diagonal_of_square(kr_arena *arena, const kr_host_csr *b, kr_par_csr *out) {
  double *sums = NULL;
  kr_host_csr diagonal;
  KR_TRY(KR_ARENA_ALLOC(arena, sums, b->rows));
  for (int32_t row = 0; row < b->rows; row++) {
    KR_FOR_ROW(k, b, row) {
      sums[row] += kr_magnitude_at(b, k) * kr_magnitude_at(b, k);
    }
  }
  KR_TRY(
      kr_csr_selection_matrix(arena, b->rows, b->rows, b->reals_per_entry, NULL, sums, &diagonal));
  return kr_par_csr_of_block(arena, (kr_device_csr[]){kr_csr_view(&diagonal)}, out);
}

static kr_status invert_schur(saddle *s, const kr_matrix_stats *first) {
  const double max_growth = 30; /* a dense column of B would fill S in */
  KR_SCOPED_ARENA(scratch, s->analysis->budget);
  kr_par_csr b;
  kr_par_csr adjoint;
  kr_par_csr square;
  double work = 0;
  KR_TRY(scale_constraints(&scratch, s, &b));
  KR_TRY(kr_par_adjoint(&scratch, &b, &adjoint));
  KR_TRY(kr_par_spgemm_work(scratch.budget, &b, &adjoint, &work));
  const bool is_full =
      s->options->schur == KR_SCHUR_AUTO
          ? !kr_is_elliptic(first) && work <= max_growth * s->analysis->stats.entries
          : s->options->schur == KR_SCHUR_FULL;
  KR_TRY(is_full ? kr_par_spgemm(&scratch, &b, &adjoint, &square)
                 : diagonal_of_square(&scratch, (kr_host_csr[]){kr_host_view(&b.local)}, &square));

  kr_par_csr corner;
  kr_par_csr schur;
  KR_TRY(kr_par_select(&scratch, &s->a, s->parts[1], s->parts[1], &corner));
  KR_TRY(kr_par_add(&scratch, &square, (kr_complex){-first->sign, 0}, &corner, &schur));
  KR_SCOPED_ANALYSIS(block) = kr_analysis_part(s->analysis, NULL);
  KR_TRY(kr_analysis_take(&block, &schur));
  return is_full ? invert_block(s, &block, kr_schur_options(s->options), &s->inverses[1])
                 : kr_precond_nest(&block, &(kr_precond_options){.kind = KR_PRECOND_JACOBI}, s->out,
                                   &s->inverses[1]);
}

static kr_status invert_by_entries(saddle *s) {
  KR_SCOPED_ARENA(scratch, s->analysis->budget);
  kr_par_csr f;
  KR_TRY(kr_analysis_rows(&scratch, s->analysis, &s->a));
  KR_TRY(kr_par_select(&scratch, &s->a, s->parts[0], s->parts[0], &f));
  KR_SCOPED_ANALYSIS(first) = kr_analysis_part(s->analysis, NULL);
  KR_TRY(kr_first_block_near_null(&scratch, s->analysis, s->parts[0], &first.hints.near_null));
  KR_TRY(kr_analysis_take(&first, &f));
  KR_REQUIRE(!s->analysis->hints.fields || s->inverses[0] ||
                 first.stats.positive + first.stats.negative > 0,
             "the block of the first field has no diagonal; the zero block must be the second");
  KR_TRY(s->inverses[0] ? KR_OK : invert_block(s, &first, *s->options, &s->inverses[0]));
  return s->inverses[1] ? KR_OK : invert_schur(s, &first.stats);
}

static kr_status invert_by_polynomial(const saddle *s, kr_operator *block, const char *name,
                                      kr_operator **out) {
  KR_SCOPED_ANALYSIS(analysis) = kr_analysis_of(block, s->analysis->budget);
  block->info.symmetry = KR_HERMITIAN;
  const kr_precond_options options = {KR_PRECOND_CHEBYSHEV, .degree = s->options->degree};
  return kr_prefix_error(name, kr_precond_nest(&analysis, &options, s->out, out));
}

/* Matrix-free: block (i, j) is R_i (A - shift I) R_j^H, where R_i restricts to field i. */
static kr_status invert_by_products(saddle *s) {
  kr_operator *a = s->analysis->a;
  KR_TRY(kr_operator_shift(a, (kr_complex){creal(s->analysis->shift), 0}, &s->whole));
  KR_TRY(kr_restriction_to(&s->out->arena, a, s->parts[0], s->maps[0]));
  KR_TRY(kr_restriction_to(&s->out->arena, a, s->parts[1], s->maps[1]));
  kr_operator *k = s->whole;
  kr_operator *const *u = s->maps[0];
  kr_operator *const *p = s->maps[1];
  KR_TRY(kr_operator_product(3, (kr_operator *[]){u[0], k, u[1]}, &s->f));
  KR_TRY(s->inverses[0] ? KR_OK
                        : invert_by_polynomial(s, s->f, "its first block", &s->inverses[0]));
  if (s->inverses[1]) {
    return KR_OK;
  }

  /* One Rayleigh quotient gives the sign of F. */
  kr_spectrum sample;
  KR_TRY(kr_spectrum_of(s->f, 0, NULL, 1, &sample));
  const kr_complex factors[] = {{1, 0}, {-copysign(1, sample.highest), 0}};
  KR_TRY(kr_operator_product(7, (kr_operator *[]){p[0], k, u[1], s->inverses[0], u[0], k, p[1]},
                             &s->terms[0]));
  KR_TRY(kr_operator_product(3, (kr_operator *[]){p[0], k, p[1]}, &s->terms[1]));
  KR_TRY(kr_operator_sum(2, factors, s->terms, &s->schur));
  return invert_by_polynomial(s, s->schur, "its Schur complement", &s->inverses[1]);
}

static kr_status build(saddle *s) {
  KR_SCOPED_ARENA(scratch, s->analysis->budget);
  int32_t *fields = NULL;
  KR_TRY(kr_split_saddle(&scratch, s->analysis, &fields, s->parts));
  for (int k = 0; k < 2; k++) {
    const kr_operator *given = s->inverses[k] = kr_operator_retain(s->analysis->hints.inverses[k]);
    KR_REQUIRE(
        !given || (given->info.rows == s->parts[k].count && given->info.cols == given->info.rows),
        "%s is %" PRId64 "x%" PRId64 ", but its field has %d unknowns",
        k == 0 ? "first_inverse" : "schur_inverse", given->info.rows, given->info.cols,
        s->parts[k].count);
  }
  if (s->analysis->symmetry != KR_HERMITIAN) {
    return kr_build_triangular_saddle(s->analysis, fields, s->parts, s->out);
  }
  if (!s->inverses[0] || !s->inverses[1]) {
    KR_TRY(s->analysis->a->has_entries ? invert_by_entries(s) : invert_by_products(s));
  }
  return KR_RANK_LOCAL(s->analysis->context,
                       kr_join_fields(&s->out->arena, 2, s->inverses, fields, &s->out->op));
}

static kr_status build_saddle(kr_analysis *analysis, kr_precond *out) {
  saddle s = {analysis, &out->options, .out = out};
  const kr_status status = build(&s);
  kr_operator *const made[] = {s.inverses[0], s.inverses[1], s.whole,      s.maps[0][0],
                               s.maps[0][1],  s.maps[1][0],  s.maps[1][1], s.f,
                               s.terms[0],    s.terms[1],    s.schur};
  for (size_t k = 0; k < sizeof made / sizeof(kr_operator *); k++) {
    kr_operator_destroy(made[k]);
  }
  return status;
}

/* Optimistic: it assumes a diagonal first block, for which the Schur complement is exact. */
static bool forecast(const kr_forecast_query *query, kr_forecast *out) {
  const double diagonal_iterations = 30;
  const kr_analysis *analysis = query->analysis;
  kr_forecast_v_cycle(analysis, out);
  out->iterations = diagonal_iterations;
  out->why = "A is a saddle point with a definite first block";
  out->needs_gmres = analysis->symmetry == KR_GENERAL;
  return kr_may_be_saddle(analysis);
}

/* A mass matrix, as in Darcy's flow, is spectrally equivalent to its diagonal. */
static bool confirm(const kr_forecast_query *query, kr_forecast *out) {
  const double mass_iterations = 60;
  const double flow_iterations = 90;
  const double other_iterations = 200;
  const double other_risk = 0.3;
  kr_analysis *analysis = query->analysis;
  const kr_matrix_stats *first = &analysis->first_block;
  const bool is_flow = kr_is_flow(query);
  const bool is_diagonal = first->entries <= first->rows;
  const bool is_known = is_flow || kr_has_saddle_hints(&analysis->hints);
  const bool is_mass = !is_diagonal && kr_looks_definite(first) && !kr_is_elliptic(first) &&
                       analysis->stats.zero > 0 && !kr_has_hubs(analysis);
  out->iterations = is_diagonal ? out->iterations
                    : is_known  ? flow_iterations
                    : is_mass   ? mass_iterations
                                : other_iterations;
  out->risk = is_known || is_mass ? 0 : other_risk;
  return first->sign != 0 && kr_has_one_sign(first) && (is_flow || !out->needs_gmres);
}

const kr_precond_kind kr_saddle_precond = {
    .name = "saddle",
    .build = build_saddle,
    .form = KR_DEFINITE_IF_HERMITIAN,
    .is_matrix_free = true,
    .splits_fields = true,
    .spans_ranks = true,
    .forecast = forecast,
    .confirm = confirm,
};
