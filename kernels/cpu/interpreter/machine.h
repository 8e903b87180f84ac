/* The interpreter of programs. Each instruction is a vector loop over a block of elements, and the
   blocks stay in the first-level cache from one instruction to the next.

   Contiguous operands need no register, so a single ufunc runs in long blocks. Short ones cost a
   tenth of the memory's bandwidth, which prefetching does not win back. */
#ifndef KRAIT_KERNELS_CPU_INTERPRETER_MACHINE_H
#define KRAIT_KERNELS_CPU_INTERPRETER_MACHINE_H

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/elements/loops.h"

enum { KR_REGISTERS_BYTES = 32 << 10 };

/* What the threads of an array kernel share. */
typedef struct kr_cpu_kernel {
  const kr_array_kernel *kernel;
  const kr_isa *isa;
  bool across;      /* blocks are of lanes at one step, rather than of steps of one lane */
  kr_status status; /* of an allocation, or of a C function that only the calling thread runs */
} kr_cpu_kernel;

/* One thread's interpreter. */
typedef struct kr_machine {
  const kr_array_kernel *kernel;
  const kr_isa *isa;
  kr_status status;
  int64_t capacity; /* the elements that a register holds, whatever the number of threads */

  /* The current block. */
  const kr_walk *walk;  /* the axes along which it runs */
  const kr_walk *other; /* the axes on which its index is fixed */
  int64_t count;
  int64_t index[KR_MAX_NDIM], other_index[KR_MAX_NDIM];

  const void **values; /* of each instruction: a register, or the operand's own memory */
  void **destinations; /* each instruction's register */
  void *spare;         /* one more, for a scan */
  _Alignas(64) char registers[KR_REGISTERS_BYTES];
} kr_machine;

void kr_machine_start(kr_machine *machine, const kr_cpu_kernel *job);

/* Declares and starts a machine. Its tables take only as much stack as the program needs. */
#define KR_NEW_MACHINE(name, job)                            \
  const void *name##_values[(job)->kernel->program->length]; \
  void *name##_destinations[(job)->kernel->program->length]; \
  kr_machine name;                                           \
  (name).values = name##_values;                             \
  (name).destinations = name##_destinations;                 \
  kr_machine_start(&(name), job)

/* Selects the block that starts at that lane and step, and runs across the lanes or along the
   steps. Returns its length, which is from 1 to `limit`. */
int64_t kr_machine_seek(kr_machine *machine, bool across, int64_t lane, int64_t step,
                        int64_t limit);

/* Runs the instructions [begin, end) on the block. */
void kr_machine_run(kr_machine *machine, int begin, int end);

/* Where the block lies in the output, or null if it is not contiguous there. */
void *kr_machine_output(const kr_machine *machine);

/* Stores a block of `dtype` to its place in the output, cast to the output's dtype. */
void kr_machine_store(const kr_machine *machine, kr_dtype dtype, const void *block);

/* Run each kind of array kernel on the device's threads. */
void kr_cpu_map(const kr_device *device, kr_cpu_kernel *job);
void kr_cpu_reduce(const kr_device *device, kr_cpu_kernel *job);
void kr_cpu_scan(const kr_device *device, kr_cpu_kernel *job);

/* For kr_parallel_for: the kernel's elements, or 0 to keep it on the calling thread. */
int64_t kr_cpu_work(const kr_array_kernel *kernel);

#endif
