/* For random u and v with elements of size s, v^H E u is about s times ||E u||. So each defect
   estimates ||E|| / ||A|| in the Frobenius norm, for the E that should be zero. */
#include "linalg/operator/probe.h"

#include "kernels/base/fp_traps.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/vector.h"

typedef struct prober {
  const kr_matvec *a;
  kr_context *context;
  kr_space domain, range;
  void *u, *v, *p, *q;
  double unit;      /* a power of two that scales A u to a norm near 1 */
  double size;      /* the norm of unit * A u */
  bool is_positive; /* u^H A u > 0 */
  kr_symmetry symmetry;
} prober;

static kr_status apply_in_units(const prober *r, const kr_matvec *matvec, kr_space space,
                                const void *x, void *y) {
  KR_TRY(kr_matvec_apply(matvec, x, y));
  return kr_vector_scale(r->context, space, r->unit, y, y);
}

static double relative(double defect, double size) {
  return defect == 0 ? 0 : isnan(defect / size) ? INFINITY : defect / size;
}

/* The defect |x1^H y1 - conj(x2^H y2)|, or |x1^T y1 - x2^T y2| for a bilinear pairing, relative to
   the size that such a product has. */
static kr_status compare(const prober *r, kr_space first_space, kr_dot_pair first,
                         kr_space second_space, kr_dot_pair second, double *defect) {
  double complex dots[2];
  KR_TRY(kr_vector_dot(r->context, first_space, first, &dots[0]));
  KR_TRY(kr_vector_dot(r->context, second_space, second, &dots[1]));

  /* The size of a random element, whose parts are uniform in [-1, 1]. */
  const double element = sqrt(kr_reals_per_entry(r->domain.dtype) / 3.0);
  *defect = relative(cabs(dots[0] - (first.pairing == KR_BILINEAR ? dots[1] : conj(dots[1]))),
                     element * r->size);
  return KR_OK;
}

/* Draws u and v, and sets p = unit * A u and q = unit * A v. */
static kr_status start(prober *r) {
  KR_TRY(kr_vector_randomize(r->context, r->domain, 1, r->u));
  KR_TRY(kr_vector_randomize(r->context, r->domain, 2, r->v));
  KR_TRY(kr_matvec_apply(r->a, r->u, r->p));
  KR_TRY(kr_vector_norm(r->context, r->range, r->p, &r->size));
  r->unit = isfinite(r->size) ? kr_unit_scale(r->size) : 1;
  r->size *= r->unit;
  KR_TRY(kr_vector_scale(r->context, r->range, r->unit, r->p, r->p));
  return apply_in_units(r, r->a, r->range, r->v, r->q);
}

static kr_status probe_symmetry(prober *r, double *defect) {
  KR_TRY(kr_find_global_symmetry(r->context, r->a->op, &r->symmetry));
  if (r->symmetry == KR_GENERAL) {
    return KR_OK;
  }
  double complex curvature = 0;
  KR_TRY(kr_vector_dot(r->context, r->domain, (kr_dot_pair){r->u, r->p, KR_REAL_PART}, &curvature));
  r->is_positive = creal(curvature) > 0 || r->a->op->total_cols == 0;
  const kr_pairing pairing = r->symmetry == KR_HERMITIAN ? KR_SESQUILINEAR : KR_BILINEAR;
  return compare(r, r->domain, (kr_dot_pair){r->v, r->p, pairing}, r->domain,
                 (kr_dot_pair){r->u, r->q, pairing}, defect);
}

/* The factors do not add up to 1, which would hide a constant term, and one is complex if it can
   be, to catch a conjugate. It leaves q = A u for a new u. */
static kr_status probe_linearity(const prober *r, double *defect) {
  const double a = 0.75;
  const double complex b = kr_is_complex(r->domain.dtype) ? -0.5 + 0.375 * I : -0.625;
  const kr_combination mix = {r->domain, {kr_times(a, r->u), kr_times(b, r->v)}, .out = r->u};
  const kr_combination expected = {r->range, {kr_times(a, r->p), kr_times(b, r->q)}, .out = r->p};
  const kr_combination gap = {r->range, {kr_times(1, r->p), kr_times(-1, r->q)}, .out = r->p};
  KR_TRY(kr_vector_combine(r->context, &mix));
  KR_TRY(kr_vector_combine(r->context, &expected));
  KR_TRY(apply_in_units(r, r->a, r->range, r->u, r->q));
  KR_TRY(kr_vector_combine_norm(r->context, &gap, defect));
  *defect = relative(*defect, r->size);
  return KR_OK;
}

