#include "linalg/sparse_factor/multifrontal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/ordering/elimination_tree.h"
#include "linalg/sparse_factor/device_fronts.h"

/* What one thread owns. */
typedef struct worker {
  kr_region_block panel, indices, children, slot_of;
  char *free_space; /* in its present chunk of the factors */
  int64_t free_bytes;
  kr_inertia inertia;
  char padding[64]; /* so that no two share a cache line */
} worker;

typedef enum failure {
  NO_FAILURE,
  OVER_LIMIT,
  TOO_MUCH_WORK,
  OVERFLOWED,
  NO_MEMORY,
  DEVICE_FAILED,
  INTERRUPTED
} failure;

typedef struct factorization {
  const kr_multifrontal_job *job;
  const kr_front_kernels *kernels;
  kr_front_rules rules;
  kr_supernode *nodes;
  kr_region_block (*contributions)[2]; /* by node and side, until the parent has taken them */
  bool *is_perturbed;                  /* by row of A */
  worker *workers;
  kr_region *region;
  kr_device_fronts *device;
  int64_t chunk_bytes; /* of the factors, which small nodes share */
  double max_bytes;    /* for the factors, or infinite */

  /* Sums over the nodes so far. Whether one passes its limit does not depend on their order. */
  _Atomic int64_t bytes, work;
  _Atomic failure failure;
} factorization;

/* Memory for the factors. Small nodes share a chunk, which spares the region's lock. */
static void *allocate_factors(const factorization *f, worker *w, int64_t bytes) {
  const int64_t alignment = 16;
  if (bytes >= KR_REGION_BLOCK) {
    return kr_region_take(f->region, bytes);
  }
  bytes = alignment * kr_divide_up(bytes, alignment);
  if (bytes > w->free_bytes) {
    w->free_space = kr_region_take(f->region, f->chunk_bytes);
    w->free_bytes = w->free_space ? f->chunk_bytes : 0;
  }
  void *data = w->free_space;
  if (data) {
    w->free_bytes -= bytes;
    w->free_space += bytes;
  }
  return data;
}

static int32_t delayed_by(const factorization *f, int32_t node) {
  return f->nodes[node].rows - f->nodes[node].pivots - kr_border_length(f->job->tree, node);
}

/* Declares `child`. */
#define FOR_EACH_CHILD(child, f, node) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  for (int32_t child = (f)->nodes[node].tree.first_child; (child) >= 0;                 \
       (child) = (f)->nodes[child].tree.next_sibling)

/* A front in hand. */
typedef struct assembly {
  int32_t node;
  kr_front front;
  int32_t *positions[2]; /* of each slot's row and column, for the candidates */
  int32_t *final_slots;  /* work space for as many */
} assembly;

/* Columns a multiple of 2 KiB apart would compete for a few sets of the cache. */
static int64_t stride_for(int64_t rows, int64_t size) {
  const int64_t line = 64;
  const int64_t lines = kr_divide_up(rows * size, line);
  return (lines + (lines % 16 == 0)) * line / size;
}

static bool size_front(factorization *f, worker *w, assembly *a) {
  const kr_assembly_tree *tree = f->job->tree;
  const int64_t size = kr_scalar_size(f->job->dtype);
  kr_front *front = &a->front;
  FOR_EACH_CHILD(child, f, a->node) {
    front->child_count++;
    front->delayed += delayed_by(f, child);
  }
  front->first_position = tree->first_pivot[a->node];
  front->candidates = front->delayed + kr_planned_pivots(tree, a->node);
  front->rows = front->candidates + kr_border_length(tree, a->node);
  front->stride = stride_for(front->rows, size);

  const int64_t count = front->candidates;
  int32_t *indices =
      kr_region_reserve(f->region, &w->indices, 6 * count * (int64_t)sizeof *indices);
  front->panel =
      kr_region_reserve(f->region, &w->panel,
                        front->stride * kr_front_columns(f->job->form, front->candidates) * size);
  front->children = kr_region_reserve(f->region, &w->children,
                                      front->child_count * (int64_t)sizeof(kr_contribution));
  front->slot_of = kr_region_reserve(f->region, &w->slot_of,
                                     tree->first_pivot[tree->count] * (int64_t)sizeof(int32_t));
  if (!indices || !front->panel || !front->children || !front->slot_of) {
    return false;
  }
  for (int side = 0; side < 2; side++) {
    front->order[side] = indices + side * count;
    a->positions[side] = indices + (2 + side) * count;
  }
  a->final_slots = indices + 4 * count;
  front->is_perturbed = (bool *)(indices + 5 * count);
  return true;
}

