/* Compiling a source with NVRTC. */
#include <cuda.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/jit/compiler.h"
#include "kernels/cuda/jit/toolkit.h"

#if CUDA_VERSION < 12080
#error "Krait needs CUDA 12.8 or later; set KRAIT_CUDA=off to build without it"
#endif

/* The toolkit's own, whose code the runtime can load. */
enum { MAJOR_VERSION = CUDA_VERSION / 1000 };

// clang-format off
#define NVRTC(X)                                                                                \
  X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcCompileProgram) X(nvrtcGetErrorString)    \
  X(nvrtcAddNameExpression) X(nvrtcGetLoweredName) X(nvrtcGetProgramLogSize)                    \
  X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX) \
  X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)
// clang-format on

enum { MOST_ARCHITECTURES = 256 };

static struct {
  NVRTC(KR_POINTER_TO)
  int architectures[MOST_ARCHITECTURES]; /* in ascending order, and then zeros */
  char includes[2][PATH_MAX]; /* options for the headers of the toolkit that it came from */
} api;

static void describe_toolkit(void) {
  int count = 0;
  if (api.nvrtcGetNumSupportedArchs(&count) == NVRTC_SUCCESS && count < MOST_ARCHITECTURES) {
    (void)api.nvrtcGetSupportedArchs(api.architectures);
  }
  Dl_info info = {.dli_fname = ""};
  (void)dladdr((void *)api.nvrtcCreateProgram, &info);
  const char *slash = strrchr(info.dli_fname, '/');
  const int folder = slash ? (int)(slash - info.dli_fname) : 0;
  snprintf(api.includes[0], PATH_MAX, "-I%.*s/../include", folder, info.dli_fname);
  snprintf(api.includes[1], PATH_MAX, "-I%.*s/../include/cccl", folder, info.dli_fname);
}

static bool find_functions(void *library) {
  const bool found = library NVRTC(KR_AND_FOUND);
  if (found) {
    describe_toolkit();
  }
  return found;
}

static kr_toolkit_library nvrtc = {
    .name = "nvrtc", .major = MAJOR_VERSION, .find_functions = find_functions};

static kr_status out_of_memory(void) {
  return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, in compiling a kernel");
}

static kr_status check(nvrtcResult result) {
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) {
    return out_of_memory();
  }
  return result == NVRTC_SUCCESS
             ? KR_OK
             : KR_FAIL(KR_DEVICE_ERROR, "NVRTC failed: %s", api.nvrtcGetErrorString(result));
}

static kr_status report_log(nvrtcProgram program, bool is_callers) {
  size_t size = 0;
  KR_TRY(check(api.nvrtcGetProgramLogSize(program, &size)));
  char *log = calloc(size + 1, 1);
  if (!log) {
    return out_of_memory();
  }
  (void)api.nvrtcGetProgramLog(program, log);
  kr_record_error("%s does not compile:\n%s", is_callers ? "the source" : "a kernel of Krait's",
                  log);
  free(log);
  return is_callers ? KR_INVALID_ARGUMENT : KR_DEVICE_ERROR;
}

/* The newest that NVRTC knows and the GPU can run. If there is none, NVRTC will say so. */
static int nearest_architecture(int of_gpu) {
  int nearest = of_gpu;
  for (const int *known = api.architectures; *known && *known <= of_gpu; known++) {
    nearest = *known;
  }
  return nearest;
}

/* For a GPU that NVRTC does not know it makes PTX, which the driver finishes. */
static kr_status compile(nvrtcProgram program, const kr_compilation *c, kr_binary *out) {
  const int nearest = nearest_architecture(c->architecture);
  const bool is_known = nearest == c->architecture;
  char architecture[32];
  snprintf(architecture, sizeof architecture, "-arch=%s_%d", is_known ? "sm" : "compute", nearest);
  const char *exact[] = {architecture, "-std=c++17", "-default-device", "-fmad=false", "-w"};
  const char *usual[] = {architecture, "-std=c++17", "-default-device", api.includes[0],
                         api.includes[1]};
  _Static_assert(sizeof exact == sizeof usual, "one count serves both");

  for (int k = 0; k < 2 && c->names[k]; k++) {
    KR_TRY(check(api.nvrtcAddNameExpression(program, c->names[k])));
  }
  const nvrtcResult result = api.nvrtcCompileProgram(program, sizeof exact / sizeof *exact,
                                                     c->is_like_nvcc ? usual : exact);
  if (result != NVRTC_SUCCESS) {
    return result == NVRTC_ERROR_OUT_OF_MEMORY ? out_of_memory()
                                               : report_log(program, c->is_callers);
  }
  for (int k = 0; k < 2 && c->names[k]; k++) {
    const char *name = NULL;
    KR_TRY(check(api.nvrtcGetLoweredName(program, c->names[k], &name)));
    out->names[k] = strdup(name);
    KR_TRY(out->names[k] ? KR_OK : out_of_memory());
  }
  size_t size = 0;
  KR_TRY(check((is_known ? api.nvrtcGetCUBINSize : api.nvrtcGetPTXSize)(program, &size)));
  out->image = malloc(size);
  return out->image ? check((is_known ? api.nvrtcGetCUBIN : api.nvrtcGetPTX)(program, out->image))
                    : out_of_memory();
}

static kr_status compile_text(const char *text, const kr_compilation *c, kr_binary *out) {
  nvrtcProgram program = NULL;
  KR_TRY(check(api.nvrtcCreateProgram(&program, text, "source", kr_embedded_count,
                                      kr_embedded_texts, kr_embedded_names)));
  const kr_status status = compile(program, c, out);
  (void)api.nvrtcDestroyProgram(&program);
  return status;
}

kr_status kr_run_nvrtc(const kr_compilation *compilation, kr_binary *out) {
  KR_TRY(kr_require_library(&nvrtc, "ufuncs, contractions and kernels"));
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) {
    return out_of_memory();
  }
  compilation->write(stream, compilation->subject);
  const bool failed = ferror(stream);
  const kr_status status =
      fclose(stream) != 0 || failed ? out_of_memory() : compile_text(text, compilation, out);
  free(text);
  return status;
}

void kr_binary_free(kr_binary *binary) {
  free(binary->image);
  free(binary->names[0]);
  free(binary->names[1]);
}
