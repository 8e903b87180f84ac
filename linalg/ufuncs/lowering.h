/* From a tree to a graph, for one box of a stage's space.

   Where an operand's indices are affine over the whole box, the graph loads a view of it. Otherwise
   it computes them, and gathers. */
#ifndef KRAIT_LINALG_UFUNCS_LOWERING_H
#define KRAIT_LINALG_UFUNCS_LOWERING_H

#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/ufuncs/tree.h"

typedef struct kr_lowered_read {
  kr_array view;
  int bytes; /* the instruction that gives a gather's offset; or KR_NONE */
  kr_value value;
} kr_lowered_read;

/* It must outlive the run of its graph. */
typedef struct kr_lowering {
  kr_graph graph;
  kr_piece piece; /* the first that was found to end within the box */

  const kr_tree *tree;
  kr_box box;
  kr_array span; /* has the box's shape */
  int visits;

  /* What the graph has already. */
  int read_count, integer_count;
  kr_lowered_read reads[KR_MAX_OPERANDS];
  kr_value integers[KR_MAX_CONSTANTS];
  kr_array layouts[KR_MAX_NDIM];
  kr_value positions[KR_MAX_NDIM];
} kr_lowering;

static inline void kr_lowering_free(kr_lowering *const *l) {
  free(*l);
}

/* Declares `name`, a pointer to a lowering, which is too large for a small stack. It returns from
   the enclosing function if there is no memory. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define KR_NEW_LOWERING(name)                           \
  KR_SCOPED(kr_lowering_free) kr_lowering *name = NULL; \
  KR_TRY(kr_host_resize(1, sizeof(kr_lowering), (void **)&(name)))
// NOLINTEND(bugprone-macro-parentheses)

/* If it `is_placed`, the graph runs on the tree's context even if it reads no operand. */
void kr_lowering_start(const kr_tree *tree, int ndim, const kr_box *box, bool is_placed,
                       kr_lowering *out);

/* The vertex broadcasts to the space. KR_NONE gives KR_NO_VALUE. */
kr_value kr_lower(kr_lowering *l, int vertex);

#endif
