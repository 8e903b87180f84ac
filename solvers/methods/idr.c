/* IDR(s) with biorthogonal residual differences: van Gijzen and Sonneveld, ACM Trans. Math. Softw.
   38 (2011). It needs neither symmetry nor restarts, and takes not many more products than full
   GMRES.

   A cycle has s + 1 steps of one product each. Step k < s makes r orthogonal to shadow vector k,
   and the last takes a step of minimal residual. The residuals are erratic, so d and the estimate
   are those of their minimal residual smoothing: Zhou and Walker, SIAM J. Sci. Comput. 15 (1994).
 */
#include "solvers/methods/run.h"

enum { S = 8 };

typedef struct idr {
  kr_basis p, g, u;       /* the shadow vectors, and G = K U */
  void *r, *z, *v;        /* the product is with z */
  void *smoothed, *ahead; /* the residual of d, and the iterate of r minus d */
  int k;
  double initial; /* the first residual's norm */
  double norm;    /* a lower bound for ||K||, which a preconditioner's scale leaves open */
  double complex omega;
  double complex f[S], m[S][S]; /* P^H r, and P^H G, which is lower triangular */
} idr;

static kr_needs needs(const kr_run *run) {
  (void)run;
  return (kr_needs){.vectors = 3 * S + 4, .state_bytes = sizeof(idr)};
}

static kr_status project_on_shadows(const kr_run *run, const void *x, double complex out[S]) {
  const idr *s = run->state;
  double complex products[S][2];
  KR_TRY(kr_basis_mdot(run->system.context, &s->p, x, x, products));
  for (int i = 0; i < S; i++) {
    out[i] = products[i][0];
  }
  return KR_OK;
}

/* Solves with rows and columns [begin, end) of M, and gives minus the solution. */
static void solve_lower(const idr *s, int begin, int end, const double complex *b,
                        double complex *out) {
  for (int i = begin; i < end; i++) {
    double complex sum = b[i];
    for (int j = begin; j < i; j++) {
      sum += s->m[i][j] * out[j];
    }
    out[i] = -sum / s->m[i][i];
  }
}

/* out = term + the vectors [begin, end) of the basis, times those factors. */
static kr_status combine(const kr_run *run, const kr_basis *basis, int begin, int end,
                         const double complex *factors, kr_term term, void *out) {
  const kr_basis part = kr_basis_part(basis, begin, end - begin);
  return begin < end ? kr_basis_maxpy(run->system.context, &part, factors + begin, term, out, NULL)
                     : kr_vector_combine(run->system.context,
                                         &(kr_combination){basis->space, {term}, .out = out});
}

static kr_status precondition(const kr_run *run, const void *r, void *z) {
  const kr_system *system = &run->system;
  return system->m.op ? kr_precondition(system, r, z)
                      : kr_vector_scale(system->context, system->space, 1, r, z);
}

static kr_status request_next(kr_run *run, idr *s) {
  run->request = (kr_product_request){.from = s->z, .to = run->scratch};
  if (s->k == S) {
    return precondition(run, s->r, s->z);
  }
  double complex c[S];
  KR_TRY(s->k == 0 ? project_on_shadows(run, s->r, s->f) : KR_OK);
  solve_lower(s, s->k, S, s->f, c);
  KR_TRY(combine(run, &s->g, s->k, S, c, kr_times(1, s->r), s->v));
  KR_TRY(precondition(run, s->v, s->z));
  for (int i = s->k; i < S; i++) {
    c[i] = -c[i];
  }
  return combine(run, &s->u, s->k, S, c, kr_times(s->omega, s->z), s->z);
}

static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  idr *s = run->state;
  *s = (idr){kr_basis_part(&run->vectors, 0, S),
             kr_basis_part(&run->vectors, S, S),
             kr_basis_part(&run->vectors, 2L * S, S),
             .r = run->rhs,
             .z = kr_vector_of(run, 3L * S),
             .v = kr_vector_of(run, 3 * S + 1),
             .smoothed = kr_vector_of(run, 3 * S + 2),
             .ahead = kr_vector_of(run, 3 * S + 3),
             .initial = run->estimate,
             .norm = system->m.op ? 0 : 1,
             .omega = 1};
  for (int i = 0; i < S; i++) {
    const uint64_t seed = (uint64_t)(run->iterations * S + i + 1);
    s->m[i][i] = 1;
    KR_TRY(kr_vector_randomize(system->context, system->space, seed, kr_basis_at(&s->p, i)));
    KR_TRY(kr_vector_clear(system->context, system->space, kr_basis_at(&s->g, i)));
    KR_TRY(kr_vector_clear(system->context, system->space, kr_basis_at(&s->u, i)));
  }
  KR_TRY(kr_vector_clear(system->context, system->space, s->ahead));
  KR_TRY(kr_vector_scale(system->context, system->space, 1, s->r, s->smoothed));
  return request_next(run, s);
}

/* The iterate moves by `length` times `along`, whose image is `image`. */
typedef struct idr_step {
  double complex length;
  const void *along, *image;
} idr_step;

