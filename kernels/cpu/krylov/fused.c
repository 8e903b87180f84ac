/* Fused MINRES and CG (kernels/krylov/fused.h): single passes, and bursts on a persistent team. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/loops.h"
#include "kernels/cpu/threads/persistent_team.h"

/* Both passes count the matrix as work, so that a thread keeps its rows from one to the other. */
static kr_job product_pass(const kr_device *device, const kr_fused_arguments *arguments) {
  const kr_lanczos_vectors *v = &arguments->vectors->lanczos;
  const kr_loops *loops = kr_loops_for(device, v->space.dtype);
  const bool is_cg = arguments->state->kind == KR_FUSED_CG;
  return kr_job_over(v->space, 1, v->matrix, is_cg ? loops->cg_product : loops->minres_product,
                     arguments);
}

static kr_job second_pass(const kr_device *device, const kr_lanczos_arguments *arguments) {
  const kr_lanczos_vectors *v = arguments->vectors;
  const kr_task task = kr_loops_for(device, v->space.dtype)->lanczos_orthogonalize;
  kr_job job = kr_job_over(v->space, 1, v->matrix, task, arguments);
  job.backward = true;
  return job;
}

kr_status kr_cpu_product_pass(kr_device *device, const kr_fused *state,
                              const kr_fused_vectors *vectors, kr_sums *out) {
  const kr_fused_arguments arguments = {state, vectors};
  const kr_job job = product_pass(device, &arguments);
  kr_run_job(device, &job, out);
  return KR_OK;
}

kr_status kr_cpu_orthogonalize_pass(kr_device *device, const kr_lanczos_scalars *scalars,
                                    const kr_lanczos_vectors *vectors, kr_sums *out) {
  const kr_lanczos_arguments arguments = {scalars, vectors};
  const kr_job job = second_pass(device, &arguments);
  kr_run_job(device, &job, out);
  return KR_OK;
}

/* The state of a burst, kept across changes of the team's size. */
typedef struct burst {
  const kr_device *device;
  const kr_fused_job *job;
  kr_fused state;
  kr_fused_vectors vectors;
  int steps_left;
} burst;

static bool goes_on(const burst *b) {
  return b->steps_left > 0 && b->state.common.stop == KR_STOP_NONE;
}

/* Each member runs the recurrence for itself. They all get the same sums, so they stay in step. */
static void take_steps(kr_team_member *member, void *arguments) {
  burst b = *(const burst *)arguments;
  kr_fused *s = &b.state;
  const kr_fused_arguments of_product = {s, &b.vectors};
  const kr_lanczos_arguments of_second = {&s->common.lanczos, &b.vectors.lanczos};
  const kr_job product = product_pass(b.device, &of_product);
  const kr_job second = second_pass(b.device, &of_second);
  const int64_t first_iteration = b.job->state->common.iterations + 1;

  do {
    kr_fused_take_step(s->kind, s, kr_team_sum(member, &product));
    if (kr_is_leader(member) && s->common.pending) {
      b.job->log->records[s->common.iterations - first_iteration] = s->common.latest;
    }
    kr_fused_swap(s->kind, &b.vectors);
    if (s->common.stop == KR_STOP_NONE) {
      kr_fused_prepare_step(s->kind, s, kr_team_sum(member, &second).first);
    }
    b.steps_left--;
  } while (goes_on(&b) && !member->should_resize);

  if (kr_is_leader(member)) {
    *(burst *)arguments = b; /* the others read it before their first sum */
  }
}

kr_status kr_cpu_iterate(kr_device *device, const kr_fused_launch *launch) {
  const kr_fused_job *job = &launch->jobs[0];
  burst b = {device, job, launch->starts_burst ? *job->state : job->log->state, job->vectors,
             launch->steps};
  const kr_lanczos_vectors *v = &b.vectors.lanczos;
  const kr_job shape = kr_job_over(v->space, 1, v->matrix, NULL, NULL);
  while (goes_on(&b)) {
    kr_run_persistent_team(device, &shape, take_steps, &b);
  }
  job->log->state = b.state;
  return KR_OK;
}