/* Gives every row its slot. Until now a child's indices held the positions of its delayed pivots;
   from here on those of side 0 hold the slots of all its remaining rows. */
static void assign_slots(factorization *f, worker *w, assembly *a) {
  const kr_assembly_tree *tree = f->job->tree;
  const kr_front *front = &a->front;
  int32_t *slot_of = w->slot_of.data;
  for (int32_t slot = front->delayed; slot < front->candidates; slot++) {
    a->positions[0][slot] = a->positions[1][slot] = front->first_position + slot - front->delayed;
    slot_of[a->positions[0][slot]] = slot;
  }
  for (int32_t slot = front->candidates; slot < front->rows; slot++) {
    slot_of[tree->border[tree->border_starts[a->node] + slot - front->candidates]] = slot;
  }

  int32_t next_slot = 0;
  kr_contribution *contribution = w->children.data;
  FOR_EACH_CHILD(child, f, a->node) {
    const kr_supernode *below = &f->nodes[child];
    const int32_t delayed = delayed_by(f, child);
    const int32_t *border = tree->border + tree->border_starts[child];
    int32_t *slots = below->indices + below->pivots;
    *contribution =
        (kr_contribution){{f->contributions[child][0].data, f->contributions[child][1].data},
                          below->rows - below->pivots,
                          slots};
    for (int32_t k = 0; k < delayed; k++) {
      for (int side = 0; side < kr_sides_of(f->job->form); side++) {
        a->positions[side][next_slot] = slots[side * (int64_t)below->rows + k];
      }
      slots[k] = next_slot++;
    }
    for (int32_t k = delayed; k < contribution->rows; k++) {
      slots[k] = slot_of[border[k - delayed]];
    }
    contribution++;
  }
}

/* Pivoting has permuted the candidates, on each side in its own way. */
static void write_indices(factorization *f, const assembly *a) {
  const kr_front *front = &a->front;
  for (int side = kr_sides_of(f->job->form) - 1; side >= 0; side--) {
    int32_t *indices = f->nodes[a->node].indices + side * (int64_t)front->rows;
    for (int32_t k = 0; k < front->candidates; k++) {
      const int32_t position = a->positions[side][front->order[side][k]];
      indices[k] = k < front->pivots ? f->job->tree->originals[side][position] : position;
      a->final_slots[front->order[side][k]] = k;
    }
    FOR_EACH_CHILD(child, f, a->node) {
      const kr_supernode *below = &f->nodes[child];
      for (int32_t k = below->pivots; k < below->rows; k++) {
        const int32_t slot = below->indices[k];
        below->indices[side * (int64_t)below->rows + k] =
            slot < front->candidates ? a->final_slots[slot] : slot;
      }
    }
  }
}

/* Counts the front's work before it is done, and its factors before they are stored. */
static failure count_work(factorization *f, const kr_front *front) {
  const double work =
      kr_multifrontal_work(kr_front_entries(front->rows, front->candidates),
                           kr_front_work(front->rows, front->candidates), kr_sides_of(f->job->form),
                           kr_reals_per_entry(f->job->dtype));
  const double total = (double)(atomic_fetch_add(&f->work, (int64_t)work) + (int64_t)work);
  return f->job->max_work > 0 && total > f->job->max_work ? TOO_MUCH_WORK : NO_FAILURE;
}

static void give_contribution(const factorization *f, int32_t node) {
  for (int side = 0; side < kr_sides_of(f->job->form); side++) {
    kr_region_give(f->region, &f->contributions[node][side]);
  }
}

/* The children's first tiles of columns are in the panel by now. */
static void give_assembled_tiles(const factorization *f, const assembly *a) {
  const kr_contribution *block = a->front.children;
  FOR_EACH_CHILD(child, f, a->node) {
    const int64_t entries =
        kr_entries_in_tiles_under(block->rows, block->slots, a->front.candidates);
    for (int side = 0; side < kr_sides_of(f->job->form) && entries > 0; side++) {
      kr_region_give_start(f->region, &f->contributions[child][side],
                           entries * kr_scalar_size(f->job->dtype));
    }
    block++;
  }
}

