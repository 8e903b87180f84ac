/* The command line's failures travel as the library's do: a kr_status, and a message in
   kr_last_error. */
#ifndef KRAIT_CLI_FAILURE_H
#define KRAIT_CLI_FAILURE_H

#include <krait/krait.h>

void record_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The last message, without the name of the C function that the library put before it. */
const char *failure_message(void);

#define FAIL(status, ...) (record_failure(__VA_ARGS__), (status))

#define TRY(call)                     \
  do {                                \
    const kr_status status_ = (call); \
    if (status_ != KR_OK) {           \
      return status_;                 \
    }                                 \
  } while (0)

#define REQUIRE(condition, ...)                      \
  do {                                               \
    if (!(condition)) {                              \
      return FAIL(KR_INVALID_ARGUMENT, __VA_ARGS__); \
    }                                                \
  } while (0)

#endif
