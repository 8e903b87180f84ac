#include "solvers/methods/fused.h"

#include "linalg/distributed/matrix.h"
#include "solvers/methods/batch.h"

kr_status kr_loop_start(kr_run *run, kr_loop_kind kind, double *r_dot_z) {
  kr_looping *loop = kr_looping_of(run);
  *loop = (kr_looping){.scalars.kind = kind, .vectors.x = run->d};
  kr_course *course = &loop->scalars.course;
  course->preconditioned = run->system.m.op != NULL;
  course->iterations = run->iterations;
  course->latest.estimate = run->estimate;
  return kr_lanczos_start(run, &course->lanczos, &loop->vectors.lanczos, r_dot_z);
}

void kr_loop_take_record(kr_run *run, const kr_record *record) {
  const double *c = record->column;
  const bool is_cg = kr_looping_of(run)->scalars.kind == KR_LOOP_CG;
  kr_estimates_grow(&run->estimates.growth,
                    is_cg ? (const double[]){0, sqrt(c[1]), sqrt(c[2])} : c);
  run->estimate = record->estimate;
  kr_observe(run, ++run->iterations, run->estimate);
}

/* With a distributed matrix the pass applies only the own block, while the halo travels. It is
   linear in the product, so the rest can be added afterwards, to its vector and to its sum. */
static kr_status make_product_pass(const kr_run *run, kr_sums *sums) {
  const kr_operator *a = run->system.a.op;
  const kr_loop *s = &kr_looping_of(run)->scalars;
  const kr_loop_vectors *v = &kr_looping_of(run)->vectors;
  const bool has_halo = a->own_block && v->lanczos.matrix;
  KR_TRY(has_halo ? kr_distributed_begin(a, v->lanczos.z) : KR_OK);
  KR_TRY(KR_STEP(a->context, loop_product, s, v, sums));
  if (has_halo) {
    const bool is_cg = s->kind == KR_LOOP_CG;
    const double factor = s->course.lanczos.scale * (is_cg ? 1 : s->course.lanczos.inverse_beta);
    KR_TRY(kr_distributed_complete(a, factor, v->lanczos.r_old, is_cg ? v->p : v->lanczos.z,
                                   &sums->first));
  }
  return kr_finish_sums(a->context, sums, sizeof *sums);
}

static kr_status make_second_pass(kr_run *run) {
  kr_loop *s = &kr_looping_of(run)->scalars;
  kr_lanczos_vectors *v = &kr_looping_of(run)->vectors.lanczos;
  double r_dot_z = 0;
  KR_TRY(kr_lanczos_orthogonalize(&run->system, &s->course.lanczos, v, &r_dot_z));
  kr_loop_prepare_step(s->kind, s, r_dot_z);
  kr_lanczos_request(run, v);
  return KR_OK;
}

static kr_status step(kr_run *run) {
  kr_loop *s = &kr_looping_of(run)->scalars;
  kr_loop_vectors *v = &kr_looping_of(run)->vectors;

  kr_sums sums = {0, 0};
  v->lanczos.matrix = run->request.matrix;
  KR_TRY(make_product_pass(run, &sums));
  kr_loop_take_step(s->kind, s, sums);
  kr_loop_swap(s->kind, v);
  if (s->course.pending) {
    kr_loop_take_record(run, &s->course.latest);
  }

  KR_TRY(s->course.stop == KR_STOP_NONE && !run->monitor->has_stopped ? make_second_pass(run)
                                                                      : KR_OK);
  run->stop = s->course.stop;
  return KR_OK;
}

/* Every form of the loop meets its target after a product pass, and lets that hide what else the
   pass found. The form with one sum then completes its step all the same. */
kr_status kr_loop_resume(kr_run *run) {
  kr_loop *s = &kr_looping_of(run)->scalars;
  const bool can_step = isfinite(s->course.lanczos.alpha) &&
                        (s->kind != KR_LOOP_CG || kr_cg_judge_curvature(&s->cg) == KR_STOP_NONE);
  if (s->course.stop != KR_STOP_TARGET || !can_step || kr_has_exhausted_overlap(run)) {
    return KR_OK;
  }
  s->course.stop = KR_STOP_NONE;
  KR_TRY(run->reductions == KR_REDUCTIONS_TWO ? make_second_pass(run) : KR_OK);
  run->stop = s->course.stop;
  return KR_OK;
}

static kr_status step_with_halos(kr_run *run) {
  while (run->stop == KR_STOP_NONE && !run->monitor->has_stopped) {
    run->request.matrix = run->system.a.op->own_block;
    KR_TRY(step(run));
  }
  return KR_OK;
}

static kr_status one_by_one(kr_team team, kr_status (*advance)(kr_run *run)) {
  for (int64_t k = 0; k < team.count; k++) {
    KR_TRY(advance(team.runs[k]));
  }
  return KR_OK;
}

kr_status kr_loop_advance(kr_team team) {
  for (int64_t k = 0; k < team.count; k++) {
    kr_course *course = &kr_looping_of(team.runs[k])->scalars.course;
    course->target = kr_next_target(team.runs[k]);
    course->last_iteration = team.runs[k]->last_iteration;
    course->stop = KR_STOP_NONE;
  }
  const kr_system *system = &team.runs[0]->system;
  if (team.runs[0]->reductions != KR_REDUCTIONS_TWO) {
    return one_by_one(team, kr_loop_with_one_sum);
  }
  if (system->a.op->own_block && system->a.op->info.dtype == system->space.dtype) {
    return one_by_one(team, step_with_halos);
  }
  return kr_can_run_in_bursts(&team) ? kr_loop_in_bursts(team) : kr_team_step(team, step);
}
