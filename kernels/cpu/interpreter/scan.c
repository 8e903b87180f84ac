/* Scans and folds. Each lane is one thread's, and its steps are taken in order. */
#include <string.h>

#include "kernels/cpu/interpreter/machine.h"
#include "kernels/cpu/threads/parallel.h"

/* Threads take whole multiples of this many lanes where blocks run across them. */
enum { GRAIN = 64 };

static kr_dtype dtype_of_values(const kr_array_kernel *kernel) {
  return kr_dtype_of(kernel->program, kernel->sink.value);
}

static void scan_across(kr_machine *machine, int64_t begin, int64_t end) {
  const kr_array_kernel *kernel = machine->kernel;
  const kr_sink *sink = &kernel->sink;
  const kr_dtype dtype = dtype_of_values(kernel);
  void *carry = machine->destinations[sink->carry];
  for (int64_t lane = begin; lane < end; lane += machine->count) {
    for (int64_t step = 0; step < kernel->steps.count; step++) {
      kr_machine_seek(machine, true, lane, step, end - lane);
      kr_machine_run(machine, 0, step == 0 ? sink->carry : kernel->program->length);
      memmove(carry, machine->values[step == 0 ? sink->value : sink->combined],
              (size_t)(machine->count * kr_dtype_size(dtype)));
      if (sink->kind == KR_SCAN || step == kernel->steps.count - 1) {
        kr_machine_store(machine, dtype, carry);
      }
    }
  }
}

/* The running loop, if the step is one binary function of the carry and the value; else null. */
static kr_running_loop find_running_loop(const kr_machine *machine) {
  const kr_sink *sink = &machine->kernel->sink;
  const kr_instruction *step = &machine->kernel->program->instructions[sink->combined];
  const bool is_plain = step->op < KR_FUNCTION_COUNT && step->count == 2 &&
                        step->arguments[0] == sink->carry && step->arguments[1] == sink->value;
  return is_plain ? machine->isa->elements[dtype_of_values(machine->kernel)]->running[step->op]
                  : NULL;
}

/* out[i] = the combination of out[i - 1] and x[i], starting from the carry. */
static void combine_in_order(kr_machine *machine, int64_t n, char *out, const char *x) {
  const kr_sink *sink = &machine->kernel->sink;
  const int64_t size = kr_dtype_size(dtype_of_values(machine->kernel));
  void *carry = machine->destinations[sink->carry];
  const kr_running_loop loop = find_running_loop(machine);
  if (loop) {
    loop(n, out, carry, x);
    return;
  }
  const int64_t count = machine->count;
  machine->count = 1;
  for (int64_t i = 0; i < n; i++) {
    machine->values[sink->value] = x + i * size;
    kr_machine_run(machine, sink->carry, machine->kernel->program->length);
    memcpy(out + i * size, machine->values[sink->combined], (size_t)size);
    memcpy(carry, out + i * size, (size_t)size);
  }
  machine->count = count;
}

static void scan_along(kr_machine *machine, int64_t lane) {
  const kr_array_kernel *kernel = machine->kernel;
  const kr_sink *sink = &kernel->sink;
  const kr_dtype dtype = dtype_of_values(kernel);
  const int64_t size = kr_dtype_size(dtype);
  void *carry = machine->destinations[sink->carry];
  const bool may_write_through = sink->kind == KR_SCAN && dtype == kernel->dtypes[KR_OUTPUT];

  for (int64_t step = 0; step < kernel->steps.count; step += machine->count) {
    const int64_t count = kr_machine_seek(machine, false, lane, step, kernel->steps.count - step);
    kr_machine_run(machine, 0, sink->carry);
    const char *x = machine->values[sink->value];
    char *output = may_write_through ? kr_machine_output(machine) : NULL;
    char *results = output ? output : machine->spare;

    const int64_t first = step == 0; /* it has nothing to combine with */
    if (first) {
      memcpy(results, x, (size_t)size);
      memcpy(carry, x, (size_t)size);
    }
    combine_in_order(machine, count - first, results + first * size, x + first * size);
    memcpy(carry, results + (count - 1) * size, (size_t)size);
    if (sink->kind == KR_SCAN && !output) {
      kr_machine_store(machine, dtype, results);
    }
  }
  if (sink->kind == KR_FOLD) {
    kr_machine_seek(machine, true, lane, 0, 1);
    kr_machine_store(machine, dtype, carry);
  }
}

static void scan_range(void *arguments, int64_t begin, int64_t end) {
  kr_cpu_kernel *job = arguments;
  KR_NEW_MACHINE(machine, job);
  if (job->across) {
    scan_across(&machine, begin * GRAIN, kr_min(end * GRAIN, job->kernel->lanes.count));
  } else {
    for (int64_t lane = begin; lane < end; lane++) {
      scan_along(&machine, lane);
    }
  }
  if (machine.status != KR_OK) {
    job->status = machine.status;
  }
}

void kr_cpu_scan(const kr_device *device, kr_cpu_kernel *job) {
  const int64_t items = kr_divide_up(job->kernel->lanes.count, job->across ? GRAIN : 1);
  kr_parallel_for(device, items, kr_cpu_work(job->kernel), scan_range, job);
}
