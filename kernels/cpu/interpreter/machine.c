#include "kernels/cpu/interpreter/machine.h"

#include <string.h>

enum {
  LARGEST_REGISTER = 16 << 10,
  LARGEST_BLOCK = 256 << 10, /* bytes, for a program that needs no register */
  LONG_RUN = 48,             /* blocks end at runs this long, and gather several shorter runs */
  CAST_BLOCK = 256,
};

static const kr_element_loops *loops_of(const kr_machine *machine, kr_dtype dtype) {
  return machine->isa->elements[dtype];
}

/* The instruction after which each value is dead, or the program's length for one that never is. */
static void find_last_uses(const kr_array_kernel *kernel, int16_t *last_use) {
  const kr_program *program = kernel->program;
  const int16_t never = (int16_t)program->length;
  for (int16_t k = 0; k < never; k++) {
    const kr_instruction *instruction = &program->instructions[k];
    last_use[k] = never;
    for (int a = 0; a < instruction->count; a++) {
      last_use[instruction->arguments[a]] = k;
    }
  }
  for (int a = 0; program->call.function && a < program->call.count; a++) {
    last_use[program->call.arguments[a]] = never;
  }
  const kr_sink *sink = &kernel->sink;
  const int kept[] = {sink->value, sink->mask, sink->offset, sink->carry, sink->combined};
  for (size_t k = 0; k < sizeof kept / sizeof *kept; k++) {
    if (kept[k] != KR_NONE) {
      last_use[kept[k]] = never;
    }
  }
}

/* Whether every block is contiguous in the array. */
static bool is_direct(const kr_cpu_kernel *job, int array) {
  const kr_walk *walk = job->across ? &job->kernel->lanes : &job->kernel->steps;
  const int last = walk->ndim - 1;
  return (last == 0 || walk->shape[last] >= LONG_RUN) &&
         walk->strides[last][array] == kr_dtype_size(job->kernel->dtypes[array]);
}

/* Contiguous operands, and a map's contiguous output, are used in place and need no register. */
static bool needs_register(const kr_cpu_kernel *job, int k) {
  const kr_sink *sink = &job->kernel->sink;
  const kr_instruction *instruction = &job->kernel->program->instructions[k];
  if (instruction->op == KR_OP_LOAD) {
    return !is_direct(job, instruction->source);
  }
  return !(k == sink->value && sink->kind == KR_MAP && sink->offset == KR_NONE &&
           instruction->op < KR_OP_LOAD && is_direct(job, KR_OUTPUT));
}

/* Constants and the carry last from one block to the next, so they share their registers with
   nothing. Returns the number of registers. */
static int assign_registers(const kr_cpu_kernel *job, int16_t *registers) {
  const kr_array_kernel *kernel = job->kernel;
  const kr_program *program = kernel->program;
  int16_t last_use[KR_MAX_INSTRUCTIONS];
  find_last_uses(kernel, last_use);

  int16_t unused[KR_MAX_INSTRUCTIONS];
  int unused_count = 0;
  int16_t count = 0;
  for (int k = 0; k < program->length; k++) {
    const kr_instruction *instruction = &program->instructions[k];
    const bool lasts = instruction->op == KR_OP_CONSTANT || instruction->op == KR_OP_CARRY;
    const bool has_one = needs_register(job, k);
    registers[k] = 0;
    if (has_one) {
      registers[k] = (int16_t)(lasts || unused_count == 0 ? count++ : unused[--unused_count]);
    }
    last_use[k] = (int16_t)(lasts || !has_one ? KR_NONE : last_use[k]);
    for (int a = 0; a < instruction->count; a++) {
      const int argument = instruction->arguments[a];
      if (last_use[argument] == k) {
        unused[unused_count++] = registers[argument];
        last_use[argument] = KR_NONE;
      }
    }
  }
  return count;
}

