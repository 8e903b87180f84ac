#include "kernels/base/tasks.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/base/fp_traps.h"
#include "kernels/cpu/threads/startable.h"

void kr_run_tasks(const kr_tasks *tasks, kr_task_fn root, void *arguments) {
  const int callers_threads = omp_get_max_threads();
  omp_set_num_threads(1);
  if (tasks->threads == 1) {
    root(tasks, arguments, 0);
  } else {
    const femode_t callers = kr_modes_for_workers();
#pragma omp parallel num_threads(kr_startable_threads(tasks->threads)) firstprivate(root)
    {
      KR_WITH_MODES(&callers);
#pragma omp master
      root(tasks, arguments, 0);
#pragma omp barrier
    }
  }
  omp_set_num_threads(callers_threads);
}

int kr_task_thread(const kr_tasks *tasks) {
  return tasks->threads > 1 ? omp_get_thread_num() : 0;
}

static const double seconds_between_polls = 0.25;

kr_interrupt kr_interrupt_by(bool (*poll)(void *user), void *user) {
  return (kr_interrupt){poll, user, omp_get_wtime() + seconds_between_polls, false};
}

bool kr_is_interrupted(const kr_tasks *tasks) {
  kr_interrupt *self = tasks->interrupt;
  if (self && kr_task_thread(tasks) == 0 && !self->is_set && omp_get_wtime() >= self->next_poll) {
    __atomic_store_n(&self->is_set, self->poll(self->user), __ATOMIC_RELAXED);
    self->next_poll = omp_get_wtime() + seconds_between_polls;
  }
  return kr_was_interrupted(tasks);
}

void kr_task_spawn(const kr_tasks *tasks, kr_task_fn task, void *arguments, int64_t index) {
  if (tasks->threads == 1) {
    task(tasks, arguments, index);
    return;
  }
#pragma omp task firstprivate(task) /* clang 14 does not capture a callee by itself */
  task(tasks, arguments, index);
}

typedef struct loop {
  kr_task_fn task;
  void *arguments;
  int64_t count;
  _Atomic int64_t next;
} loop;

static void take_indices(const kr_tasks *tasks, loop *l) {
  for (int64_t index = l->next++; index < l->count; index = l->next++) {
    l->task(tasks, l->arguments, index);
  }
}

/* Helpers take the indices in order from a counter, which spares OpenMP's queue and its lock. */
void kr_task_for(const kr_tasks *tasks, int64_t count, kr_task_fn task, void *arguments) {
  if (tasks->threads == 1 || count <= 1) {
    for (int64_t index = 0; index < count; index++) {
      task(tasks, arguments, index);
    }
    return;
  }
  loop l = {task, arguments, count, 0};
#pragma omp taskgroup
  {
    for (int64_t helper = 1; helper < kr_min(count, tasks->threads); helper++) {
#pragma omp task shared(l)
      take_indices(tasks, &l);
    }
    take_indices(tasks, &l);
  }
}

typedef struct traversal {
  const kr_tree_schedule *schedule;
  kr_task_fn visit;
  void *arguments;
  int32_t *finished;
  _Atomic int32_t next;
} traversal;

/* Takes leaves in postorder, which keeps few results waiting. Whoever finishes the last child of a
   run goes on with that run. */
static void climb(const kr_tasks *tasks, void *arguments, int64_t worker) {
  traversal *t = arguments;
  const kr_tree_run *runs = t->schedule->runs;
  (void)worker;
  for (int32_t leaf = t->next++; leaf < t->schedule->count; leaf = t->next++) {
    for (int32_t at = runs[leaf].children == 0 ? leaf : -1; at >= 0;) {
      for (int32_t node = runs[at].begin; node < runs[at].end; node++) {
        t->visit(tasks, t->arguments, node);
      }
      at = runs[at].links.parent;
      if (at >= 0 &&
          __atomic_add_fetch(&t->finished[at], 1, __ATOMIC_ACQ_REL) < runs[at].children) {
        break;
      }
    }
  }
}

static void start_climbers(const kr_tasks *tasks, void *arguments, int64_t index) {
  (void)index;
  for (int worker = 1; worker < tasks->threads; worker++) {
    kr_task_spawn(tasks, climb, arguments, worker);
  }
  climb(tasks, arguments, 0);
}

void kr_visit_upward(const kr_tasks *tasks, const kr_tree_schedule *schedule, int32_t *finished,
                     kr_task_fn visit, void *arguments) {
  traversal t = {schedule, visit, arguments, finished, 0};
  memset(finished, 0, (size_t)schedule->count * sizeof *finished);
  kr_run_tasks(tasks, start_climbers, &t);
}

/* Goes on with the run's last child itself, so that a long chain does not deepen the stack. */
static void descend(const kr_tasks *tasks, void *arguments, int64_t at) {
  const traversal *t = arguments;
  const kr_tree_run *runs = t->schedule->runs;
  while (at >= 0) {
    for (int32_t node = runs[at].end - 1; node >= runs[at].begin; node--) {
      t->visit(tasks, t->arguments, node);
    }
    for (at = runs[at].links.first_child; at >= 0 && runs[at].links.next_sibling >= 0;
         at = runs[at].links.next_sibling) {
      kr_task_spawn(tasks, descend, arguments, at);
    }
  }
}

static void start_at_roots(const kr_tasks *tasks, void *arguments, int64_t index) {
  const kr_tree_schedule *schedule = ((const traversal *)arguments)->schedule;
  (void)index;
  for (int32_t at = schedule->count - 1; at >= 0; at--) {
    if (schedule->runs[at].links.parent < 0) {
      kr_task_spawn(tasks, descend, arguments, at);
    }
  }
}

void kr_visit_downward(const kr_tasks *tasks, const kr_tree_schedule *schedule, kr_task_fn visit,
                       void *arguments) {
  traversal t = {schedule, visit, arguments, NULL, 0};
  kr_run_tasks(tasks, start_at_roots, &t);
}
