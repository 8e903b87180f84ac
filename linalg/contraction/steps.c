#include "linalg/contraction/steps.h"

#include <stdlib.h>

void kr_step_start(kr_step *step, kr_dtype dtype, const kr_tensor_place *a,
                   const kr_tensor_place *b, const kr_tensor_place *c) {
  step->kind = KR_STEP_KERNEL;
  step->places[KR_A] = *a;
  step->places[KR_B] = b ? *b : *a;
  step->places[KR_C] = *c;
  step->contraction = (kr_contraction){.dtype = dtype, .is_unary = !b, .alpha = {1, 0}};
}

void kr_add_axis(kr_contraction *c, kr_axis axis) {
  if (axis.extent == 1) {
    return;
  }
  const int role = axis.strides[KR_C] == 0   ? KR_SUMS
                   : axis.strides[KR_B] == 0 ? KR_ROWS
                   : axis.strides[KR_A] == 0 ? KR_COLS
                                             : KR_BATCH;
  c->axes[role].at[c->axes[role].count++] = axis;
}

void kr_sort_axes(kr_axes *axes, int side) {
  for (int next = 1; next < axes->count; next++) {
    const kr_axis axis = axes->at[next];
    int k = next;
    for (; k > 0 && llabs(axes->at[k - 1].strides[side]) > llabs(axis.strides[side]); k--) {
      axes->at[k] = axes->at[k - 1];
    }
    axes->at[k] = axis;
  }
}

static bool continues(const kr_axis *inner, const kr_axis *outer) {
  for (int side = 0; side < KR_SIDES; side++) {
    if (outer->strides[side] != inner->strides[side] * inner->extent) {
      return false;
    }
  }
  return true;
}

void kr_merge_axes(kr_axes *axes) {
  for (int k = axes->count - 1; k > 0; k--) {
    if (continues(&axes->at[k - 1], &axes->at[k])) {
      axes->at[k - 1].extent *= kr_take_axis(axes, k).extent;
    }
  }
}

void kr_tidy_axes(kr_contraction *c) {
  for (int role = 0; role < KR_ROLES; role++) {
    kr_sort_axes(&c->axes[role], role == KR_SUMS ? KR_A : KR_C);
    kr_merge_axes(&c->axes[role]);
  }
}
