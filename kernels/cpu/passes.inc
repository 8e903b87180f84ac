/* The fused passes of kernels/lanczos.h and kernels/minres.h. Each is a few simple loops over one
   block, so a vector comes from memory once a pass, and A z never leaves the cache. */

static double lanczos_product_block(const kr_lanczos_scalars *s, const kr_lanczos_vectors *v,
                                    int64_t at, int64_t count) {
  _Alignas(PACK_BYTES) real block[KR_BLOCK];
  if (v->matrix) {
    multiply_block(v->matrix, v->z, at, count, block);
  }
  const real *product = v->matrix ? block : (const real *)v->product + at;
  const real *z = (const real *)v->z + at;
  real *restrict r_old = (real *)v->r_old + at;

  const real scale = (real)(s->scale * s->inverse_beta);
  const real shift = (real)s->shift;
  const real beta_ratio = (real)s->beta_ratio;
  for (int64_t i = 0; i < count; i++) {
    r_old[i] = scale * (product[i] - shift * z[i]) - beta_ratio * r_old[i];
  }
  return dot_block(z, r_old, count);
}

static kr_sums lanczos_product(const void *arguments, int64_t begin, int64_t end) {
  const kr_lanczos_arguments *job = arguments;
  kr_sums sums = {0, 0};
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    sums.first += lanczos_product_block(job->scalars, job->vectors, at, kr_min(KR_BLOCK, end - at));
  }
  return sums;
}

SPECIALIZED void update_direction_block(const kr_minres_update *u, const kr_minres_vectors *v,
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

static double update_residual_block(const kr_minres_update *u, const kr_minres_vectors *v,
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

static kr_sums minres_product(const void *arguments, int64_t begin, int64_t end) {
  const kr_minres *s = ((const kr_minres_arguments *)arguments)->state;
  const kr_minres_vectors *v = ((const kr_minres_arguments *)arguments)->vectors;
  kr_sums sums = {0, 0};
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    /* The update comes first, as z_old may be the r_old that the product overwrites. */
    if (s->update.phi[0] != 0) {
      update_direction_block(&s->update, v, at, count, true);
    } else {
      update_direction_block(&s->update, v, at, count, false);
    }
    if (v->residual) {
      sums.second += update_residual_block(&s->update, v, at, count);
    }
    sums.first += lanczos_product_block(&s->lanczos, &v->lanczos, at, count);
  }
  return sums;
}

static kr_sums lanczos_orthogonalize(const void *arguments, int64_t begin, int64_t end) {
  const kr_lanczos_scalars *s = ((const kr_lanczos_arguments *)arguments)->scalars;
  const kr_lanczos_vectors *v = ((const kr_lanczos_arguments *)arguments)->vectors;
  const real projection = (real)(s->alpha * s->inverse_beta);
  kr_sums sums = {0, 0};
  for (int64_t at = begin; at < end; at += KR_BLOCK) {
    const int64_t count = kr_min(KR_BLOCK, end - at);
    const real *r_old = (const real *)v->r_old + at;
    real *r = (real *)v->r + at;
    real *z = (real *)v->z + at;

    for (int64_t i = 0; i < count; i++) {
      r[i] -= projection * r_old[i];
    }
    if (v->weights) {
      const real *weights = (const real *)v->weights + at;
      for (int64_t i = 0; i < count; i++) {
        z[i] = weights[i] * r[i];
      }
    }
    if (!kr_preconditions_outside(v)) {
      sums.first += dot_block(r, z, count);
    }
  }
  return sums;
}
