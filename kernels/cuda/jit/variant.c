#include "kernels/cuda/jit/variant.h"

/* The numbers of blocks do not depend on the GPU, so neither do sums. */
enum {
  PACK_BYTES = 16,
  LONG_PROGRAM = 48,    /* instructions; beyond it, unrolling only slows the compiler */
  REDUCE_BLOCKS = 4096, /* several times what a GPU holds, so that the last wave matters little */
  FEW_BLOCKS = 512,
  SCAN_BLOCKS = 1024,
  MANY_LANES = 1 << 17, /* enough threads to fill a GPU */
  LARGEST_STATE = 24,   /* bytes of a reducer's, which are those of kr_squares */
};

static kr_skeleton choose_skeleton(const kr_array_kernel *kernel) {
  switch (kernel->sink.kind) {
    case KR_MAP:
      return KR_SKELETON_MAP;
    case KR_REDUCE:
      return KR_SKELETON_REDUCE;
    case KR_SCAN:
    case KR_FOLD:
      return kernel->sink.associative && kernel->steps.count >= KR_THREADS &&
                     (!kernel->lanes_are_closer || kernel->lanes.count < SCAN_BLOCKS)
                 ? KR_SKELETON_SCAN_BY_BLOCKS
                 : KR_SKELETON_SCAN_BY_THREADS;
    default:
      return KR_SKELETON_SCATTER;
  }
}

static bool is_heavy(const kr_program *program) {
  for (int k = 0; k < program->length; k++) {
    const kr_instruction *instruction = &program->instructions[k];
    const bool is_elementary = instruction->op == KR_OP_power || instruction->op == KR_OP_sqrt ||
                               (instruction->op >= KR_OP_exp && instruction->op <= KR_OP_arctanh);
    if (instruction->op == KR_OP_NORMAL || (is_elementary && kr_is_complex(instruction->dtype))) {
      return true;
    }
  }
  return program->length > LONG_PROGRAM;
}

static bool reduces_across(const kr_array_kernel *kernel) {
  return kernel->lanes.count > 1 && kernel->lanes_are_closer;
}

/* Whether every pack of the array, along the last axis of `walk`, is contiguous and aligned. */
static bool has_packs(const kr_array_kernel *kernel, const kr_walk *walk, int array,
                      int64_t width) {
  const int64_t size = kr_dtype_size(kernel->dtypes[array]);
  const kr_walk *other = walk == &kernel->lanes ? &kernel->steps : &kernel->lanes;
  uint64_t low_bits = (uintptr_t)kernel->data[array];
  for (int axis = 0; axis < walk->ndim - 1; axis++) {
    low_bits |= (uint64_t)walk->strides[axis][array];
  }
  for (int axis = 0; axis < other->ndim; axis++) {
    low_bits |= (uint64_t)other->strides[axis][array];
  }
  return walk->strides[walk->ndim - 1][array] == size &&
         (low_bits & (uint64_t)(width * size - 1)) == 0;
}

static void choose_packs(const kr_array_kernel *kernel, const kr_walk *walk, kr_variant *variant) {
  const bool stores = kernel->sink.kind == KR_MAP;
  uint64_t touched = stores ? 1 << KR_OUTPUT : 0;
  int64_t widest = stores ? kr_dtype_size(kernel->dtypes[KR_OUTPUT]) : 1;
  for (int k = 0; k < kernel->program->length; k++) {
    const kr_instruction *instruction = &kernel->program->instructions[k];
    if (instruction->op == KR_OP_LOAD) {
      touched |= (uint64_t)1 << instruction->source;
      widest = kr_max(widest, kr_dtype_size(instruction->dtype));
    }
  }
  const int64_t width = PACK_BYTES / widest;
  const int last = walk->ndim - 1;
  if (width == 1 || walk->count < KR_THREADS || (last > 0 && walk->shape[last] % width != 0)) {
    return;
  }
  uint64_t repeated = 0;
  for (int array = 0; array < kernel->arrays; array++) {
    if (touched >> array & 1 && walk->strides[last][array] == 0) {
      repeated |= (uint64_t)1 << array;
    } else if (touched >> array & 1 && !has_packs(kernel, walk, array, width)) {
      return;
    }
  }
  variant->repeated = repeated;
  variant->width = (int)width;
  variant->depth = stores ? 2 : 4;
}

