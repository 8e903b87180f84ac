/* Maps and scatters: array kernels that store each value. */
#include "kernels/cpu/interpreter/machine.h"
#include "kernels/cpu/threads/parallel.h"

/* Threads take whole multiples of this many lanes, so that they share few cache lines. */
enum { GRAIN = 256 };

static void store_at_offsets(const kr_machine *machine) {
  const kr_array_kernel *kernel = machine->kernel;
  const kr_sink *sink = &kernel->sink;
  const kr_element_loops *loops = machine->isa->elements[kernel->dtypes[KR_OUTPUT]];
  const void *values = machine->values[sink->value];
  const int64_t *offsets = machine->values[sink->offset];
  if (sink->kind == KR_SCATTER_ADD) {
    loops->add_at(machine->count, values, kernel->data[KR_OUTPUT], offsets);
  } else {
    const uint8_t *mask = sink->mask == KR_NONE ? NULL : machine->values[sink->mask];
    loops->store_at(machine->count, values, kernel->data[KR_OUTPUT], offsets, mask);
  }
}

static void map_block(kr_machine *machine) {
  const kr_program *program = machine->kernel->program;
  const kr_sink *sink = &machine->kernel->sink;
  if (sink->offset != KR_NONE) {
    kr_machine_run(machine, 0, program->length);
    store_at_offsets(machine);
    return;
  }

  /* The last loop can write to the output itself, since every operand has been read by then. */
  const bool is_loop = program->instructions[sink->value].op < KR_OP_LOAD;
  void *output = is_loop ? kr_machine_output(machine) : NULL;
  void *destination = machine->destinations[sink->value];
  machine->destinations[sink->value] = output ? output : destination;
  kr_machine_run(machine, 0, sink->value + 1);
  machine->destinations[sink->value] = destination;
  if (!output && machine->status == KR_OK) {
    kr_machine_store(machine, kr_dtype_of(program, sink->value), machine->values[sink->value]);
  }
}

static void map_range(void *arguments, int64_t first, int64_t last) {
  kr_cpu_kernel *job = arguments;
  const int64_t begin = first * GRAIN;
  const int64_t end = kr_min(last * GRAIN, job->kernel->lanes.count);
  const int64_t steps = job->kernel->steps.count;
  KR_NEW_MACHINE(machine, job);

  if (job->across) {
    for (int64_t step = 0; step < steps; step++) {
      for (int64_t lane = begin; lane < end && machine.status == KR_OK; lane += machine.count) {
        kr_machine_seek(&machine, true, lane, step, end - lane);
        map_block(&machine);
      }
    }
  } else {
    for (int64_t lane = begin; lane < end; lane++) {
      for (int64_t step = 0; step < steps; step += machine.count) {
        kr_machine_seek(&machine, false, lane, step, steps - step);
        map_block(&machine);
      }
    }
  }
  if (machine.status != KR_OK) {
    job->status = machine.status;
  }
}

void kr_cpu_map(const kr_device *device, kr_cpu_kernel *job) {
  const kr_array_kernel *kernel = job->kernel;
  kr_parallel_for(device, kr_divide_up(kernel->lanes.count, GRAIN), kr_cpu_work(kernel), map_range,
                  job);
}
