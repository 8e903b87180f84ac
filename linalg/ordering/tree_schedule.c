#include "linalg/ordering/tree_schedule.h"

#include "linalg/ordering/supernodes.h"

/* Leaves the work of each subtree in `work`, and returns the most that a run should have. */
static double find_grain(int32_t count, const kr_tree_node *nodes, double *work) {
  const double runs = 256;
  const double least_work = 50000; /* tens of microseconds */
  double total = 0;
  for (int32_t at = 0; at < count; at++) {
    *(nodes[at].parent >= 0 ? &work[nodes[at].parent] : &total) += work[at];
  }
  return fmax(total / runs, least_work);
}

kr_status kr_schedule_tree(kr_arena *arena, int32_t count, const kr_tree_node *nodes, double *work,
                           kr_tree_schedule *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const double grain = find_grain(count, nodes, work);
  kr_tree_run *runs = NULL;
  int32_t *run_of = NULL; /* for the nodes above the grain */
  KR_TRY(KR_ARENA_ALLOC(arena, runs, count));
  KR_TRY(KR_ARENA_ALLOC(&scratch, run_of, count));

  /* Until all runs are numbered, their parents are nodes. */
  int32_t made = 0;
  double last_work = INFINITY;
  for (int32_t at = 0; at < count; at++) {
    const int32_t parent = nodes[at].parent;
    if (parent >= 0 && work[parent] <= grain) {
      continue;
    }
    if (last_work + work[at] <= grain && runs[made - 1].links.parent == parent) {
      last_work += work[at];
    } else {
      runs[made] = (kr_tree_run){{.parent = parent}, .begin = made > 0 ? runs[made - 1].end : 0};
      last_work = work[at];
      run_of[at] = made++;
    }
    runs[made - 1].end = at + 1;
  }
  for (kr_tree_run *run = runs; run < runs + made; run++) {
    if (run->links.parent >= 0) {
      run->links.parent = run_of[run->links.parent];
      runs[run->links.parent].children++;
    }
  }
  kr_link_children(made, &runs->links, sizeof *runs);
  *out = (kr_tree_schedule){made, runs};
  return kr_arena_resize(arena, made, sizeof *runs, (void **)&out->runs);
}
