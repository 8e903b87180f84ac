/* Compiling and launching an array kernel. */
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/compiler.h"

static kr_status compile(const kr_kernel_request *request, int architecture, kr_binary *out) {
  return kr_compile_array_kernel(request->subject, request->key[0], architecture, out);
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

static kr_status launch_grid(kr_device *device, const kr_compiled *compiled, const kr_grid *grid,
                             arguments *a) {
  a->geometry = grid->geometry;
  const kr_launch launch = {.blocks = {grid->blocks[0], grid->blocks[1]}, .threads = {KR_THREADS}};
  return kr_cuda_launch(device, compiled, &launch, &(void *){a});
}

kr_status kr_cuda_run_kernel(kr_device *device, const kr_array_kernel *kernel) {
  const kr_variant variant = kr_choose_variant(kernel);
  const kr_program *program = kernel->program;
  const kr_kernel_request request = {
      .key = {&variant, program->instructions},
      .sizes = {sizeof variant, (size_t)program->length * sizeof *program->instructions},
      .compile = compile,
      .subject = program};
  kr_compiled *compiled = NULL;
  KR_TRY(kr_cuda_find_kernel(device, &request, &compiled));

  arguments a;
  char *end = mempcpy(a.rest, kernel->data, (size_t)kernel->arrays * sizeof *kernel->data);
  end = append_walk(end, &kernel->lanes, kernel->arrays);
  end = append_walk(end, &kernel->steps, kernel->arrays);
  memcpy(end, program->constants, (size_t)program->constant_count * sizeof(kr_element));

  const kr_grid first = kr_first_grid(kernel, &variant);
  KR_TRY(launch_grid(device, compiled, &first, &a));
  if (first.geometry.parts == 1) {
    return KR_OK;
  }
  const kr_grid second = kr_second_grid(kernel, &variant, &first);
  return launch_grid(device, compiled, &second, &a);
}
