/* The version of these headers and of the library that is linked. */
#ifndef KRAIT_VERSION_H
#define KRAIT_VERSION_H

#include "krait/api.h"

#define KR_VERSION_MAJOR 0
#define KR_VERSION_MINOR 2
#define KR_VERSION_PATCH 0

/* The library's version as "major.minor.patch". */
KR_API const char *kr_version(void);

#endif
