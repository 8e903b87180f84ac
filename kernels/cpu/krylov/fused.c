#include "kernels/cpu/krylov/fused.h"

#include "kernels/cpu/loops.h"
#include "kernels/cpu/threads/persistent_team.h"

/* Both passes count the matrix as work, so that a thread keeps its rows from one to the other. */
static kr_job product_pass(const kr_device *device, const kr_loop_arguments *arguments) {
  const kr_lanczos_vectors *v = &arguments->vectors->lanczos;
  const kr_loops *loops = kr_loops_for(device, v->space.dtype);
  const bool is_cg = arguments->state->kind == KR_LOOP_CG;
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

kr_status kr_cpu_loop_product(kr_device *device, const kr_loop *state,
                              const kr_loop_vectors *vectors, kr_sums *out) {
  const kr_loop_arguments arguments = {state, vectors};
  const kr_job job = product_pass(device, &arguments);
  kr_run_job(device, &job, out);
  return KR_OK;
}

kr_status kr_cpu_lanczos_orthogonalize(kr_device *device, const kr_lanczos_scalars *scalars,
                                       const kr_lanczos_vectors *vectors, kr_sums *out) {
  const kr_lanczos_arguments arguments = {scalars, vectors};
  const kr_job job = second_pass(device, &arguments);
  kr_run_job(device, &job, out);
  return KR_OK;
}

/* As it stands between one crew and the next. */
typedef struct burst {
  const kr_device *device;
  const kr_loop_order *order;
  kr_loop state;
  kr_loop_vectors vectors;
  int steps_left;
} burst;

static bool goes_on(const burst *b) {
  return b->steps_left > 0 && b->state.course.stop == KR_STOP_NONE;
}

/* Each member runs the recurrence for itself. They all get the same sums, so they stay in step. */
static void take_steps(kr_crew_member *member, void *arguments) {
  burst b = *(const burst *)arguments;
  kr_loop *s = &b.state;
  const kr_loop_arguments of_product = {s, &b.vectors};
  const kr_lanczos_arguments of_second = {&s->course.lanczos, &b.vectors.lanczos};
  const kr_job product = product_pass(b.device, &of_product);
  const kr_job second = second_pass(b.device, &of_second);
  const int64_t first_iteration = b.order->state->course.iterations + 1;

  do {
    kr_loop_take_step(s->kind, s, kr_crew_sum(member, &product));
    if (kr_is_leader(member) && s->course.pending) {
      b.order->log->records[s->course.iterations - first_iteration] = s->course.latest;
    }
    kr_loop_swap(s->kind, &b.vectors);
    if (s->course.stop == KR_STOP_NONE) {
      kr_loop_prepare_step(s->kind, s, kr_crew_sum(member, &second).first);
    }
    b.steps_left--;
  } while (goes_on(&b) && !member->should_disband);

  if (kr_is_leader(member)) {
    *(burst *)arguments = b; /* the others read it before their first sum */
  }
}

kr_status kr_cpu_loop_steps(kr_device *device, const kr_loop_launch *launch) {
  const kr_loop_order *order = &launch->orders[0];
  burst b = {device, order, launch->starts_burst ? *order->state : order->log->state,
             order->vectors, launch->steps};
  const kr_lanczos_vectors *v = &b.vectors.lanczos;
  const kr_job shape = kr_job_over(v->space, 1, v->matrix, NULL, NULL);
  while (goes_on(&b)) {
    kr_run_crew(device, &shape, take_steps, &b);
  }
  order->log->state = b.state;
  return KR_OK;
}
