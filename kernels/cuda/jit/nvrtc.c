/* NVRTC is opened when it is first needed: it is large, and a solve with a matrix does without
   it. */
#include <cuda.h>
#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/jit/compiler.h"
#include "kernels/error.h"

/* That of the toolkit's own major version, whose code the runtime can load. */
#if CUDA_VERSION >= 13000 && CUDA_VERSION < 14000
#define KR_NVRTC_NAME "libnvrtc.so.13"
#elif CUDA_VERSION >= 12080 && CUDA_VERSION < 13000
#define KR_NVRTC_NAME "libnvrtc.so.12"
#elif CUDA_VERSION >= 14000
#define KR_NVRTC_NAME "libnvrtc.so"
#else
#error "Krait needs CUDA 12.8 or later; set KRAIT_CUDA=off to build without it"
#endif

// clang-format off
#define ENTRIES(X)                                                                          \
  X(CreateProgram) X(DestroyProgram) X(CompileProgram) X(GetErrorString)                    \
  X(AddNameExpression) X(GetLoweredName) X(GetProgramLogSize) X(GetProgramLog)              \
  X(GetCUBINSize) X(GetCUBIN) X(GetPTXSize) X(GetPTX) X(GetNumSupportedArchs) X(GetSupportedArchs)
// clang-format on

#define DECLARE(name) __typeof__(nvrtc##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name) &&(nvrtc.name = dlsym(library, "nvrtc" #name))

/* It does not change after `once`. */
static struct {
  ENTRIES(DECLARE)
  bool is_open;
  int newest_architecture;
  char includes[2][PATH_MAX]; /* options for the headers of the toolkit that it came from */
} nvrtc;

static pthread_once_t once = PTHREAD_ONCE_INIT;

static void describe_toolkit(void) {
  enum { MOST_ARCHITECTURES = 256 };
  int count = 0;
  int architectures[MOST_ARCHITECTURES]; /* in ascending order */
  if (nvrtc.GetNumSupportedArchs(&count) == NVRTC_SUCCESS && count > 0 &&
      count <= MOST_ARCHITECTURES && nvrtc.GetSupportedArchs(architectures) == NVRTC_SUCCESS) {
    nvrtc.newest_architecture = architectures[count - 1];
  }
  Dl_info info = {.dli_fname = ""};
  (void)dladdr((void *)nvrtc.CreateProgram, &info);
  const char *slash = strrchr(info.dli_fname, '/');
  const int folder = slash ? (int)(slash - info.dli_fname) : 0;
  snprintf(nvrtc.includes[0], PATH_MAX, "-I%.*s/../include", folder, info.dli_fname);
  snprintf(nvrtc.includes[1], PATH_MAX, "-I%.*s/../include/cccl", folder, info.dli_fname);
}

/* NVRTC opens its builtins by name, which finds them only if they are on the path or already
   open. */
static void *open_in(const char *folder) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/libnvrtc-builtins.so", folder);
  (void)dlopen(path, RTLD_NOW | RTLD_LOCAL);
  snprintf(path, sizeof path, "%s/" KR_NVRTC_NAME, folder);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void open_nvrtc(void) {
  void *library = dlopen(KR_NVRTC_NAME, RTLD_NOW | RTLD_LOCAL);
  library = library ? library : open_in(KR_CUDA_LIBRARIES);
  nvrtc.is_open = library ENTRIES(FIND);
  if (nvrtc.is_open) {
    describe_toolkit();
  }
}

static kr_status out_of_memory(void) {
  return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, in compiling a kernel");
}

static kr_status check(nvrtcResult result) {
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) {
    return out_of_memory();
  }
  return result == NVRTC_SUCCESS
             ? KR_OK
             : KR_FAIL(KR_DEVICE_ERROR, "NVRTC failed: %s", nvrtc.GetErrorString(result));
}

static kr_status report_log(nvrtcProgram program, bool is_callers) {
  size_t size = 0;
  KR_TRY(check(nvrtc.GetProgramLogSize(program, &size)));
  char *log = calloc(size + 1, 1);
  if (!log) {
    return out_of_memory();
  }
  (void)nvrtc.GetProgramLog(program, log);
  kr_record_error("%s does not compile:\n%s", is_callers ? "the source" : "a kernel of Krait's",
                  log);
  free(log);
  return is_callers ? KR_INVALID_ARGUMENT : KR_DEVICE_ERROR;
}

/* For a GPU that is newer than NVRTC it makes PTX, which the driver finishes. */
static kr_status compile(nvrtcProgram program, const kr_compilation *c, kr_binary *out) {
  const bool is_known = c->architecture <= nvrtc.newest_architecture;
  char architecture[32];
  snprintf(architecture, sizeof architecture, "-arch=%s_%d", is_known ? "sm" : "compute",
           is_known ? c->architecture : nvrtc.newest_architecture);
  const char *ours[] = {architecture, "-std=c++17", "-default-device", "-fmad=false", "-w"};
  const char *callers[] = {architecture, "-std=c++17", "-default-device", nvrtc.includes[0],
                           nvrtc.includes[1]};
  _Static_assert(sizeof ours == sizeof callers, "one count serves both");

  for (int k = 0; k < 2 && c->names[k]; k++) {
    KR_TRY(check(nvrtc.AddNameExpression(program, c->names[k])));
  }
  const nvrtcResult result =
      nvrtc.CompileProgram(program, sizeof ours / sizeof *ours, c->is_callers ? callers : ours);
  if (result != NVRTC_SUCCESS) {
    return result == NVRTC_ERROR_OUT_OF_MEMORY ? out_of_memory()
                                               : report_log(program, c->is_callers);
  }
  for (int k = 0; k < 2 && c->names[k]; k++) {
    const char *name = NULL;
    KR_TRY(check(nvrtc.GetLoweredName(program, c->names[k], &name)));
    out->names[k] = strdup(name);
    KR_TRY(out->names[k] ? KR_OK : out_of_memory());
  }
  size_t size = 0;
  KR_TRY(check((is_known ? nvrtc.GetCUBINSize : nvrtc.GetPTXSize)(program, &size)));
  out->image = malloc(size);
  return out->image ? check((is_known ? nvrtc.GetCUBIN : nvrtc.GetPTX)(program, out->image))
                    : out_of_memory();
}

static kr_status compile_text(const char *text, const kr_compilation *c, kr_binary *out) {
  nvrtcProgram program = NULL;
  KR_TRY(check(nvrtc.CreateProgram(&program, text, "source", kr_embedded_count, kr_embedded_texts,
                                   kr_embedded_names)));
  const kr_status status = compile(program, c, out);
  (void)nvrtc.DestroyProgram(&program);
  return status;
}

kr_status kr_run_nvrtc(const kr_compilation *compilation, kr_binary *out) {
  pthread_once(&once, open_nvrtc);
  if (!nvrtc.is_open) {
    return KR_FAIL(KR_DEVICE_ERROR, "ufuncs and kernels on a GPU need " KR_NVRTC_NAME
                                    "; put the CUDA toolkit's libraries on LD_LIBRARY_PATH");
  }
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
