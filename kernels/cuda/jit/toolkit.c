#include "kernels/cuda/jit/toolkit.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static void *open_in(const char *folder, const char *name, int major) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%slib%s.so.%d", folder, name, major);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void *kr_open_from_toolkit(const char *name, int major) {
  void *library = open_in("", name, major);
  if (!library && strcmp(name, "nvrtc") == 0) {
    /* It opens its builtins by name, which finds them only on the path or if they are open. */
    (void)dlopen(KR_CUDA_LIBRARIES "/libnvrtc-builtins.so", RTLD_NOW | RTLD_LOCAL);
  }
  return library ? library : open_in(KR_CUDA_LIBRARIES "/", name, major);
}

kr_status kr_lacks_library(const char *work, const char *name, int major) {
  return KR_FAIL(
      KR_DEVICE_ERROR,
      "%s on a GPU need lib%s.so.%d; put the CUDA toolkit's libraries on LD_LIBRARY_PATH", work,
      name, major);
}
