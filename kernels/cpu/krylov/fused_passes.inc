/* The fused passes of kernels/krylov/fused.h. Each works through one block at a time, so a vector
   comes from memory once a pass, and A z never leaves the cache. */

/* A block of A z: from the matrix into `work`, or else where the caller has put it. */
static const real *product_block(const kr_lanczos_vectors *v, term_batch *batch, int64_t at,
                                 int64_t count, real work[KR_BLOCK]) {
  if (!v->matrix) {
    return (const real *)v->product + at;
  }
  multiply_block(v->matrix, batch, v->z, at, count, work);
  return work;
}

typedef struct minres_block {
  const real *product, *z, *z_old, *w_old;
  real *r_old, *w_older, *x;
  real scale, shift, beta_ratio;
  real of_z, of_older, of_old, phi[3];
} minres_block;

SPECIALIZED void update_direction(const minres_block *b, int64_t i, int64_t count) {
  const pack w_old = load_up_to(b->w_old + i, count);
  const pack w_older = load_up_to(b->w_older + i, count);
  const pack w =
      b->of_z * load_up_to(b->z_old + i, count) - b->of_older * w_older - b->of_old * w_old;
  store_up_to(b->w_older + i, count, w);
  if (b->phi[0] != 0) {
    const pack steps = b->phi[0] * w_older + b->phi[1] * w_old + b->phi[2] * w;
    store_up_to(b->x + i, count, load_up_to(b->x + i, count) + steps);
  }
}

/* The update comes first, as z_old may be the r_old that the product overwrites. */
SPECIALIZED pack update_and_recur(const void *arguments, int64_t i, int64_t count) {
  const minres_block *b = arguments;
  update_direction(b, i, count);
  const pack z = load_up_to(b->z + i, count);
  const pack p = b->scale * (load_up_to(b->product + i, count) - b->shift * z) -
                 b->beta_ratio * load_up_to(b->r_old + i, count);
  store_up_to(b->r_old + i, count, p);
  return z * p;
}

static double minres_product_block(const kr_fused *state, const kr_fused_vectors *v,
                                   term_batch *batch, int64_t at, int64_t count) {
  _Alignas(PACK_BYTES) real work[KR_BLOCK];
  const kr_lanczos_scalars *s = &state->common.lanczos;
  const kr_minres_update *u = &state->minres.update;
  const minres_block b = {.product = product_block(&v->lanczos, batch, at, count, work),
                          .z = (const real *)v->lanczos.z + at,
                          .z_old = (const real *)v->lanczos.z_old + at,
                          .w_old = (const real *)v->w_old + at,
                          .r_old = (real *)v->lanczos.r_old + at,
                          .w_older = (real *)v->w_older + at,
                          .x = (real *)v->x + at,
                          .scale = (real)(s->scale * s->inverse_beta),
                          .shift = (real)s->shift,
                          .beta_ratio = (real)s->beta_ratio,
                          .of_z = (real)u->z,
                          .of_older = (real)u->w_older,
                          .of_old = (real)u->w_old,
                          .phi = {(real)u->phi[0], (real)u->phi[1], (real)u->phi[2]}};
  return sum_over(count, update_and_recur, &b);
}

static double update_residual_block(const kr_minres_update *u, const kr_fused_vectors *v,
                                    int64_t at, int64_t count) {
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
  const kr_fused_arguments *job = arguments;
  const kr_minres *s = &job->state->minres;
  const kr_fused_vectors *v = job->vectors;
  NEW_TERM_BATCH(batch);
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    if (v->residual) {
      sums[1] += update_residual_block(&s->update, v, at, count);
    }
    sums[0] += minres_product_block(job->state, v, &batch, at, count);
  }
}

static double cg_product_block(const kr_fused *s, const kr_fused_vectors *v, term_batch *batch,
                               int64_t at, int64_t count) {
  _Alignas(PACK_BYTES) real work[KR_BLOCK];
  const real *product = product_block(&v->lanczos, batch, at, count, work);
  const real *z = (const real *)v->lanczos.z + at;
  real *restrict q = (real *)v->lanczos.r_old + at;
  real *restrict p = (real *)v->p + at;
  real *restrict x = (real *)v->x + at;

  const real scale = (real)s->common.lanczos.scale;
  const real shift = (real)s->common.lanczos.shift;
  const real alpha = (real)s->common.lanczos.alpha;
  const real beta = (real)s->cg.beta;
  for (int64_t i = 0; i < count; i++) {
    x[i] += alpha * p[i];
    p[i] = z[i] + beta * p[i];
    q[i] = scale * (product[i] - shift * z[i]) + beta * q[i];
  }
  return dot_block(p, q, count);
}

static void cg_product(const void *arguments, int64_t begin, int64_t end, double *sums) {
  const kr_fused_arguments *job = arguments;
  const real *r = job->vectors->lanczos.r;
  NEW_TERM_BATCH(batch);
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    sums[0] += cg_product_block(job->state, job->vectors, &batch, at, count);
    if (job->state->common.preconditioned) {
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

/* If the caller applies M^-1, it ignores the sum. */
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
