/* Compiling a caller's kernel, the declaration of a row function, or the body of a generalised
 * ufunc. */
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/cuda/jit/compiler.h"

static void write_kernel(FILE *text, const void *subject) {
  const kr_source *source = subject;
  for (int dtype = KR_BOOL; dtype < KR_DTYPE_END; dtype++) {
    fprintf(text, "#define KR_CODE_%s %d\n", kr_suffix_of((kr_dtype)dtype), dtype);
  }
  fputs("#include <stdint.h>\n#include \"kernels/cuda/jit/device/parameters.cuh\"\n", text);
  fprintf(text, "%s%s\n", source->is_row ? KR_ROW_PROLOGUE : "#line 1\n", source->text);
}

static void write_gufunc(FILE *text, const void *subject) {
  const kr_source *source = subject;
  fprintf(text, "#include \"kernels/cuda/jit/device/views.cuh\"\n#line 1\n%s\n\n", source->text);
  fprintf(text,
          "#line 1 \"the call of the function\"\n"
          "__global__ void kr_loop(int64_t kr_count, const __grid_constant__ kr_operands<%d> "
          "kr_all) {\n"
          "  int64_t kr_i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;\n"
          "  for (; kr_i < kr_count; kr_i += int64_t(gridDim.x) * blockDim.x) {\n"
          "    %s(",
          source->views, source->name);
  for (int k = 0; k < source->views; k++) {
    const bool is_boolean = source->dtypes[k] == KR_BOOL;
    fprintf(text, "%skr_view_at<%s%s%s, %d>(kr_all.arrays[%d], kr_i)", k > 0 ? ", " : "",
            k < source->inputs ? "const " : "", is_boolean ? "" : "kr_",
            is_boolean ? "bool" : kr_suffix_of(source->dtypes[k]), source->ranks[k], k);
  }
  fputs(");\n  }\n}\n", text);
}

/* An int template argument is mangled as Li<digits>E; device/parameters.cuh defines the code. */
static kr_status decode_parameters(const char *mangled, kr_compiled *kernel) {
  enum { POINTER = 16, BYTE = 32 };
  for (const char *at = strstr(mangled, "Li"); at; at = strstr(at + 1, "Li")) {
    if (kernel->parameter_count == KR_MAX_PARAMETERS) {
      return KR_FAIL(KR_UNSUPPORTED, "a kernel can have at most %d parameters", KR_MAX_PARAMETERS);
    }
    const long code = strtol(at + 2, NULL, 10);
    kernel->parameters[kernel->parameter_count++] = (kr_parameter){
        .is_pointer = code & POINTER, .dtype = (kr_dtype)(code % POINTER), .size = code / BYTE};
  }
  return KR_OK;
}

kr_status kr_compile_source(const kr_source *source, int architecture, kr_binary *out,
                            kr_compiled *kernel) {
  KR_REQUIRE(*source->name && strlen(source->name) <= KR_LONGEST_NAME,
             "the name must have 1 to %d bytes", KR_LONGEST_NAME);
  kr_compilation compilation = {
      .subject = source, .architecture = architecture, .is_like_nvcc = true, .is_callers = true};
  if (source->views > 0) {
    compilation.write = write_gufunc;
    compilation.names[0] = "kr_loop";
    return kr_run_nvrtc(&compilation, out);
  }
  char probe[KR_LONGEST_NAME + 64];
  snprintf(probe, sizeof probe, "kr_probe<%s<decltype(&%s)>::kr_list>",
           source->is_row ? "kr_signature" : "kr_parameters", source->name);
  compilation.write = write_kernel;
  compilation.names[0] = source->is_row ? probe : source->name;
  compilation.names[1] = probe;
  KR_TRY(kr_run_nvrtc(&compilation, out));
  KR_TRY(decode_parameters(out->names[1], kernel));
  kernel->result = source->is_row ? kernel->parameters[--kernel->parameter_count] : kernel->result;
  return KR_OK;
}
