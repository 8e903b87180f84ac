/* Tasks on the host's threads, for work whose shape is a tree. A task must not touch a shared
   budget, and an error that it records stays on its thread. So it leaves a status for the thread
   that called kr_run_tasks.

   kernels/cpu/threads/tasks.c has the code. */
#ifndef KRAIT_KERNELS_BASE_TASKS_H
#define KRAIT_KERNELS_BASE_TASKS_H

#include "kernels/base/inline.h"

/* A request to abandon a long computation. The calling thread asks `poll` a few times a second. */
typedef struct kr_interrupt {
  bool (*poll)(void *user);
  void *user;
  double next_poll;
  bool is_set; /* accessed atomically */
} kr_interrupt;

typedef struct kr_tasks {
  int threads;             /* with 1, every task runs at once, on the calling thread */
  kr_interrupt *interrupt; /* may be null */
} kr_tasks;

kr_interrupt kr_interrupt_by(bool (*poll)(void *user), void *user);

/* Any thread may ask. The first only reads the flag, and the second polls if that is due. */
static inline bool kr_was_interrupted(const kr_tasks *tasks) {
  return tasks->interrupt && __atomic_load_n(&tasks->interrupt->is_set, __ATOMIC_RELAXED);
}
bool kr_is_interrupted(const kr_tasks *tasks);

typedef void (*kr_task_fn)(const kr_tasks *tasks, void *arguments, int64_t index);

/* Runs `root` with the index 0 on the calling thread, and waits for it and for all that it spawns.
   Meanwhile a library that uses OpenMP gets no threads of its own. */
void kr_run_tasks(const kr_tasks *tasks, kr_task_fn root, void *arguments);

/* From 0 for the calling thread to `threads` - 1. A task stays on its thread, which while the task
   waits in kr_task_for runs only that loop's tasks. */
int kr_task_thread(const kr_tasks *tasks);

/* `arguments` must last until kr_run_tasks returns. */
void kr_task_spawn(const kr_tasks *tasks, kr_task_fn task, void *arguments, int64_t index);

/* Runs the task for each index below `count`, and waits for them. */
void kr_task_for(const kr_tasks *tasks, int64_t count, kr_task_fn task, void *arguments);

/* A forest whose nodes are numbered in postorder. The links are -1 where there is no such node. */
typedef struct kr_tree_node {
  int32_t parent, first_child, next_sibling;
} kr_tree_node;

/* A run of consecutive nodes that one thread visits: whole subtrees of one parent, or a single node
   above those. The links are to other runs. */
typedef struct kr_tree_run {
  kr_tree_node links;
  int32_t begin, end, children;
} kr_tree_run;

typedef struct kr_tree_schedule {
  int32_t count;
  kr_tree_run *runs;
} kr_tree_schedule;

/* Visits every node after its children. `finished` is work space, with a counter for each run. */
void kr_visit_upward(const kr_tasks *tasks, const kr_tree_schedule *schedule, int32_t *finished,
                     kr_task_fn visit, void *arguments);

/* Visits every node after its parent. */
void kr_visit_downward(const kr_tasks *tasks, const kr_tree_schedule *schedule, kr_task_fn visit,
                       void *arguments);

#endif
