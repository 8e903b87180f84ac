/* Finding the kernels that have a row function compiled in. */
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/compiler.h"

/* With the text, all that a kernel depends on. */
typedef struct key {
  kr_row_kernel kind;
  kr_dtype dtype;
  char name[KR_LONGEST_NAME];
} key;

static kr_status compile(const kr_kernel_request *request, int architecture, kr_binary *out) {
  const key *k = request->key[0];
  return kr_compile_row_kernel(request->subject, k->kind, architecture, out);
}

kr_status kr_cuda_find_row_kernel(kr_device *device, const kr_matrix *a, kr_row_kernel kind,
                                  kr_compiled **out) {
  const size_t length = strlen(a->function->name);
  key k = {kind, .dtype = a->dtype};
  memcpy(k.name, a->function->name, length);
  const kr_kernel_request request = {
      .key = {&k, a->function->text},
      .sizes = {offsetof(key, name) + length, strlen(a->function->text)},
      .compile = compile,
      .subject = a};
  return kr_cuda_find_kernel(device, &request, out);
}
