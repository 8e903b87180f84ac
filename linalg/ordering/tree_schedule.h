/* Dividing a tree among threads. */
#ifndef KRAIT_LINALG_ORDERING_TREE_SCHEDULE_H
#define KRAIT_LINALG_ORDERING_TREE_SCHEDULE_H

#include "kernels/base/tasks.h"
#include "linalg/memory/arena.h"

/* Cuts a tree into runs of about equal work. It overwrites the nodes' `work`. */
kr_status kr_schedule_tree(kr_arena *arena, int32_t count, const kr_tree_node *nodes, double *work,
                           kr_tree_schedule *out);

#endif
