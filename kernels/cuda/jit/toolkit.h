/* The toolkit's libraries are opened when they are first needed. Together they take a gigabyte and
   a fifth of a second to load, and a solve with a sparse matrix does without them. */
#ifndef KRAIT_KERNELS_CUDA_JIT_TOOLKIT_H
#define KRAIT_KERNELS_CUDA_JIT_TOOLKIT_H

#include "kernels/base/dlsym.h"
#include "kernels/base/error.h"

/* Opens lib<name>.so.<major>, from the library path or else from the toolkit that built Krait. It
   returns null if it cannot. A library stays open. */
void *kr_open_from_toolkit(const char *name, int major);

/* The error for that. */
kr_status kr_lacks_library(const char *work, const char *name, int major);

#endif
