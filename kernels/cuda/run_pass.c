/* Running a pass: its kernel is compiled once for a context, and then found by what it depends
   on. */
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/compiler.h"

/* A program that goes on making new expressions loses those that it used longest ago. */
enum { MOST_KERNELS = 1024 };

struct kr_cached_kernel {
  kr_cached_kernel *next;
  void *module, *function;
  kr_variant variant;
  int length;
  kr_instruction instructions[];
};

static void forget_from(kr_device *device, kr_cached_kernel **link) {
  while (*link) {
    kr_cached_kernel *kernel = *link;
    *link = kernel->next;
    kr_cuda_unload_module(device, kernel->module);
    free(kernel);
  }
}

void kr_cuda_forget_kernels(kr_device *device) {
  forget_from(device, &((kr_gpu *)device->state)->kernels);
}

static size_t instruction_bytes(const kr_program *program) {
  return (size_t)program->length * sizeof *program->instructions;
}

static kr_status compile(kr_device *device, const kr_program *program, const kr_variant *variant,
                         kr_cached_kernel **out) {
  const kr_gpu *gpu = device->state;
  kr_binary binary = {0};
  kr_compiled compiled = {0};
  const kr_status status = kr_cuda_load(
      device, kr_compile_pass(program, variant, gpu->architecture, &binary), &binary, &compiled);
  kr_cached_kernel *kernel =
      status == KR_OK ? malloc(sizeof *kernel + instruction_bytes(program)) : NULL;
  if (!kernel) {
    kr_cuda_unload(device, &compiled);
    return status == KR_OK ? KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host") : status;
  }
  *kernel = (kr_cached_kernel){NULL, compiled.module, compiled.function, *variant, program->length};
  memcpy(kernel->instructions, program->instructions, instruction_bytes(program));
  *out = kernel;
  return KR_OK;
}

static bool serves(const kr_cached_kernel *kernel, const kr_program *program,
                   const kr_variant *variant) {
  return kernel->length == program->length &&
         memcmp(&kernel->variant, variant, sizeof *variant) == 0 &&
         memcmp(kernel->instructions, program->instructions, instruction_bytes(program)) == 0;
}

/* Moves the kernel to the front of the context's list. */
static kr_status find_kernel(kr_device *device, const kr_program *program,
                             const kr_variant *variant) {
  kr_gpu *gpu = device->state;
  kr_cached_kernel **link = &gpu->kernels;
  for (int rank = 1; *link && !serves(*link, program, variant); rank++) {
    link = &(*link)->next;
    if (rank == MOST_KERNELS) {
      forget_from(device, link);
    }
  }
  kr_cached_kernel *kernel = *link;
  if (kernel) {
    *link = kernel->next;
  } else {
    KR_TRY(compile(device, program, variant, &kernel));
  }
  kernel->next = gpu->kernels;
  gpu->kernels = kernel;
  return KR_OK;
}

/* The struct Arguments of jit/device/arguments.cuh, whose size depends on the variant. */
typedef struct arguments {
  kr_geometry geometry;
  char rest[KR_MAX_ARRAYS * sizeof(void *) + 2 * sizeof(kr_walk) +
            KR_MAX_CONSTANTS * sizeof(kr_element)];
} arguments;

static char *append_walk(char *end, const kr_walk *walk, int arrays) {
  end = mempcpy(end, &walk->count, sizeof walk->count);
  end = mempcpy(end, walk->shape, (size_t)walk->ndim * sizeof *walk->shape);
  for (int axis = 0; axis < walk->ndim; axis++) {
    end = mempcpy(end, walk->strides[axis], (size_t)arrays * sizeof **walk->strides);
  }
  return end;
}

static kr_status launch_grid(kr_device *device, const kr_grid *grid, arguments *a) {
  if (grid->blocks[0] > INT32_MAX) {
    return KR_FAIL(KR_UNSUPPORTED, "the work needs more blocks than a GPU can launch");
  }
  a->geometry = grid->geometry;
  const kr_launch launch = {.blocks = {grid->blocks[0], grid->blocks[1]}, .threads = {KR_THREADS}};
  return kr_cuda_launch_function(device, ((kr_gpu *)device->state)->kernels->function, &launch,
                                 &(void *){a});
}

kr_status kr_cuda_run_pass(kr_device *device, const kr_pass *pass) {
  const kr_variant variant = kr_choose_variant(pass);
  KR_TRY(find_kernel(device, pass->program, &variant));

  arguments a;
  char *end = mempcpy(a.rest, pass->data, (size_t)pass->arrays * sizeof *pass->data);
  end = append_walk(end, &pass->lanes, pass->arrays);
  end = append_walk(end, &pass->steps, pass->arrays);
  memcpy(end, pass->program->constants, (size_t)pass->program->constant_count * sizeof(kr_element));

  const kr_grid first = kr_first_grid(pass, &variant);
  KR_TRY(launch_grid(device, &first, &a));
  if (first.geometry.parts == 1) {
    return KR_OK;
  }
  const kr_grid second = kr_second_grid(pass, &variant, &first);
  return launch_grid(device, &second, &a);
}
