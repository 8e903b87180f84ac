#include "linalg/routines/kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/views.h"

void kr_kernel_destroy(kr_kernel *kernel) {
  if (kernel) {
    KR_BACKEND(kernel->context, jit.unload, &kernel->compiled);
    kr_context_destroy(kernel->context);
    free(kernel);
  }
}

/* Records the last identifier of each parameter in the list at `at`. Returns their number. */
static int read_parameter_names(const char *at, kr_kernel *kernel) {
  int count = 0;
  for (int depth = 0; *at && depth >= 0 && count < KR_MAX_PARAMETERS;) {
    const size_t length = kr_name_length(at);
    if (length > 0 && depth == 0) {
      snprintf(kernel->parameter_names[count], sizeof kernel->parameter_names[count], "%.*s",
               (int)length, at);
    }
    count += depth == 0 && (*at == ',' || *at == ')');
    depth += (strchr("(<[", *at) != NULL) - (strchr(")>]", *at) != NULL);
    at += length > 0 ? length : 1;
  }
  return count;
}

/* The compiler knows the parameters' types but not their names, which are only for messages. So
   this looks for the declaration in the text, and gives up on one that a macro hides. */
static void find_parameter_names(const char *text, const char *name, kr_kernel *kernel) {
  const char *end = name + strcspn(name, "<");
  const char *start = end;
  while (start > name && kr_is_name_part(start[-1])) {
    start--;
  }
  for (kr_scanner in = kr_scan(text); *in.at;) {
    const char *word = in.at;
    const size_t length = kr_name_length(word);
    kr_skip(&in, length > 0 ? length : 1);
    if (length == (size_t)(end - start) && strncmp(word, start, length) == 0 &&
        kr_accept(&in, "(") &&
        read_parameter_names(in.at, kernel) == kernel->compiled.parameter_count) {
      return;
    }
  }
  memset(kernel->parameter_names, 0, sizeof kernel->parameter_names);
}

kr_status kr_compile_kernel(kr_context *context, const kr_source *source, kr_kernel **out) {
  KR_REQUIRE(out, "out is null");
  *out = NULL;
  KR_REQUIRE(source->text && source->name, "the source or the name is null");
  context = kr_context_resolve(context);
  KR_REQUIRE(context->backend->jit.compile, "CUDA source needs a CUDA context, not %s",
             context->name);
  kr_kernel *kernel = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *kernel, (void **)&kernel));
  kernel->context = kr_context_retain(context);
  const kr_status status = KR_BACKEND(context, jit.compile, source, &kernel->compiled);
  if (status != KR_OK) {
    kr_kernel_destroy(kernel);
    return status;
  }
  snprintf(kernel->name, sizeof kernel->name, "%s", source->name);
  find_parameter_names(source->text, source->name, kernel);
  *out = kernel;
  return KR_OK;
}

kr_status kr_kernel_create(kr_context *context, const char *source, const char *name,
                           kr_kernel **out) {
  return kr_prefix_error(
      __func__, kr_compile_kernel(context, &(kr_source){.text = source, .name = name}, out));
}

bool kr_takes_dtype(const kr_parameter *parameter, kr_dtype dtype) {
  if (parameter->dtype) {
    return parameter->dtype == dtype;
  }
  return parameter->size == 0 ||
         (parameter->size == kr_dtype_size(dtype) && (dtype == KR_F16 || kr_is_complex(dtype)));
}

static bool is_dense(const kr_array *array) {
  kr_array reversed;
  return kr_element_count(array) == 0 || kr_is_contiguous(array) ||
         (kr_array_transpose(array, NULL, &reversed) == KR_OK && kr_is_contiguous(&reversed));
}

static kr_status check_argument(const kr_kernel *kernel, const kr_parameter *parameter,
                                const kr_array *array) {
  KR_TRY(kr_array_check(array, "it"));
  char type[48];
  snprintf(type, sizeof type, "a type of %" PRId64 " bytes", parameter->size);
  const char *declared = parameter->dtype ? kr_dtype_name(parameter->dtype) : type;
  const bool is_placed =
      parameter->is_pointer ? kr_is_local(array, kernel->context) : kr_is_host_scalar(array);
  KR_REQUIRE(
      kr_takes_dtype(parameter, array->dtype) && is_placed,
      "it is declared as %s%s, which takes %s, but is %s %s on %s",
      parameter->is_pointer ? "a pointer to " : "", parameter->size > 0 ? declared : "void",
      parameter->is_pointer ? "such an array of the kernel's context" : "such a scalar on the host",
      kr_dtype_name(array->dtype), kr_format_shape(array).text, kr_context_device(array->context));
  KR_REQUIRE(is_dense(array), "it has shape %s and strides %s, and is not contiguous",
             kr_format_shape(array).text, kr_format_extents(array->ndim, array->strides).text);
  return KR_OK;
}

static kr_status check_launch(const kr_launch *launch) {
  KR_REQUIRE(launch, "the launch is null");
  KR_TRY(kr_check_reserved_fields(launch->reserved, sizeof launch->reserved, "the launch"));
  bool in_range =
      launch->threads[0] > 0 && launch->shared_bytes >= 0 && launch->shared_bytes <= INT32_MAX;
  for (int k = 0; k < 3; k++) {
    in_range &= kr_min(launch->blocks[k], launch->threads[k]) >= 0 &&
                kr_max(launch->blocks[k], launch->threads[k]) <= INT32_MAX;
  }
  KR_REQUIRE(in_range, "no launch has %s blocks of %s threads and %" PRId64 " shared bytes",
             kr_format_extents(3, launch->blocks).text, kr_format_extents(3, launch->threads).text,
             launch->shared_bytes);
  return KR_OK;
}

kr_status kr_bind_arguments(const kr_kernel *kernel, int first, int count,
                            const kr_array *arguments, void **values) {
  const kr_parameter *parameters = kernel->compiled.parameters + first;
  KR_REQUIRE(count == kernel->compiled.parameter_count - first, "%s takes %d arguments, not %d",
             kernel->name, kernel->compiled.parameter_count - first, count);
  KR_REQUIRE(arguments || count == 0, "the arguments are null");
  for (int k = 0; k < count; k++) {
    const kr_status status = check_argument(kernel, &parameters[k], &arguments[k]);
    if (status != KR_OK) {
      const char *name = kernel->parameter_names[first + k];
      return KR_FAIL(status, "argument %d%s%s%s of %s: %s", k + kr_origin(), *name ? " (" : "",
                     name, *name ? ")" : "", kernel->name, kr_last_error());
    }
    values[k] = parameters[k].is_pointer ? (void *)&arguments[k].data : arguments[k].data;
  }
  return KR_OK;
}

static kr_status launch_kernel(const kr_kernel *kernel, const kr_launch *launch, int count,
                               const kr_array *arguments) {
  KR_REQUIRE(kernel, "the kernel is null");
  KR_TRY(check_launch(launch));
  void *values[KR_MAX_PARAMETERS];
  KR_TRY(kr_bind_arguments(kernel, 0, count, arguments, values));
  return launch->blocks[0] > 0
             ? KR_BACKEND(kernel->context, jit.launch, &kernel->compiled, launch, values)
             : KR_OK;
}

kr_status kr_kernel_launch(const kr_kernel *kernel, const kr_launch *launch, int count,
                           const kr_array *arguments) {
  return kr_prefix_error(__func__, launch_kernel(kernel, launch, count, arguments));
}
