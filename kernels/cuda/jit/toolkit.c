#include "kernels/cuda/jit/toolkit.h"

#include <cuda.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* An empty folder stands for the library path. */
static void *open_in(const char *folder, const char *name, int major) {
  char path[PATH_MAX + NAME_MAX];
  snprintf(path, sizeof path, "%s%slib%s.so.%d", folder, *folder ? "/" : "", name, major);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static bool take_from(const char *folder, const kr_toolkit_library *library) {
  void *handle = open_in(folder, library->name, library->major);
  if (handle && *folder && strcmp(library->name, "nvrtc") == 0) {
    /* NVRTC opens its builtins by name, which finds them only on the path or if they are open. */
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/libnvrtc-builtins.so", folder);
    (void)dlopen(path, RTLD_NOW | RTLD_LOCAL);
  }
  return library->find_functions(handle);
}

/* Some names, such as libcusparse.so.12, serve two major versions of CUDA. The runtime's does not,
   so it shows which folder of the path has the right toolkit. */
static bool take_from_toolkit(const kr_toolkit_library *library) {
  char folder[PATH_MAX];
  void *runtime = open_in("", "cudart", CUDA_VERSION / 1000);
  const bool is_on_path = runtime && dlinfo(runtime, RTLD_DI_ORIGIN, folder) == 0;
  return (is_on_path && take_from(folder, library)) || take_from(KR_CUDA_LIBRARIES, library) ||
         take_from("", library);
}

kr_status kr_require_library(kr_toolkit_library *library, const char *work) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (!library->is_open) {
    pthread_mutex_lock(&lock);
    library->is_open = library->is_open || take_from_toolkit(library);
    pthread_mutex_unlock(&lock);
  }
  return library->is_open ? KR_OK
                          : KR_FAIL(KR_DEVICE_ERROR,
                                    "%s on a GPU need lib%s.so.%d; put the CUDA toolkit's "
                                    "libraries on LD_LIBRARY_PATH",
                                    work, library->name, library->major);
}
