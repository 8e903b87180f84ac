/* MINRES and CG with one all-reduce an iteration, for ranks where its latency exceeds their work.
   The scalar recurrences are those of kernels/krylov/fused.h, in another order.

   The product K z is computed before the norm of z is known, so that one all-reduce can carry
   r . z, z . K z and z . r_old (Chronopoulos and Gear, J. Comput. Appl. Math. 25, 1989). The two
   usual dot products follow from these by algebra alone, without assuming orthogonality.

   The pipelined form overlaps the all-reduce with the product: z and K z obey the recurrence of r
   too, and the product is K M^-1 K z (Ghysels and Vanroose, Parallel Computing 40, 2014). Rounding
   errors then grow as the residual falls (Cools and others, SIAM J. Matrix Anal. Appl. 39, 2018).
   So only a first cycle is pipelined, only down to 1000 epsilon, and any failure but a NaN is left
   for the next cycle to confirm. */
#include "solvers/methods/fused_routes.h"

enum { R_Z, Z_IMAGE, Z_R_OLD, SQUARES };

static bool is_pipelined(const kr_run *run) {
  return run->reductions == KR_REDUCTIONS_OVERLAPPED && run->allows_pipelining;
}

/* The attainable accuracy of the pipelined recurrence, or 0 without pipelining. */
static double least_estimate(const kr_run *run) {
  const double roundings = 1000;
  return is_pipelined(run) ? roundings * kr_epsilon(run->system.space.dtype) : 0;
}

bool kr_has_exhausted_pipelining(const kr_run *run) {
  return is_pipelined(run) && run->estimate <= least_estimate(run);
}

/* y = A x. Sweeping `*finish` then turns that into K x. */
static kr_status multiply(kr_run *run, const void *x, void *y, kr_lincomb *finish) {
  run->request = (kr_product_request){.from = x, .to = y};
  *finish = kr_scaled_product(run, 1, y, kr_no_term());
  return kr_matvec_apply(&run->system.a, x, y);
}

static kr_status run_sweep(const kr_run *run, kr_sweep sweep, kr_complex dots[KR_MAX_DOTS]) {
  sweep.space = kr_real_view(run->system.space);
  return kr_vector_sweep_local(run->system.context, &sweep, dots);
}

static void *pipeline_vector(const kr_run *run, int k) {
  return kr_vector_of(run, kr_lanczos_needs(run) - 1 - k);
}

/* M^-1 K z, in the pipelined form. */
static void *preconditioned_image(const kr_run *run) {
  return run->system.m.op ? pipeline_vector(run, 2) : kr_fused_run_of(run)->single_reduction.image;
}

static kr_status begin(kr_run *run) {
  const kr_system *system = &run->system;
  kr_single_reduction *own = &kr_fused_run_of(run)->single_reduction;
  own->image = is_pipelined(run) ? pipeline_vector(run, 0) : run->scratch;
  if (!is_pipelined(run)) {
    return KR_OK;
  }
  own->image_old = pipeline_vector(run, 1);
  kr_lincomb finish;
  KR_TRY(kr_vector_clear(system->context, system->space, own->image_old));
  KR_TRY(multiply(run, kr_fused_run_of(run)->vectors.lanczos.z, own->image, &finish));
  return run_sweep(run, (kr_sweep){.lincombs = {finish}}, NULL);
}

/* Computes the iteration's product, and all-reduces its dot products. */
static kr_status measure(kr_run *run, kr_allreduce_buffer *allreduce) {
  const kr_system *system = &run->system;
  const kr_lanczos_vectors *v = &kr_fused_run_of(run)->vectors.lanczos;
  const kr_single_reduction *own = &kr_fused_run_of(run)->single_reduction;
  kr_sweep sweep = {.dots = {[R_Z] = {v->r, v->z, KR_REAL_PART},
                             [Z_IMAGE] = {v->z, own->image, KR_REAL_PART},
                             [Z_R_OLD] = {v->z, v->r_old, KR_REAL_PART}}};
  kr_complex dots[KR_MAX_DOTS] = {0};
  KR_TRY(is_pipelined(run) ? KR_OK : multiply(run, v->z, own->image, &sweep.lincombs[0]));
  KR_TRY(run_sweep(run, sweep, dots));
  *allreduce = (kr_allreduce_buffer){
      .payload.sums = {dots[R_Z].re, dots[Z_IMAGE].re, dots[Z_R_OLD].re, own->own_squares}};
  if (!is_pipelined(run)) {
    return kr_allreduce_sum(system->context, allreduce->payload.sums,
                            sizeof allreduce->payload.sums);
  }

  void *source = preconditioned_image(run);
  kr_lincomb finish;
  KR_TRY(kr_iallreduce(system->context, allreduce));
  kr_status status = system->m.op ? kr_precondition(system, own->image, source) : KR_OK;
  status = status ? status : multiply(run, source, run->scratch, &finish);
  status = status ? status : run_sweep(run, (kr_sweep){.lincombs = {finish}}, NULL);
  return kr_iallreduce_wait(system->context, allreduce, status);
}

/* r, z or K z, with the vector before it and the product that drives their recurrence. */
typedef struct level {
  void *now, *old;
  const void *image;
} level;

static kr_sweep recurrence(const kr_fused *s, level v) {
  const kr_lanczos_scalars *l = &s->common.lanczos;
  if (s->kind == KR_FUSED_CG) {
    return (kr_sweep){.lincombs = {{v.old, {kr_times(1, v.image), kr_times(s->cg.beta, v.old)}},
                                   kr_axpy(-l->alpha, v.old, v.now)}};
  }
  return (kr_sweep){
      .lincombs = {{v.old,
                    {kr_times(l->inverse_beta, v.image), kr_times(-l->beta_ratio, v.old),
                     kr_times(-l->alpha * l->inverse_beta, v.now)}}}};
}