void kr_machine_start(kr_machine *machine, const kr_cpu_kernel *job) {
  const kr_array_kernel *kernel = job->kernel;
  const kr_program *program = kernel->program;
  machine->kernel = kernel;
  machine->isa = job->isa;
  machine->status = KR_OK;

  int16_t registers[KR_MAX_INSTRUCTIONS];
  const int count = assign_registers(job, registers);
  const int spares = kernel->sink.carry != KR_NONE;
  int64_t bytes = count > 0 ? LARGEST_REGISTER : LARGEST_BLOCK;
  while (bytes * (count + spares) > KR_REGISTERS_BYTES) {
    bytes /= 2;
  }
  machine->spare = machine->registers + count * bytes;

  int64_t widest = 1;
  for (int k = 0; k < program->length; k++) {
    widest = kr_max(widest, kr_dtype_size(kr_dtype_of(program, k)));
    machine->values[k] = machine->destinations[k] = machine->registers + registers[k] * bytes;
  }
  machine->capacity = bytes >> __builtin_ctzll((uint64_t)widest);

  const int64_t longest =
      kr_min(machine->capacity, (job->across ? &kernel->lanes : &kernel->steps)->count);
  for (int k = 0; program->constant_count > 0 && k < program->length; k++) {
    const kr_instruction *instruction = &program->instructions[k];
    if (instruction->op == KR_OP_CONSTANT) {
      const char *constant = (const char *)&program->constants[instruction->source];
      loops_of(machine, instruction->dtype)->load(longest, machine->destinations[k], constant, 0);
    }
  }
}

static void unravel(const kr_walk *walk, int64_t position, int64_t *index) {
  for (int axis = walk->ndim - 1; axis > 0; axis--) {
    index[axis] = position % walk->shape[axis];
    position /= walk->shape[axis];
  }
  index[0] = position;
}

int64_t kr_machine_seek(kr_machine *machine, bool across, int64_t lane, int64_t step,
                        int64_t limit) {
  const kr_array_kernel *kernel = machine->kernel;
  machine->walk = across ? &kernel->lanes : &kernel->steps;
  machine->other = across ? &kernel->steps : &kernel->lanes;
  unravel(machine->walk, across ? lane : step, machine->index);
  unravel(machine->other, across ? step : lane, machine->other_index);

  const int last = machine->walk->ndim - 1;
  const int64_t run = machine->walk->shape[last];
  machine->count = kr_min(limit, machine->capacity);
  if (run >= LONG_RUN) {
    machine->count = kr_min(machine->count, run - machine->index[last]);
  }
  return machine->count;
}

/* A part of the block that has one stride in an array. */
typedef struct run {
  int array;
  int64_t done, length;   /* elements of the block: before it, and in it */
  int64_t offset, stride; /* in bytes */
} run;

static inline run first_run(const kr_machine *machine, int array) {
  const kr_walk *walk = machine->walk;
  const int last = walk->ndim - 1;
  run first = {.array = array,
               .length = kr_min(machine->count, walk->shape[last] - machine->index[last]),
               .stride = walk->strides[last][array]};
  for (int axis = 0; axis <= last; axis++) {
    first.offset += machine->index[axis] * walk->strides[axis][array];
  }
  for (int axis = 0; axis < machine->other->ndim; axis++) {
    first.offset += machine->other_index[axis] * machine->other->strides[axis][array];
  }
  return first;
}

/* Advances to the block's next run, if any. `index` is scratch that must persist between calls. */
static inline bool next_run(const kr_machine *machine, run *r, int64_t index[KR_MAX_NDIM]) {
  if (r->done + r->length == machine->count) {
    return false;
  }
  const kr_walk *walk = machine->walk;
  const int last = walk->ndim - 1;
  if (r->done == 0) {
    memcpy(index, machine->index, sizeof machine->index);
    r->offset -= index[last] * r->stride;
  }
  int axis = last - 1;
  for (; ++index[axis] == walk->shape[axis]; axis--) {
    r->offset -= (index[axis] - 1) * walk->strides[axis][r->array];
    index[axis] = 0;
  }
  r->offset += walk->strides[axis][r->array];
  r->done += r->length;
  r->length = kr_min(machine->count - r->done, walk->shape[last]);
  return true;
}

static bool is_whole_and_contiguous(const kr_machine *machine, const run *first, int64_t size) {
  return first->length == machine->count && (first->stride == size || first->length == 1);
}

static const void *load(const kr_machine *machine, const kr_instruction *instruction,
                        char *destination) {
  const char *data = machine->kernel->data[instruction->source];
  const int64_t size = kr_dtype_size(instruction->dtype);
  run r = first_run(machine, instruction->source);
  if (is_whole_and_contiguous(machine, &r, size)) {
    return data + r.offset;
  }
  const kr_element_loops *loops = loops_of(machine, instruction->dtype);
  int64_t index[KR_MAX_NDIM];
  do {
    loops->load(r.length, destination + r.done * size, data + r.offset, r.stride);
  } while (next_run(machine, &r, index));
  return destination;
}

