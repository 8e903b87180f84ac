#include "linalg/grids/reach.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/ufuncs/reduction.h"
#include "linalg/ufuncs/tree.h"

typedef struct mark {
  int axis; /* of the vertex, along the layers; or KR_NONE */
  int64_t reach;
} mark;

typedef struct sketch {
  kr_tree tree;
  int root;
  mark *marks; /* by vertex */
  uint64_t offsets;
} sketch;

static void end_sketch(sketch *s) {
  kr_tree_end(&s->tree);
  free(s->marks);
}

static kr_status start_sketch(const kr_formula *f, const kr_array *operands, kr_array *stand_ins,
                              sketch *out) {
  static const kr_complex element = {0, 0};
  for (int k = 0; k <= f->count; k++) {
    stand_ins[k] = operands[k];
    if (operands[k].ndim > 0) {
      stand_ins[k].data = (void *)&element;
      stand_ins[k].context = NULL;
      memset(stand_ins[k].strides, 0, sizeof stand_ins[k].strides);
    }
  }
  out->tree = (kr_tree){&f->syntax, stand_ins, .is_sketch = true};
  KR_TRY(kr_tree_build(&out->tree));
  KR_TRY(kr_tree_root(&out->tree, &out->root));
  KR_TRY(kr_host_allocate(out->root + 1, sizeof *out->marks, (void **)&out->marks));
  for (int k = 0; k <= out->root; k++) {
    out->marks[k].axis = KR_NONE;
  }
  return KR_OK;
}

static kr_status refuse(const sketch *s, const kr_vertex *v, const char *deed) {
  return kr_blame(
      s->tree.syntax, v->at,
      KR_FAIL(KR_UNSUPPORTED, "this %s the axis that is divided among the ranks", deed));
}

/* A vertex's arguments, with the space over which it runs. For a reduction, `lost` are the axes of
   that space which its result lacks. */
typedef struct step {
  int count;
  const int *arguments;
  kr_shape space;
  kr_axis_set reduced, lost;
} step;

static step step_of(const kr_tree *tree, const kr_vertex *v) {
  if (v->kind != KR_VERTEX_RESULT) {
    return (step){v->count, v->arguments, .space = v->shape};
  }
  const kr_stage *stage = &tree->syntax->stages[v->index];
  step s = {tree->roots[v->index][1] == KR_NONE ? 1 : 2, tree->roots[v->index],
            .space = kr_stage_space(tree, v->index)};
  (void)kr_choose_axes(&stage->over, &s.space, &s.reduced);
  s.lost = stage->accumulates || stage->over.keepdims ? 0 : s.reduced;
  return s;
}

/* The vertex's axis that an argument's axis runs along, or KR_NONE if it is fixed or repeated. */
static int carried_axis(const kr_vertex *v, const step *s, const kr_shape *argument, int axis) {
  if (v->kind == KR_VERTEX_VIEW) {
    return v->map.of[axis].axis;
  }
  const int aligned = axis + s->space.ndim - argument->ndim;
  if (argument->extents[axis] != s->space.extents[aligned] || s->reduced >> aligned & 1) {
    return KR_NONE;
  }
  return aligned - __builtin_popcount(s->lost & ((1U << aligned) - 1));
}

kr_status kr_find_layered_axes(const kr_formula *f, int *axes) {
  KR_SCOPED(end_sketch) sketch s = {0};
  kr_array stand_ins[KR_MAX_OPERANDS];
  KR_TRY(start_sketch(f, f->operands, stand_ins, &s));
  for (int k = 0; k < f->count; k++) {
    axes[k] = KR_NONE;
  }
  s.marks[s.root].axis = kr_slowest_axis(f->order, kr_vertex_at(&s.tree, s.root)->shape.ndim);
  for (int k = s.root; k >= 0; k--) {
    const kr_vertex *v = kr_vertex_at(&s.tree, k);
    const step own = step_of(&s.tree, v);
    const int layered = s.marks[k].axis;
    for (int a = 0; layered != KR_NONE && a < own.count; a++) {
      const kr_shape *shape = &kr_vertex_at(&s.tree, own.arguments[a])->shape;
      for (int axis = 0; axis < shape->ndim; axis++) {
        if (carried_axis(v, &own, shape, axis) == layered) {
          s.marks[own.arguments[a]].axis = axis;
        }
      }
    }
    if (v->kind == KR_VERTEX_OPERAND && layered != KR_NONE && v->shape.extents[layered] > 1) {
      axes[v->index] = layered;
    }
  }
  axes[f->count] = kr_slowest_axis(f->order, f->operands[f->count].ndim);
  return KR_OK;
}

