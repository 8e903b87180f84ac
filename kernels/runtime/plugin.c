/* CUDA lives in a plug-in, so that programs that never ask for a GPU never load it. */
#include "kernels/runtime/context.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/base/error.h"

#define PLUGIN_NAME "libkrait_cuda.so"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const kr_backend *cuda_backend;

static bool exists_in(const char *folder, const char *relative, char path[PATH_MAX]) {
  return snprintf(path, PATH_MAX, "%s/%s", folder, relative) < PATH_MAX && access(path, F_OK) == 0;
}

static kr_status locate_by_variable(const char *setting, char path[PATH_MAX]) {
  struct stat status;
  if (stat(setting, &status) == 0 && S_ISREG(status.st_mode) && realpath(setting, path)) {
    return KR_OK;
  }
  if (exists_in(setting, PLUGIN_NAME, path)) {
    return KR_OK;
  }
  return KR_FAIL(KR_DEVICE_ERROR, "KRAIT_PLUGIN_PATH is '%s', which has no " PLUGIN_NAME, setting);
}

static kr_status locate_beside_library(char path[PATH_MAX]) {
  /* The loader's entry for the main program has an empty name. */
  Dl_info info;
  struct link_map *object = NULL;
  const bool shared = dladdr1(&lock, &info, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
  char self[PATH_MAX];
  const char *folder =
      realpath(shared ? object->l_name : "/proc/self/exe", self) ? dirname(self) : "";

  if (*folder &&
      (exists_in(folder, PLUGIN_NAME, path) || exists_in(folder, "../lib/" PLUGIN_NAME, path))) {
    return KR_OK;
  }
  return KR_FAIL(KR_DEVICE_ERROR,
                 "CUDA is not available: " PLUGIN_NAME
                 " is not in '%s' or its ../lib; build Krait where there is a CUDA toolkit, or set "
                 "KRAIT_PLUGIN_PATH",
                 folder);
}

static kr_status load(void) {
  char path[PATH_MAX];
  const char *setting = secure_getenv("KRAIT_PLUGIN_PATH");
  KR_TRY(setting && *setting ? locate_by_variable(setting, path) : locate_beside_library(path));

  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    return KR_FAIL(KR_DEVICE_ERROR, "cannot load the CUDA plug-in: %s", dlerror());
  }
  const kr_plugin_fn entry = (kr_plugin_fn)dlsym(library, KR_PLUGIN_ENTRY);
  cuda_backend = entry ? entry(KR_BACKEND_VERSION, kr_record_error) : NULL;
  if (!cuda_backend) {
    dlclose(library);
    return KR_FAIL(KR_DEVICE_ERROR, "%s is not the plug-in of this version of Krait", path);
  }
  return KR_OK;
}

kr_status kr_cuda_plugin(const kr_backend **out) {
  pthread_mutex_lock(&lock);
  const kr_status status = cuda_backend ? KR_OK : load();
  *out = cuda_backend;
  pthread_mutex_unlock(&lock);
  return status;
}
