/* An operator that is the caller's __device__ function for one row. */
#include <inttypes.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/array.h"
#include "linalg/operator/callback.h"
#include "linalg/routines/kernel.h"

enum { FIRST_ARGUMENT = 2 }; /* after the row and x */

typedef struct request {
  kr_operator_info info;
  kr_source source;
  int count;
  const kr_array *arguments;
} request;

static bool is_number(const kr_parameter *parameter, kr_dtype dtype) {
  return parameter->size > 0 && kr_takes_dtype(parameter, dtype);
}

static kr_status check_declaration(const kr_kernel *declared, kr_dtype dtype) {
  const kr_compiled *c = &declared->compiled;
  const kr_parameter *row = &c->parameters[0];
  const kr_parameter *x = &c->parameters[1];
  KR_REQUIRE(
      c->parameter_count >= FIRST_ARGUMENT && !row->is_pointer && kr_is_integer(row->dtype) &&
          row->size >= 4 && x->is_pointer && is_number(x, dtype),
      "%s must first take the row, as an integer of 32 or 64 bits, and x, as a pointer to %s",
      declared->name, kr_dtype_name(dtype));
  KR_REQUIRE(!c->result.is_pointer && is_number(&c->result, dtype), "%s must return a %s",
             declared->name, kr_dtype_name(dtype));
  KR_REQUIRE(c->parameter_count - FIRST_ARGUMENT <= KR_MAX_ROW_ARGUMENTS,
             "%s has more than %d parameters after x", declared->name, KR_MAX_ROW_ARGUMENTS);
  return KR_OK;
}

static kr_status copy_function(const request *r, const kr_kernel *declared, kr_row_function **out) {
  void *values[KR_MAX_PARAMETERS];
  KR_TRY(check_declaration(declared, r->info.dtype));
  KR_TRY(kr_bind_arguments(declared, FIRST_ARGUMENT, r->count, r->arguments, values));

  const size_t text = strlen(r->source.text) + 1;
  const size_t name = strlen(r->source.name) + 1;
  KR_TRY(kr_host_allocate(1, sizeof **out + text + name, (void **)out));
  kr_row_function *f = *out;
  f->text = memcpy(f + 1, r->source.text, text);
  f->name = memcpy(f->text + text, r->source.name, name);
  f->is_callers = true;
  f->count = r->count;
  for (int k = 0; k < r->count; k++) {
    const kr_parameter *parameter = &declared->compiled.parameters[FIRST_ARGUMENT + k];
    memcpy(&f->arguments.of[k], values[k],
           parameter->is_pointer ? sizeof(void *) : (size_t)parameter->size);
  }
  return KR_OK;
}

static kr_status build(kr_context *context, const request *r, kr_operator **out) {
  if (kr_context_resolve(context)->ranks) {
    return KR_FAIL(KR_UNSUPPORTED, "a row function does not span ranks; use a callback");
  }
  KR_REQUIRE(kr_is_scalar_type(r->info.dtype),
             "the dtype must be float32, float64, complex64 or complex128");
  KR_REQUIRE(r->info.rows <= KR_MAX_INDEX, "there are %" PRId64 " rows; the limit is %d",
             r->info.rows, KR_MAX_INDEX);
  kr_kernel *declared = NULL;
  kr_row_function *function = NULL;
  KR_TRY(kr_compile_kernel(context, &r->source, &declared));
  const kr_status status = copy_function(r, declared, &function);
  kr_kernel_destroy(declared);
  return status ? status : kr_callback_of_rows(context, &r->info, function, out);
}

kr_status kr_operator_row_function(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                                   kr_symmetry symmetry, const char *source, const char *name,
                                   int count, const kr_array *arguments, kr_operator **out) {
  const request r = {
      {.rows = rows, .cols = cols, .nonzeros = -1, .dtype = dtype, .symmetry = symmetry},
      {source, name, .is_row = true},
      count,
      arguments};
  KR_RETURN_OPERATOR(context, out, build(context, &r, out));
}
