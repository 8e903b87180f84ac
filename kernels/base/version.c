#include "krait/version.h"

#define QUOTE(text) #text
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *kr_version(void) {
  return DOTTED(KR_VERSION_MAJOR, KR_VERSION_MINOR, KR_VERSION_PATCH);
}