/* The product pass's update of x, for the pending step. */
static kr_sweep update(const kr_fused *s, const kr_fused_vectors *v) {
  if (s->kind == KR_FUSED_CG) {
    return (kr_sweep){
        .lincombs = {kr_axpy(s->common.lanczos.alpha, v->p, v->x),
                     {v->p, {kr_times(1, v->lanczos.z), kr_times(s->cg.beta, v->p)}}}};
  }
  const kr_minres_update *u = &s->minres.update;
  void *x = u->phi[0] != 0 ? v->x : NULL;
  return (kr_sweep){
      .lincombs = {{x,
                    {kr_times(1, x), kr_times(u->phi[0], v->w_older),
                     kr_times(u->phi[1], v->w_old)}},
                   {v->w_older,
                    {kr_times(u->z, v->lanczos.z_old), kr_times(-u->w_older, v->w_older),
                     kr_times(-u->w_old, v->w_old)}},
                   kr_axpy(u->phi[2], v->w_older, x),
                   {v->residual, {kr_times(u->keep, v->residual), kr_times(u->add, v->lanczos.r)}}},
      .dots = {{v->residual, v->residual, KR_REAL_PART}}};
}

/* The dot products that the product pass would give. MINRES's ||residual||^2 is one step old. */
static kr_sums usual_sums(kr_fused_run *fused, const double *sums) {
  const kr_fused *s = &fused->scalars;
  const kr_lanczos_scalars *l = &s->common.lanczos;
  if (s->kind == KR_FUSED_MINRES) {
    return (kr_sums){l->inverse_beta * sums[Z_IMAGE] - l->beta_ratio * sums[Z_R_OLD],
                     sums[SQUARES]};
  }
  const double beta = s->cg.beta;
  double *curvature = &fused->single_reduction.curvature;
  *curvature = sums[Z_IMAGE] + beta * (2 * sums[Z_R_OLD] + beta * *curvature);
  return (kr_sums){*curvature, sums[SQUARES]};
}

static kr_status advance_vectors(kr_run *run) {
  const kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_lanczos_vectors *v = &kr_fused_run_of(run)->vectors.lanczos;
  kr_single_reduction *own = &kr_fused_run_of(run)->single_reduction;
  const bool has_z = kr_is_preconditioned(v);
  const bool has_squares = has_z && s->kind == KR_FUSED_CG;
  kr_sweep first = recurrence(s, (level){v->r, v->r_old, own->image});
  first.dots[0] = (kr_dot_pair){has_squares ? v->r : NULL, v->r, KR_REAL_PART};
  kr_complex squares[KR_MAX_DOTS] = {{own->own_squares, 0}};
  KR_TRY(run_sweep(run, first, squares));
  own->own_squares = squares[0].re;

  if (is_pipelined(run)) {
    const level z = {v->z, v->z_old, preconditioned_image(run)};
    const level image = {own->image, own->image_old, run->scratch};
    KR_TRY(has_z ? run_sweep(run, recurrence(s, z), NULL) : KR_OK);
    KR_TRY(run_sweep(run, recurrence(s, image), NULL));
    if (s->kind == KR_FUSED_MINRES) {
      kr_swap(&own->image, &own->image_old);
    }
  }
  kr_fused_swap(s->kind, &kr_fused_run_of(run)->vectors);
  return has_z && !is_pipelined(run) ? kr_precondition(&run->system, v->r, v->z) : KR_OK;
}

/* After a resumable stop the product is made again, and the step goes on from where it was. */
static kr_status step(kr_run *run) {
  kr_fused_run *fused = kr_fused_run_of(run);
  kr_fused *s = &fused->scalars;
  kr_single_reduction *own = &fused->single_reduction;
  kr_allreduce_buffer allreduce;
  KR_TRY(measure(run, &allreduce));
  if (own->must_prepare) {
    own->must_prepare = false;
    kr_fused_prepare_step(s->kind, s, allreduce.payload.sums[R_Z]);
    if (s->common.stop != KR_STOP_NONE) {
      return KR_OK;
    }
  }

  kr_complex squares[KR_MAX_DOTS] = {0};
  KR_TRY(run_sweep(run, update(s, &fused->vectors), squares));
  own->own_squares = squares[0].re;
  kr_fused_take_step(s->kind, s, usual_sums(fused, allreduce.payload.sums));
  if (s->common.pending) {
    kr_fused_take_record(run, &s->common.latest);
  }
  own->must_prepare = true;
  return advance_vectors(run);
}

static kr_status iterate(kr_run *run) {
  kr_fused_state *common = &kr_fused_run_of(run)->scalars.common;
  common->target = fmax(common->target, least_estimate(run));
  KR_TRY(kr_fused_run_of(run)->single_reduction.image ? KR_OK : begin(run));
  while (common->stop == KR_STOP_NONE && !run->monitor->has_stopped) {
    KR_TRY(step(run));
  }
  const bool is_doubtful = is_pipelined(run) && !kr_can_continue(common->stop) &&
                           common->stop < KR_STOP_OPERATOR_NOT_FINITE;
  run->stop = is_doubtful ? KR_STOP_TARGET : common->stop;
  return KR_OK;
}

kr_status kr_fused_single_reduction(kr_batch batch) {
  KR_FOR_EACH_RUN(run, batch) {
    KR_TRY(iterate(run));
  }
  return KR_OK;
}
