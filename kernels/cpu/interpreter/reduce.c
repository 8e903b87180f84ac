/* Reductions. The work is cut into groups of lanes and parts of the steps by its sizes alone, and
   states are merged pairwise, so the number of threads changes no bit. */
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/cpu/interpreter/machine.h"
#include "kernels/cpu/threads/parallel.h"

enum {
  STATES_BYTES = 96 << 10,      /* for one group at every depth of the pairwise merge */
  STACK_STATES_BYTES = 4 << 10, /* more are allocated */
  LEAF_STEPS = 64,              /* taken in order, across the lanes */
  LEAF_BLOCKS = 8,              /* taken in order, along one */
  MOST_PIECES = 256,            /* enough to balance any team */
  PIECE_WORK = 8192,            /* the least for which a piece is worth its states */
  WIDTH_GRAIN = 16,             /* lanes, so that a group is whole vectors */
  FINISH_BLOCK = 256,
};

typedef struct reduction {
  kr_cpu_kernel *job;
  const kr_reducer_loops *loops;
  int64_t width;         /* lanes in a group */
  int64_t groups, parts; /* a piece is one part of one group's steps */
  int64_t row_stride;    /* as in kr_feed */
  size_t states_bytes;
} reduction;

/* Some lanes, and their states. */
typedef struct group {
  int64_t lane, count;
  char *states;
} group;

/* Whether later steps can change nothing, as when `any` has met a true element. */
static bool is_settled(const kr_array_kernel *kernel, const group *g) {
  if (g->count > 1 || kr_dtype_of(kernel->program, kernel->sink.value) != KR_BOOL) {
    return false;
  }
  const kr_reducer reducer = kernel->sink.reducer;
  return (reducer == KR_REDUCER_bitwise_or && *g->states) ||
         (reducer == KR_REDUCER_bitwise_and && !*g->states) ||
         (reducer == KR_REDUCER_argmax && *g->states) ||
         (reducer == KR_REDUCER_argmin && !*g->states);
}

static kr_feed evaluate(kr_machine *machine, int64_t step) {
  const kr_sink *sink = &machine->kernel->sink;
  kr_machine_run(machine, 0, machine->kernel->program->length);
  return (kr_feed){.n = machine->count,
                   .x = machine->values[sink->value],
                   .mask = sink->mask == KR_NONE ? NULL : machine->values[sink->mask],
                   .step = step};
}

