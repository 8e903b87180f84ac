/* Restarted GMRES, preconditioned from the right: Saad and Schultz, SIAM J. Sci. Stat. Comput. 7
   (1986). The flexible form keeps each z = M^-1 v: Saad, SIAM J. Sci. Comput. 14 (1993).

   Arnoldi's process is modified Gram-Schmidt in two passes over the basis, in place of one for each
   vector: h = (I + L)^-1 V^H w, where L is the part of V^H V below the diagonal (Swirydowicz,
   Langou, Ananthan, Yang and Thomas, Numer. Linear Algebra Appl. 28, 2021). The vectors are not
   normalised, which saves a third pass. */
#include "solvers/methods/givens_triangle.h"
#include "solvers/methods/run.h"

/* A restart has stagnated if it leaves more than this fraction of the residual. */
static const double stagnation = 1 - 1e-4;

/* The scalars that belong to the basis vector v_j. */
typedef struct stage {
  double inverse_norm;
  double complex cosine; /* the Givens rotation [conj(c), s; -s, c] */
  double sine;
  double complex g;
  double complex y_taken; /* the part of y_j that has been added to d */
} stage;

typedef struct gmres {
  int64_t m, j; /* the length of a restart, and the steps taken in this one */
  bool is_flexible;
  double initial; /* the residual with which this restart began */
  kr_basis v, z;
  stage *stages;
  double complex *r, *l;         /* R by columns and L by rows, packed */
  double complex *y, *t;         /* R^-1 g, and scratch for coefficients */
  double complex (*products)[2]; /* of each v with the new vector, and with v_j */
} gmres;

static int64_t length_of(const kr_run *run) {
  return kr_max(1, kr_min(run->restart, run->system.a.op->total_cols));
}

/* The arrays follow the struct, as start_with lays them out. */
static kr_needs needs_with(const kr_run *run, int64_t z_count) {
  const int64_t m = length_of(run);
  const size_t arrays = (size_t)(m + 1) * sizeof(stage) +
                        (size_t)(2 * kr_packed(m) + 4 * (m + 1)) * sizeof(double complex);
  return (kr_needs){.vectors = m + 1 + (run->system.m.op ? z_count : 0),
                    .state_bytes = (int64_t)(sizeof(gmres) + arrays)};
}

static kr_status request_next(kr_run *run, gmres *s) {
  return kr_request_preconditioned(run, kr_basis_at(&s->v, s->j),
                                   kr_basis_at(&s->z, s->is_flexible ? s->j : 0),
                                   kr_basis_at(&s->v, s->j + 1));
}

/* From the residual in v_0. */
static kr_status start_arnoldi(kr_run *run, gmres *s, double norm) {
  s->j = 0;
  s->initial = norm;
  s->stages[0] = (stage){.inverse_norm = 1 / norm, .g = norm};
  return request_next(run, s);
}

static kr_status start_with(kr_run *run, bool is_flexible) {
  gmres *s = run->state;
  const int64_t m = length_of(run);
  *s = (gmres){.m = m,
               .is_flexible = is_flexible && run->system.m.op,
               .v = kr_basis_part(&run->vectors, 0, m + 1),
               .z = kr_basis_part(&run->vectors, m + 1, m),
               .stages = (stage *)(s + 1)};
  s->r = (double complex *)(s->stages + m + 1);
  s->l = s->r + kr_packed(m);
  s->y = s->l + kr_packed(m);
  s->t = s->y + m + 1;
  s->products = (double complex(*)[2])(s->t + m + 1);
  KR_TRY(kr_vector_scale(run->system.context, run->system.space, 1, run->rhs, s->v.first));
  return start_arnoldi(run, s, run->estimate);
}

/* Makes v_{j+1}, and column j of the Hessenberg matrix: h, and then `*below`. */
static kr_status arnoldi(kr_run *run, gmres *s, double complex *h, double *below) {
  const int64_t j = s->j;
  const kr_basis known = kr_basis_part(&s->v, 0, j + 1);
  const double unit = s->stages[j].inverse_norm;
  void *w = run->request.to;
  const kr_sweep product = {known.space, .lincombs = {kr_scaled_product(run, unit, w, kr_no_term)}};
  KR_TRY(kr_sweep_product(run, product, NULL));
  KR_TRY(kr_basis_mdot(run->system.context, &known, w, kr_basis_at(&known, j), s->products));

  for (int64_t i = 0; i <= j; i++) {
    s->l[kr_packed(j) + i] = conj(s->products[i][1]) * (s->stages[i].inverse_norm * unit);
    h[i] = s->products[i][0] * s->stages[i].inverse_norm;
    for (int64_t k = 0; k < i; k++) {
      h[i] -= s->l[kr_packed(i) + k] * h[k];
    }
    s->t[i] = -h[i] * s->stages[i].inverse_norm;
  }
  return kr_basis_maxpy(run->system.context, &known, s->t, kr_times(1, w), w, below);
}