static failure contribute(factorization *f, assembly *a) {
  kr_front *front = &a->front;
  const int32_t rows = front->rows - front->pivots;
  const int64_t entries =
      kr_contribution_entries(rows) + (int64_t)kr_front_extras(f->job->form) * rows;
  void *sides[2] = {NULL, NULL};
  for (int side = 0; side < kr_sides_of(f->job->form); side++) {
    sides[side] = kr_region_reserve(f->region, &f->contributions[a->node][side],
                                    entries * kr_scalar_size(f->job->dtype));
    if (!sides[side]) {
      return NO_MEMORY;
    }
  }
  const bool is_updated = kr_device_takes(f->device, front);
  if (is_updated && !kr_update_on_device(f->device, front, sides)) {
    return DEVICE_FAILED;
  }
  f->kernels->contribute(front, is_updated, sides);
  return NO_FAILURE;
}

static failure store_front(factorization *f, worker *w, assembly *a) {
  const int sides = kr_sides_of(f->job->form);
  const int64_t size = kr_scalar_size(f->job->dtype);
  kr_front *front = &a->front;
  kr_supernode *node = &f->nodes[a->node];
  node->rows = front->rows;
  node->pivots = front->pivots;
  const int64_t value_bytes = kr_supernode_values(node, sides) * size;
  const int64_t bytes = value_bytes + (int64_t)sizeof *node->indices * sides * node->rows;
  if ((double)(atomic_fetch_add(&f->bytes, bytes) + bytes) > f->max_bytes) {
    return OVER_LIMIT;
  }
  node->values = allocate_factors(f, w, bytes);
  if (!node->values) {
    return NO_MEMORY;
  }
  node->indices = (int32_t *)((char *)node->values + value_bytes);
  f->kernels->store(front, node);
  write_indices(f, a);

  for (int32_t k = 0; front->inertia.zero > 0 && k < node->pivots; k++) {
    f->is_perturbed[node->indices[k]] = front->is_perturbed[k];
  }
  w->inertia.positive += front->inertia.positive;
  w->inertia.negative += front->inertia.negative;
  w->inertia.zero += front->inertia.zero;
  return NO_FAILURE;
}

static failure factor_front(factorization *f, worker *w, assembly *a) {
  if (!size_front(f, w, a)) {
    return NO_MEMORY;
  }
  if (count_work(f, &a->front) != NO_FAILURE) {
    return TOO_MUCH_WORK;
  }
  assign_slots(f, w, a);
  f->kernels->assemble(&a->front);
  give_assembled_tiles(f, a);
  f->kernels->factor(&a->front);
  if (kr_is_interrupted(a->front.tasks)) {
    return INTERRUPTED;
  }
  return a->front.has_overflowed ? OVERFLOWED : contribute(f, a);
}

/* The factors are stored last, so that they can take the place of the children's blocks. */
static void visit(const kr_tasks *tasks, void *arguments, int64_t node) {
  const int64_t max_kept_bytes = 1 << 20; /* in each thread's idle panel */
  factorization *f = arguments;
  worker *w = &f->workers[kr_task_thread(tasks)];
  assembly a = {(int32_t)node, .front = {.rules = &f->rules, .tasks = tasks}};
  const bool is_wanted = f->failure == NO_FAILURE;
  failure outcome = is_wanted ? factor_front(f, w, &a) : NO_FAILURE;
  FOR_EACH_CHILD(child, f, node) {
    give_contribution(f, child);
  }
  outcome = is_wanted && outcome == NO_FAILURE ? store_front(f, w, &a) : outcome;
  if (outcome != NO_FAILURE) {
    f->failure = outcome;
  }
  if (f->nodes[node].tree.parent < 0) {
    give_contribution(f, a.node);
  }
  if (w->panel.bytes > max_kept_bytes) {
    kr_region_give(f->region, &w->panel);
  }
}

static double factor_bytes(const kr_assembly_tree *tree, kr_factor_form form, kr_dtype dtype) {
  const double n = tree->first_pivot[tree->count];
  const double indices = n + (double)tree->border_starts[tree->count];
  return (kr_sides_of(form) * tree->counts.entries + 3 * n) * (double)kr_scalar_size(dtype) +
         kr_sides_of(form) * indices * sizeof(int32_t);
}