/* Makes K z, which is in `scratch`, orthogonal to the earlier shadow vectors. */
static kr_status find_step(const kr_run *run, idr *s, idr_step *out) {
  const int k = s->k;
  void *u = kr_basis_at(&s->u, k);
  void *g = kr_basis_at(&s->g, k);
  double complex column[S];
  double complex alpha[S];
  KR_TRY(project_on_shadows(run, run->scratch, column));
  solve_lower(s, 0, k, column, alpha);
  KR_TRY(combine(run, &s->g, 0, k, alpha, kr_times(1, run->scratch), g));
  KR_TRY(combine(run, &s->u, 0, k, alpha, kr_times(1, s->z), u));
  for (int i = k; i < S; i++) {
    s->m[i][k] = column[i];
    for (int j = 0; j < k; j++) {
      s->m[i][k] += s->m[i][j] * alpha[j];
    }
  }
  *out = (idr_step){s->f[k] / s->m[k][k], u, g};
  for (int i = k + 1; i < S; i++) {
    s->f[i] -= out->length * s->m[i][k];
  }
  return KR_OK;
}

/* `dots` are t^H t, t^H r and r^H r for t = K z. A step that is too short would cost the next cycle
   its accuracy, so it is lengthened: Sleijpen and van der Vorst, Numer. Algorithms 10 (1995). */
static double complex choose_omega(const double complex dots[3]) {
  const double least_cosine = 0.7;
  const double ratio = sqrt(creal(dots[2])) / sqrt(creal(dots[0]));
  const double complex omega = dots[1] / creal(dots[0]);
  const double size = cabs(omega);
  return size >= least_cosine * ratio ? omega
                                      : least_cosine * ratio * (size > 0 ? omega / size : 1);
}

/* Stops at a null vector, or before a step that would cost r its digits. */
static kr_status check_step(kr_run *run, idr *s, idr_step step) {
  double along = 0;
  double image = 0;
  KR_TRY(kr_vector_norm(run->system.context, run->system.space, step.along, &along));
  KR_TRY(kr_vector_norm(run->system.context, run->system.space, step.image, &image));
  s->norm = fmax(s->norm, kr_quotient(image, along));
  if (image <= kr_singular_ratio(run) * s->norm * along) {
    run->stop = KR_STOP_SINGULAR;
  } else {
    kr_breaks_down(run, 1, cabs(step.length) * image / s->initial);
  }
  return KR_OK;
}

static kr_status take_step(kr_run *run, const idr *s, idr_step step) {
  const kr_system *system = &run->system;
  const kr_sweep plain = {
      system->space,
      .lincombs = {{s->r, {kr_times(1, s->r), kr_times(-step.length, step.image)}},
                   {s->ahead, {kr_times(1, s->ahead), kr_times(step.length, step.along)}},
                   {s->v, {kr_times(1, s->smoothed), kr_times(-1, s->r)}}},
      .dots = {{s->v, s->v, KR_REAL_PART}, {s->v, s->smoothed, KR_SESQUILINEAR}}};
  double complex dots[2];
  KR_TRY(kr_vector_sweep(system->context, &plain, dots));
  const double complex share = dots[0] == 0 ? 0 : dots[1] / creal(dots[0]);

  const kr_sweep smoothing = {
      system->space,
      .lincombs = {{s->smoothed, {kr_times(1, s->smoothed), kr_times(-share, s->v)}},
                   {run->d, {kr_times(1, run->d), kr_times(share, s->ahead)}},
                   {s->ahead, {kr_times(1 - share, s->ahead)}}},
      .dots = {{s->smoothed, s->smoothed, KR_REAL_PART}}};
  KR_TRY(kr_vector_sweep(system->context, &smoothing, dots));
  kr_end_iteration(run, sqrt(creal(dots[0])));
  return KR_OK;
}

static kr_status step(kr_run *run) {
  const kr_system *system = &run->system;
  idr *s = run->state;
  void *t = run->scratch;
  const kr_sweep product = {
      system->space, .lincombs = {kr_scaled_product(run, 1, t, kr_no_term())},
      .dots = {{t, t, KR_REAL_PART}, {t, s->r, KR_SESQUILINEAR}, {s->r, s->r, KR_REAL_PART}}};
  double complex dots[3];
  KR_TRY(kr_sweep_product(run, product, dots));
  if (!isfinite(creal(dots[0]))) {
    return kr_stop_not_finite(run);
  }

  s->omega = s->k == S ? choose_omega(dots) : s->omega;
  idr_step next = {s->omega, s->z, t};
  KR_TRY(s->k < S ? find_step(run, s, &next) : KR_OK);
  KR_TRY(check_step(run, s, next));
  KR_TRY(run->stop == KR_STOP_NONE ? take_step(run, s, next) : KR_OK);
  s->k = (s->k + 1) % (S + 1);
  return run->stop <= KR_STOP_TARGET ? request_next(run, s) : KR_OK;
}

const kr_method kr_idr_method = {
    .name = "idr",
    .title = "IDR",
    .precond = KR_TAKES_FIXED,
    .is_for_resolvents = true,
    .cost = {.calls = 9, .allreduces = 6, .streams = {12, 12}},
    .needs = needs,
    .start = start,
    .step = step,
    .resume = kr_resume_at_once,
};