/* The size of an offset on an axis of length n, counted from the nearer end. */
static int64_t note_offset(sketch *s, int64_t offset, int64_t n) {
  const uint64_t prime = 1000003;
  const int64_t nearer = 2 * llabs(offset) <= n ? offset : offset > 0 ? offset - n : offset + n;
  s->offsets = s->offsets * prime + (uint64_t)nearer;
  return llabs(nearer);
}

/* How far a view looks along its argument's axis. */
static kr_status reach_of_view(sketch *s, const kr_vertex *v, int axis, int64_t *out) {
  const kr_index index = v->map.of[axis];
  const int64_t given = kr_vertex_at(&s->tree, v->arguments[0])->shape.extents[axis];
  const int64_t own = index.axis == KR_NONE ? 1 : v->shape.extents[index.axis];
  if (own > 1 && index.step != 1) {
    return refuse(s, v, "reverses or strides");
  }
  const int64_t low = note_offset(s, index.start, kr_max(own, given));
  *out = kr_max(low, note_offset(s, index.start + own - given, kr_max(own, given)));
  return KR_OK;
}

static kr_status mark_vertex(sketch *s, const kr_vertex *v, mark *out) {
  const step own = step_of(&s->tree, v);
  for (int a = 0; a < own.count; a++) {
    const mark given = s->marks[own.arguments[a]];
    const kr_shape *shape = &kr_vertex_at(&s->tree, own.arguments[a])->shape;
    const int axis = given.axis == KR_NONE ? KR_NONE : carried_axis(v, &own, shape, given.axis);
    int64_t further = 0;
    if (given.axis != KR_NONE && v->kind == KR_VERTEX_VIEW) {
      KR_TRY(reach_of_view(s, v, given.axis, &further));
    } else if (given.axis != KR_NONE &&
               own.reduced >> (given.axis + own.space.ndim - shape->ndim) & 1) {
      return refuse(s, v, "reduces");
    }
    if (axis != KR_NONE && out->axis != KR_NONE && axis != out->axis) {
      return refuse(s, v, "pairs every two indices of");
    }
    *out = (mark){axis == KR_NONE ? out->axis : axis, kr_max(out->reach, given.reach + further)};
  }
  if (v->kind == KR_VERTEX_SPLIT && v->index == out->axis) {
    out->reach = kr_max(out->reach, note_offset(s, v->cut, v->shape.extents[v->index]));
  }
  return KR_OK;
}

kr_status kr_find_reach(const kr_formula *f, const kr_array *operands, const int *axes,
                        kr_reach *out) {
  KR_SCOPED(end_sketch) sketch s = {0};
  kr_array stand_ins[KR_MAX_OPERANDS];
  KR_TRY(start_sketch(f, operands, stand_ins, &s));
  for (int k = 0; k <= s.root; k++) {
    const kr_vertex *v = kr_vertex_at(&s.tree, k);
    s.marks[k].axis = v->kind == KR_VERTEX_OPERAND ? axes[v->index] : KR_NONE;
    KR_TRY(mark_vertex(&s, v, &s.marks[k]));
  }

  const kr_vertex *root = kr_vertex_at(&s.tree, s.root);
  const int slowest = kr_slowest_axis(f->order, root->shape.ndim);
  if (root->shape.ndim == 0 || s.marks[s.root].axis != slowest ||
      root->shape.extents[slowest] != operands[f->count].shape[axes[f->count]]) {
    return refuse(&s, root, "moves, lengthens or shortens");
  }
  *out = (kr_reach){s.marks[s.root].reach, s.offsets};
  return KR_OK;
}
