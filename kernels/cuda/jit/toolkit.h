/* The toolkit's libraries are opened when they are first needed. Together they take a gigabyte and
   a fifth of a second to load, and a solve with a sparse matrix does without them. */
#ifndef KRAIT_KERNELS_CUDA_JIT_TOOLKIT_H
#define KRAIT_KERNELS_CUDA_JIT_TOOLKIT_H

#include "kernels/base/dlsym.h"
#include "kernels/base/error.h"

typedef struct kr_toolkit_library {
  const char *name;
  int major;
  bool (*find_functions)(void *library); /* looks up its functions; false if one is missing */
  _Atomic bool is_open;
} kr_toolkit_library;

/* Opens lib<name>.so.<major> for good, from the toolkit on the library path or else from the one
   that built Krait. It is thread-safe. The error says that `work` needs the library. */
kr_status kr_require_library(kr_toolkit_library *library, const char *work);

#endif
