/* For libraries that are opened at run time, whose functions are listed in X-macros. */
#ifndef KRAIT_KERNELS_BASE_DLSYM_H
#define KRAIT_KERNELS_BASE_DLSYM_H

#include <dlfcn.h>

/* A struct's pointer to a function. */
#define KR_POINTER_TO(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

/* A term of a condition that fills in the struct `api` from `library`. */
#define KR_AND_FOUND(name) &&(api.name = dlsym(library, KR_TEXT_OF(name)))
#define KR_TEXT_OF(name) #name

#endif