kr_variant kr_choose_variant(const kr_array_kernel *kernel) {
  _Static_assert(sizeof(kr_variant) == sizeof(uint64_t) + 14 * sizeof(int), "it has padding");
  const kr_sink *sink = &kernel->sink;
  const bool heavy = is_heavy(kernel->program);
  kr_variant variant = {.skeleton = (int)choose_skeleton(kernel),
                        .kind = (int)sink->kind,
                        .reducer = (int)sink->reducer,
                        .value = sink->value,
                        .mask = sink->mask,
                        .offset = sink->offset,
                        .carry = sink->carry,
                        .combined = sink->combined,
                        .output_dtype = (int)kernel->dtypes[KR_OUTPUT],
                        .arrays = kernel->arrays,
                        .lane_axes = kernel->lanes.ndim,
                        .step_axes = kernel->steps.ndim,
                        .width = 1,
                        .depth = heavy ? 1 : 4};
  if (!heavy && sink->kind == KR_MAP && sink->offset == KR_NONE) {
    choose_packs(kernel, &kernel->lanes, &variant);
  } else if (!heavy && sink->kind == KR_REDUCE && !reduces_across(kernel)) {
    choose_packs(kernel, &kernel->steps, &variant);
  }
  return variant;
}

/* The least power of two that covers `count`, up to a block. */
static int64_t threads_for(int64_t count) {
  int64_t threads = 1;
  while (threads < count && threads < KR_THREADS) {
    threads *= 2;
  }
  return threads;
}

static int64_t count_parts(const kr_array_kernel *kernel, int64_t wanted) {
  const int64_t capacity =
      kernel->scratch ? KR_SCRATCH_BYTES / LARGEST_STATE / kernel->lanes.count : 1;
  return kr_max(kr_min(wanted, capacity), 1);
}

static void plan_reduction(const kr_array_kernel *kernel, const kr_variant *variant,
                           kr_grid *grid) {
  enum { MIN_ITERATIONS = 8 }; /* of a thread's loop, for more than a few blocks to pay */
  kr_geometry *g = &grid->geometry;
  const int64_t lanes = kernel->lanes.count;
  const int64_t iterations = kernel->steps.count / variant->width / variant->depth;
  g->across = reduces_across(kernel);
  g->group = threads_for(iterations);
  if (g->across) {
    g->group = lanes >= MANY_LANES
                   ? 1
                   : kr_min(g->group, KR_THREADS / threads_for(kr_min(lanes, KR_WARP)));
  }
  grid->blocks[0] = kr_divide_up(lanes, KR_THREADS / g->group);
  const int64_t blocks = grid->blocks[0] * (iterations / g->group);
  const int64_t wanted =
      kr_max(kr_min(blocks, FEW_BLOCKS), kr_min(blocks / MIN_ITERATIONS, REDUCE_BLOCKS));
  g->parts = count_parts(kernel, wanted / grid->blocks[0]);
}

static void plan_scan(const kr_array_kernel *kernel, const kr_variant *variant, kr_grid *grid) {
  const int64_t tile = (int64_t)KR_THREADS * variant->depth;
  const int64_t tiles = kr_divide_up(kernel->steps.count, tile);
  const int64_t parts = count_parts(kernel, SCAN_BLOCKS / kernel->lanes.count);
  grid->geometry.part_steps = kr_divide_up(tiles, parts) * tile;
  grid->geometry.parts = kr_divide_up(kernel->steps.count, grid->geometry.part_steps);
  grid->blocks[0] = kernel->lanes.count;
}

kr_grid kr_first_grid(const kr_array_kernel *kernel, const kr_variant *variant) {
  kr_grid grid = {.geometry = {.across = kernel->lanes_are_closer,
                               .parts = 1,
                               .scratch = kernel->scratch,
                               .sorted_indices = kernel->sorted_indices,
                               .sorted_steps = kernel->sorted_steps}};
  const int64_t lanes = kernel->lanes.count;
  switch ((kr_skeleton)variant->skeleton) {
    case KR_SKELETON_MAP:
      grid.blocks[0] = kr_divide_up(lanes / variant->width, (int64_t)KR_THREADS * variant->depth);
      break;
    case KR_SKELETON_REDUCE:
      plan_reduction(kernel, variant, &grid);
      break;
    case KR_SKELETON_SCAN_BY_THREADS:
      grid.blocks[0] = kr_divide_up(lanes, KR_THREADS);
      break;
    case KR_SKELETON_SCAN_BY_BLOCKS:
      plan_scan(kernel, variant, &grid);
      break;
    case KR_SKELETON_SCATTER:
      grid.blocks[0] = kr_divide_up(lanes * kernel->steps.count, KR_THREADS);
      break;
  }
  grid.blocks[1] = grid.geometry.parts;
  return grid;
}

kr_grid kr_second_grid(const kr_array_kernel *kernel, const kr_variant *variant,
                       const kr_grid *first) {
  kr_grid grid = *first;
  grid.geometry.is_second = true;
  if (variant->skeleton == KR_SKELETON_REDUCE) {
    grid.geometry.across = false;
    grid.geometry.group = threads_for(grid.geometry.parts);
    grid.blocks[0] = kr_divide_up(kernel->lanes.count, KR_THREADS / grid.geometry.group);
    grid.blocks[1] = 1;
  }
  return grid;
}
