/* Builds the levels of multigrid, and puts each on the device as it goes.

   The columns of a tentative prolongator have unit length in the diagonal's inner product. So below
   the first level a diagonal entry is a Rayleigh quotient, whatever the scale of A, and one that is
   only rounding belongs to a null vector. */
#include <inttypes.h>

#include "linalg/operator/matvec.h"
#include "solvers/eigen/extreme_eigenvalues.h"
#include "solvers/precond/diagonal.h"
#include "solvers/precond/multigrid/coarsening.h"
#include "solvers/precond/multigrid/cycle.h"

enum {
  SMALL_LEVEL = 100, /* rows, up to which a level is inverted */
  USUAL_DEGREE = 2,
  HIGHEST_DEGREE = 100,
  LANCZOS_STEPS = 10 /* for the largest eigenvalue of each level */
};

typedef struct builder {
  kr_study *study;
  int64_t degree;
  kr_precond *out;
} builder;

/* A Rayleigh quotient up to this is only rounding. */
static double null_quotient(const kr_study *study) {
  return pow(kr_epsilon(study->dtype), 2.0 / 3);
}

/* A diagonal entry of at most `zero` counts as none, and the largest stands in for it. */
static kr_status find_diagonal(kr_arena *arena, double zero, kr_stratum *s) {
  KR_TRY(KR_TAKE(arena, s->diagonal, s->a.rows));
  double largest = zero > 0 ? 1 : 0;
  for (int32_t row = 0; row < s->a.rows; row++) {
    s->diagonal[row] = fabs(creal(kr_diagonal_at(&s->a, row)));
    largest = kr_larger(largest, s->diagonal[row]);
  }
  for (int32_t row = 0; row < s->a.rows; row++) {
    s->diagonal[row] = s->diagonal[row] > zero ? s->diagonal[row] : largest > 0 ? largest : 1;
  }
  return KR_OK;
}

/* With none given, each unknown of a node has one: constant in that, and zero in the rest. */
static kr_status find_near_null(kr_arena *arena, const kr_study *study, int size, kr_stratum *s) {
  const kr_near_null *given = &study->known.near_null;
  const int count = s->near_null.count = given->values ? given->count : size;
  KR_TRY(KR_TAKE(arena, s->near_null.values, study->n * count));
  double unit = 0;
  for (int64_t k = 0; given->values && k < study->n * count; k++) {
    unit = kr_larger(unit, cabs(given->values[k]));
  }
  for (int64_t k = 0; given->values && unit > 0 && k < study->n * count; k++) {
    s->near_null.values[k] = given->values[k] / unit;
  }
  for (int64_t row = 0; unit == 0 && row < study->n; row++) {
    s->near_null.values[row * count + row % count] =
        study->survey.is_rescaled ? 1 / sqrt(s->diagonal[row]) : 1;
  }
  return KR_OK;
}

static kr_status make_first(kr_arena *arena, kr_study *study, int64_t size, kr_stratum *s) {
  const int32_t n = study->entries.rows;
  KR_REQUIRE(size <= KR_MOST_NEAR_NULL && n % size == 0,
             "block_size is %" PRId64 "; it must divide the %d rows, and be at most %d", size, n,
             KR_MOST_NEAR_NULL);
  *s = (kr_stratum){study->entries, .nodes = n / (int32_t)size};
  if (study->survey.sign < 0) {
    const int64_t reals = (int64_t)kr_rows_count(&s->a) * s->a.parts;
    KR_TRY(KR_TAKE(arena, s->a.values, reals));
    for (int64_t k = 0; k < reals; k++) {
      s->a.values[k] = -study->entries.values[k];
    }
  }
  KR_TRY(size > 1 ? KR_TAKE(arena, s->node_of, n) : KR_OK);
  for (int32_t row = 0; s->node_of && row < n; row++) {
    s->node_of[row] = row / (int32_t)size;
  }
  KR_TRY(find_diagonal(arena, 0, s));
  return find_near_null(arena, study, (int)size, s);
}

/* The entries of a Hermitian operator on the host: each row is the conjugate of a column. */
static kr_status apply_to_identity(kr_arena *arena, kr_operator *m, kr_rows *out) {
  const int32_t n = (int32_t)m->info.rows;
  const int parts = kr_parts(m->info.dtype);
  const kr_action action = kr_action_of(m, m->info.dtype);
  double *unit = NULL;
  kr_rows columns;
  KR_TRY(KR_TAKE(arena, unit, (int64_t)n * parts));
  KR_TRY(kr_rows_create(arena, n, n, parts, (int64_t)n * n, &columns));
  for (int64_t k = 0; k < n; k++) {
    unit[k * parts] = 1;
    KR_TRY(kr_act(&action, unit, columns.values + k * n * parts));
    unit[k * parts] = 0;
    columns.starts[k + 1] = columns.starts[k] + n;
  }
  for (int32_t k = 0; k < n * n; k++) {
    kr_put_entry(&columns, k, k % n, conj(kr_value_at(&columns, k)));
  }
  *out = columns;
  return KR_OK;
}

