/* For libraries that are opened at run time, whose functions are listed in X-macros. */
#ifndef KRAIT_KERNELS_BASE_DLSYM_H
#define KRAIT_KERNELS_BASE_DLSYM_H

#include <dlfcn.h>

/* Declares a struct member that points to the function `name`. */
#define KR_POINTER_TO(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

/* Expands to "&& found", having looked `name` up in `library` and stored it in the struct `api`. */
#define KR_AND_FOUND(name) &&(api.name = dlsym(library, KR_TEXT_OF(name)))
#define KR_TEXT_OF(name) #name

#endif