static void reduce_leaf(const reduction *r, kr_machine *machine, const group *g, int64_t begin,
                        int64_t end) {
  r->loops->start(g->count, g->states);
  if (!r->job->across) {
    for (int64_t step = begin; step < end && !is_settled(machine->kernel, g);
         step += machine->count) {
      kr_machine_seek(machine, false, g->lane, step, end - step);
      const kr_feed feed = evaluate(machine, step);
      r->loops->along(g->states, &feed);
    }
    return;
  }
  for (int64_t step = begin; step < end;) {
    const int64_t row_stride = end - step >= KR_FEED_ROWS ? r->row_stride : 0;
    for (int64_t done = 0; done < g->count; done += machine->count) {
      kr_machine_seek(machine, true, g->lane + done, step, g->count - done);
      kr_feed feed = evaluate(machine, step);
      feed.row_stride = row_stride;
      r->loops->across(g->states + done * r->loops->state_bytes, &feed);
    }
    step += row_stride ? KR_FEED_ROWS : 1;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the steps.
static void reduce_steps(const reduction *r, kr_machine *machine, const group *g, int64_t begin,
                         int64_t end) {
  const int64_t leaf = r->job->across ? LEAF_STEPS : LEAF_BLOCKS * machine->capacity;
  if (end - begin <= leaf) {
    reduce_leaf(r, machine, g, begin, end);
    return;
  }
  const int64_t middle = begin + kr_divide_up(end - begin, 2 * leaf) * leaf;
  reduce_steps(r, machine, g, begin, middle);
  if (!is_settled(machine->kernel, g)) {
    const group later = {g->lane, g->count, g->states + g->count * r->loops->state_bytes};
    reduce_steps(r, machine, &later, middle, end);
    r->loops->merge(g->count, g->states, later.states);
  }
}

static void finish(const reduction *r, kr_machine *machine, const group *g) {
  const kr_dtype dtype = kr_yielded_dtype(machine->kernel->program, &machine->kernel->sink);
  for (int64_t done = 0; done < g->count; done += machine->count) {
    kr_element results[FINISH_BLOCK];
    kr_machine_seek(machine, true, g->lane + done, 0, kr_min(g->count - done, FINISH_BLOCK));
    r->loops->finish(machine->count, results, g->states + done * r->loops->state_bytes);
    kr_machine_store(machine, dtype, results);
  }
}

static char *partial_states(const reduction *r, int64_t part, int64_t lane) {
  const kr_array_kernel *kernel = r->job->kernel;
  return (char *)kernel->scratch + (part * kernel->lanes.count + lane) * r->loops->state_bytes;
}

static int64_t first_step(const reduction *r, int64_t part) {
  const int64_t steps = r->job->kernel->steps.count;
  return r->parts == 1 ? part * steps : kr_min(part * kr_divide_up(steps, r->parts), steps);
}

/* Pieces go part by part, so lanes that are interleaved in memory find it in the cache. */
static void reduce_range(void *arguments, int64_t begin, int64_t end) {
  const reduction *r = arguments;
  const kr_array_kernel *kernel = r->job->kernel;
  _Alignas(64) char few[STACK_STATES_BYTES];
  char *many = r->states_bytes > sizeof few ? malloc(r->states_bytes + 64) : NULL;
  if (r->states_bytes > sizeof few && !many) {
    __atomic_store_n(&r->job->status, KR_OUT_OF_MEMORY, __ATOMIC_RELAXED);
    return;
  }
  char *states = many ? many + -(uintptr_t)many % 64 : few;
  KR_NEW_MACHINE(machine, r->job);

  for (int64_t piece = begin; piece < end; piece++) {
    const int64_t part = r->parts == 1 ? 0 : piece / r->groups;
    const int64_t lane = (piece - part * r->groups) * r->width;
    const group g = {lane, kr_min(r->width, kernel->lanes.count - lane), states};
    if (piece == begin || r->groups > 1 || !is_settled(kernel, &g)) {
      reduce_steps(r, &machine, &g, first_step(r, part), first_step(r, part + 1));
    }
    if (r->parts == 1) {
      finish(r, &machine, &g);
    } else {
      memcpy(partial_states(r, part, lane), states, (size_t)(g.count * r->loops->state_bytes));
    }
  }
  free(many);
}

/* Its machine must not lie under that of reduce_range. */
__attribute__((noinline)) static void merge_parts(const reduction *r) {
  const int64_t lanes = r->job->kernel->lanes.count;
  for (int64_t gap = 1; gap < r->parts; gap *= 2) {
    for (int64_t part = 0; part + gap < r->parts; part += 2 * gap) {
      r->loops->merge(lanes, partial_states(r, part, 0), partial_states(r, part + gap, 0));
    }
  }
  KR_NEW_MACHINE(machine, r->job);
  finish(r, &machine, &(group){0, lanes, partial_states(r, 0, 0)});
}

static int64_t count_parts(const reduction *r) {
  const kr_array_kernel *kernel = r->job->kernel;
  if (!kernel->scratch) {
    return 1;
  }
  const int64_t capacity = KR_SCRATCH_BYTES / r->loops->state_bytes / kernel->lanes.count;
  const int64_t steps = kr_max(LEAF_STEPS, PIECE_WORK / kr_min(r->width, kernel->lanes.count));
  return kr_max(1, kr_min(kr_min(MOST_PIECES / r->groups, capacity), kernel->steps.count / steps));
}

/* The rows of a plain matrix can be taken in several at a time, with one visit to each state. */
static int64_t find_row_stride(const kr_array_kernel *kernel) {
  const kr_instruction *only = kernel->program->instructions;
  const bool is_plain = kernel->program->length == 1 && only->op == KR_OP_LOAD &&
                        kernel->sink.mask == KR_NONE && kernel->lanes.ndim == 1 &&
                        kernel->steps.ndim == 1 &&
                        kernel->lanes.strides[0][only->source] == kr_dtype_size(only->dtype);
  return is_plain && kr_takes_rows(kernel->sink.reducer, kr_is_complex(only->dtype))
             ? kernel->steps.strides[0][only->source]
             : 0;
}

void kr_cpu_reduce(const kr_device *device, kr_cpu_kernel *job) {
  const kr_array_kernel *kernel = job->kernel;
  const kr_dtype dtype = kr_dtype_of(kernel->program, kernel->sink.value);
  reduction r = {.job = job,
                 .loops = &job->isa->elements[dtype]->reducers[kernel->sink.reducer],
                 .width = 1,
                 .groups = kernel->lanes.count};
  /* A group has states for its leaf, and for each halving above it. */
  const int64_t depth = 65 - __builtin_clzll((uint64_t)kernel->steps.count / LEAF_STEPS + 1);
  if (job->across) {
    r.width = STATES_BYTES / (depth * r.loops->state_bytes) / WIDTH_GRAIN * WIDTH_GRAIN;
    r.groups = kr_divide_up(kernel->lanes.count, r.width);
    r.row_stride = find_row_stride(kernel);
  }
  r.parts = count_parts(&r);
  r.states_bytes = (size_t)(depth * kr_min(r.width, kernel->lanes.count) * r.loops->state_bytes);

  kr_parallel_for(device, r.groups * r.parts, kr_cpu_work(kernel), reduce_range, &r);
  if (job->status != KR_OK) {
    kr_record_error("out of memory on the host");
  } else if (r.parts > 1) {
    merge_parts(&r);
  }
}
