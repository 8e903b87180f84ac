/* Restarted GMRES, preconditioned from the right: Saad and Schultz, SIAM J. Sci. Stat. Comput. 7
   (1986). The flexible form keeps each z = M^-1 v: Saad, SIAM J. Sci. Comput. 14 (1993).

   Arnoldi's process is modified Gram-Schmidt in two passes over the basis, in place of one for each
   vector: h = (I + L)^-1 V^H w, where L is the part of V^H V below the diagonal (Swirydowicz,
   Langou, Ananthan, Yang and Thomas, Numer. Linear Algebra Appl. 28, 2021). The vectors are not
   normalised, which saves a third pass. */

/* The scalars that belong to the basis vector v_j. */
typedef struct basis_scalars {
  double inverse_norm;
  kr_number cosine; /* the Givens rotation [conj(c), s; -s, c] */
  double sine;
  kr_number g;
  kr_number y_taken; /* the part of y_j that has been added to d */
} basis_scalars;

typedef struct __attribute__((aligned(16))) gmres {
  int64_t m, j; /* the length of a restart, and the steps taken in this one */
  bool is_flexible;
  double initial; /* the residual with which this restart began */
  kr_basis v, z;
  basis_scalars *of;
  kr_number *r, *l;         /* R by columns and L by rows, packed */
  kr_number *y, *t;         /* R^-1 g, and scratch for coefficients */
  kr_number (*products)[2]; /* of each v with the new vector, and with v_j */
} gmres;

/* The bytes of the struct, and of the arrays that follow it. */
KR_STEP_FN int64_t gmres_bytes(int64_t m) {
  return (int64_t)sizeof(gmres) + (m + 1) * (int64_t)sizeof(basis_scalars) +
         (2 * kr_packed(m) + 4 * (m + 1)) * (int64_t)sizeof(kr_number);
}

/* Points `s` at the arrays that follow `stored`. */
KR_STEP_FN void place_arrays(gmres *s, gmres *stored) {
  s->of = (basis_scalars *)(stored + 1);
  s->r = (kr_number *)(s->of + s->m + 1);
  s->l = s->r + kr_packed(s->m);
  s->y = s->l + kr_packed(s->m);
  s->t = s->y + s->m + 1;
  s->products = (kr_number(*)[2])(s->t + s->m + 1);
}

KR_STEP_FN kr_status request_next(kr_run *run, gmres *s) {
  return kr_request_preconditioned(run, kr_basis_at(&s->v, s->j),
                                   kr_basis_at(&s->z, s->is_flexible ? s->j : 0),
                                   kr_basis_at(&s->v, s->j + 1));
}

/* h = (I + L)^-1 V^H w, and the multiples of the basis that remove it from w. */
KR_STEP_FN void project(const gmres *s, kr_number *h) {
  const int64_t j = s->j;
  for (int64_t i = 0; i <= j; i++) {
    const double unit = s->of[i].inverse_norm;
    const kr_number *l = s->l + kr_packed(i);
    s->l[kr_packed(j) + i] = conj(s->products[i][1]) * (unit * s->of[j].inverse_norm);
    kr_number sum = s->products[i][0] * unit;
    for (int64_t k = 0; k < i; k++) {
      sum -= kr_multiply(l[k], h[k]);
    }
    h[i] = sum;
    s->t[i] = -sum * unit;
  }
}

/* Makes v_{j+1}, and column j of the Hessenberg matrix: h, and then `*below`. */
KR_STEP_FN kr_status arnoldi(kr_run *run, gmres *s, kr_number *h, double *below) {
  kr_basis known = s->v;
  known.count = s->j + 1;
  void *w = kr_basis_at(&s->v, s->j + 1);
  const kr_sweep product = {
      .space = known.space,
      .lincombs = {kr_scaled_product(run, s->of[s->j].inverse_norm, w, kr_no_term())}};
  KR_TRY(kr_sweep_product(run, product, NULL));
  KR_TRY(kr_arnoldi_mdot(run->system.context, &known, w, kr_basis_at(&known, s->j), s->products));
  if (kr_is_leader()) {
    project(s, h);
  }
  kr_wait_for_leader();
  return kr_basis_maxpy(run->system.context, &known, s->t, kr_times(1, w), w, below);
}

/* Applies Givens rotations to make h a column of R. Its last entry is 0 if R would be singular. */
KR_STEP_FN void rotate(kr_run *run, const gmres *s, kr_number *h, double below) {
  const int64_t j = s->j;
  double squares = below * below;
  kr_number last = h[0];
  for (int64_t i = 0; i < j; i++) {
    const basis_scalars *old = &s->of[i];
    const kr_number next = h[i + 1];
    h[i] = kr_multiply(conj(old->cosine), last) + old->sine * next;
    last = kr_multiply(old->cosine, next) - old->sine * last;
    squares += creal(h[i]) * creal(h[i]) + cimag(h[i]) * cimag(h[i]);
  }
  const double size = cabs(last);
  run->estimates.norm = fmax(run->estimates.norm, sqrt(squares + size * size));

  const kr_givens_rotation givens = kr_givens(size, below);
  h[j] = givens.r > kr_singular_ratio(run) * run->estimates.norm ? givens.r : 0;
  if (h[j] != 0.0) {
    basis_scalars *own = &s->of[j];
    const basis_scalars next = {.inverse_norm = kr_quotient(1, below), .g = -givens.s * own->g};
    own->cosine = last / givens.r;
    own->sine = givens.s;
    own->g *= conj(own->cosine);
    own[1] = next;
  }
}

/* After the last step of a restart, it leaves the next request to the host. */
KR_STEP_FN kr_status gmres_stage(kr_run *run, gmres *s) {
  kr_number *h = s->r + kr_packed(s->j);
  double below = 0;
  KR_TRY(arnoldi(run, s, h, &below));
  if (!isfinite(below)) {
    return kr_stop_not_finite(run);
  }
  if (kr_is_leader()) {
    rotate(run, s, h, below);
  }
  kr_wait_for_leader();
  if (h[s->j] == 0.0) {
    run->stop = KR_STOP_SINGULAR;
    return KR_OK;
  }
  kr_end_iteration(run, cabs(s->of[++s->j].g));
  return run->stop == KR_STOP_TARGET || s->j == s->m ? KR_OK : request_next(run, s);
}