double kr_multifrontal_bytes(const kr_assembly_tree *tree, kr_factor_form form, kr_dtype dtype) {
  return factor_bytes(tree, form, dtype) + tree->count * (double)sizeof(kr_supernode) +
         kr_sides_of(form) * tree->counts.stack_entries * (double)kr_scalar_size(dtype);
}

/* In single precision, a bound of n roundings would call most pivots of a large matrix zero. */
static kr_status set_rules(kr_arena *arena, const kr_multifrontal_job *job, kr_front_rules *out) {
  const kr_assembly_tree *tree = job->tree;
  const kr_host_csr *a = job->matrix.a;
  kr_host_csr adjoint = *a;
  KR_TRY(job->form == KR_LDU ? kr_csr_lower_adjoint(arena, a, tree->positions, &adjoint) : KR_OK);
  *out = (kr_front_rules){job->form, .is_absolute = job->is_absolute,
                          .null_tolerance = job->null_tolerance,
                          .roundings = 16 + (kr_is_single(job->dtype) ? 0 : a->rows)};
  for (int side = 0; side < kr_sides_of(job->form); side++) {
    const kr_host_csr *source = side == 0 ? &adjoint : a;
    out->sources[side] = (kr_front_source){source->row_ptr,
                                           source->col_idx,
                                           source->values,
                                           side == 0 && job->form != KR_LDLT,
                                           tree->originals[!side],
                                           tree->positions[side],
                                           job->matrix.scales[!side],
                                           job->matrix.scales[side]};
  }
  return KR_OK;
}

static kr_status explain(const factorization *f, kr_budget *budget, double needed) {
  const double at_least = fmax(
      needed, needed + (double)f->bytes - factor_bytes(f->job->tree, f->job->form, f->job->dtype));
  KR_TRY(kr_check_interrupt(budget));
  const failure cause = f->failure;
  switch (cause) {
    case DEVICE_FAILED:
      return kr_device_fronts_failure(f->device);
    case OVER_LIMIT:
      budget->hit_limit = true;
      return KR_FAIL(KR_OUT_OF_MEMORY,
                     "it would take %.3g MB%s, which is more than the memory_limit of %.3g MB; "
                     "allow more, or use "
                     "precond=auto, which finds one that fits",
                     (budget->used + at_least) / 1e6, f->bytes > 0 ? " or more" : "",
                     budget->limit / 1e6);
    case NO_MEMORY:
      return KR_FAIL(KR_OUT_OF_MEMORY,
                     "out of memory on the host; the factorisation needs about %.3g MB",
                     at_least / 1e6);
    case TOO_MUCH_WORK:
      return KR_FAIL(KR_NOT_FACTORED, "it took far more work than was foreseen");
    case OVERFLOWED:
      return KR_FAIL(KR_NOT_FACTORED, "the factors grew without bound");
    default:
      return KR_OK;
  }
}

/* Frees the threads' work space, and adds up the results. */
static void collect(factorization *f, int threads, kr_host_factors *out) {
  for (worker *w = f->workers; w < f->workers + threads; w++) {
    kr_region_give(f->region, &w->panel);
    kr_region_give(f->region, &w->indices);
    kr_region_give(f->region, &w->children);
    kr_region_give(f->region, &w->slot_of);
    out->inertia.positive += w->inertia.positive;
    out->inertia.negative += w->inertia.negative;
    out->inertia.zero += w->inertia.zero;
  }
  kr_region_trim(f->region);
  for (kr_supernode *node = out->nodes; node < out->nodes + out->count; node++) {
    node->slice = out->slices;
    out->slices += node->rows;
    out->entries +=
        kr_sides_of(f->job->form) * kr_packed_before(node->rows, node->pivots) + node->pivots;
  }
  out->bytes = (double)f->bytes + out->count * (double)sizeof *out->nodes;
  out->work = (double)f->work;
}

/* Opening BLAS takes milliseconds, so a small factorisation does without. So does any, if the
   default library cannot be opened. */
