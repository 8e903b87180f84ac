#include "kernels/cuda/jit/toolkit.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void *open_in(const char *folder, const char *name, int major) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%slib%s.so.%d", folder, name, major);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void *open_from_toolkit(const char *name, int major) {
  void *library = open_in("", name, major);
  if (!library && strcmp(name, "nvrtc") == 0) {
    /* NVRTC opens its builtins by name, which finds them only on the path or if they are open. */
    (void)dlopen(KR_CUDA_LIBRARIES "/libnvrtc-builtins.so", RTLD_NOW | RTLD_LOCAL);
  }
  return library ? library : open_in(KR_CUDA_LIBRARIES "/", name, major);
}

kr_status kr_require_library(kr_toolkit_library *library, const char *work) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (!library->is_open) {
    pthread_mutex_lock(&lock);
    library->is_open = library->is_open ||
                       library->find_functions(open_from_toolkit(library->name, library->major));
    pthread_mutex_unlock(&lock);
  }
  return library->is_open ? KR_OK
                          : KR_FAIL(KR_DEVICE_ERROR,
                                    "%s on a GPU need lib%s.so.%d; put the CUDA toolkit's "
                                    "libraries on LD_LIBRARY_PATH",
                                    work, library->name, library->major);
}