/* Applies Givens rotations to make h a column of R. Returns false if R would be singular. */
static bool rotate(kr_run *run, gmres *s, double complex *h, double below) {
  const int64_t j = s->j;
  double squares = below * below;
  for (int64_t i = 0; i <= j; i++) {
    squares += creal(h[i] * conj(h[i]));
  }
  run->estimates.norm = fmax(run->estimates.norm, sqrt(squares));
  for (int64_t i = 0; i < j; i++) {
    const stage *old = &s->stages[i];
    const double complex upper = conj(old->cosine) * h[i] + old->sine * h[i + 1];
    h[i + 1] = old->cosine * h[i + 1] - old->sine * h[i];
    h[i] = upper;
  }

  const kr_givens_rotation givens = kr_givens(cabs(h[j]), below);
  if (givens.r <= kr_singular_ratio(run) * run->estimates.norm) {
    return false;
  }
  stage *own = &s->stages[j];
  own->cosine = h[j] / givens.r;
  own->sine = givens.s;
  own[1] = (stage){.inverse_norm = kr_quotient(1, below), .g = -own->sine * own->g};
  own->g *= conj(own->cosine);
  h[j] = givens.r;
  s->j++;
  return true;
}

/* Updates d to M^-1 V y. */
static kr_status add_steps(kr_run *run) {
  const kr_system *system = &run->system;
  gmres *s = run->state;
  if (s->j == 0) {
    return KR_OK;
  }
  for (int64_t i = 0; i < s->j; i++) {
    s->y[i] = s->stages[i].g;
  }
  kr_givens_r_solve(s->r, s->j, s->y);
  kr_givens_r_estimate(s->r, s->j, s->y, s->t, &run->estimates);
  for (int64_t i = 0; i < s->j; i++) {
    s->t[i] = (s->y[i] - s->stages[i].y_taken) * s->stages[i].inverse_norm;
    s->stages[i].y_taken = s->y[i];
  }
  const kr_basis steps = kr_basis_part(s->is_flexible ? &s->z : &s->v, 0, s->j);
  if (s->is_flexible || !system->m.op) {
    return kr_basis_maxpy(system->context, &steps, s->t, kr_times(1, run->d), run->d, NULL);
  }
  double norm = 0;
  KR_TRY(kr_basis_maxpy(system->context, &steps, s->t, kr_no_term, run->scratch, NULL));
  KR_TRY(kr_precondition(system, run->scratch, run->rhs));
  KR_TRY(kr_vector_norm(system->context, system->space, run->rhs, &norm));
  run->stop = isfinite(norm) ? run->stop : KR_STOP_PRECONDITIONER_NOT_FINITE;
  return isfinite(norm) ? kr_vector_add(system->context, system->space, 1, run->rhs, run->d)
                        : KR_OK;
}

/* The residual is V Q^H (0, ..., 0, g_m), so a restart needs no product with A. */
static kr_status restart(kr_run *run, gmres *s) {
  KR_TRY(add_steps(run));
  double complex rest = s->stages[s->m].g;
  for (int64_t i = s->m - 1; i >= 0; i--) {
    s->t[i] = conj(s->stages[i].cosine) * rest * s->stages[i + 1].inverse_norm;
    rest *= -s->stages[i].sine;
  }
  const kr_basis later = kr_basis_part(&s->v, 1, s->m);
  const kr_term first = kr_times(rest * s->stages[0].inverse_norm, s->v.first);
  double norm = 0;
  KR_TRY(kr_basis_maxpy(run->system.context, &later, s->t, first, s->v.first, &norm));
  if (!(norm < stagnation * s->initial && norm > 0) && kr_can_continue(run->stop)) {
    run->stop = KR_STOP_STAGNANT;
  }
  return start_arnoldi(run, s, norm > 0 ? norm : 1);
}

static kr_status next_step(kr_run *run) {
  gmres *s = run->state;
  return s->j == s->m ? restart(run, s) : request_next(run, s);
}

static kr_status resume(kr_run *run) {
  run->stop = KR_STOP_NONE;
  return next_step(run);
}

static kr_status step(kr_run *run) {
  gmres *s = run->state;
  double complex *h = s->r + kr_packed(s->j);
  double below = 0;
  KR_TRY(arnoldi(run, s, h, &below));
  if (!isfinite(below)) {
    return kr_stop_not_finite(run);
  }
  if (!rotate(run, s, h, below)) {
    run->stop = KR_STOP_SINGULAR;
    return KR_OK;
  }
  kr_end_iteration(run, cabs(s->stages[s->j].g));
  return run->stop == KR_STOP_TARGET ? KR_OK : next_step(run);
}

static kr_needs needs(const kr_run *run) {
  return needs_with(run, 1);
}

static kr_status start(kr_run *run) {
  return start_with(run, false);
}

static kr_needs needs_flexible(const kr_run *run) {
  return needs_with(run, length_of(run));
}

static kr_status start_flexible(kr_run *run) {
  return start_with(run, true);
}

#define COST \
  { .calls = 8, .allreduces = 3, .streams = {3, 3}, .streams_per_restart = 0.25 }

const kr_method kr_gmres_method = {
    .name = "gmres",
    .title = "GMRES",
    .precond = KR_TAKES_FIXED,
    .cost = COST,
    .needs = needs,
    .start = start,
    .step = step,
    .resume = resume,
    .finish = add_steps,
};

const kr_method kr_fgmres_method = {
    .name = "fgmres",
    .title = "flexible GMRES",
    .precond = KR_TAKES_VARYING,
    .cost = COST,
    .needs = needs_flexible,
    .start = start_flexible,
    .step = step,
    .resume = resume,
    .finish = add_steps,
};