static kr_status run(factorization *f, const kr_tasks *tasks, int32_t *counters) {
  const double least_multiply_adds = 5e8;
  const double reals = kr_reals_per_entry(f->job->dtype);
  if (f->job->tree->counts.multiply_adds * kr_sides_of(f->job->form) * reals * reals >
      least_multiply_adds) {
    const kr_status status = f->kernels->acquire_blas();
    KR_TRY(status == KR_INVALID_ARGUMENT ? status : KR_OK);
    f->rules.uses_blas = status == KR_OK;
  }
  kr_region_block work = {0};
  f->rules.work = kr_region_reserve(
      f->region, &work,
      (int64_t)tasks->threads * KR_FRONT_TILE * KR_FRONT_DEPTH * kr_scalar_size(f->job->dtype));
  f->failure = f->rules.work ? NO_FAILURE : NO_MEMORY;
  kr_visit_upward(tasks, &f->job->tree->schedule, counters, visit, f);
  kr_region_give(f->region, &work);
  if (f->rules.uses_blas) {
    f->kernels->release_blas();
  }
  return KR_OK;
}

static kr_status list_perturbed(kr_arena *arena, const factorization *f, int64_t count,
                                int32_t **out) {
  KR_TRY(KR_ARENA_ALLOC(arena, *out, count));
  for (int32_t row = 0, listed = 0; listed < count; row++) {
    (*out)[listed] = row;
    listed += f->is_perturbed[row];
  }
  return KR_OK;
}

/* Many threads hold more fronts at once: about half as much again for each doubling. */
static void start_region(factorization *f, double on_one_thread, double of_factors, int threads) {
  const double for_holes = 1.03;
  const double for_fronts = (on_one_thread - of_factors) * fmax(0, log2(threads) - 1) / 2;
  const int64_t chunks_of_thread = 4; /* for its work space, and what it leaves unused */
  f->chunk_bytes = KR_REGION_BLOCK * kr_min(16, 2 + (int64_t)of_factors / (64L * KR_REGION_BLOCK));
  *f->region = kr_region_for((int64_t)(for_holes * on_one_thread + for_fronts) +
                             threads * chunks_of_thread * f->chunk_bytes);
}

kr_status kr_multifrontal_factor(kr_arena *arena, const kr_multifrontal_job *job,
                                 kr_host_factors *out, int32_t **perturbed) {
  kr_budget *budget = arena->budget;
  kr_budget uncounted = {0}; /* for what depends on the number of threads */
  KR_SCOPED_ARENA(scratch, budget);
  KR_SCOPED_ARENA(of_threads, &uncounted);
  const kr_assembly_tree *tree = job->tree;
  const kr_tasks tasks = kr_setup_tasks(budget, (int64_t)tree->counts.entries / 2);
  const double needed = kr_multifrontal_bytes(tree, job->form, job->dtype);
  const double predicted = factor_bytes(tree, job->form, job->dtype);
  factorization f = {job, kr_host_front_kernels(budget->context, job->dtype),
                     .region = &out->region};
  int32_t *counters = NULL;
  KR_TRY(set_rules(&scratch, job, &f.rules));
  KR_TRY(KR_ARENA_ALLOC(&scratch, f.contributions, tree->count));
  KR_TRY(KR_ARENA_ALLOC(&scratch, f.is_perturbed, job->matrix.a->rows));
  KR_TRY(KR_ARENA_ALLOC(&scratch, counters, tree->schedule.count));
  KR_TRY(KR_ARENA_ALLOC(&of_threads, f.workers, tasks.threads));
  f.max_bytes = budget->limit > 0 ? budget->limit - budget->used - (needed - predicted) : INFINITY;
  if (predicted > f.max_bytes) {
    f.failure = OVER_LIMIT;
    return explain(&f, budget, needed);
  }

  KR_TRY(kr_host_allocate(tree->count, sizeof *out->nodes, (void **)&out->nodes));
  KR_SCOPED(kr_device_fronts_end) kr_device_fronts device;
  KR_TRY(kr_device_fronts_start(budget->context, tree, job->dtype, f.region, &device));
  f.device = &device;
  start_region(&f, needed, predicted, tasks.threads);
  out->count = tree->count;
  f.nodes = out->nodes;
  for (int32_t node = 0; node < tree->count; node++) {
    f.nodes[node].tree = tree->nodes[node];
  }
  KR_TRY(run(&f, &tasks, counters));
  collect(&f, tasks.threads, out);
  KR_TRY(explain(&f, budget, needed));
  KR_TRY(kr_arena_charge(arena, out->bytes));
  return list_perturbed(arena, &f, out->inertia.zero, perturbed);
}

void kr_host_factors_release(kr_host_factors *factors) {
  kr_region_end(&factors->region);
  free(factors->nodes);
  factors->nodes = NULL;
}
