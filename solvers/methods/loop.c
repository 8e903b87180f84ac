#include "solvers/methods/loop.h"

#include "solvers/team.h"

kr_status kr_loop_start(kr_run *run, kr_loop_kind kind, double *r_dot_z) {
  kr_looping *loop = kr_looping_of(run);
  *loop = (kr_looping){.scalars.kind = kind, .vectors.x = run->d};
  kr_course *course = &loop->scalars.course;
  course->preconditioned = run->system.m.op != NULL;
  course->iterations = run->iterations;
  course->latest.estimate = run->estimate;
  course->target = run->target;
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

static kr_status step(kr_run *run) {
  const kr_system *system = &run->system;
  kr_loop *s = &kr_looping_of(run)->scalars;
  kr_loop_vectors *v = &kr_looping_of(run)->vectors;

  kr_sums sums;
  v->lanczos.matrix = run->request.matrix;
  KR_TRY(KR_RUN(system->context, loop_product, s, v, &sums));
  KR_TRY(kr_finish_sums(system->context, &sums, sizeof sums));
  kr_loop_take_step(s->kind, s, sums);
  kr_loop_swap(s->kind, v);
  if (s->course.pending) {
    kr_loop_take_record(run, &s->course.latest);
  }

  if (s->course.stop == KR_STOP_NONE && !run->monitor->has_stopped) {
    double r_dot_z = 0;
    KR_TRY(kr_lanczos_orthogonalize(system, &s->course.lanczos, &v->lanczos, &r_dot_z));
    kr_loop_prepare_step(s->kind, s, r_dot_z);
    kr_lanczos_request(run, &v->lanczos);
  }
  run->stop = s->course.stop;
  return KR_OK;
}

kr_status kr_loop_advance(kr_team team) {
  for (int64_t k = 0; k < team.count; k++) {
    kr_course *course = &kr_looping_of(team.runs[k])->scalars.course;
    course->last_iteration = team.runs[k]->last_iteration;
    course->stop = KR_STOP_NONE;
  }
  const bool on_device = team.runs[0]->system.context->backend->loop_steps != NULL;
  return on_device ? kr_loop_in_bursts(team) : kr_team_step(team, step);
}