/* A product with the inverse suits a GPU, as substitution does not. Null vectors are left to the
   factorisation, with the diagonal entries that stand in for theirs. */
static kr_status place_inverse(const builder *b, kr_stratum *s, bool is_first, kr_level *level) {
  KR_SCRATCH(scratch, b->study->budget);
  for (int32_t row = 0; !is_first && row < s->a.rows; row++) {
    KR_FOR_ROW(k, &s->a, row) {
      if (s->a.columns[k] == row && kr_size_at(&s->a, k) < s->diagonal[row]) {
        kr_put_entry(&s->a, k, row, s->diagonal[row]);
      }
    }
  }
  KR_STUDY(part) = kr_study_part(b->study, &s->a);
  part.context = kr_context_resolve(NULL);
  part.dtype = s->a.parts == 1 ? KR_F64 : KR_C128;
  part.null_tolerance = null_quotient(b->study);

  const kr_recipe recipe = {KR_PRECOND_LDL, .definite = KR_DEFINITE_TRUE};
  kr_precond factors = {.arena.budget = b->study->budget};
  kr_rows inverse;
  kr_status status = kr_precond_nest(&part, &recipe, &factors, &factors.op);
  status = status == KR_OK ? apply_to_identity(&scratch, factors.op, &inverse) : status;
  kr_precond_release(&factors);
  return status == KR_OK ? kr_precond_place(b->study, &inverse, 1, b->out, &level->inverse)
                         : status;
}

static kr_status place_smoother(const builder *b, kr_stratum *s, kr_polynomial *smoother) {
  const double smoothed_part = 0.2; /* the least eigenvalue that it aims at, over the largest */
  KR_SCRATCH(scratch, b->study->budget);
  double *weights = NULL;
  KR_TRY(KR_TAKE(&scratch, weights, s->a.rows));
  for (int32_t row = 0; row < s->a.rows; row++) {
    weights[row] = 1 / s->diagonal[row];
  }
  const kr_study part = kr_study_part(b->study, &s->a);
  KR_TRY(kr_precond_place(&part, &s->a, 2 * (int)b->degree, b->out, &smoother->a));
  KR_TRY(kr_place_weights(&part, weights, b->out, &smoother->weights));

  kr_spectrum spectrum;
  KR_TRY(kr_spectrum_of(smoother->a, 0, smoother->weights, LANCZOS_STEPS, &spectrum));
  s->largest = fmax(spectrum.highest, 1);
  smoother->degree = b->degree;
  smoother->high = kr_spectral_margin * s->largest;
  smoother->low = smoothed_part * smoother->high;
  return KR_OK;
}

/* Leaves `coarse` with no rows if this level is the last. */
static kr_status add_level(const builder *b, kr_stratum *fine, kr_arena *coarse_arena,
                           kr_stratum *coarse) {
  KR_SCRATCH(scratch, b->study->budget);
  kr_hierarchy *h = b->out->op->data;
  kr_level *level = &h->levels[h->count++];
  *coarse = (kr_stratum){0};
  if (fine->a.rows <= SMALL_LEVEL) {
    return place_inverse(b, fine, h->count == 1, level);
  }
  KR_TRY(place_smoother(b, fine, &level->smoother));
  kr_rows transfers[2];
  KR_TRY(h->count < KR_MOST_LEVELS ? kr_coarsen(&scratch, fine, transfers, coarse_arena, coarse)
                                   : KR_OK);
  if (coarse->a.rows == 0) {
    return KR_OK;
  }
  KR_TRY(kr_precond_place(b->study, &transfers[0], 1, b->out, &level->prolongator));
  KR_TRY(kr_precond_place(b->study, &transfers[1], 1, b->out, &level->restrictor));
  return find_diagonal(coarse_arena, null_quotient(b->study), coarse);
}

kr_status kr_build_multigrid(kr_study *study, const kr_recipe *recipe, kr_precond *out) {
  KR_SCRATCH(even, study->budget);
  KR_SCRATCH(odd, study->budget);
  kr_arena *arenas[] = {&even, &odd};
  kr_stratum strata[2];
  const builder b = {study, recipe->degree > 0 ? recipe->degree : USUAL_DEGREE, out};
  KR_REQUIRE(b.degree <= HIGHEST_DEGREE, "degree is %" PRId64 "; the limit is %d", b.degree,
             HIGHEST_DEGREE);
  KR_TRY(kr_study_entries(study));
  KR_TRY(kr_require_one_sign(study));
  KR_TRY(make_first(&even, study, kr_max(recipe->block_size, 1), &strata[0]));
  KR_TRY(kr_precond_create(study, &kr_multigrid_type, sizeof(kr_hierarchy), out));

  int at = 0;
  do {
    KR_TRY(add_level(&b, &strata[at], arenas[!at], &strata[!at]));
    kr_arena_end(arenas[at]);
    at = !at;
  } while (strata[at].a.rows > 0);

  const kr_hierarchy *h = out->op->data;
  out->info.levels = h->count;
  return kr_arena_charge(&out->arena, (double)kr_cycle_bytes(h));
}