static kr_status probe_adjoint(const prober *r, double *defect) {
  kr_operator *op = r->a->op;
  kr_matvec adjoint;
  const kr_status status = op->apply_adjoint || op->type->find_adjoint
                               ? kr_adjoint_of(op, r->a->dtype, &adjoint)
                               : KR_UNSUPPORTED;
  bool has_adjoint = status == KR_OK;
  KR_TRY(status == KR_UNSUPPORTED ? KR_OK : status);
  KR_TRY(kr_allreduce_and(r->context, &has_adjoint));
  if (!has_adjoint) {
    return KR_OK;
  }
  adjoint.scratch = r->a->scratch;
  adjoint.context = r->context;
  KR_TRY(kr_vector_randomize(r->context, r->range, 3, r->v));
  KR_TRY(apply_in_units(r, &adjoint, r->domain, r->v, r->p));
  return compare(r, r->range, (kr_dot_pair){.x = r->v, .y = r->q}, r->domain,
                 (kr_dot_pair){.x = r->u, .y = r->p}, defect);
}

static kr_status judge(const prober *r, const kr_defects *d) {
  const kr_operator_info *info = &r->a->op->info;
  const bool is_hermitian = r->symmetry == KR_HERMITIAN && kr_is_complex(info->dtype);
  KR_REQUIRE(isfinite(r->size), "it gives a NaN or an infinity for a random vector");
  KR_REQUIRE(!(d->linearity > d->tolerance),
             "it is not linear: A (a u + b v) is off from a A u + b A v by %.1e of its size",
             d->linearity);
  KR_REQUIRE(!(d->symmetry > d->tolerance),
             "it is not %s, as it is said to be: v%s A u is off from (A v)%s u by %.1e of its size",
             is_hermitian ? "Hermitian" : "symmetric", is_hermitian ? "^H" : "^T",
             is_hermitian ? "^H" : "^T", d->symmetry);
  KR_REQUIRE(!(d->adjoint > d->tolerance),
             "its adjoint is wrong: v^H A u is off from (A^H v)^H u by %.1e of its size",
             d->adjoint);
  KR_REQUIRE(r->is_positive || !(info->traits & KR_POSITIVE_DEFINITE),
             "it is not positive definite, as it is said to be: u^H A u is not positive");
  return KR_OK;
}

static const kr_defects unknown = {.linearity = NAN, .symmetry = NAN, .adjoint = NAN};

kr_status kr_probe(const kr_matvec *matvec, void *const vectors[KR_PROBE_VECTORS], double allowance,
                   kr_defects *defects, bool *is_sound) {
  const kr_operator *op = matvec->op;
  prober r = {.a = matvec,
              .context = matvec->context,
              .domain = {matvec->dtype, op->info.cols},
              .range = {matvec->dtype, op->info.rows},
              .u = vectors[0],
              .v = vectors[1],
              .p = vectors[2],
              .q = vectors[3],
              .is_positive = true};

  *defects = unknown;
  defects->tolerance = fmax(allowance, kr_probe_tolerance(matvec->dtype));

  KR_TRY(start(&r));
  KR_TRY(probe_symmetry(&r, &defects->symmetry));
  KR_TRY(probe_linearity(&r, &defects->linearity));
  KR_TRY(probe_adjoint(&r, &defects->adjoint));
  *is_sound = judge(&r, defects) == KR_OK;
  return KR_OK;
}

static kr_status check(kr_operator *op, kr_scope *scope, kr_defects *defects) {
  KR_REQUIRE(op, "the operator is null");
  const int64_t length = kr_max(op->info.rows, op->info.cols);
  void *vectors[KR_PROBE_VECTORS];
  for (int k = 0; k < KR_PROBE_VECTORS; k++) {
    kr_array vector;
    KR_TRY(kr_scope_array(scope, op->context, op->info.dtype, 1, &length, &vector));
    vectors[k] = vector.data;
  }
  KR_TRY(kr_sync_status(op->context, KR_OK));
  const kr_matvec matvec = kr_matvec_of(op, op->info.dtype);
  bool is_sound = false;
  KR_TRY(kr_probe(&matvec, vectors, 0, defects, &is_sound));
  return is_sound ? KR_OK : KR_INVALID_ARGUMENT;
}

kr_status kr_operator_check(kr_operator *op, kr_defects *defects) {
  KR_WITHOUT_TRAPS;
  kr_defects unwanted;
  defects = defects ? defects : &unwanted;
  *defects = unknown;
  KR_SCOPED_TEMPORARIES(scope);
  kr_enter(kr_context_of(op));
  const kr_status status = check(op, &scope, defects);
  return kr_prefix_error(__func__, kr_sync_and_leave(kr_context_of(op), status));
}
