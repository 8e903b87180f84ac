/* The fused passes of kernels/loop.h. Each is a few simple loops over one
   block, so a vector comes from memory once a pass, and A z never leaves the cache. */

/* A block of A z: from the matrix into `room`, or else where the caller has put it. */
static const real *product_block(const kr_lanczos_vectors *v, int64_t at, int64_t count,
                                 real room[KR_BLOCK]) {
  if (!v->matrix) {
    return (const real *)v->product + at;
  }
  multiply_block(v->matrix, v->z, at, count, room);
  return room;
}

typedef struct recurrence {
  const real *product, *z;
  real *r_old;
  real scale, shift, beta_ratio;
} recurrence;

SPECIALIZED pack recur(const void *arguments, int64_t i, int64_t count) {
  const recurrence *t = arguments;
  const pack z = load_up_to(t->z + i, count);
  const pack p = t->scale * (load_up_to(t->product + i, count) - t->shift * z) -
                 t->beta_ratio * load_up_to(t->r_old + i, count);
  store_up_to(t->r_old + i, count, p);
  return z * p;
}

static double lanczos_product_block(const kr_lanczos_scalars *s, const kr_lanczos_vectors *v,
                                    int64_t at, int64_t count) {
  _Alignas(PACK_BYTES) real room[KR_BLOCK];
  const recurrence t = {.product = product_block(v, at, count, room),
                        .z = (const real *)v->z + at,
                        .r_old = (real *)v->r_old + at,
                        .scale = (real)(s->scale * s->inverse_beta),
                        .shift = (real)s->shift,
                        .beta_ratio = (real)s->beta_ratio};
  return sum_over(count, recur, &t);
}

SPECIALIZED void update_direction_block(const kr_minres_update *u, const kr_loop_vectors *v,
                                        int64_t at, int64_t count, bool with_x) {
  const real *z_old = (const real *)v->lanczos.z_old + at;
  const real *w_old = (const real *)v->w_old + at;
  real *restrict w_older = (real *)v->w_older + at;
  real *restrict x = (real *)v->x + at;

  const real of_z = (real)u->z;
  const real of_older = (real)u->w_older;
  const real of_old = (real)u->w_old;
  const real phi[3] = {(real)u->phi[0], (real)u->phi[1], (real)u->phi[2]};
  for (int64_t i = 0; i < count; i++) {
    const real w = of_z * z_old[i] - of_older * w_older[i] - of_old * w_old[i];
    if (with_x) {
      x[i] += phi[0] * w_older[i] + phi[1] * w_old[i] + phi[2] * w;
    }
    w_older[i] = w;
  }
}

static double update_residual_block(const kr_minres_update *u, const kr_loop_vectors *v, int64_t at,
                                    int64_t count) {
  const real *r = (const real *)v->lanczos.r + at;
  real *restrict residual = (real *)v->residual + at;

  const real keep = (real)u->keep;
  const real add = (real)u->add;
  for (int64_t i = 0; i < count; i++) {
    residual[i] = keep * residual[i] + add * r[i];
  }
  return dot_block(residual, residual, count);
}

static void minres_product(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_loop_arguments *job = arguments;
  const kr_minres *s = &job->state->minres;
  const kr_loop_vectors *v = job->vectors;
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    /* The update comes first, as z_old may be the r_old that the product overwrites. */
    if (s->update.phi[0] != 0) {
      update_direction_block(&s->update, v, at, count, true);
    } else {
      update_direction_block(&s->update, v, at, count, false);
    }
    if (v->residual) {
      sums[1] += update_residual_block(&s->update, v, at, count);
    }
    sums[0] += lanczos_product_block(&job->state->course.lanczos, &v->lanczos, at, count);
  }
}

static double cg_product_block(const kr_loop *s, const kr_loop_vectors *v, int64_t at,
                               int64_t count) {
  _Alignas(PACK_BYTES) real room[KR_BLOCK];
  const real *product = product_block(&v->lanczos, at, count, room);
  const real *z = (const real *)v->lanczos.z + at;
  real *restrict q = (real *)v->lanczos.r_old + at;
  real *restrict p = (real *)v->p + at;
  real *restrict x = (real *)v->x + at;

  const real scale = (real)s->course.lanczos.scale;
  const real shift = (real)s->course.lanczos.shift;
  const real alpha = (real)s->course.lanczos.alpha;
  const real beta = (real)s->cg.beta;
  for (int64_t i = 0; i < count; i++) {
    x[i] += alpha * p[i];
    p[i] = z[i] + beta * p[i];
    q[i] = scale * (product[i] - shift * z[i]) + beta * q[i];
  }
  return dot_block(p, q, count);
}

static void cg_product(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_loop_arguments *job = arguments;
  const real *r = job->vectors->lanczos.r;
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    sums[0] += cg_product_block(job->state, job->vectors, at, count);
    if (job->state->course.preconditioned) {
      sums[1] += dot_block(r + at, r + at, count);
    }
  }
}

typedef struct subtraction {
  real *r, *z;
  const real *r_old, *weights;
  real projection;
} subtraction;

SPECIALIZED pack subtract(const void *arguments, int64_t i, int64_t count) {
  const subtraction *t = arguments;
  const pack r = load_up_to(t->r + i, count) - t->projection * load_up_to(t->r_old + i, count);
  store_up_to(t->r + i, count, r);
  if (!t->weights) {
    return r * r;
  }
  const pack z = load_up_to(t->weights + i, count) * r;
  store_up_to(t->z + i, count, z);
  return r * z;
}

/* Where the caller applies M^-1, it has no use for the sum. */
static void lanczos_orthogonalize(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_lanczos_scalars *s = ((const kr_lanczos_arguments *)arguments)->scalars;
  const kr_lanczos_vectors *v = ((const kr_lanczos_arguments *)arguments)->vectors;
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const subtraction t = {.r = (real *)v->r + at,
                           .z = (real *)v->z + at,
                           .r_old = (const real *)v->r_old + at,
                           .weights = v->weights ? (const real *)v->weights + at : NULL,
                           .projection = (real)(s->alpha * s->inverse_beta)};
    sums[0] += sum_over(kr_min(KR_BLOCK, end - at), subtract, &t);
  }
}