static void find_positions(const kr_machine *machine, int array, int64_t *positions) {
  run r = first_run(machine, array);
  int64_t index[KR_MAX_NDIM];
  do {
    for (int64_t i = 0; i < r.length; i++) {
      positions[r.done + i] = r.offset + i * r.stride;
    }
  } while (next_run(machine, &r, index));
}

/* After a failure the function is not called again, and its results are zeros. */
static void call(kr_machine *machine, kr_dtype dtype, void *destination) {
  const kr_call *c = &machine->kernel->program->call;
  const void *inputs[KR_MAX_OPERANDS];
  for (int a = 0; a < c->count; a++) {
    inputs[a] = machine->values[c->arguments[a]];
  }
  if (machine->status == KR_OK) {
    machine->status = c->function(c->user, machine->count, inputs, destination);
  }
  if (machine->status != KR_OK) {
    memset(destination, 0, (size_t)(machine->count * kr_dtype_size(dtype)));
  }
}

static void compute(const kr_machine *machine, const kr_instruction *instruction,
                    void *destination) {
  const void *arguments[3] = {0};
  for (int a = 0; a < instruction->count; a++) {
    arguments[a] = machine->values[instruction->arguments[a]];
  }
  const kr_element_loops *loops =
      loops_of(machine, kr_argument_dtype(machine->kernel->program, instruction));
  const kr_element_loop loop = instruction->op == KR_OP_CAST ? loops->casts[instruction->dtype]
                                                             : loops->functions[instruction->op];
  loop(machine->count, destination, arguments);
}

void kr_machine_run(kr_machine *machine, int begin, int end) {
  const kr_array_kernel *kernel = machine->kernel;
  for (int k = begin; k < end; k++) {
    const kr_instruction *instruction = &kernel->program->instructions[k];
    void *destination = machine->destinations[k];
    machine->values[k] = destination;
    switch (instruction->op) {
      case KR_OP_LOAD:
        machine->values[k] = load(machine, instruction, destination);
        break;
      case KR_OP_POSITION:
        find_positions(machine, instruction->source, destination);
        break;
      case KR_OP_GATHER:
        loops_of(machine, instruction->dtype)
            ->load_at(machine->count, destination, kernel->data[instruction->source],
                      machine->values[instruction->arguments[0]]);
        break;
      case KR_OP_CALL:
        call(machine, instruction->dtype, destination);
        break;
      case KR_OP_CONSTANT:
      case KR_OP_CARRY:
        break;
      default:
        compute(machine, instruction, destination);
    }
  }
}

void *kr_machine_output(const kr_machine *machine) {
  const run r = first_run(machine, KR_OUTPUT);
  const int64_t size = kr_dtype_size(machine->kernel->dtypes[KR_OUTPUT]);
  return is_whole_and_contiguous(machine, &r, size) ? machine->kernel->data[KR_OUTPUT] + r.offset
                                                    : NULL;
}

static void store_run(const kr_machine *machine, kr_dtype dtype, const char *from, const run *r) {
  const kr_dtype out_dtype = machine->kernel->dtypes[KR_OUTPUT];
  const kr_element_loops *out_loops = loops_of(machine, out_dtype);
  char *to = machine->kernel->data[KR_OUTPUT] + r->offset;
  if (dtype == out_dtype) {
    out_loops->store(r->length, from, to, r->stride);
    return;
  }
  for (int64_t i = 0; i < r->length; i += CAST_BLOCK) {
    kr_element cast[CAST_BLOCK];
    const int64_t n = kr_min(CAST_BLOCK, r->length - i);
    const void *arguments[3] = {from + i * kr_dtype_size(dtype)};
    loops_of(machine, dtype)->casts[out_dtype](n, cast, arguments);
    out_loops->store(n, cast, to + i * r->stride, r->stride);
  }
}

void kr_machine_store(const kr_machine *machine, kr_dtype dtype, const void *block) {
  run r = first_run(machine, KR_OUTPUT);
  int64_t index[KR_MAX_NDIM];
  do {
    store_run(machine, dtype, (const char *)block + r.done * kr_dtype_size(dtype), &r);
  } while (next_run(machine, &r, index));
}

int64_t kr_cpu_work(const kr_array_kernel *kernel) {
  const bool in_order = kernel->sink.kind == KR_SCATTER || kernel->sink.kind == KR_SCATTER_ADD;
  return in_order || kernel->program->call.function ? 0 : kernel->lanes.count * kernel->steps.count;
}
