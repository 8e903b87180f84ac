/* The toolkit's libraries are opened when they are first needed. Together they take a gigabyte and
   a fifth of a second to load, and a solve with a sparse matrix does without them. */
#ifndef KRAIT_KERNELS_CUDA_JIT_TOOLKIT_H
#define KRAIT_KERNELS_CUDA_JIT_TOOLKIT_H

#include <dlfcn.h>

#include "kernels/error.h"

/* Opens lib<name>.so.<major>, from the library path or else from the toolkit that built Krait. It
   returns null if it cannot. A library stays open. */
void *kr_open_from_toolkit(const char *name, int major);

/* The error for that. */
kr_status kr_lacks_library(const char *work, const char *name, int major);

/* For X-macros of a library's functions: a struct's pointer to one, and a term of a condition that
   fills in the struct `api` from `library`. */
#define KR_POINTER_TO(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define KR_AND_FOUND(name) &&(api.name = dlsym(library, KR_TEXT_OF(name)))
#define KR_TEXT_OF(name) #name

#endif
